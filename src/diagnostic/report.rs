//! What went wrong, where, and what to do about it.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

use super::{Place, one_line, printable};
use crate::secret::{Plain, VaultError, scrub};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub title: String,
    excerpt: Option<Box<Excerpt>>,
    /// Each has a heading, such as `help` or `closest`.
    pub notes: Vec<(String, String)>,
}

/// One line, cut in three around the marked part, so that scrubbing cannot move the mark.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Excerpt {
    path: String,
    line: usize,
    pieces: [String; 3],
    label: String,
}

impl Plain for Diagnostic {}

impl Diagnostic {
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            excerpt: None,
            notes: Vec::new(),
        }
    }

    pub fn at(mut self, place: &Place, label: impl Into<String>) -> Self {
        let text = &place.source.text;
        let line = place.source.line_around(place.span.start);
        let start = text.floor_char_boundary(place.span.start.clamp(line.start, line.end));
        let end = text.floor_char_boundary(place.span.end.clamp(start, line.end));
        self.excerpt = Some(Box::new(Excerpt {
            path: place.source.path.clone(),
            line: text[..line.start].matches('\n').count() + 1,
            pieces: [line.start..start, start..end, end..line.end]
                .map(|piece| text[piece].to_owned()),
            label: label.into(),
        }));
        self
    }

    /// Points at `place`, unless it already points somewhere more exact.
    pub fn or_at(self, place: &Place) -> Self {
        if self.excerpt.is_some() {
            self
        } else {
            self.at(place, "")
        }
    }

    pub fn note(mut self, heading: &str, text: impl Into<String>) -> Self {
        self.notes.push((heading.to_owned(), text.into()));
        self
    }

    pub fn help(self, remedy: impl Into<String>) -> Self {
        self.note("help", remedy)
    }

    /// Suggests the nearest of `known`, or lists them when none is near.
    pub fn suggest<'a>(self, word: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let known: Vec<&str> = known.into_iter().collect();
        match super::nearest(word, known.iter().copied()) {
            Some(nearest) => self.help(format!("did you mean `{nearest}`?")),
            None if known.is_empty() || known.len() > 40 => self,
            None => self.help(format!("use one of: {}", known.join(", "))),
        }
    }

    /// The full report under `heading`, such as `error` or `fail`, with terminal colours if `styled`.
    pub fn render(&self, heading: &str, styled: bool) -> String {
        let safe = |text: &str| printable(&scrub(text));
        let level = if matches!(heading, "warning" | "flaky") {
            Level::WARNING
        } else {
            Level::ERROR
        };
        let mut group =
            Group::with_title(level.with_name(heading).primary_title(safe(&self.title)));
        if let Some(excerpt) = &self.excerpt {
            let [before, marked, after] = excerpt.pieces.each_ref().map(|piece| safe(piece));
            let mark = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
            let label = Some(one_line(&safe(&excerpt.label))).filter(|label| !label.is_empty());
            let line = Snippet::source(before + &marked + &after).line_start(excerpt.line);
            group = group.element(line.path(safe(&excerpt.path)).annotation(mark.label(label)));
        }
        for (heading, text) in &self.notes {
            group = group.element(Level::NOTE.with_name(heading.as_str()).message(safe(text)));
        }
        let renderer = if styled {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        renderer.render(&[group])
    }
}

/// The same on one line, for a log or a JSON field.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(excerpt) = &self.excerpt {
            write!(f, "{}:{}: ", excerpt.path, excerpt.line)?;
        }
        f.write_str(&self.title)?;
        self.notes
            .iter()
            .try_for_each(|(_, text)| write!(f, "; {text}"))
    }
}

impl std::error::Error for Diagnostic {}

impl From<VaultError> for Diagnostic {
    fn from(error: VaultError) -> Self {
        Self::new(error.to_string()).help(error.remedy())
    }
}
