//! The rules for the names of inputs, outputs and sessions.

use crate::diagnostic::{Diagnostic, SourceSpan};
use crate::template;

const MAX_SESSION_NAME_BYTES: usize = 100;

/// Checks that `name` can be the name of an input or an output. An error points at `place`.
pub fn check_value_name(name: &str, place: &SourceSpan) -> Result<(), Diagnostic> {
    if template::is_unreserved_name(name) {
        return Ok(());
    }
    let error = place.error(format!("`{name}` cannot name an input or an output"));
    Err(error.help("use letters, digits, `_` and `-`; `secret`, `env` and `run` are reserved"))
}

/// Returns whether `name` can be the name of a saved browser session.
pub fn is_session_name(name: &str) -> bool {
    let is_allowed = |character: char| character.is_alphanumeric() || "_-".contains(character);
    (1..=MAX_SESSION_NAME_BYTES).contains(&name.len()) && name.chars().all(is_allowed)
}
