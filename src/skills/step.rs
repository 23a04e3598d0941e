//! One step of a route.

use std::fmt;

use indexmap::IndexMap;
use serde_json::Value;

use super::Chord;
use crate::clock::Period;
use crate::http::is_write;
use crate::locator::syntax::Target;
use crate::template::Pattern;
use crate::template::Template;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub action: Action,
    pub optional: bool,
    pub timeout: Option<Period>,
    pub irreversible: bool,
    pub accept_dialog: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Open(Template),
    Go(Direction),
    Point(Gesture, Target),
    Fill(Target, Template),
    Type(Template),
    Press(Chord),
    Select(Target, Template),
    Upload(Target, Template),
    Drag(Target, Target),
    Scroll(Target),
    Wait {
        target: Target,
        gone: bool,
    },
    Read(Read),
    Request(Request),
    Eval {
        source: String,
        output: Option<String>,
    },
    Download {
        target: Target,
        output: Option<String>,
    },
    Capture {
        kind: FileKind,
        name: Template,
        output: Option<String>,
    },
    Use {
        skill: String,
        inputs: IndexMap<String, Template>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gesture {
    Click,
    DoubleClick,
    Hover,
    Check,
    Uncheck,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Back,
    Forward,
    Reload,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Screenshot,
    Pdf,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Read {
    pub target: Target,
    pub output: String,
    pub attribute: Option<String>,
    pub pattern: Option<Pattern>,
    pub all: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    pub url: Template,
    pub method: String,
    pub headers: IndexMap<String, Template>,
    /// Text, or data to send as JSON. Its strings are templates.
    pub body: Option<Value>,
    /// Outputs, and the JSON pointer of each.
    pub read: IndexMap<String, Template>,
}

impl From<Action> for Step {
    fn from(action: Action) -> Self {
        Self {
            action,
            optional: false,
            timeout: None,
            irreversible: false,
            accept_dialog: false,
        }
    }
}

impl Step {
    /// The same step, with its marks, doing something else.
    pub fn doing(&self, action: Action) -> Self {
        Self {
            action,
            ..self.clone()
        }
    }

    pub fn aimed_at(&self, target: Target) -> Self {
        let mut step = self.clone();
        if let Some(old) = step.action.target_mut() {
            *old = target;
        }
        step
    }

    /// Its keys and values as a file has them, the verb first. The rest are in [`Self::data`].
    pub fn keys(&self) -> Vec<(&'static str, String)> {
        let flag = |on: bool, value: &str| on.then(|| value.to_owned());
        let own = match &self.action {
            Action::Fill(_, with) | Action::Select(_, with) | Action::Upload(_, with) => {
                vec![("with", Some(with.to_string()))]
            }
            Action::Drag(_, to) => vec![("to", Some(to.to_string()))],
            Action::Wait { gone, .. } => vec![("until", flag(*gone, "gone"))],
            Action::Read(read) => vec![
                ("attribute", read.attribute.clone()),
                ("pattern", read.pattern.as_ref().map(Pattern::to_string)),
                ("all", flag(read.all, "true")),
                ("as", Some(read.output.clone())),
            ],
            Action::Eval { output, .. }
            | Action::Download { output, .. }
            | Action::Capture { output, .. } => {
                vec![("as", output.clone())]
            }
            _ => Vec::new(),
        };
        let marks = [
            ("dialog", flag(self.accept_dialog, "accept")),
            ("optional", flag(self.optional, "true")),
            ("timeout", self.timeout.map(|timeout| timeout.to_string())),
            ("irreversible", flag(self.irreversible, "true")),
        ];
        let rest = own
            .into_iter()
            .chain(marks)
            .filter_map(|(key, value)| Some((key, value?)));
        std::iter::once((self.action.verb(), self.action.argument()))
            .chain(rest)
            .collect()
    }

    /// The keys of a `request` or a `use` that hold more than a line of text.
    pub fn data(&self) -> Vec<(&'static str, Value)> {
        let map = |templates: &IndexMap<String, Template>| {
            let texts = templates
                .iter()
                .map(|(name, template)| (name.clone(), template.to_string().into()));
            (!templates.is_empty()).then(|| Value::Object(texts.collect()))
        };
        let data = match &self.action {
            Action::Request(Request {
                method,
                headers,
                body,
                read,
                ..
            }) => vec![
                (
                    "method",
                    (method != "GET" || body.is_some()).then(|| method.as_str().into()),
                ),
                ("headers", map(headers)),
                ("body", body.clone()),
                ("read", map(read)),
            ],
            Action::Use { inputs, .. } => vec![("inputs", map(inputs))],
            _ => Vec::new(),
        };
        data.into_iter()
            .filter_map(|(key, value)| Some((key, value?)))
            .collect()
    }

    /// All of it on one line.
    pub fn describe(&self) -> String {
        let data = self
            .data()
            .into_iter()
            .map(|(key, value)| (key, value.to_string()));
        let pairs: Vec<String> = self
            .keys()
            .into_iter()
            .chain(data)
            .map(|(key, value)| format!("{key}: {value}"))
            .collect();
        pairs.join(", ")
    }
}

impl Action {
    pub fn verb(&self) -> &'static str {
        match self {
            Self::Open(_) => "open",
            Self::Go(_) => "go",
            Self::Point(Gesture::Click, _) => "click",
            Self::Point(Gesture::DoubleClick, _) => "double_click",
            Self::Point(Gesture::Hover, _) => "hover",
            Self::Point(Gesture::Check, _) => "check",
            Self::Point(Gesture::Uncheck, _) => "uncheck",
            Self::Fill(..) => "fill",
            Self::Type(_) => "type",
            Self::Press(_) => "press",
            Self::Select(..) => "select",
            Self::Upload(..) => "upload",
            Self::Drag(..) => "drag",
            Self::Scroll(_) => "scroll",
            Self::Wait { .. } => "wait",
            Self::Read(_) => "read",
            Self::Request(_) => "request",
            Self::Eval { .. } => "eval",
            Self::Download { .. } => "download",
            Self::Capture {
                kind: FileKind::Screenshot,
                ..
            } => "screenshot",
            Self::Capture {
                kind: FileKind::Pdf,
                ..
            } => "pdf",
            Self::Use { .. } => "use",
        }
    }

    fn argument(&self) -> String {
        match self {
            Self::Open(text) | Self::Type(text) | Self::Capture { name: text, .. } => {
                text.to_string()
            }
            Self::Go(direction) => format!("{direction:?}").to_lowercase(),
            Self::Press(chord) => chord.to_string(),
            Self::Request(request) => request.url.to_string(),
            Self::Eval { source: text, .. } | Self::Use { skill: text, .. } => text.clone(),
            _ => self.target().map(Target::to_string).unwrap_or_default(),
        }
    }

    pub fn target(&self) -> Option<&Target> {
        match self {
            Self::Point(_, target) | Self::Scroll(target) | Self::Read(Read { target, .. }) => {
                Some(target)
            }
            Self::Fill(target, _)
            | Self::Select(target, _)
            | Self::Upload(target, _)
            | Self::Drag(target, _) => Some(target),
            Self::Wait { target, .. } | Self::Download { target, .. } => Some(target),
            _ => None,
        }
    }

    fn target_mut(&mut self) -> Option<&mut Target> {
        match self {
            Self::Point(_, target) | Self::Scroll(target) | Self::Read(Read { target, .. }) => {
                Some(target)
            }
            Self::Fill(target, _)
            | Self::Select(target, _)
            | Self::Upload(target, _)
            | Self::Drag(target, _) => Some(target),
            Self::Wait { target, .. } | Self::Download { target, .. } => Some(target),
            _ => None,
        }
    }

    /// What it types, chooses or uploads.
    pub fn value(&self) -> Option<&Template> {
        match self {
            Self::Fill(_, value)
            | Self::Select(_, value)
            | Self::Upload(_, value)
            | Self::Type(value) => Some(value),
            _ => None,
        }
    }

    /// Whether one of its templates is typed into a field, or sent in a request's head or body, where a secret may go.
    pub fn enters(&self, template: &Template) -> bool {
        match self {
            Self::Fill(target, value) => {
                value == template && target.templates().all(|own| own != template)
            }
            Self::Type(value) => value == template,
            Self::Request(request) => request.url != *template,
            _ => false,
        }
    }

    /// Whether it does something to the site, and does not only look at it.
    pub fn acts(&self) -> bool {
        !matches!(
            self,
            Self::Wait { .. } | Self::Read(_) | Self::Capture { .. } | Self::Use { .. }
        )
    }

    /// Returns whether the action presses something: any click, a key press or a drag.
    ///
    /// `check`, `uncheck` and `download` count, because they click. Hovering does not.
    pub fn presses(&self) -> bool {
        match self {
            Self::Point(gesture, _) => *gesture != Gesture::Hover,
            Self::Press(_) | Self::Download { .. } | Self::Drag(..) => true,
            _ => false,
        }
    }

    /// Returns whether the action [presses](Self::presses) something in a way that activates a
    /// control. Of the keys, only Enter and Space do.
    pub fn activates_control(&self) -> bool {
        match self {
            Self::Press(chord) => chord.activates(),
            _ => self.presses(),
        }
    }

    /// Returns whether the action [presses](Self::presses) something without dragging it.
    pub fn is_click_or_key_press(&self) -> bool {
        self.presses() && !matches!(self, Self::Drag(..))
    }

    /// Returns whether the action only clicks or hovers over its target. `check` and `uncheck` do
    /// not count, because they also require a state.
    pub fn is_plain_click_or_hover(&self) -> bool {
        matches!(
            self,
            Self::Point(Gesture::Click | Gesture::DoubleClick | Gesture::Hover, _)
                | Self::Download { .. }
        )
    }

    /// Whether it is of a kind that sends a form or makes a change, unlike filling a field or opening a page.
    pub fn may_write(&self) -> bool {
        match self {
            Self::Point(gesture, _) => matches!(gesture, Gesture::Click | Gesture::DoubleClick),
            Self::Request(request) => is_write(&request.method),
            Self::Press(_) | Self::Drag(..) | Self::Eval { .. } => true,
            _ => false,
        }
    }

    pub fn templates(&self) -> Vec<Template> {
        let mut templates: Vec<Template> = self
            .target()
            .into_iter()
            .flat_map(Target::templates)
            .cloned()
            .collect();
        templates.extend(self.value().cloned());
        match self {
            Self::Open(text) | Self::Capture { name: text, .. } => templates.push(text.clone()),
            Self::Drag(_, to) => templates.extend(to.templates().cloned()),
            Self::Read(read) => {
                templates.extend(read.pattern.iter().map(|pattern| pattern.0.clone()))
            }
            Self::Use { inputs, .. } => templates.extend(inputs.values().cloned()),
            Self::Request(request) => {
                templates.extend(
                    [&request.url]
                        .into_iter()
                        .chain(request.headers.values())
                        .chain(request.read.values())
                        .cloned(),
                );
                templates.extend(
                    request
                        .body
                        .iter()
                        .flat_map(strings_in)
                        .filter_map(|text| text.parse().ok()),
                );
            }
            _ => {}
        }
        templates
    }

    pub fn outputs(&self) -> Vec<&str> {
        match self {
            Self::Read(read) => vec![&read.output],
            Self::Request(request) => request.read.keys().map(String::as_str).collect(),
            Self::Eval { output, .. }
            | Self::Download { output, .. }
            | Self::Capture { output, .. } => output.as_deref().into_iter().collect(),
            _ => Vec::new(),
        }
    }
}

pub(super) fn strings_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings_in).collect(),
        Value::Object(fields) => fields.values().flat_map(strings_in).collect(),
        _ => Vec::new(),
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.action.verb(), self.action.argument())
    }
}
