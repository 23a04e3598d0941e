//! What a control's words and address say that it does.

use std::collections::BTreeSet;

use super::similarity::{path_of, words};
use crate::browser::Element;
use crate::diagnostic::word_list;

const WORDS: &str = include_str!("../../healing/words.txt");
pub const SIGN_OUT: &str = "sign out";
const DANGERS: [&str; 4] = ["delete", "pay", "send", SIGN_OUT];

pub type Dangers = BTreeSet<&'static str>;

/// Whether the text has a phrase from one list of `healing/words.txt`.
pub fn says(text: &str, list: &str) -> bool {
    let padded = format!(" {} ", words(text).join(" "));
    word_list(WORDS, list).any(|phrase| match phrase.strip_prefix('=') {
        Some(whole) => padded.trim() == whole,
        // Chinese and Japanese put no spaces between words.
        None if phrase.chars().all(|c| c > '\u{2e7f}') => padded.contains(phrase),
        None => padded.contains(&format!(" {phrase} ")),
    })
}

/// Of a field's name or markup, which may run its words together, as in `userpassword2`.
pub fn names_a_password(text: &str) -> bool {
    says(&text.replace(|c: char| c.is_ascii_digit(), " "), "password")
        || text.to_lowercase().contains("passw")
}

pub fn dangers_in(text: &str) -> Dangers {
    DANGERS
        .into_iter()
        .filter(|danger| says(text, danger))
        .collect()
}

/// An address names its action in any order, as in `/orders/7/cancel`, and its nouns alone mean nothing.
pub fn dangers_at(address: &str) -> Dangers {
    let mut dangers = dangers_in(&format!("at {address}"));
    dangers.extend(
        words(path_of(address))
            .contains(&"cancel".into())
            .then_some("delete"),
    );
    dangers
}

/// By its name and by where it leads. An icon has only its markup to go by.
pub fn dangers_of(element: &Element) -> Dangers {
    let markup = format!("{} {}", element.attribute("id"), element.classes.join(" "));
    let says_little = words(element.words()).is_empty();
    let texts = [
        element.name.as_str(),
        if element.is_control {
            &element.text
        } else {
            ""
        },
        element.attribute("title"),
        if says_little { &markup } else { "" },
    ];
    let form = element
        .form
        .as_ref()
        .filter(|_| element.submits || element.editable)
        .map(|form| form.action.as_str());
    let addresses = form.into_iter().chain([element.attribute("href")]);
    texts
        .into_iter()
        .filter(|_| !element.editable)
        .flat_map(dangers_in)
        .chain(addresses.flat_map(dangers_at))
        .collect()
}

/// Whether one of the dangers cannot be taken back. Signing out can.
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
            assert_eq!(dangers_in(text).first().copied(), wanted, "{text}");
        }
        assert_eq!(dangers_at("/orders/7/cancel?x=1").first(), Some(&"delete"));
        assert!(dangers_at("/order").is_empty());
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
