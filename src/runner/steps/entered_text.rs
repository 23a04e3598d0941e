//! Decides whether what a field holds means the same as what was entered. A mask may format it.

use std::sync::LazyLock;

use regex::Regex;

use crate::browser::HeldText;
use crate::template::{DecimalMark, number_in};

/// With fewer digits, a telephone number has lost more than its country's code.
const MIN_NATIONAL_DIGITS: usize = 7;

/// A number with a sign or with decimals. Its marks are a part of its meaning.
static SIGNED_OR_DECIMAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\W*[-−]\W*\d|^\D*[\d' ]*[.,]\d+\D*$|[.,]\d{1,2}\D*$").expect("a fixed pattern")
});

pub fn keeps_meaning(entered: &str, held: &HeldText) -> bool {
    match held {
        HeldText::Password(held) => held == entered,
        HeldText::Completed(held) => held.to_lowercase().starts_with(&entered.to_lowercase()),
        HeldText::Editor(held) => letters_and_digits(held).contains(&letters_and_digits(entered)),
        HeldText::Field(held) => is_same_value(entered.trim(), held.trim()),
    }
}

/// Returns whether a text is an amount or a count, with no words.
pub fn is_number(text: &str) -> bool {
    !text.contains(char::is_alphabetic) && !readings(text.trim()).is_empty()
}

fn is_same_value(entered: &str, held: &str) -> bool {
    // An emptied mask keeps its own characters, and a script may hide what is typed.
    let is_hidden =
        held.contains(['•', '●', '*']) && held.chars().count() >= entered.chars().count();
    if entered.is_empty() || is_hidden || entered.to_lowercase() == held.to_lowercase() {
        return true;
    }
    if entered.contains('@') && !entered.contains(char::is_whitespace) {
        return false;
    }
    if entered.contains(char::is_alphabetic) {
        return letters_and_digits(entered) == letters_and_digits(held);
    }

    let entered_numbers = readings(entered);
    let held_numbers = readings(held);
    if entered_numbers
        .iter()
        .any(|number| held_numbers.contains(number))
    {
        return true;
    }
    let are_numbers = !entered_numbers.is_empty() && !held_numbers.is_empty();
    if are_numbers && (SIGNED_OR_DECIMAL.is_match(entered) || SIGNED_OR_DECIMAL.is_match(held)) {
        return false;
    }
    have_same_digits(entered, held)
}

/// Returns the numbers that a text may mean, in either convention.
fn readings(text: &str) -> Vec<f64> {
    // A leading zero belongs to a code, which is another one without it.
    if text.starts_with('0') && text.len() > 1 && text.chars().all(|digit| digit.is_ascii_digit()) {
        return Vec::new();
    }
    let marks = [DecimalMark::Point, DecimalMark::Comma].into_iter();
    marks
        .filter_map(|mark| number_in(text, mark).ok())
        .collect()
}

fn have_same_digits(entered: &str, held: &str) -> bool {
    let digits_of = |text: &str| text.replace(|character: char| !character.is_numeric(), "");
    let entered_digits = digits_of(entered);
    let held_digits = digits_of(held);

    let adds_country = |long: &str, long_digits: &str, short_digits: &str| {
        let national = short_digits.trim_start_matches('0');
        long.starts_with('+')
            && national.len() >= MIN_NATIONAL_DIGITS
            && long_digits.ends_with(national)
    };
    let is_padded = groups_of(entered).len() > 1 && groups_of(entered) == groups_of(held);

    (entered_digits == held_digits && !held.is_empty())
        || is_padded
        || adds_country(held, &held_digits, &entered_digits)
        || adds_country(entered, &entered_digits, &held_digits)
}

/// Returns the groups of digits, as those of a date, without their leading zeros.
fn groups_of(text: &str) -> Vec<&str> {
    let groups = text.split(|character: char| !character.is_numeric());
    groups
        .filter(|group| !group.is_empty())
        .map(|group| group.trim_start_matches('0'))
        .collect()
}

fn letters_and_digits(text: &str) -> String {
    text.to_lowercase()
        .replace(|character: char| !character.is_alphanumeric(), "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_may_format_a_value_and_may_not_change_it() {
        let cases = [
            ("4242424242424242", "4242 4242 4242 4242", true),
            ("5551234567", "(555) 123-4567", true),
            ("07700900123", "+44 7700 900123", true),
            ("1/2/2031", "01/02/2031", true),
            ("1234.5", "$1,234.50", true),
            ("1234", "1.234 kg", true),
            ("12,50", "12.5", true),
            ("sw1a1aa", "SW1A 1AA", true),
            ("12,50", "1250", false),
            ("1250", "12.50", false),
            ("1.2345", "12345", false),
            ("-5", "5", false),
            ("01234", "1234", false),
            ("482913", "4", false),
            ("José Ruiz", "Jos Ruiz", false),
            ("ada.king@example.com", "adaking@example.com", false),
            ("Kettle", "", false),
            ("Kettle", "KettleToaster", false),
        ];
        for (entered, held, expected) in cases {
            let is_kept = keeps_meaning(entered, &HeldText::Field(held.into()));
            assert_eq!(is_kept, expected, "{entered} became {held}");
        }
    }
}
