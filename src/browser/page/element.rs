//! Descriptions of elements, as the page scripts return them.
//!
//! Baselines store [`Element`] and [`Neighbours`], so their serialised names must not change.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::diagnostic::quoted;

/// The attributes that hold a test id. `injected/find.js` has the same list.
pub const TEST_ID_ATTRIBUTES: [&str; 5] = [
    "data-testid",
    "data-test-id",
    "data-test",
    "data-qa",
    "data-cy",
];

/// An element's fingerprint: all that could help to recognise it after a redesign.
///
/// URLs on the page's own origin are kept as paths.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Element {
    pub tag: String,

    /// The ARIA role, or `generic` if it has none.
    pub role: String,

    /// The accessible name.
    pub name: String,

    pub text: String,

    /// The separate pieces of text in the element.
    pub pieces: Vec<String>,

    pub attributes: BTreeMap<String, String>,
    pub classes: Vec<String>,

    /// What a person would call the element: its label, its column, or the text next to it.
    pub caption: String,

    /// Whether the element is in a table's column that has a header.
    pub in_column: bool,

    /// The headers above that of the element's column, in a table that has several rows of them.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub column_group: String,

    /// The text of the heading that the element is under.
    pub section: String,

    /// Whether the element is under the page's main heading, or under none.
    pub in_main_section: bool,

    /// The pieces of text in the element's row, list item or card.
    pub record: Vec<String>,

    pub form: Option<Form>,

    /// The options of a `<select>`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<SelectOption>,

    /// The XPath from the root.
    pub path: String,

    /// The XPath from the nearest ancestor with an id.
    pub anchored_path: String,

    /// The words around the element.
    pub near: Vec<String>,

    /// The left, top, width and height, in pixels on the page.
    pub place: [i32; 4],

    pub visible: bool,

    /// Whether the element's text has a line through it, as a former price has.
    pub is_struck_out: bool,

    /// Whether the element is, or looks like, something to click or to fill in.
    pub is_control: bool,

    pub editable: bool,

    /// Whether the element is a form's submit button.
    pub submits: bool,
}

impl Element {
    /// Returns the value of an attribute, or an empty string if it was not recorded.
    pub fn attribute(&self, name: &str) -> &str {
        self.attributes.get(name).map_or("", String::as_str)
    }

    /// Returns the element's name, or its text if it has no name. For a symbol such as `➕`, it
    /// returns the tooltip if there is one.
    pub fn name_or_text(&self) -> &str {
        if self.is_symbol_with_tooltip() {
            self.attribute("title")
        } else if self.name.is_empty() {
            &self.text
        } else {
            &self.name
        }
    }

    pub fn is_symbol_with_tooltip(&self) -> bool {
        let is_symbol = !self.name.is_empty() && !self.name.contains(char::is_alphanumeric);
        is_symbol && !self.attribute("title").is_empty()
    }

    /// Returns the first other text with a word in it in the element's row, list item or card. It
    /// is empty if there is none.
    pub fn record_title(&self) -> &str {
        let is_own = |piece: &String| *piece == self.text || self.pieces.contains(piece);
        let mut pieces = self.record.iter();
        let title = pieces.find(|piece| !is_own(piece) && piece.contains(char::is_alphabetic));
        title.map_or("", String::as_str)
    }

    /// Returns the option that a `<select>` shows.
    pub fn selected_option(&self) -> Option<&SelectOption> {
        self.options.iter().find(|option| option.selected)
    }

    /// Returns the element's path without its positions, which is the same in each row of a list.
    pub fn path_shape(&self) -> String {
        self.path
            .replace(|character: char| character.is_ascii_digit(), "")
    }

    /// Returns whether either element contains the other, or they are the same.
    pub fn is_nested_with(&self, other: &Self) -> bool {
        let contains = |outer: &Self, inner: &Self| {
            let rest = inner.path.strip_prefix(&outer.path);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let are_placed = !self.path.is_empty() && !other.path.is_empty();
        are_placed && (contains(self, other) || contains(other, self))
    }

    /// Describes the element and its place in one line, for a model.
    pub fn with_place(&self) -> String {
        let details = [
            ("label", self.caption.as_str()),
            ("under", &self.section),
            ("in the row of", self.record_title()),
            ("links to", self.attribute("href")),
        ];

        let mut line = self.brief();
        for (name, text) in details.into_iter().filter(|(_, text)| !text.is_empty()) {
            line += &format!(", {name} {}", quoted(text));
        }
        line
    }

    /// Returns a short description for messages, such as `button "Sign in"`.
    pub fn brief(&self) -> String {
        let kind = if self.role == "generic" {
            format!("<{}>", self.tag)
        } else {
            self.role.clone()
        };
        if self.name_or_text().is_empty() {
            return kind;
        }
        format!("{kind} {}", quoted(self.name_or_text()))
    }
}

/// The form that a control belongs to, and where that control would submit it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Form {
    /// Tells forms apart, but only within one live document.
    pub id: u32,

    pub action: String,
    pub method: String,

    /// The names of the form's fields.
    pub fields: Vec<String>,

    /// The form's hidden fields by name. A value that may be a token is left empty.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub hidden: BTreeMap<String, String>,
}

/// An option of a `<select>`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SelectOption {
    pub label: String,

    /// What the form sends for it.
    pub value: String,

    #[serde(default)]
    pub selected: bool,
}

/// Two short hashes of a page.
#[derive(Deserialize)]
pub struct PageVersion {
    /// It changes with the page's design, and not with its data.
    pub structure: String,

    /// It also changes with all that the page shows.
    pub content: String,
}

/// All that a baseline keeps of an element.
#[derive(Deserialize)]
pub struct ElementObservation {
    pub element: Element,

    pub version: PageVersion,

    /// A short hash that changes with the page and with the element's position. A page with shadow
    /// roots has none.
    pub stamp: Option<String>,
}

/// What else was on the page around an element, as version 0.1.0 recorded it in place of a snapshot.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Neighbours {
    pub controls: Vec<Control>,

    /// The captions of the other values around the element.
    pub captions: Vec<String>,
}

impl Neighbours {
    pub fn is_empty(&self) -> bool {
        self.controls.is_empty() && self.captions.is_empty()
    }
}

/// A link, button or field among an element's [`Neighbours`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Control {
    pub role: String,
    pub name: String,
    pub href: Option<String>,
}

/// An element or one of its ancestors, with the ways in which a locator could name it.
#[derive(Clone, Debug, Deserialize)]
pub struct Ancestor {
    pub tag: String,
    pub role: String,
    pub name: String,

    /// CSS selectors that a person might write for it, the most stable first.
    pub selectors: Vec<String>,

    /// A CSS selector for its position in its parent, and for that of its parent.
    pub structure: String,

    /// The separate pieces of text in it.
    pub pieces: Vec<String>,

    /// The first labels and headings in it.
    pub labels: Vec<String>,
}

/// What pressing a control, or Enter in a field, would submit. It is empty if that submits no form.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Submission {
    /// The submit button, if the form has one.
    pub button: Option<Element>,

    /// A sentence for each field that is invalid, or required and empty.
    #[serde(rename = "unfit")]
    pub invalid_fields: Vec<String>,
}
