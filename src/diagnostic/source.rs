//! The text of a file that a user wrote, and spans within it.

use std::ops::Range;
use std::sync::Arc;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// A user's file.
#[derive(Debug, PartialEq, Eq)]
pub struct Source {
    /// The path from the workspace's root, with forward slashes.
    pub path: String,

    /// The text exactly as it was saved. It includes any byte order mark and the original line
    /// endings, so that a repair keeps them.
    pub text: String,
}

/// A range of bytes in a user's file.
#[derive(Clone, Debug)]
pub struct SourceSpan {
    pub source: Arc<Source>,
    pub span: Range<usize>,
}

impl Source {
    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self {
            path: path.into(),
            text: text.into(),
        })
    }

    /// Pairs `span` with this file, so that an error can point at it.
    pub fn at(self: &Arc<Self>, span: &Range<usize>) -> SourceSpan {
        SourceSpan {
            source: Arc::clone(self),
            span: span.clone(),
        }
    }

    /// Returns the start of the file, for an error that is about the file as a whole.
    pub fn at_start(self: &Arc<Self>) -> SourceSpan {
        self.at(&(0..0))
    }

    /// Returns the span of the line that contains `offset`, without its line ending.
    pub fn line_around(&self, offset: usize) -> Range<usize> {
        let offset = self.text.floor_char_boundary(offset);
        let start = match self.text[..offset].rfind('\n') {
            Some(line_break) => line_break + 1,
            None => self.body_start(),
        };

        let rest = &self.text[start..];
        let length = rest.find(['\r', '\n']).unwrap_or(rest.len());
        start..start + length
    }

    /// Returns the offset at which the text starts, after any byte order mark.
    pub fn body_start(&self) -> usize {
        self.text.len() - self.text.trim_start_matches(BYTE_ORDER_MARK).len()
    }
}
