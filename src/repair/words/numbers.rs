//! Finds the numbers in a text.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::lexicon::class;

const DIGITS_IN_A_THOUSANDS_GROUP: usize = 3;

/// The names of the small numbers, each at the index that is its value.
static NUMBER_WORDS: LazyLock<Vec<&str>> = LazyLock::new(|| class("number words").collect());

static DIGITS_OR_WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[0-9]+(?:[.,][0-9]+)*|[a-zA-Z]+").expect("the pattern is valid"));

/// A number in a text.
pub struct Number {
    /// The number in a standard form, so that "1,000.00" and "1000" are equal.
    pub value: String,
    /// Where the text has the number.
    pub range: Range<usize>,
}

/// Returns the numbers in `text`, whether they are in digits or are words such as "three".
pub fn numbers(text: &str) -> Vec<Number> {
    DIGITS_OR_WORD
        .find_iter(text)
        .filter_map(|found| {
            Some(Number {
                value: value_of(found.as_str())?,
                range: found.range(),
            })
        })
        .collect()
}

fn value_of(token: &str) -> Option<String> {
    if token.starts_with(|character: char| character.is_ascii_digit()) {
        return Some(standard_form(token));
    }
    let value = NUMBER_WORDS
        .iter()
        .position(|word| word.eq_ignore_ascii_case(token))?;
    Some(value.to_string())
}

/// Drops thousands separators and needless zeros. A point or a comma may be the decimal mark.
fn standard_form(digits: &str) -> String {
    let (whole, fraction) = match digits.rsplit_once(['.', ',']) {
        Some((whole, last)) if whole == "0" || last.len() != DIGITS_IN_A_THOUSANDS_GROUP => {
            (whole, last)
        }
        _ => (digits, ""),
    };

    let whole = whole.replace(['.', ','], "");
    let whole = match whole.trim_start_matches('0') {
        "" => "0",
        trimmed => trimmed,
    };
    match fraction.trim_end_matches('0') {
        "" => whole.to_owned(),
        fraction => format!("{whole}.{fraction}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_in_a_standard_form() {
        for (text, wanted) in [
            ("$1,000.00 or 1.000,50 €", &["1000", "1000.5"][..]),
            ("Three of 007", &["3", "7"]),
            ("0.125 and 0", &["0.125", "0"]),
            ("Someone often", &[]),
        ] {
            let values: Vec<_> = numbers(text)
                .into_iter()
                .map(|number| number.value)
                .collect();
            assert_eq!(values, wanted, "{text}");
        }
    }
}
