//! The details of the actions that have several.

use std::fmt;
use std::str::FromStr;

use indexmap::IndexMap;
use serde_json::Value;

use crate::diagnostic::Diagnostic;
use crate::locator::syntax::Target;
use crate::template::{Pattern, Template};

const DEFAULT_MAX_PAGES: usize = 50;

/// The details of a `read` step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadAction {
    pub target: Target,

    /// The name of the output.
    pub output: String,

    /// The attribute to read, in place of the text.
    pub attribute: Option<String>,

    /// Picks the part of the text to keep.
    pub pattern: Option<Pattern>,

    /// Whether every match is read into a list.
    pub all: bool,

    pub list: Box<ListOptions>,
}

/// What a `read` step needs for records, and for a list that may have several pages or no members.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ListOptions {
    /// The target of each field, inside a match. With any fields, each match gives a record.
    pub fields: IndexMap<String, Target>,

    /// The control that leads to the next page.
    pub next: Option<Target>,

    pub max_pages: Option<usize>,

    /// What the page shows when the list has no members.
    pub empty: Option<Target>,
}

impl ReadAction {
    /// Returns a read of the whole text of one element.
    pub fn new(target: Target, output: String) -> Self {
        Self {
            target,
            output,
            attribute: None,
            pattern: None,
            all: false,
            list: Box::default(),
        }
    }

    pub fn has_fields(&self) -> bool {
        !self.list.fields.is_empty()
    }

    /// Returns the templates besides those of the target.
    pub(super) fn templates(&self) -> Vec<Template> {
        let list = &self.list;
        let targets = list.fields.values().chain(&list.next).chain(&list.empty);
        let pattern = self.pattern.as_ref().map(|pattern| &pattern.0);
        targets
            .flat_map(Target::templates)
            .chain(pattern)
            .cloned()
            .collect()
    }
}

impl ListOptions {
    pub fn page_limit(&self) -> usize {
        self.max_pages.unwrap_or(DEFAULT_MAX_PAGES)
    }
}

/// The details of a `mail` step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MailAction {
    /// The address that the message is to.
    pub to: Template,

    /// A part of the message's subject.
    pub subject: Option<Template>,

    /// Picks the part of the message to keep.
    pub pattern: Option<Pattern>,

    pub output: Option<String>,
}

impl MailAction {
    pub(super) fn templates(&self) -> Vec<Template> {
        let pattern = self.pattern.as_ref().map(|pattern| &pattern.0);
        itertools::chain!([&self.to], &self.subject, pattern)
            .cloned()
            .collect()
    }
}

/// The value of a `tab` step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TabChoice {
    Close,

    /// Switch to the tab whose address matches.
    Matching(Pattern),
}

impl FromStr for TabChoice {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        if text == "close" {
            return Ok(Self::Close);
        }
        match text
            .strip_prefix('/')
            .and_then(|rest| rest.strip_suffix('/'))
        {
            Some(source) => Ok(Self::Matching(Pattern::try_from(source.to_owned())?)),
            None => Err(Diagnostic::new("this names no tab")
                .help("write `close`, or a pattern of the tab's address between slashes")),
        }
    }
}

impl fmt::Display for TabChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Close => f.write_str("close"),
            Self::Matching(pattern) => write!(f, "/{pattern}/"),
        }
    }
}

/// The details of a `request` step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RequestAction {
    pub url: Template,

    /// The HTTP method, in upper case.
    pub method: String,

    pub headers: IndexMap<String, Template>,

    /// Text, or data to send as JSON. Its strings are templates.
    pub body: Option<Value>,

    /// The JSON pointer into the response for each output.
    pub read: IndexMap<String, Template>,
}

impl RequestAction {
    pub(super) fn templates(&self) -> Vec<Template> {
        let mut templates = vec![self.url.clone()];
        templates.extend(self.headers.values().cloned());
        templates.extend(self.read.values().cloned());

        if let Some(body) = &self.body {
            for text in strings_in(body) {
                templates.extend(Template::parse(text).ok());
            }
        }
        templates
    }
}

/// Returns every string in a JSON value, at any depth. The keys of objects are not included.
pub fn strings_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings_in).collect(),
        Value::Object(fields) => fields.values().flat_map(strings_in).collect(),
        _ => Vec::new(),
    }
}
