//! Finds what YAML reads without complaint, although it is not what the person meant.

use std::ops::Range;
use std::sync::Arc;

use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, Span};

use super::explain::syntax_remedy;
use super::limits::{MAX_DEPTH, MAX_NODES};
use crate::diagnostic::report::Diagnostic;
use crate::diagnostic::source::Source;

/// Under these keys is the user's own data, in which `null` is a value like any other.
const KEYS_OF_DATA: [&str; 6] = ["body", "headers", "inputs", "schema", "env", "variables"];

/// The keys that take a text, for which `null` is the word itself.
const KEYS_OF_TEXT: [&str; 7] = [
    "absent", "contains", "equals", "matches", "see", "type", "with",
];

/// A list or a mapping that is being read.
struct Level {
    is_mapping: bool,

    /// In a mapping, the key whose value is being read.
    key: Option<(String, Range<usize>)>,
}

/// Fails at a syntax error, a key with no value, or a `#` that cuts a value short.
///
/// `text` is the text of `source` as the parser takes it, with the same offsets.
pub(super) fn find_slips(source: &Arc<Source>, text: &str) -> Result<(), Diagnostic> {
    let mut levels: Vec<Level> = Vec::new();

    // The limits themselves are reported by the next pass.
    for parsed in Parser::new_from_str(text).take(2 * MAX_NODES) {
        let (event, span) = match parsed {
            Ok(parsed) => parsed,
            Err(error) => {
                let offset = error.marker().byte_offset().unwrap_or_default();
                return Err(syntax_error(source, offset, error.info()));
            }
        };

        let expects_key = levels
            .last()
            .is_some_and(|level| level.is_mapping && level.key.is_none());
        match event {
            // That is a template with no quotes around it, which the next pass explains.
            Event::MappingStart { .. } if expects_key => break,
            Event::MappingStart { .. } => levels.push(Level {
                is_mapping: true,
                key: None,
            }),
            Event::SequenceStart { .. } => levels.push(Level {
                is_mapping: false,
                key: None,
            }),
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                levels.pop();
                end_value(&mut levels);
            }
            Event::Alias { .. } => end_value(&mut levels),
            Event::Scalar { value, style, .. } => {
                if expects_key && let Some(level) = levels.last_mut() {
                    level.key = Some((value.into_owned(), range_of(&span)));
                    continue;
                }
                if matches!(style, ScalarStyle::Plain { .. }) {
                    check_plain_value(source, &levels, &range_of(&span))?;
                }
                end_value(&mut levels);
            }
            _ => {}
        }
        if levels.len() > MAX_DEPTH {
            break;
        }
    }
    Ok(())
}

fn end_value(levels: &mut [Level]) {
    if let Some(level) = levels.last_mut() {
        level.key = None;
    }
}

fn range_of(span: &Span) -> Range<usize> {
    span.byte_range().unwrap_or_default()
}

fn syntax_error(source: &Arc<Source>, offset: usize, message: String) -> Diagnostic {
    // An error at the very end is about the last line that has anything on it.
    let offset = offset.min(source.text.trim_end().len().saturating_sub(1));
    let line = &source.text[source.line_around(offset)];
    let error = source.at(&(offset..offset + 1)).error(message);
    error.help(syntax_remedy(&source.text, line))
}

fn check_plain_value(
    source: &Arc<Source>,
    levels: &[Level],
    span: &Range<usize>,
) -> Result<(), Diagnostic> {
    let written = source.text.get(span.clone()).unwrap_or_default();
    let own_key = levels.last().and_then(|level| level.key.as_ref());

    // The parser may place a missing value on the colon.
    let is_missing = matches!(written, "" | ":");
    let value_end = match own_key {
        Some((_, key_span)) if is_missing => key_span.end + 1,
        _ => span.end,
    };
    if is_cut_by_hash(source, value_end) {
        let error = source
            .at(&(value_end + 1..value_end + 2))
            .error("this `#` starts a comment, which cuts the value short");
        return Err(
            error.help("put the value in quotes, or for a comment put a space after the `#`")
        );
    }

    let Some((key, key_span)) = own_key else {
        return Ok(());
    };
    let mut keys = levels.iter().filter_map(|level| level.key.as_ref());
    let is_data = keys.any(|(key, _)| KEYS_OF_DATA.contains(&key.as_str()));
    let is_null = matches!(written, "~" | "null" | "Null" | "NULL");
    let is_meant = is_data || KEYS_OF_TEXT.contains(&key.as_str());

    if is_missing || (is_null && !is_meant) {
        let error = source.at(key_span).error(format!("`{key}` has no value"));
        return Err(error.help("give it one, or delete the key; an empty text is \"\""));
    }
    Ok(())
}

/// Returns whether a value is followed by a `#` that reads as a part of it, as in `Order #1042`.
fn is_cut_by_hash(source: &Source, value_end: usize) -> bool {
    let rest = source.text.get(value_end..).unwrap_or_default();
    let after_hash = rest
        .strip_prefix(" #")
        .and_then(|comment| comment.chars().next());
    after_hash.is_some_and(|first| !first.is_whitespace() && first != '#')
}
