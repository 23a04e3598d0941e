//! Shortens text for the model.

use crate::secret::scrub;

/// Cuts a text to `max_chars` characters, and says so at its end.
///
/// The text is scrubbed first, because half of a secret would not be recognised.
pub(super) fn truncate(text: &str, max_chars: usize) -> String {
    let text = scrub(text).into_inner();
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}… (cut at {max_chars} characters)", &text[..end]),
        None => text,
    }
}
