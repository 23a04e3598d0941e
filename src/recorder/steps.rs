//! Turns a person's actions into route steps. Nothing here touches a page.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use url::Url;

use crate::browser::{Element, ElementHandle, UserAction};
use crate::locator::control_words::{dangers_of_element, is_irreversible, names_a_password};
use crate::locator::syntax::Target;
use crate::secret::{Secret, Vault};
use crate::skills::{
    Action, ContractDraft, Direction, FolderContents, Gesture, ReadAction, SkillBuilder,
    SkillSources, Step, has_unsent_entry, may_open_or_send, sends_form, slug,
};
use crate::store::safe_file_name;
use crate::template::{Expr, Template};

const UPLOAD_LEFT_OUT: &str = "that file was left out: choose it with a click";

/// An element of the page, with the target that a step finds it by.
#[derive(Clone)]
pub struct LocatedElement {
    pub handle: ElementHandle,
    pub target: Target,
    pub element: Element,
}

/// Writes the steps of a recording, and reports each one to the person.
pub struct StepWriter<'a> {
    pub builder: SkillBuilder,
    pub uploads: FolderContents,
    report: &'a dyn Fn(&str),
    typing: Option<Typing>,
}

/// A field that is being typed in. Its `fill` step is written when the person moves on.
struct Typing {
    field: LocatedElement,
    value: String,
}

impl<'a> StepWriter<'a> {
    /// Starts a route with a step that opens `start_url`.
    pub fn new(
        contract_draft: ContractDraft,
        vault: Arc<Vault>,
        start_url: &Url,
        report: &'a dyn Fn(&str),
    ) -> Self {
        let mut writer = Self {
            builder: SkillBuilder::default(),
            uploads: FolderContents::default(),
            report,
            typing: None,
        };
        writer.builder.contract = contract_draft;
        writer.builder.vault = vault;
        writer.open(start_url);
        writer
    }

    pub fn step_count(&self) -> usize {
        self.builder.steps.len()
    }

    /// Returns whether the person has taken an irreversible step.
    pub fn has_committed(&self) -> bool {
        self.builder.steps.iter().any(|step| step.irreversible)
    }

    /// Returns the field that is being typed in.
    pub fn active_field(&self) -> Option<&ElementHandle> {
        self.typing.as_ref().map(|typing| &typing.field.handle)
    }

    /// Shows the person a line of progress.
    pub fn report(&self, line: &str) {
        (self.report)(line);
    }

    /// Records one event. `located` is its element, if it has one and a target was found for it.
    pub fn record(&mut self, event: UserAction, located: Option<LocatedElement>) {
        match (event, located) {
            (UserAction::Aim, _) => {}
            (UserAction::Arrive(url), _) => {
                self.builder.visit(&url);
                self.report(&format!("on {}", self.builder.relative_url(&url)));
            }
            (UserAction::Open(url), _) => self.open(&url),
            (UserAction::MoveInHistory(offset), _) => self.move_in_history(offset),
            (UserAction::AcceptDialog, _) => {
                if let Some(step) = self.builder.steps.last_mut() {
                    step.accept_dialog = true;
                }
            }
            (UserAction::Key { keys, button }, _) => self.press(&keys, button.as_deref()),
            (UserAction::Upload { name, base64 }, _) => self.upload(&name, &base64),

            // The remaining events need an element.
            (_, None) => {
                self.report("no lasting name was found for that element, so it was left out");
            }
            (UserAction::Type { value }, Some(field)) => {
                self.typing = Some(Typing { field, value })
            }
            (UserAction::Choose { option }, Some(located)) => self.select(located.target, &option),
            (UserAction::Read, Some(located)) => self.read(located),
            (
                UserAction::Click {
                    state, is_second, ..
                },
                Some(located),
            ) => {
                // A click in the field that is being typed in only moves the caret.
                if self.active_field() == Some(&located.handle) {
                    return;
                }
                match state {
                    Some(true) => self.push(Action::Point(Gesture::Check, located.target).into()),
                    Some(false) => {
                        self.push(Action::Point(Gesture::Uncheck, located.target).into())
                    }
                    None if is_second => self.second_click(located),
                    None => self.click(Gesture::Click, located),
                }
            }
        }
    }

    /// Writes the `fill` step of the field that is being typed in, if there is one.
    pub fn finish_typing(&mut self) {
        let Some(Typing { field, value }) = self.typing.take() else {
            return;
        };
        let template = self.template_for(&field.element, value);

        // A `fill` makes the clicks that focused its field needless.
        while self.remove_last_if(|action| is_click_on(action, &field.target)) {}
        self.push(Action::Fill(field.target, template).into());
    }

    /// Returns the template that stands for a typed value: a secret, or an input of the skill.
    fn template_for(&mut self, field: &Element, value: String) -> Template {
        if value.is_empty() {
            return Template::default();
        }

        let attributes = ["type", "autocomplete", "name"].map(|name| field.attribute(name));
        if attributes.contains(&"one-time-code") {
            return Expr::Totp(self.builder.add_secret("TOTP_KEY", None)).into();
        }

        // A field that reveals its password has the type `text`, so its label counts too.
        if attributes.into_iter().any(names_a_password) || names_a_password(field.name_or_text()) {
            // Making it a `Secret` registers the value, so that it is scrubbed from then on.
            let password = Secret::new(value);
            return self.builder.add_password(password.expose()).into();
        }

        let inputs = &self.builder.contract.inputs;
        if let Some((name, _)) = inputs.iter().find(|(_, known)| **known == value) {
            return Expr::Name(name.clone()).into();
        }

        let label = [
            field.name_or_text(),
            &field.caption,
            field.attribute("name"),
        ]
        .into_iter()
        .find(|label| !label.is_empty())
        .unwrap_or("text");
        self.builder.add_input(&slug(label), &value).into()
    }

    fn open(&mut self, url: &Url) {
        // The builder adds the step by itself. It is added again here so that it is reported.
        if self.builder.add_open_step(url).is_ok()
            && let Some(step) = self.builder.steps.pop()
        {
            self.push(step);
        }
    }

    fn move_in_history(&mut self, offset: isize) {
        let direction = if offset < 0 {
            Direction::Back
        } else {
            Direction::Forward
        };
        for _ in 0..offset.abs() {
            self.push(Action::Go(direction).into());
        }
    }

    fn click(&mut self, gesture: Gesture, located: LocatedElement) {
        self.push(Step {
            irreversible: self.is_irreversible_click(&located),
            ..Action::Point(gesture, located.target).into()
        });
    }

    /// Returns whether a click on an element, as the next step, pays, sends or deletes.
    pub fn is_irreversible_click(&self, located: &LocatedElement) -> bool {
        if is_irreversible_control(&located.element) {
            return true;
        }

        let click = Action::Point(Gesture::Click, located.target.clone());
        !located.element.editable
            && may_open_or_send(&click)
            && has_unsent_entry(&self.builder.steps)
    }

    /// Marks each click such as "Checkout" that no form has followed. Call this after the last step.
    pub fn mark_clicks_that_opened_no_form(&mut self) {
        let steps = &mut self.builder.steps;
        for index in (0..steps.len()).rev() {
            if steps[index].irreversible || !sends_form(steps, index) {
                continue;
            }

            steps[index].irreversible = true;
            (self.report)(&format!(
                "`{}` may have sent something, so it is marked irreversible, \
                 and checks stop before it",
                steps[index]
            ));
        }
    }

    /// Merges the second click of a double click with the first.
    ///
    /// In a text field a double click only selects a word, so it stays a single click.
    fn second_click(&mut self, located: LocatedElement) {
        let had_first_click = self.remove_last_if(|action| is_click_on(action, &located.target));
        let gesture = if had_first_click && !located.element.editable {
            Gesture::DoubleClick
        } else {
            Gesture::Click
        };
        self.click(gesture, located);
    }

    /// Records a choice from a list, in place of a choice from the same list just before it.
    fn select(&mut self, target: Target, option: &str) {
        self.remove_last_if(|action| matches!(action, Action::Select(list, _) if *list == target));
        self.push(Action::Select(target, Template::literal(option)).into());
    }

    fn read(&mut self, located: LocatedElement) {
        let read = ReadAction {
            target: located.target,
            output: self.builder.unused_name(&slug(&located.element.caption)),
            attribute: None,
            pattern: None,
            all: false,
            list: Box::default(),
        };
        self.push(Action::Read(read).into());
    }

    /// Records a key press. `submit_button` belongs to the form that the key sends.
    fn press(&mut self, keys: &str, submit_button: Option<&Element>) {
        self.finish_typing();
        if let Ok(chord) = keys.parse() {
            self.push(Step {
                irreversible: submit_button.is_some_and(is_irreversible_control),
                ..Action::Press(chord).into()
            });
        }
    }

    /// Turns the click that opened the file dialog into an upload, and keeps the file.
    fn upload(&mut self, name: &str, base64: &str) {
        let last_action = self.builder.steps.last().map(|step| step.action.clone());
        let Some(Action::Point(Gesture::Click, target)) = last_action else {
            return self.report(UPLOAD_LEFT_OUT);
        };
        let Ok(content) = BASE64_STANDARD.decode(base64) else {
            return self.report(UPLOAD_LEFT_OUT);
        };

        // The file is saved in the skill's folder, and must not replace one of the skill's own.
        let is_reserved = SkillSources::MARKER_FILES.contains(&name) || name == "strategy.md";
        let prefix = if is_reserved { "upload-" } else { "" };
        let saved_name = format!("{prefix}{}", safe_file_name(name));
        self.uploads.add(&saved_name, content);

        self.builder.steps.pop();
        self.push(Action::Upload(target, Template::literal(&saved_name)).into());
    }

    /// Removes the last step if its action matches, and returns whether it did.
    fn remove_last_if(&mut self, is_superseded: impl Fn(&Action) -> bool) -> bool {
        self.builder
            .steps
            .pop_if(|step| is_superseded(&step.action))
            .is_some()
    }

    fn push(&mut self, step: Step) {
        self.report(&step.describe());
        if step.irreversible {
            self.report(
                "that pays, orders, sends or deletes, so it is marked irreversible, \
                 and checks stop before it",
            );
        }
        self.builder.steps.push(step);
    }
}

/// Returns whether pressing an element pays, sends or deletes.
fn is_irreversible_control(element: &Element) -> bool {
    !element.editable && is_irreversible(&dangers_of_element(element))
}

fn is_click_on(action: &Action, target: &Target) -> bool {
    matches!(action, Action::Point(Gesture::Click, clicked) if clicked == target)
}
