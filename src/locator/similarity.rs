//! Comparing words from pages.

use std::collections::BTreeSet;
use std::ops::Range;

/// In lower case, split at punctuation and where `camelCase` has a capital.
pub fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (letter, before) in text.chars().zip([' '].into_iter().chain(text.chars())) {
        spaced.extend((letter.is_uppercase() && before.is_lowercase()).then_some(' '));
        spaced.extend(
            if letter.is_alphanumeric() {
                letter
            } else {
                ' '
            }
            .to_lowercase(),
        );
    }
    spaced.split_whitespace().map(String::from).collect()
}

/// The same but for letter case, spacing and punctuation.
pub fn same(a: &str, b: &str) -> bool {
    let letters = |text: &str| {
        text.chars()
            .filter(|c| c.is_alphanumeric())
            .flat_map(char::to_lowercase)
            .collect::<String>()
    };
    a == b || (letters(a) == letters(b) && !letters(a).is_empty())
}

/// The share of their words that two texts have in common, from 0 to 1.
pub fn overlap(a: &str, b: &str) -> f64 {
    shared(words(a), words(b))
}

pub fn shared<T: Ord>(a: impl IntoIterator<Item = T>, b: impl IntoIterator<Item = T>) -> f64 {
    let (a, b) = (BTreeSet::from_iter(a), BTreeSet::from_iter(b));
    2.0 * a.intersection(&b).count() as f64 / (a.len() + b.len()).max(1) as f64
}

/// Where `value` stands in `text` as whole words, in any letter case.
pub fn find_whole(text: &str, value: &str) -> Option<Range<usize>> {
    let (value, length) = (value.trim().to_lowercase(), value.trim().len());
    let is_edge = |beside: Option<char>, own: Option<char>| {
        !(beside.is_some_and(char::is_alphanumeric) && own.is_some_and(char::is_alphanumeric))
    };
    text.char_indices()
        .map(|(at, _)| at..at + length)
        .filter(|_| length > 0)
        .find(|span| {
            text.get(span.clone())
                .is_some_and(|found| found.to_lowercase() == value)
                && is_edge(text[..span.start].chars().last(), value.chars().next())
                && is_edge(text[span.end..].chars().next(), value.chars().last())
        })
}

pub fn mentions(text: &str, value: &str) -> bool {
    find_whole(text, value).is_some()
}

/// An address without its query and fragment.
pub fn path_of(address: &str) -> &str {
    address.split(['?', '#']).next().unwrap_or_default()
}

/// The same path, but for the numbers of records.
pub fn is_same_page(a: &str, b: &str) -> bool {
    let outline = |address: &str| path_of(address).replace(|c: char| c.is_ascii_digit(), "");
    outline(a) == outline(b)
}
