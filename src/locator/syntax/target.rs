//! A parsed target, and how it is printed.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::kinds;
use crate::template::Template;

/// How a step names an element.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    /// The parts between `>>`. Each is searched for inside the one before. There is at least one.
    pub parts: Vec<TargetPart>,
}

/// One part of a target, such as `cell under "Status" nth 2`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TargetPart {
    /// An ARIA role, or a keyword such as `text` or `css`.
    pub kind: String,

    /// The accessible name for a role, and the text or selector for a keyword.
    pub name: Option<TextMatcher>,

    /// Whether a quoted name need only be a part of the element's, as in Playwright without `exact`.
    /// A route cannot say this.
    pub is_partial: bool,

    pub filters: Vec<(Filter, TextMatcher)>,

    /// Which of several matches is meant, counted from 1.
    pub nth: Option<usize>,
}

/// The text that a name or a filter looks for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TextMatcher {
    /// Text in quotes.
    Quoted(Template),

    /// A regular expression between slashes.
    Pattern { source: Template, ignore_case: bool },
}

/// A condition that narrows down the matches of a part.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub enum Filter {
    /// The element's text contains this.
    Has,

    /// One whole piece of the element's text is this.
    Holds,

    /// The element is in the column with this heading.
    Under,

    /// The element is the match that is closest to this text.
    Near,
}

impl Target {
    /// Returns the part that names the element itself.
    pub fn last(&self) -> &TargetPart {
        self.parts.last().expect("a target has a part")
    }

    /// Returns the template of every name and filter.
    pub fn templates(&self) -> impl Iterator<Item = &Template> {
        self.parts.iter().flat_map(TargetPart::templates)
    }

    /// Rewrites the text of every quoted name and filter. Patterns and selectors stay as they are.
    pub fn map_names(mut self, rewrite: impl Fn(&Template) -> Template) -> Self {
        for part in &mut self.parts {
            if !part.is_selector()
                && let Some(TextMatcher::Quoted(name)) = &mut part.name
            {
                *name = rewrite(name);
            }
            for (_, matcher) in &mut part.filters {
                if let TextMatcher::Quoted(text) = matcher {
                    *text = rewrite(text);
                }
            }
        }
        self
    }

    /// Rewrites the template of every name and filter, in patterns and selectors too.
    pub fn map_templates(mut self, rewrite: impl Fn(&Template) -> Template) -> Self {
        for part in &mut self.parts {
            let filters = part.filters.iter_mut().map(|(_, matcher)| matcher);
            for matcher in part.name.iter_mut().chain(filters) {
                let template = match matcher {
                    TextMatcher::Quoted(text) => text,
                    TextMatcher::Pattern { source, .. } => source,
                };
                *template = rewrite(template);
            }
        }
        self
    }

    /// Returns `container >> self`.
    pub fn inside(&self, container: TargetPart) -> Self {
        self.inside_all(&[container])
    }

    /// Returns the target with each of `containers` before it, the outermost first.
    pub fn inside_all(&self, containers: &[TargetPart]) -> Self {
        Self {
            parts: [containers, &self.parts].concat(),
        }
    }
}

impl From<TargetPart> for Target {
    fn from(part: TargetPart) -> Self {
        Self { parts: vec![part] }
    }
}

impl TargetPart {
    /// Returns a part that is only a kind, such as `searchbox`.
    pub fn bare(kind: &str) -> Self {
        Self {
            kind: kind.to_owned(),
            name: None,
            is_partial: false,
            filters: Vec::new(),
            nth: None,
        }
    }

    /// Returns a part with a quoted name, such as `button "Save"`.
    pub fn named(kind: &str, name: Template) -> Self {
        Self::matching(kind, TextMatcher::Quoted(name))
    }

    /// Returns a part whose name is either quoted text or a pattern.
    pub fn matching(kind: &str, name: TextMatcher) -> Self {
        Self {
            name: Some(name),
            ..Self::bare(kind)
        }
    }

    /// Adds a filter with quoted text.
    pub fn with_filter(mut self, filter: Filter, text: Template) -> Self {
        self.filters.push((filter, TextMatcher::Quoted(text)));
        self
    }

    /// Returns whether the part names the element by its markup, and not by what a person sees.
    pub fn is_selector(&self) -> bool {
        matches!(self.kind.as_str(), "css" | "xpath" | "testid")
    }

    /// Returns whether the part's kind is an ARIA role, and not a keyword.
    pub fn is_role(&self) -> bool {
        !kinds::KEYWORDS.contains(&self.kind.as_str())
    }

    /// Returns whether `role` is an ARIA role that a target can start with.
    pub fn is_known_role(role: &str) -> bool {
        kinds::roles().any(|known| known == role)
    }

    fn templates(&self) -> impl Iterator<Item = &Template> {
        let filters = self.filters.iter().map(|(_, matcher)| matcher);
        self.name.iter().chain(filters).map(TextMatcher::template)
    }
}

impl TextMatcher {
    /// Returns the quoted text, or the source of the pattern.
    pub fn template(&self) -> &Template {
        match self {
            Self::Quoted(text) => text,
            Self::Pattern { source, .. } => source,
        }
    }
}

impl Filter {
    /// Returns whether the filter goes by what is inside the element, and not by what is beside it.
    pub fn looks_inside(self) -> bool {
        matches!(self, Self::Has | Self::Holds)
    }

    /// Returns the filter as it is written in a target.
    pub fn keyword(self) -> &'static str {
        self.into()
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.parts.iter().join(" >> "))
    }
}

impl fmt::Display for TargetPart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.kind)?;
        if let Some(name) = &self.name {
            write!(f, " {name}")?;
        }
        for (filter, matcher) in &self.filters {
            write!(f, " {} {matcher}", filter.keyword())?;
        }
        if let Some(nth) = self.nth {
            write!(f, " nth {nth}")?;
        }
        Ok(())
    }
}

impl fmt::Display for TextMatcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Quoted(text) => write!(f, "\"{}\"", escape_quotes(text)),
            Self::Pattern {
                source,
                ignore_case,
            } => {
                let flags = if *ignore_case { "i" } else { "" };
                write!(f, "/{source}/{flags}")
            }
        }
    }
}

/// Escapes the fixed text for use between double quotes, and leaves each `{{ … }}` as it is.
fn escape_quotes(text: &Template) -> Template {
    text.map_text(|fixed| fixed.replace('\\', r"\\").replace('"', "\\\""))
}
