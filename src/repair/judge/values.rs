//! Compares the values that reads give.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::browser::Element;
use crate::locator::control_words::has_phrase_from;

/// A text with more characters than this around its digits is not a number.
const MAX_SIGNS_AROUND_NUMBER: usize = 4;

/// Returns whether two values are equal. A list may come in another order.
pub fn is_same_value(first: &Value, second: &Value) -> bool {
    let members = |list: &[Value]| list.iter().map(Value::to_string).collect::<BTreeSet<_>>();
    match (first, second) {
        (Value::Array(first), Value::Array(second)) => {
            first.len() == second.len() && members(first) == members(second)
        }
        _ => first == second,
    }
}

/// Returns the text of a value, or the texts of a list.
pub fn texts_of(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(members) => members.iter().filter_map(Value::as_str).collect(),
        single => Vec::from_iter(single.as_str()),
    }
}

/// Returns whether a value is unlikely to turn up by chance, as `0`, `7` and `true` would.
pub fn is_distinctive(text: &str) -> bool {
    let significant = text.chars().filter(|character| character.is_alphanumeric());
    let is_zero = significant.clone().all(|character| character == '0');
    significant.count() > 1 && !is_zero && !has_phrase_from(text, "common value")
}

/// Returns whether a number has other signs around it than before, or a word has become a number.
pub fn has_other_unit(old: &str, new: &str) -> bool {
    match (signs_around_number(old), signs_around_number(new)) {
        (Some(old_signs), new_signs) => Some(old_signs) != new_signs,
        (None, Some(_)) => !old.contains(|character: char| character.is_ascii_digit()),
        (None, None) => false,
    }
}

/// Returns what a text holds besides its number, such as `$`, or `None` if it is not a number.
fn signs_around_number(text: &str) -> Option<String> {
    let is_digit = |character: char| character.is_ascii_digit();
    let signs = text.replace(
        |character| is_digit(character) || ".,-− ".contains(character),
        "",
    );
    let is_number = text.contains(is_digit) && signs.chars().count() <= MAX_SIGNS_AROUND_NUMBER;
    is_number.then_some(signs)
}

/// Returns the rest of an element's text, if a pattern has cut `value` out of it.
pub fn words_around(element: &Element, value: &Value) -> String {
    let parts = value
        .as_str()
        .and_then(|value| element.text.split_once(value));
    match parts {
        Some((before, after)) if [before, after].concat().contains(char::is_alphabetic) => {
            format!("{before} {after}").trim().to_owned()
        }
        _ => String::new(),
    }
}
