//! The keys that a step can have in a route file. The doc comments here are the JSON Schema's text.

use std::fmt;
use std::num::NonZeroUsize;
use std::ops::Range;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::clock::Period;
use crate::diagnostic::Located;
use crate::skills::step::Direction;
use crate::template::{Pattern, Template};

/// A key that a step may have, with the span of its value.
pub(super) type Key<T = String> = Option<Located<T>>;

/// The span of each key's value in one step. A request's JSON pointers and a read's fields are
/// included, under the names that [`member_key`] gives.
pub type KeySpans = IndexMap<String, Range<usize>>;

/// Each verb, and the keys that it takes besides the [`COMMON_KEYS`].
///
/// A step's verb is the first of these that it has, so `request` must come before `read`.
pub(super) const VERBS: [(&str, &[&str]); 26] = [
    ("open", &[]),
    ("go", &[]),
    ("click", &[]),
    ("double_click", &[]),
    ("hover", &[]),
    ("check", &[]),
    ("uncheck", &[]),
    ("fill", &["with"]),
    ("type", &[]),
    ("press", &[]),
    ("select", &["with"]),
    ("upload", &["with"]),
    ("drag", &["to"]),
    ("scroll", &[]),
    ("wait", &["until"]),
    ("request", &["method", "headers", "body", "read"]),
    (
        "read",
        &[
            "as",
            "attribute",
            "pattern",
            "all",
            "fields",
            "next",
            "max_pages",
            "empty",
        ],
    ),
    ("compute", &["as"]),
    ("if", &["then", "else"]),
    ("mail", &["subject", "pattern", "as"]),
    ("tab", &[]),
    ("eval", &["as"]),
    ("download", &["as"]),
    ("screenshot", &["as"]),
    ("pdf", &["as"]),
    ("use", &["inputs"]),
];

/// The keys that a step with any verb can have.
pub(super) const COMMON_KEYS: [&str; 4] = ["optional", "timeout", "irreversible", "dialog"];

/// One verb, and its keys.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Step")]
pub(super) struct StepFile {
    /// Navigates to a URL. A relative one starts at `site`.
    pub open: Key<Template>,

    /// Moves through the tab's history.
    pub go: Key<Direction>,

    /// Clicks a target, once it is visible, still, enabled and not covered.
    pub click: Key,

    pub double_click: Key,

    pub hover: Key,

    /// Turns a checkbox, radio or switch on. It never toggles.
    pub check: Key,

    pub uncheck: Key,

    /// Replaces the content of a field, slider, editable region or `<select>`.
    pub fill: Key,

    /// Types key by key into whatever has focus.
    pub r#type: Key<Template>,

    /// Presses a key, such as `Enter` or `Control+a`.
    pub press: Key,

    /// Chooses an option by label or value.
    pub select: Key,

    /// Gives a file from the skill's folder to a file input.
    pub upload: Key,

    pub drag: Key,

    /// Scrolls a target into view. A list that scrolls is scrolled to its end.
    pub scroll: Key,

    /// Waits until a target is visible.
    pub wait: Key,

    /// Sends an HTTP request with the run's cookies.
    pub request: Key<Template>,

    /// Reads a target into an output. With `request`, maps outputs to JSON pointers.
    pub read: Key<ReadValue>,

    /// Works out an output, with a MiniJinja expression over inputs and outputs.
    pub compute: Key,

    /// Takes the steps under `then` if a target shows once the page has settled.
    pub r#if: Key,

    /// Waits for an email to this address that has arrived during the run.
    pub mail: Key<Template>,

    /// `close`, or `/pattern/` to switch to the tab with such an address.
    pub tab: Key,

    /// Runs JavaScript in the page. Inputs arrive as the object `inputs`.
    pub eval: Key,

    /// Clicks a target and keeps the file.
    pub download: Key,

    /// Keeps a screenshot of the page under this name.
    pub screenshot: Key<Template>,

    /// Keeps a PDF of the page under this name.
    pub pdf: Key<Template>,

    /// Runs another skill's route here.
    pub r#use: Key,

    /// The value to fill, the option to select or the file to upload.
    pub with: Key<Template>,

    /// The target to drag onto.
    pub to: Key,

    pub until: Key<Until>,

    /// The name of the output.
    pub r#as: Key,

    /// Reads this attribute, not the text.
    pub attribute: Key,

    /// Keeps the first group of this pattern, or else its match.
    pub pattern: Key<Pattern>,

    /// Reads every match into a list.
    pub all: Key<bool>,

    /// Reads a record from each match: these names, each with a target inside the match.
    pub fields: Key<IndexMap<String, Located<String>>>,

    /// The control that leads to the list's next page. It is followed until it is gone or disabled.
    pub next: Key,

    /// A list with more pages than this is a failure. The default is 50.
    pub max_pages: Key<NonZeroUsize>,

    /// What the page shows when the list has no members.
    pub empty: Key,

    pub then: Key<Vec<Located<StepFile>>>,

    /// The steps to take if the target of `if` does not show.
    pub r#else: Key<Vec<Located<StepFile>>>,

    /// A part of the email's subject.
    pub subject: Key<Template>,

    pub method: Key,

    pub headers: Key<IndexMap<String, Template>>,

    /// Text, or data to send as JSON.
    pub body: Key<Value>,

    /// The inputs for the route that is used.
    pub inputs: Key<IndexMap<String, Template>>,

    /// What to do with a dialog that the step opens. By default it is dismissed.
    pub dialog: Key<Dialog>,

    /// Skips the step if its element is not there, without waiting for the timeout.
    pub optional: Key<bool>,

    pub timeout: Key<Period>,

    /// A run stops before this step, unless it is allowed to take it.
    pub irreversible: Key<bool>,
}

impl StepFile {
    /// Returns the span of the value of each key that the step has.
    pub fn spans(&self) -> KeySpans {
        let mut spans = KeySpans::new();

        // The fields have different types, so a loop cannot visit them.
        macro_rules! add_spans {
            ($($field:ident)*) => {$(
                if let Some(value) = &self.$field {
                    let key = stringify!($field).trim_start_matches("r#");
                    spans.insert(key.to_owned(), value.span.clone());
                }
            )*};
        }
        add_spans!(
            open go click double_click hover check uncheck fill r#type press select upload drag
            scroll wait request read eval download screenshot pdf r#use with to until r#as
            attribute pattern all method headers body inputs dialog optional timeout irreversible
            compute r#if mail tab fields next max_pages empty then r#else subject
        );

        for (output, pointer) in self.pointers() {
            spans.insert(member_key(output), pointer.span.clone());
        }
        for (name, field) in self.fields.iter().flat_map(|fields| fields.iter()) {
            spans.insert(member_key(name), field.span.clone());
        }
        spans
    }

    /// Returns the outputs of a request, each with its JSON pointer.
    pub fn pointers(&self) -> Vec<(&String, &Located<Template>)> {
        match self.read.as_deref() {
            Some(ReadValue::Pointers(pointers)) => pointers.iter().collect(),
            _ => Vec::new(),
        }
    }
}

/// Returns the name in [`KeySpans`] of a JSON pointer or a field. No real key has a slash.
pub(super) fn member_key(name: &str) -> String {
    format!("/{name}")
}

pub(super) fn is_member_key(key: &str) -> bool {
    key.starts_with('/')
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Until {
    Visible,
    Gone,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Dialog {
    Accept,
    Dismiss,
}

// `read` is both a verb, which takes a target, and a key of `request`, which takes JSON pointers.
#[derive(JsonSchema)]
#[serde(untagged)]
pub(super) enum ReadValue {
    Target(String),
    Pointers(IndexMap<String, Located<Template>>),
}

/// This is written by hand, because a derived untagged enum loses the spans of the pointers.
impl<'de> Deserialize<'de> for ReadValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ReadValueVisitor)
    }
}

struct ReadValueVisitor;

impl<'de> Visitor<'de> for ReadValueVisitor {
    type Value = ReadValue;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a target, or names with JSON pointers")
    }

    fn visit_str<E>(self, text: &str) -> Result<ReadValue, E> {
        Ok(ReadValue::Target(text.to_owned()))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<ReadValue, A::Error> {
        let pointers = IndexMap::deserialize(MapAccessDeserializer::new(map))?;
        Ok(ReadValue::Pointers(pointers))
    }
}
