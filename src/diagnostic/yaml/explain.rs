//! Turns the YAML parser's errors into diagnostics that say what to do.

use std::sync::Arc;

use serde_saphyr::{Error, MessageFormatter, UserMessageFormatter};

use super::limits::{MAX_ALIASES, MAX_DEPTH, MAX_NODES};
use super::located::span_of;
use crate::diagnostic::report::Diagnostic;
use crate::diagnostic::source::Source;

/// Returns a diagnostic that points at the place of `error` in `source`.
pub(super) fn explain(source: &Arc<Source>, error: &Error) -> Diagnostic {
    let span = match error.location() {
        Some(location) => span_of(&location),
        None => 0..0,
    };
    let line = &source.text[source.line_around(span.start)];

    describe(error.original_error(), &source.text, line).at(&source.at(&span), "")
}

fn describe(error: &Error, text: &str, line: &str) -> Diagnostic {
    match error {
        Error::SerdeUnknownField {
            field, expected, ..
        } => {
            let error = Diagnostic::new(format!("unknown key `{field}`"));
            error.suggest(field, expected.iter().copied())
        }
        Error::SerdeUnknownVariant {
            variant, expected, ..
        } => {
            let error = Diagnostic::new(format!("`{variant}` is not allowed here"));
            error.suggest(variant, expected.iter().copied())
        }
        Error::SerdeMissingField { field, .. } => {
            let error = Diagnostic::new(format!("the key `{field}` is missing"));
            error.help(format!("add `{field}:` here"))
        }
        Error::InvalidBooleanStrict { .. } => {
            Diagnostic::new("this is not a switch").help("write true or false")
        }
        // `ty` is the name of a Rust type, such as `u32`, `i64` or `f64`.
        Error::InvalidScalar { ty, .. } if ty.starts_with(['u', 'i']) => {
            let error = Diagnostic::new("this is not a count");
            error.help("write a whole number, with no quotes, commas or unit")
        }
        Error::InvalidScalar { ty, .. } if ty.starts_with('f') => {
            let error = Diagnostic::new("this is not a number");
            error.help("write it as in 2.50, with no quotes or unit")
        }
        Error::Unexpected {
            expected: "sequence start",
            ..
        } => Diagnostic::new("this must be a list")
            .help("put it in brackets, as in [one] or [one, two]"),
        Error::Budget { .. }
        | Error::AliasReplayLimitExceeded { .. }
        | Error::AliasExpansionLimitExceeded { .. }
        | Error::AliasReplayStackDepthExceeded { .. } => {
            let remedy = format!(
                "keep within {MAX_DEPTH} levels of nesting, {MAX_ALIASES} aliases and \
                 {MAX_NODES} values"
            );
            Diagnostic::new("the file is past a limit").help(remedy)
        }
        Error::Message { msg, .. } => Diagnostic::new(msg),
        syntax_error => {
            let message = UserMessageFormatter.format_message(syntax_error);
            Diagnostic::new(message).help(syntax_remedy(text, line))
        }
    }
}

/// Guesses the remedy for a syntax error on `line`.
///
/// The parser may stop a line or two past the real mistake, so some mistakes are looked for in the
/// whole of `text`.
pub(super) fn syntax_remedy(text: &str, line: &str) -> &'static str {
    let is_indented_with_tab = |line: &str| line.trim_start_matches(' ').starts_with('\t');

    if line.contains(": {{") || line.contains("- {{") {
        "put a value that starts with {{ in quotes"
    } else if text.lines().any(is_indented_with_tab) {
        "indent with spaces, not tabs"
    } else if text.contains(":\u{a0}") {
        "replace the no-break space after a colon, which pasting leaves, with a plain one"
    } else if text.starts_with("```") {
        "delete the ``` lines around the text"
    } else if line.matches(": ").count() > 1 && !line.contains('{') {
        "put a value that holds `: ` in single quotes"
    } else {
        "check the indentation, quotes and brackets here and on the line before"
    }
}
