//! Judges what a control does from its words and its URL, by the lists in `healing/words.txt`.

use std::collections::BTreeSet;

use super::similarity::{split_words, without_query};
use crate::browser::Element;
use crate::diagnostic::word_list;

const WORD_LISTS: &str = include_str!("../../healing/words.txt");

pub const DELETE: &str = "delete";
pub const SIGN_OUT: &str = "sign out";

/// The word lists whose phrases mark a control as dangerous.
const DANGERS: [&str; 4] = [DELETE, "pay", "send", SIGN_OUT];

/// The start of the Chinese and Japanese scripts in Unicode.
const FIRST_CJK_CHARACTER: char = '\u{2e80}';

/// The dangerous things that a control may do, each by the name of its word list.
pub type Dangers = BTreeSet<&'static str>;

/// Returns whether `text` contains a phrase from the word list called `list`.
pub fn has_phrase_from(text: &str, list: &str) -> bool {
    phrases_in(text, list).next().is_some()
}

/// Returns whether `new` contains a phrase from the word list called `list` that `old` lacks.
pub fn gains_phrase_from(old: &str, new: &str, list: &str) -> bool {
    let old_phrases: Vec<&str> = phrases_in(old, list).collect();
    phrases_in(new, list).any(|phrase| !old_phrases.contains(&phrase))
}

fn phrases_in(text: &str, list: &str) -> impl Iterator<Item = &'static str> + use<> {
    // With a space on each side, a search for ` phrase ` matches only whole words.
    let padded = format!(" {} ", split_words(text).join(" "));
    word_list(WORD_LISTS, list).filter(move |phrase| matches_phrase(&padded, phrase))
}

fn matches_phrase(padded_text: &str, phrase: &str) -> bool {
    // A phrase that starts with `=` must be the whole text.
    if let Some(whole_text) = phrase.strip_prefix('=') {
        return padded_text.trim() == whole_text;
    }

    // Chinese and Japanese put no spaces between words.
    if phrase
        .chars()
        .all(|character| character >= FIRST_CJK_CHARACTER)
    {
        return padded_text.contains(phrase);
    }
    padded_text.contains(&format!(" {phrase} "))
}

/// Returns whether a field's name or markup says that it is for a password. The text may run its
/// words together, as in `userpassword2`.
pub fn names_a_password(text: &str) -> bool {
    let without_numbers = text.replace(|character: char| character.is_ascii_digit(), " ");
    has_phrase_from(&without_numbers, "password") || text.to_lowercase().contains("passw")
}

/// Returns the dangers that a name or a label speaks of.
pub fn dangers_in_text(text: &str) -> Dangers {
    DANGERS
        .into_iter()
        .filter(|danger| has_phrase_from(text, danger))
        .collect()
}

/// Returns the dangers that a URL speaks of.
pub fn dangers_in_url(url: &str) -> Dangers {
    // A noun alone, as in `/order`, means nothing in a URL. The extra word keeps the URL from
    // matching the phrases that must be the whole text.
    let mut dangers = dangers_in_text(&format!("at {url}"));

    // A URL names its action in any order, as in `/orders/7/cancel`.
    if split_words(without_query(url))
        .iter()
        .any(|word| word == "cancel")
    {
        dangers.insert(DELETE);
    }
    dangers
}

/// Returns the dangers of using `element`, judged by its name and by where it leads.
pub fn dangers_of_element(element: &Element) -> Dangers {
    let mut dangers = Dangers::new();

    // The words of a field say what goes into it, and not what it does.
    if !element.editable {
        dangers.extend(dangers_in_text(&element.name));
        dangers.extend(dangers_in_text(element.attribute("title")));
        if element.is_control {
            dangers.extend(dangers_in_text(&element.text));
        }

        // An icon has only its markup to go by.
        if split_words(element.name_or_text()).is_empty() {
            let markup = format!("{} {}", element.attribute("id"), element.classes.join(" "));
            dangers.extend(dangers_in_text(&markup));
        }
    }

    if let Some(form) = &element.form
        && (element.submits || element.editable)
    {
        dangers.extend(dangers_in_url(&form.action));
    }
    dangers.extend(dangers_in_url(element.attribute("href")));
    dangers
}

/// Returns whether one of the dangers cannot be undone. Signing out can be.
pub fn is_irreversible(dangers: &Dangers) -> bool {
    dangers.iter().any(|danger| *danger != SIGN_OUT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn phrases_match_as_whole_words() {
        for (text, wanted) in [
            ("Confirm and PAY", Some("pay")),
            ("Purchase", Some("pay")),
            ("アカウントを削除する", Some("delete")),
            ("Log-out", Some("sign out")),
            ("Purchase history", None),
            ("Continue to payment", None),
            ("Postcode", None),
        ] {
            assert_eq!(dangers_in_text(text).first().copied(), wanted, "{text}");
        }
        assert_eq!(
            dangers_in_url("/orders/7/cancel?x=1").first(),
            Some(&"delete")
        );
        assert!(dangers_in_url("/order").is_empty());
        assert!(
            ["id=pass1", "#inputPassword3", "name=userpassword", "id=pw"]
                .into_iter()
                .all(names_a_password)
        );
        assert!(
            !["Passenger", "id=compass"]
                .into_iter()
                .any(names_a_password)
        );
    }
}
