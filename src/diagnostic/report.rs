//! An error for a user: what went wrong, on which line, and what to do about it.

use std::fmt;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

use super::source::SourceSpan;
use super::text::{nearest, one_line, printable};
use crate::secret::{PlainData, VaultError, scrub};

/// The most alternatives that [`Diagnostic::suggest`] lists.
const MAX_LISTED_ALTERNATIVES: usize = 40;

/// An error or a warning, in the style of a compiler's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    /// What went wrong.
    pub title: String,

    excerpt: Option<Box<Excerpt>>,

    /// Pairs of a heading, such as `help` or `closest`, and its text.
    pub notes: Vec<(String, String)>,
}

/// The line of the user's file that a diagnostic points at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Excerpt {
    path: String,

    /// The line's number, counted from 1.
    line: usize,

    /// The text before, inside and after the marked part. The line is stored in pieces, and not
    /// with offsets, so that scrubbing secrets from it cannot move the mark.
    pieces: [String; 3],

    /// The text that is shown beside the mark.
    label: String,
}

impl Diagnostic {
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            excerpt: None,
            notes: Vec::new(),
        }
    }

    /// Points the diagnostic at `place`, and shows `label` beside the mark.
    pub fn at(mut self, place: &SourceSpan, label: impl Into<String>) -> Self {
        self.excerpt = Some(Box::new(Excerpt::new(place, label.into())));
        self
    }

    /// Points the diagnostic at `place`, unless it already points somewhere more exact.
    pub fn or_at(self, place: &SourceSpan) -> Self {
        if self.excerpt.is_some() {
            return self;
        }
        self.at(place, "")
    }

    /// Adds a note under `heading`.
    pub fn note(mut self, heading: &str, text: impl Into<String>) -> Self {
        self.notes.push((heading.to_owned(), text.into()));
        self
    }

    /// Adds a note that says how to fix the problem.
    pub fn help(self, remedy: impl Into<String>) -> Self {
        self.note("help", remedy)
    }

    /// Suggests the known word that is nearest to `word`, or lists them all if none is near.
    pub fn suggest<'a>(self, word: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let known: Vec<&str> = known.into_iter().collect();

        if let Some(nearest) = nearest(word, known.iter().copied()) {
            return self.help(format!("did you mean `{nearest}`?"));
        }
        if known.is_empty() || known.len() > MAX_LISTED_ALTERNATIVES {
            return self;
        }
        self.help(format!("use one of: {}", known.join(", ")))
    }

    /// Renders the full report as plain text, under a heading such as `error` or `fail`.
    pub fn render_plain(&self, heading: &str) -> String {
        self.render_with(&Renderer::plain(), heading)
    }

    /// Renders the full report with terminal colours, under a heading such as `error` or `fail`.
    pub fn render_styled(&self, heading: &str) -> String {
        self.render_with(&Renderer::styled(), heading)
    }

    fn render_with(&self, renderer: &Renderer, heading: &str) -> String {
        let level = match heading {
            "warning" | "flaky" => Level::WARNING,
            _ => Level::ERROR,
        };
        let title = level
            .with_name(heading)
            .primary_title(sanitize(&self.title));
        let mut group = Group::with_title(title);

        if let Some(excerpt) = &self.excerpt {
            group = group.element(excerpt.to_snippet());
        }
        for (note_heading, text) in &self.notes {
            let note = Level::NOTE.with_name(note_heading.as_str());
            group = group.element(note.message(sanitize(text)));
        }

        renderer.render(&[group])
    }
}

/// Writes the diagnostic on one line, for a log or a JSON field.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(excerpt) = &self.excerpt {
            write!(f, "{}:{}: ", excerpt.path, excerpt.line)?;
        }
        f.write_str(&self.title)?;
        for (_heading, text) in &self.notes {
            write!(f, "; {text}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Diagnostic {}

impl PlainData for Diagnostic {}

impl From<VaultError> for Diagnostic {
    fn from(error: VaultError) -> Self {
        Self::new(error.to_string()).help(error.remedy())
    }
}

impl SourceSpan {
    /// Returns a diagnostic that points at this span.
    pub fn error(&self, title: impl Into<String>) -> Diagnostic {
        Diagnostic::new(title).at(self, "")
    }
}

impl Excerpt {
    /// Cuts out the line on which `place` starts. The mark ends with that line at the latest.
    fn new(place: &SourceSpan, label: String) -> Self {
        let text = &place.source.text;
        let line = place.source.line_around(place.span.start);
        let mark_start = text.floor_char_boundary(place.span.start.clamp(line.start, line.end));
        let mark_end = text.floor_char_boundary(place.span.end.clamp(mark_start, line.end));

        Self {
            path: place.source.path.clone(),
            line: text[..line.start].matches('\n').count() + 1,
            pieces: [
                text[line.start..mark_start].to_owned(),
                text[mark_start..mark_end].to_owned(),
                text[mark_end..line.end].to_owned(),
            ],
            label,
        }
    }

    fn to_snippet(&self) -> Snippet<'_, Annotation<'_>> {
        let [before, marked, after] = self.pieces.each_ref().map(|piece| sanitize(piece));

        let mut mark = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
        let label = one_line(&sanitize(&self.label));
        if !label.is_empty() {
            mark = mark.label(label);
        }

        Snippet::source(before + &marked + &after)
            .line_start(self.line)
            .path(sanitize(&self.path))
            .annotation(mark)
    }
}

/// Removes secrets and terminal control characters from `text`.
fn sanitize(text: &str) -> String {
    printable(&scrub(text))
}
