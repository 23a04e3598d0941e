//! From a person's acts to steps. It touches no page.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use url::Url;

use crate::browser::{Act, Element, Handle};
use crate::locator::meaning::{dangers_of, is_irreversible, names_a_password};
use crate::locator::syntax::Target;
use crate::secret::{Secret, Vault};
use crate::skills::{
    Action, Bundle, Direction, Files, Gesture, Read, Sketch, Step, Transcript, slug,
};
use crate::store::file_name;
use crate::template::{Expr, Template};

pub struct Scribe<'a> {
    pub transcript: Transcript,
    pub uploads: Bundle,
    pub say: &'a dyn Fn(&str),
    typing: Option<Typing>,
}

/// Each key changes a field, and the step is written when the person moves on.
struct Typing {
    field: Handle,
    target: Target,
    element: Element,
    value: String,
}

impl<'a> Scribe<'a> {
    pub fn new(sketch: Sketch, vault: Arc<Vault>, start: &Url, say: &'a dyn Fn(&str)) -> Self {
        let mut scribe = Self {
            transcript: Transcript::default(),
            uploads: Bundle::default(),
            say,
            typing: None,
        };
        (scribe.transcript.sketch, scribe.transcript.vault) = (sketch, vault);
        scribe.open(start);
        scribe
    }

    /// Whether pressing it pays, sends or deletes.
    pub fn is_irreversible(element: &Element) -> bool {
        !element.editable && is_irreversible(&dangers_of(element))
    }

    pub fn has_committed(&self) -> bool {
        self.transcript.steps.iter().any(|step| step.irreversible)
    }

    /// The one that is being typed in.
    pub fn field(&self) -> Option<&Handle> {
        self.typing.as_ref().map(|typing| &typing.field)
    }

    pub fn note(&mut self, handle: Option<&Handle>, act: Act, named: Option<(Target, Element)>) {
        match (act, handle.zip(named)) {
            (Act::Aim, _) => {}
            (Act::Arrive(url), _) => {
                self.transcript.visit(&url);
                (self.say)(&format!("on {}", self.transcript.local(&url)));
            }
            (Act::Open(url), _) => self.open(&url),
            (Act::Travel(by), _) => {
                let direction = if by < 0 {
                    Direction::Back
                } else {
                    Direction::Forward
                };
                (0..by.abs()).for_each(|_| self.push(Action::Go(direction).into()));
            }
            (Act::AcceptDialog, _) => self
                .transcript
                .steps
                .iter_mut()
                .rev()
                .take(1)
                .for_each(|step| step.accept_dialog = true),
            (Act::Key { keys, button }, _) => self.press(&keys, button.as_deref()),
            (Act::Upload { name, base64 }, _) => self.upload(&name, &base64),
            (_, None) => {
                (self.say)("no lasting name was found for that element, so it was left out")
            }
            (Act::Type { value }, Some((field, (target, element)))) => {
                self.typing = Some(Typing {
                    field: field.clone(),
                    target,
                    element,
                    value,
                })
            }
            (Act::Choose { option }, Some((_, (target, _)))) => {
                self.take_back(
                    |action| matches!(action, Action::Select(same, _) if *same == target),
                );
                self.push(Action::Select(target, Template::literal(&option)).into());
            }
            (Act::Read, Some((_, (target, element)))) => {
                let output = self.transcript.new_name(&slug(&element.caption));
                self.push(
                    Action::Read(Read {
                        target,
                        output,
                        attribute: None,
                        pattern: None,
                        all: false,
                    })
                    .into(),
                );
            }
            // It only moves the caret.
            (Act::Click { .. }, Some((field, _))) if self.field() == Some(field) => {}
            (
                Act::Click {
                    state, is_second, ..
                },
                Some((_, (target, element))),
            ) => {
                let is_double = is_second
                    && state.is_none()
                    && self.take_back(|action| is_click_on(action, &target));
                let gesture = match state {
                    Some(true) => Gesture::Check,
                    Some(false) => Gesture::Uncheck,
                    None if is_double && !element.editable => Gesture::DoubleClick,
                    None => Gesture::Click,
                };
                let irreversible = state.is_none() && Self::is_irreversible(&element);
                self.push(Step {
                    irreversible,
                    ..Action::Point(gesture, target).into()
                });
            }
        }
    }

    pub fn end_typing(&mut self) {
        let Some(Typing {
            target,
            element,
            value,
            ..
        }) = self.typing.take()
        else {
            return;
        };
        let (transcript, marks) = (
            &mut self.transcript,
            ["type", "autocomplete", "name"].map(|name| element.attribute(name)),
        );
        let known = transcript
            .sketch
            .inputs
            .iter()
            .find(|(_, known)| **known == value)
            .map(|(name, _)| name.clone());
        let value = match known {
            _ if value.is_empty() => Template::default(),
            _ if marks.contains(&"one-time-code") => {
                Expr::Totp(transcript.secret("TOTP_KEY", None)).into()
            }
            // A field may show its password, and then only its words tell.
            _ if marks
                .into_iter()
                .chain([element.words()])
                .any(names_a_password) =>
            {
                transcript.password(Secret::new(value).expose()).into()
            }
            Some(name) => Expr::Name(name).into(),
            None => {
                let labels = [element.words(), &element.caption, element.attribute("name")];
                transcript
                    .input(
                        &slug(
                            labels
                                .into_iter()
                                .find(|label| !label.is_empty())
                                .unwrap_or("text"),
                        ),
                        &value,
                    )
                    .into()
            }
        };
        while self.take_back(|action| is_click_on(action, &target)) {}
        self.push(Action::Fill(target, value).into());
    }

    fn press(&mut self, keys: &str, button: Option<&Element>) {
        self.end_typing();
        if let Ok(chord) = keys.parse() {
            self.push(Step {
                irreversible: button.is_some_and(Self::is_irreversible),
                ..Action::Press(chord).into()
            });
        }
    }

    /// The click that opened the file dialog becomes the upload.
    fn upload(&mut self, name: &str, base64: &str) {
        let last = self
            .transcript
            .steps
            .last()
            .filter(|step| matches!(step.action, Action::Point(Gesture::Click, _)));
        let (Some(target), Ok(content)) = (
            last.and_then(|step| step.action.target()).cloned(),
            BASE64_STANDARD.decode(base64),
        ) else {
            return (self.say)("that file was left out: choose it with a click");
        };
        let is_ours = Files::MARKERS.contains(&name) || name == "strategy.md";
        let name = format!(
            "{}{}",
            if is_ours { "upload-" } else { "" },
            file_name(name)
        );
        self.uploads.add(&name, content);
        self.transcript.steps.pop();
        self.push(Action::Upload(target, Template::literal(&name)).into());
    }

    fn open(&mut self, url: &Url) {
        if self.transcript.open(url).is_ok()
            && let Some(step) = self.transcript.steps.pop()
        {
            self.push(step);
        }
    }

    fn take_back(&mut self, is_superseded: impl Fn(&Action) -> bool) -> bool {
        self.transcript
            .steps
            .pop_if(|step| is_superseded(&step.action))
            .is_some()
    }

    fn push(&mut self, step: Step) {
        (self.say)(&step.describe());
        if step.irreversible {
            (self.say)(
                "that pays, orders, sends or deletes, so it is marked irreversible, and checks stop before it",
            );
        }
        self.transcript.steps.push(step);
    }
}

fn is_click_on(action: &Action, target: &Target) -> bool {
    matches!(action, Action::Point(Gesture::Click, clicked) if clicked == target)
}
