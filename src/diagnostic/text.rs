//! Helpers for the text of messages, above all for showing text that came from outside.

use std::error::Error;
use std::fmt::Display;

use itertools::Itertools;
use serde_json::Value;

use crate::secret::scrub;

const MAX_QUOTED_CHARS: usize = 160;

/// A known word is suggested for a misspelt one only above this Jaro-Winkler similarity.
const MIN_SUGGESTION_SIMILARITY: f64 = 0.7;

/// Replaces the characters that a terminal would obey or that could mislead a reader. Line breaks
/// and tabs are kept.
pub fn printable(text: &str) -> String {
    text.replace("\r\n", "\n")
        .replace(is_unsafe_to_print, "\u{fffd}")
}

fn is_unsafe_to_print(character: char) -> bool {
    match character {
        '\n' | '\t' => false,
        // These controls for bidirectional text reorder what the reader sees.
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => true,
        _ => character.is_control(),
    }
}

/// Collapses all white space to single spaces, and makes the result [`printable`].
pub fn one_line(text: &str) -> String {
    printable(&text.split_whitespace().join(" "))
}

/// Formats a value for use inside a message: on one line, shortened, and in double quotes.
pub fn quoted(text: &str) -> String {
    // Scrubbing must come before shortening, because half of a secret would not be found.
    let line = one_line(&scrub(text));
    format!("\"{}\"", shortened(&line, MAX_QUOTED_CHARS))
}

/// Cuts `text` after `max_chars` characters, and adds an ellipsis if anything was cut.
pub fn shortened(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Returns a JSON string without its quotes, and any other value as JSON.
pub fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Formats a count with its noun, such as `1 skill` or `2 skills`.
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    let ending = if count == "1" { "" } else { "s" };
    format!("{count} {noun}{ending}")
}

/// Returns the known word that `word` is most likely a misspelling of.
pub(super) fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let similarity_to = |candidate: &str| strsim::jaro_winkler(&word, &candidate.to_lowercase());

    known
        .into_iter()
        .map(|candidate| (candidate, similarity_to(candidate)))
        .filter(|(_, similarity)| *similarity > MIN_SUGGESTION_SIMILARITY)
        .max_by(|(_, left), (_, right)| left.total_cmp(right))
        .map(|(candidate, _)| candidate)
}

/// Returns the lines under `[name]` in a built-in file of word lists, without comments.
pub fn word_list(file: &'static str, name: &str) -> impl Iterator<Item = &'static str> + use<> {
    let after_heading = match file.split_once(&format!("\n[{name}]\n")) {
        Some((_, rest)) => rest,
        None => "",
    };

    after_heading
        .lines()
        .take_while(|line| !line.starts_with('['))
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// Returns the message of an error's innermost cause, which is the one that says what happened.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    let mut innermost = error;
    while let Some(cause) = innermost.source() {
        innermost = cause;
    }
    innermost.to_string()
}
