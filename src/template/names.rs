//! The rules for the names that a template can refer to.

use super::dates;

/// The prefixes of dotted names such as `secret.PASSWORD`. No input or output can have one of these
/// as its name.
const RESERVED: [&str; 3] = ["secret", "env", "run"];

/// Returns whether `text` is made of letters, digits, `_` and `-`, and starts with a letter or `_`.
pub fn is_name(text: &str) -> bool {
    let starts_well = text.starts_with(|first: char| first.is_alphabetic() || first == '_');
    let is_allowed = |character: char| character.is_alphanumeric() || "_-".contains(character);
    starts_well && text.chars().all(is_allowed)
}

/// Returns whether `text` can be the name of an input or an output.
pub fn is_unreserved_name(text: &str) -> bool {
    is_name(text) && !RESERVED.contains(&text)
}

/// Returns whether `name` has a value without being declared, as `today` has.
pub fn is_built_in(name: &str) -> bool {
    dates::days_from_today(name).is_some()
}
