//! A replacement of some bytes of a source file.

use std::ops::Range;
use std::sync::Arc;

use crate::playwright::{CodeSite, SourceFile, SourceFiles};
use crate::repair::FormatError;

#[derive(Clone)]
pub struct TextEdit {
    pub file: Arc<SourceFile>,
    pub range: Range<usize>,
    pub text: String,
}

impl TextEdit {
    pub fn new(file: &Arc<SourceFile>, range: Range<usize>, text: impl Into<String>) -> Self {
        Self {
            file: Arc::clone(file),
            range,
            text: text.into(),
        }
    }
}

/// Returns a file's text with these edits, which must all be its own.
///
/// A helper that a test calls twice may get the same edit twice, which counts once.
pub fn apply(file: &SourceFile, edits: &[&TextEdit]) -> Result<String, FormatError> {
    let mut distinct: Vec<&TextEdit> = Vec::new();
    for edit in edits {
        if !distinct
            .iter()
            .any(|other| other.range == edit.range && other.text == edit.text)
        {
            distinct.push(edit);
        }
    }
    distinct.sort_by_key(|edit| (edit.range.start, edit.range.end));

    let old = &file.source.text;
    let mut text = String::new();
    let mut end = 0;
    for edit in distinct {
        if edit.range.start < end {
            return Err(not_editable(
                file,
                "two steps that share a line need different changes",
            ));
        }
        text += &old[end..edit.range.start];
        text += &edit.text;
        end = edit.range.end;
    }
    Ok(text + &old[end..])
}

pub fn not_editable(file: &SourceFile, remedy: &'static str) -> FormatError {
    FormatError::NotEditable {
        path: file.source.path.clone(),
        remedy,
    }
}

/// Returns the file that has a recorded call, if it still has that call.
pub fn file_with(
    files: &mut SourceFiles,
    site: Option<&CodeSite>,
) -> Result<(Arc<SourceFile>, CodeSite), FormatError> {
    let site = site.ok_or(FormatError::CallNotUnderstood)?;
    let file = files
        .get(&site.file)
        .ok_or(FormatError::CallNotUnderstood)?;
    if file.call_of(site).is_none() {
        return Err(not_editable(
            &file,
            "the call has been edited since the test last passed",
        ));
    }
    Ok((file, site.clone()))
}
