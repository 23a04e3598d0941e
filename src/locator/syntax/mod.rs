//! Targets: how a step names an element, such as `row has "{{ order }}" >> cell under "Status"`.

mod parse;
mod roles;

use std::fmt;

use crate::template::{Part as Piece, Template};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    /// Each is looked for inside the one before. There is at least one.
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    /// An ARIA role, or a keyword such as `text` or `css`.
    pub kind: String,
    pub name: Option<Words>,
    pub filters: Vec<(Filter, Words)>,
    /// From 1.
    pub nth: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Words {
    Whole(Template),
    Pattern { source: Template, ignore_case: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    Has,
    Holds,
    Under,
    Near,
}

impl Filter {
    /// Whether it goes by what is inside the element, and not by what is beside it.
    pub fn looks_inside(self) -> bool {
        matches!(self, Self::Has | Self::Holds)
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Has => "has",
            Self::Holds => "holds",
            Self::Under => "under",
            Self::Near => "near",
        }
    }
}

impl Target {
    /// The part that names the element itself.
    pub fn last(&self) -> &Part {
        self.parts.last().expect("a target has a part")
    }

    pub fn templates(&self) -> impl Iterator<Item = &Template> {
        let words = self.parts.iter().flat_map(|part| {
            part.name
                .iter()
                .chain(part.filters.iter().map(|(_, words)| words))
        });
        words.map(Words::template)
    }

    /// The same with each of its whole names rewritten. Patterns and selectors stay as they are.
    pub fn map_names(mut self, rewrite: impl Fn(&Template) -> Template) -> Self {
        for part in &mut self.parts {
            let is_selector = part.is_selector();
            let name = part.name.iter_mut().filter(|_| !is_selector);
            for words in name.chain(part.filters.iter_mut().map(|(_, words)| words)) {
                if let Words::Whole(template) = words {
                    *template = rewrite(template);
                }
            }
        }
        self
    }

    pub fn inside(&self, scope: Part) -> Self {
        Self {
            parts: std::iter::once(scope)
                .chain(self.parts.iter().cloned())
                .collect(),
        }
    }
}

impl From<Part> for Target {
    fn from(part: Part) -> Self {
        Self { parts: vec![part] }
    }
}

impl Part {
    pub fn bare(kind: &str) -> Self {
        Self {
            kind: kind.to_owned(),
            name: None,
            filters: Vec::new(),
            nth: None,
        }
    }

    pub fn named(kind: &str, name: Template) -> Self {
        Self {
            name: Some(Words::Whole(name)),
            ..Self::bare(kind)
        }
    }

    pub fn filtered(mut self, filter: Filter, text: Template) -> Self {
        self.filters.push((filter, Words::Whole(text)));
        self
    }

    /// Whether it names the element by its markup, and not by what a person sees.
    pub fn is_selector(&self) -> bool {
        matches!(self.kind.as_str(), "css" | "xpath" | "testid")
    }

    pub fn is_role(&self) -> bool {
        !roles::KEYWORDS.contains(&self.kind.as_str())
    }

    pub fn knows_role(role: &str) -> bool {
        roles::all().any(|known| known == role)
    }
}

impl Words {
    pub fn template(&self) -> &Template {
        match self {
            Self::Whole(template)
            | Self::Pattern {
                source: template, ..
            } => template,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            &self
                .parts
                .iter()
                .map(Part::to_string)
                .collect::<Vec<_>>()
                .join(" >> "),
        )
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.kind)?;
        self.name.iter().try_for_each(|name| write!(f, " {name}"))?;
        self.filters
            .iter()
            .try_for_each(|(filter, words)| write!(f, " {} {words}", filter.word()))?;
        self.nth.iter().try_for_each(|nth| write!(f, " nth {nth}"))
    }
}

impl fmt::Display for Words {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pattern {
                source,
                ignore_case,
            } => {
                write!(f, "/{source}/{}", if *ignore_case { "i" } else { "" })
            }
            Self::Whole(template) => {
                let escape = |piece: &Piece| match piece {
                    Piece::Text(text) => {
                        Piece::Text(text.replace('\\', r"\\").replace('"', "\\\""))
                    }
                    value => value.clone(),
                };
                write!(
                    f,
                    "\"{}\"",
                    template.parts().iter().map(escape).collect::<Template>()
                )
            }
        }
    }
}
