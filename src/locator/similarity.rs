//! Compares text and URLs from pages.

use std::collections::BTreeSet;
use std::ops::Range;

/// Splits `text` into lower-case words, at punctuation and where `camelCase` has a capital.
pub fn split_words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';

    for character in text.chars() {
        if character.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        if character.is_alphanumeric() {
            spaced.extend(character.to_lowercase());
        } else {
            spaced.push(' ');
        }
        previous = character;
    }

    spaced.split_whitespace().map(String::from).collect()
}

/// Returns whether two texts are the same but for letter case, spacing and punctuation. Texts with
/// no letters or digits must be exactly equal.
pub fn is_same_text(left: &str, right: &str) -> bool {
    if left == right {
        return true;
    }
    let left_letters = letters_and_digits(left);
    !left_letters.is_empty() && left_letters == letters_and_digits(right)
}

fn letters_and_digits(text: &str) -> String {
    text.chars()
        .filter(|character| character.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// Returns the share of their words that two texts have in common, from 0 to 1.
pub fn word_overlap(left: &str, right: &str) -> f64 {
    set_overlap(split_words(left), split_words(right))
}

/// Returns the share of their members that two sets have in common, from 0 to 1. This is the Dice
/// coefficient, and is 0 for two empty sets.
pub fn set_overlap<T: Ord>(
    left: impl IntoIterator<Item = T>,
    right: impl IntoIterator<Item = T>,
) -> f64 {
    let left = BTreeSet::from_iter(left);
    let right = BTreeSet::from_iter(right);

    let in_common = left.intersection(&right).count();
    let total = left.len() + right.len();
    2.0 * in_common as f64 / total.max(1) as f64
}

/// Finds the first place where `value` occurs in `text` as whole words, in any letter case.
pub fn find_whole_words(text: &str, value: &str) -> Option<Range<usize>> {
    let value = value.trim();
    if value.is_empty() {
        return None;
    }
    let wanted = value.to_lowercase();

    for (start, _) in text.char_indices() {
        let end = start + value.len();
        let Some(candidate) = text.get(start..end) else {
            continue;
        };

        if candidate.to_lowercase() == wanted
            && is_word_boundary(&text[..start], &wanted)
            && is_word_boundary(&wanted, &text[end..])
        {
            return Some(start..end);
        }
    }
    None
}

/// Returns whether `before` and `after` can be joined without running two words together.
fn is_word_boundary(before: &str, after: &str) -> bool {
    !(before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric))
}

/// Returns whether `value` occurs in `text` as whole words, in any letter case.
pub fn mentions(text: &str, value: &str) -> bool {
    find_whole_words(text, value).is_some()
}

/// Returns `url` without its query and fragment.
pub fn without_query(url: &str) -> &str {
    url.split(['?', '#']).next().unwrap_or_default()
}

/// Returns the part of a URL that names its page. That includes a fragment such as `#/orders`.
pub fn page_path(url: &str) -> &str {
    if url.contains("#/") || url.contains("#!/") {
        return url.split_once('?').map_or(url, |(path, _)| path);
    }
    without_query(url)
}

/// Returns whether two URLs are the same but for their queries, their fragments and any digits,
/// which are taken to be the numbers of records.
pub fn is_same_page(left_url: &str, right_url: &str) -> bool {
    without_digits(without_query(left_url)) == without_digits(without_query(right_url))
}

pub(super) fn without_digits(text: &str) -> String {
    text.replace(|character: char| character.is_ascii_digit(), "")
}
