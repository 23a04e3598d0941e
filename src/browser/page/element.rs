//! What the page scripts say of elements and pages.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Handle;

/// An element's fingerprint. Addresses on the page's own origin are kept as paths.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Element {
    pub tag: String,
    pub role: String,
    pub name: String,
    pub text: String,
    /// The separate pieces of text in it.
    pub pieces: Vec<String>,
    pub attributes: BTreeMap<String, String>,
    pub classes: Vec<String>,
    /// What a person would call it: its label, its column, or the words that lead up to it.
    pub caption: String,
    pub in_column: bool,
    /// The heading that it stands under.
    pub section: String,
    pub in_main_section: bool,
    /// The pieces of text in its row, item or card.
    pub record: Vec<String>,
    pub form: Option<Form>,
    /// As XPath: from the root, and from the nearest ancestor with an id.
    pub path: String,
    pub anchored_path: String,
    /// The words around it.
    pub near: Vec<String>,
    /// Left, top, width and height, on the page.
    pub place: [i32; 4],
    pub visible: bool,
    pub is_control: bool,
    pub editable: bool,
    pub submits: bool,
}

/// As in `scripts/find.js`.
pub const TEST_IDS: [&str; 5] = [
    "data-testid",
    "data-test-id",
    "data-test",
    "data-qa",
    "data-cy",
];

impl Element {
    pub fn attribute(&self, name: &str) -> &str {
        self.attributes.get(name).map_or("", String::as_str)
    }

    /// What it says to a person.
    pub fn words(&self) -> &str {
        if self.name.is_empty() {
            &self.text
        } else {
            &self.name
        }
    }

    /// Such as `button "Sign in"`.
    pub fn brief(&self) -> String {
        let kind = if self.role == "generic" {
            format!("<{}>", self.tag)
        } else {
            self.role.clone()
        };
        if self.words().is_empty() {
            kind
        } else {
            format!("{kind} {}", crate::diagnostic::quoted(self.words()))
        }
    }
}

/// The form that a control belongs to, and where that control would send it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Form {
    /// Tells forms apart within one live document.
    pub id: u32,
    pub action: String,
    pub method: String,
    pub fields: Vec<String>,
}

/// All that a baseline keeps of an element.
#[derive(Deserialize)]
pub struct Look {
    pub element: Element,
    pub company: Neighbours,
    pub stamp: Option<String>,
}

/// What else was on the page beside an element.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Neighbours {
    pub controls: Vec<Control>,
    /// Of the other values around it.
    pub captions: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Control {
    pub role: String,
    pub name: String,
    pub href: Option<String>,
}

/// An element of the live page, as a repair sees it.
#[derive(Clone)]
pub struct Surveyed {
    pub handle: Handle,
    pub element: Element,
    /// For a hidden element, the control that would show it.
    pub opener: Option<Handle>,
    /// It says that it opens a menu, a tab or a section.
    pub opens: bool,
    /// It is part of a dialog, or of what covered the last element that was aimed at.
    pub in_layer: bool,
    /// A field that stops its form from being sent.
    pub refuses_form: bool,
    /// Or put out of reach, as the page behind a dialog is.
    pub disabled: bool,
}

/// An element or one of its ancestors, with what it could be called.
#[derive(Clone, Debug, Deserialize)]
pub struct Level {
    pub tag: String,
    pub role: String,
    pub name: String,
    pub selectors: Vec<String>,
    pub pieces: Vec<String>,
    /// The first labels and headings in it.
    pub labels: Vec<String>,
}

/// Enough to know a page again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Landmark {
    pub url: String,
    pub title: String,
    pub heading: String,
}

/// What triage needs to know of a page.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Facts {
    pub title: String,
    /// The start of its visible text.
    pub text: String,
    pub has_challenge_widget: bool,
    /// Each as in `button "Sign in"`, leaving out those of a challenge.
    pub controls: Vec<String>,
    pub asks_for_password: bool,
    pub alerts: Vec<String>,
}

/// What pressing a control, or Enter in a field, would send. It is empty if that sends no form.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Submission {
    pub button: Option<Element>,
    /// Each field that is required and empty, or invalid, in a sentence.
    pub unfit: Vec<String>,
}
