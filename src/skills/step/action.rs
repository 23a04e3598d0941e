//! The actions that a step can take, and the questions that other modules ask about them.

use indexmap::IndexMap;

use super::chord::KeyChord;
use super::details::{MailAction, ReadAction, RequestAction, TabChoice};
use crate::http::is_write;
use crate::locator::syntax::Target;
use crate::template::{Expr, Formula, Template};

/// What a step does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Navigates to a URL.
    Open(Template),

    /// Moves through the tab's history, or reloads the page.
    Go(Direction),

    /// Uses the mouse on an element.
    Point(Gesture, Target),

    /// Replaces the content of a field.
    Fill(Target, Template),

    /// Types text key by key into whatever has focus.
    Type(Template),

    /// Presses a key.
    Press(KeyChord),

    /// Chooses an option by its label or value.
    Select(Target, Template),

    /// Gives a file from the skill's folder to a file input.
    Upload(Target, Template),

    /// Drags the first element onto the second.
    Drag(Target, Target),

    /// Scrolls an element into view, and a list to its end.
    Scroll(Target),

    /// Waits until an element is visible, or until it is gone.
    Wait { target: Target, gone: bool },

    /// Reads an element into an output.
    Read(ReadAction),

    /// Sends an HTTP request with the run's cookies.
    Request(RequestAction),

    /// Runs JavaScript in the page.
    Eval {
        source: String,
        output: Option<String>,
    },

    /// Clicks an element, and keeps the file that it downloads.
    Download {
        target: Target,
        output: Option<String>,
    },

    /// Keeps a screenshot or a PDF of the page.
    Capture {
        kind: CaptureKind,
        name: Template,
        output: Option<String>,
    },

    /// Works out an output from inputs and other outputs.
    Compute { formula: Formula, output: String },

    /// Decides, by whether an element shows, which of the step's branches is taken.
    If(Target),

    /// Waits for an email, and reads it.
    Mail(MailAction),

    /// Switches to another tab, or closes this one.
    Tab(TabChoice),

    /// Runs another skill's route.
    Use {
        skill: String,
        inputs: IndexMap<String, Template>,
    },
}

/// What the mouse does to an element. As text, each is the verb of its step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Gesture {
    Click,
    DoubleClick,
    Hover,
    Check,
    Uncheck,
}

/// Where to move in the tab's history.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Direction {
    Back,
    Forward,
    Reload,
}

/// The kind of file that a page is captured as. As text, each is the verb of its step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum CaptureKind {
    Screenshot,
    Pdf,
}

impl Action {
    /// Returns the key that starts the step in a route file, such as `click`.
    pub fn verb(&self) -> &'static str {
        match self {
            Self::Open(_) => "open",
            Self::Go(_) => "go",
            Self::Point(gesture, _) => gesture.into(),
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
            Self::Capture { kind, .. } => kind.into(),
            Self::Compute { .. } => "compute",
            Self::If(_) => "if",
            Self::Mail(_) => "mail",
            Self::Tab(_) => "tab",
            Self::Use { .. } => "use",
        }
    }

    /// Returns the value that follows the verb in a route file.
    pub(super) fn argument(&self) -> String {
        match self {
            Self::Open(url) => url.to_string(),
            Self::Go(direction) => direction.to_string(),
            Self::Type(text) => text.to_string(),
            Self::Press(chord) => chord.to_string(),
            Self::Request(request) => request.url.to_string(),
            Self::Eval { source, .. } => source.clone(),
            Self::Capture { name, .. } => name.to_string(),
            Self::Compute { formula, .. } => formula.to_string(),
            Self::Mail(mail) => mail.to.to_string(),
            Self::Tab(choice) => choice.to_string(),
            Self::Use { skill, .. } => skill.clone(),
            _ => self.target().map(Target::to_string).unwrap_or_default(),
        }
    }

    /// Returns the element that the action is about. For a drag, this is the one that is dragged.
    pub fn target(&self) -> Option<&Target> {
        match self {
            Self::Point(_, target)
            | Self::Fill(target, _)
            | Self::Select(target, _)
            | Self::Upload(target, _)
            | Self::Drag(target, _)
            | Self::Scroll(target)
            | Self::Wait { target, .. }
            | Self::Read(ReadAction { target, .. })
            | Self::If(target)
            | Self::Download { target, .. } => Some(target),
            Self::Open(_)
            | Self::Go(_)
            | Self::Type(_)
            | Self::Press(_)
            | Self::Request(_)
            | Self::Eval { .. }
            | Self::Capture { .. }
            | Self::Compute { .. }
            | Self::Mail(_)
            | Self::Tab(_)
            | Self::Use { .. } => None,
        }
    }

    pub(super) fn target_mut(&mut self) -> Option<&mut Target> {
        match self {
            Self::Point(_, target)
            | Self::Fill(target, _)
            | Self::Select(target, _)
            | Self::Upload(target, _)
            | Self::Drag(target, _)
            | Self::Scroll(target)
            | Self::Wait { target, .. }
            | Self::Read(ReadAction { target, .. })
            | Self::If(target)
            | Self::Download { target, .. } => Some(target),
            Self::Open(_)
            | Self::Go(_)
            | Self::Type(_)
            | Self::Press(_)
            | Self::Request(_)
            | Self::Eval { .. }
            | Self::Capture { .. }
            | Self::Compute { .. }
            | Self::Mail(_)
            | Self::Tab(_)
            | Self::Use { .. } => None,
        }
    }

    /// Returns what the action types, chooses or uploads.
    pub fn value(&self) -> Option<&Template> {
        match self {
            Self::Fill(_, value)
            | Self::Select(_, value)
            | Self::Upload(_, value)
            | Self::Type(value) => Some(value),
            _ => None,
        }
    }

    /// Returns every template in the action, starting with those of its target.
    pub fn templates(&self) -> Vec<Template> {
        let mut templates = Vec::new();
        if let Some(target) = self.target() {
            templates.extend(target.templates().cloned());
        }
        templates.extend(self.value().cloned());

        match self {
            Self::Open(url) => templates.push(url.clone()),
            Self::Capture { name, .. } => templates.push(name.clone()),
            Self::Drag(_, destination) => templates.extend(destination.templates().cloned()),
            Self::Read(read) => templates.extend(read.templates()),
            Self::Mail(mail) => templates.extend(mail.templates()),
            Self::Tab(TabChoice::Matching(pattern)) => templates.push(pattern.0.clone()),
            Self::Compute { formula, .. } => {
                let names = formula.names().iter().cloned();
                templates.extend(names.map(|name| Template::from(Expr::Name(name))));
            }
            Self::Request(request) => templates.extend(request.templates()),
            Self::Use { inputs, .. } => templates.extend(inputs.values().cloned()),
            Self::Go(_)
            | Self::Point(..)
            | Self::Fill(..)
            | Self::Type(_)
            | Self::Press(_)
            | Self::Select(..)
            | Self::Upload(..)
            | Self::Scroll(_)
            | Self::Wait { .. }
            | Self::If(_)
            | Self::Tab(TabChoice::Close)
            | Self::Eval { .. }
            | Self::Download { .. } => {}
        }
        templates
    }

    /// Returns whether the fixed text of any template has `word` as a word of its own.
    pub fn has_word(&self, word: &str) -> bool {
        self.templates()
            .iter()
            .any(|template| template.has_word(word))
    }

    /// Returns the names of the outputs that the action sets.
    pub fn outputs(&self) -> Vec<&str> {
        match self {
            Self::Read(ReadAction { output, .. }) | Self::Compute { output, .. } => vec![output],
            Self::Request(request) => request.read.keys().map(String::as_str).collect(),
            Self::Eval { output, .. }
            | Self::Download { output, .. }
            | Self::Mail(MailAction { output, .. })
            | Self::Capture { output, .. } => output.as_deref().into_iter().collect(),
            Self::Open(_)
            | Self::Go(_)
            | Self::Point(..)
            | Self::Fill(..)
            | Self::Type(_)
            | Self::Press(_)
            | Self::Select(..)
            | Self::Upload(..)
            | Self::Drag(..)
            | Self::Scroll(_)
            | Self::Wait { .. }
            | Self::If(_)
            | Self::Tab(_)
            | Self::Use { .. } => Vec::new(),
        }
    }

    /// Returns whether one of the action's templates is used only where a secret may go: typed into
    /// a field, or in a request but not as its URL.
    pub fn allows_secret_in(&self, template: &Template) -> bool {
        match self {
            Self::Fill(target, value) => {
                let is_in_target = target.templates().any(|other| other == template);
                value == template && !is_in_target
            }
            Self::Type(value) => value == template,
            Self::Request(request) => request.url != *template,
            _ => false,
        }
    }

    /// Returns whether the action does something to the site, and does not only look at it.
    pub fn interacts(&self) -> bool {
        !matches!(
            self,
            Self::Wait { .. }
                | Self::Read(_)
                | Self::Capture { .. }
                | Self::Compute { .. }
                | Self::If(_)
                | Self::Mail(_)
                | Self::Use { .. }
        )
    }

    /// Returns whether the action needs a browser.
    pub fn needs_page(&self) -> bool {
        !matches!(
            self,
            Self::Request(_) | Self::Compute { .. } | Self::Mail(_)
        )
    }

    /// Returns whether the action is of a kind that can send a form or make a change. Filling a
    /// field and opening a page are not.
    pub fn may_write(&self) -> bool {
        match self {
            Self::Point(gesture, _) => matches!(gesture, Gesture::Click | Gesture::DoubleClick),
            Self::Request(request) => is_write(&request.method),
            Self::Press(_) | Self::Drag(..) | Self::Eval { .. } => true,
            Self::Open(_)
            | Self::Go(_)
            | Self::Fill(..)
            | Self::Type(_)
            | Self::Select(..)
            | Self::Upload(..)
            | Self::Scroll(_)
            | Self::Wait { .. }
            | Self::Read(_)
            | Self::Download { .. }
            | Self::Capture { .. }
            | Self::Compute { .. }
            | Self::If(_)
            | Self::Mail(_)
            | Self::Tab(_)
            | Self::Use { .. } => false,
        }
    }

    /// Returns whether the action presses something: any click, a key press or a drag.
    ///
    /// `check`, `uncheck` and `download` count, because they click. Hovering does not.
    pub fn presses(&self) -> bool {
        match self {
            Self::Point(gesture, _) => *gesture != Gesture::Hover,
            Self::Press(_) | Self::Download { .. } | Self::Drag(..) => true,
            Self::Open(_)
            | Self::Go(_)
            | Self::Fill(..)
            | Self::Type(_)
            | Self::Select(..)
            | Self::Upload(..)
            | Self::Scroll(_)
            | Self::Wait { .. }
            | Self::Read(_)
            | Self::Request(_)
            | Self::Eval { .. }
            | Self::Capture { .. }
            | Self::Compute { .. }
            | Self::If(_)
            | Self::Mail(_)
            | Self::Tab(_)
            | Self::Use { .. } => false,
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
}
