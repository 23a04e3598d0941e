//! Compares the values that reads give, and finds a number that has gained words around it.

use std::collections::BTreeSet;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use crate::browser::Element;
use crate::locator::control_words::has_phrase_from;
use crate::template::{Pattern, Template, escape};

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

/// Finds, among the other words of `text`, the only number that has the form of `old`.
///
/// Returns a pattern for any number of that form, and the number that was found.
pub fn extract_number(old: &str, text: &str) -> Option<(Pattern, String)> {
    let is_digit = |character: char| character.is_ascii_digit();
    let start = old.find(is_digit)?;
    let end = old.rfind(is_digit)? + 1;
    let is_one_number = old[start..end]
        .chars()
        .all(|character| is_digit(character) || matches!(character, '.' | ','));
    if !is_one_number {
        return None;
    }

    let prefix = escape::pattern("", &old[..start]);
    let suffix = escape::pattern("", &old[end..]);
    let source = format!(r"{prefix}\d+(?:[.,]\d+)*{suffix}");
    let regex = Regex::new(&source).ok()?;
    let found = regex.find_iter(text).exactly_one().ok()?;
    if found.as_str() == text {
        return None;
    }

    // A sign, a currency or a scale beside the number is part of its value, and the pattern would
    // cut it off.
    let is_sign = |character: char| "-−".contains(character) || character.is_uppercase();
    let has_sign = text[..found.start()].ends_with(is_sign);
    let has_scale = text[found.end()..].starts_with(['k', 'K', 'M']);
    if has_sign || has_scale {
        return None;
    }
    Some((
        Pattern(Template::literal(&source)),
        found.as_str().to_owned(),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_extracted_only_when_it_is_the_one_of_its_form() {
        for (old, text, expected) in [
            ("$5.00", "Now $1,200.50 for 2", Some("$1,200.50")),
            ("$5.00", "Was $6.00, now $5.00", None),
            ("$5.00", "$6.00", None),
            ("12", "1.2k", None),
            ("$5.00", "MX$90.00", None),
            ("Paid", "Not Paid", None),
        ] {
            let found = extract_number(old, text).map(|(_pattern, found)| found);
            assert_eq!(found.as_deref(), expected, "{text}");
        }
    }
}
