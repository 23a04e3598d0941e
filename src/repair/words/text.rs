//! Splits text into words, and reduces words to their stems.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use rust_stemmers::{Algorithm, Stemmer};

use super::lexicon::{Words, class};
use crate::locator::similarity::split_words;

pub static STOP_WORDS: LazyLock<Words> = LazyLock::new(|| Words::load("stop words"));
pub static NEGATIONS: LazyLock<Words> = LazyLock::new(|| Words::load("negations"));
pub static WIDE_SCOPE: LazyLock<Words> = LazyLock::new(|| Words::load("wide scope"));

static NEGATIVE_CONTRACTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[nN]['’][tT]").expect("the pattern is valid"));

/// The base form of each irregular form, such as "pay" for "paid".
static BASE_FORMS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    class("irregular forms")
        .filter_map(|line| line.split_once(' '))
        .collect()
});

/// The two words of each compound, such as "log out" for "logout".
static COMPOUNDS: LazyLock<HashMap<String, &str>> = LazyLock::new(|| {
    class("compounds")
        .map(|phrase| (phrase.replace(' ', ""), phrase))
        .collect()
});

/// Splits `text` into lower-case words. "Don't" becomes "do not", and "logout" becomes "log out".
pub fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for word in split_words(&NEGATIVE_CONTRACTION.replace_all(text, " not")) {
        match COMPOUNDS.get(&word) {
            Some(phrase) => words.extend(phrase.split(' ').map(String::from)),
            None => words.push(word),
        }
    }
    words
}

/// Returns the stem of a lower-case word, which all of the word's forms share.
pub fn stem(word: &str) -> String {
    let base_form = BASE_FORMS.get(word).copied().unwrap_or(word);
    Stemmer::create(Algorithm::English)
        .stem(base_form)
        .into_owned()
}

/// Returns a lower-case phrase with each of its words stemmed.
pub fn stem_phrase(phrase: &str) -> String {
    phrase.split(' ').map(stem).join(" ")
}

/// Returns whether `word` is an irregular form, such as "paid" or "sent".
pub fn is_irregular_form(word: &str) -> bool {
    BASE_FORMS.contains_key(word)
}

/// Returns the word before the one at `index`, or "" at the start of the text.
pub fn word_before(words: &[String], index: usize) -> &str {
    words[..index].last().map_or("", String::as_str)
}

/// Returns the word after the one at `index`, or "" at the end of the text.
pub fn word_after(words: &[String], index: usize) -> &str {
    words.get(index + 1).map_or("", String::as_str)
}

/// Returns the stems of the words that carry meaning: no stop words, negations, quantifiers or
/// bare numbers.
pub fn content_stems(text: &str) -> BTreeSet<String> {
    words(text)
        .iter()
        .filter(|word| is_content_word(word))
        .map(|word| stem(word))
        .collect()
}

fn is_content_word(word: &str) -> bool {
    let is_function_word =
        STOP_WORDS.contains(word) || NEGATIONS.contains(word) || WIDE_SCOPE.contains(word);
    !is_function_word && !word.chars().all(char::is_numeric)
}

/// Returns whether two texts have a word that carries meaning in common, in any of its forms.
pub fn shares_content_word(first: &str, second: &str) -> bool {
    !content_stems(first).is_disjoint(&content_stems(second))
}

/// Returns whether one of two names has all the content words of the other.
pub fn is_like_name(first: &str, second: &str) -> bool {
    let first = content_stems(first);
    let second = content_stems(second);
    !first.is_empty()
        && !second.is_empty()
        && (first.is_subset(&second) || second.is_subset(&first))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn content_stems_leave_out_stop_words_and_numbers() {
        assert_eq!(
            Vec::from_iter(content_stems("Don't save the 3 changes")),
            ["chang", "save"]
        );
    }

    #[test]
    fn a_word_is_shared_in_any_form() {
        for (first, second, is_shared) in [
            ("Save changes", "Saving", true),
            ("Pay now", "Mark as paid", true),
            ("Checkout", "Check out", true),
            ("createNote", "New notes", true),
            ("Änderungen speichern", "Speichern", true),
            ("Add to cart", "Go to basket", false),
            ("Step 2", "Page 2", false),
            ("", "", false),
        ] {
            assert_eq!(
                shares_content_word(first, second),
                is_shared,
                "{first} / {second}"
            );
        }
    }
}
