//! Recognises the numbers of payment cards.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// How many leading digits tell which network a card belongs to.
const PREFIX_DIGITS: usize = 4;

/// Digits in one run, or in the groups that cards are printed in.
static CARD_SHAPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u:\b)[2-6][0-9]{3}(?:[0-9]{10,15}|(?:[ \u{a0}-][0-9]{4}){3}|[ \u{a0}-][0-9]{6}[ \u{a0}-][0-9]{4,5})(?-u:\b)")
        .expect("a fixed pattern")
});

/// Returns where the card numbers are in `text`.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for found in CARD_SHAPE.find_iter(text) {
        let text_before = &text[..found.start()];
        if !ends_in_decimal_point(text_before) && is_card_number(found.as_str()) {
            spans.push(found.range());
        }
    }
    spans
}

/// Returns whether the digits after `text` would be a fraction, as in `0.4111111111111111`.
fn ends_in_decimal_point(text: &str) -> bool {
    let Some(whole_part) = text.strip_suffix('.') else {
        return false;
    };
    whole_part.ends_with(|character: char| character.is_ascii_digit())
}

/// Returns whether the digits have a card network's prefix and length, and a valid check digit.
fn is_card_number(text: &str) -> bool {
    let digits: Vec<u32> = text
        .chars()
        .filter_map(|character| character.to_digit(10))
        .collect();
    let prefix = digits[..PREFIX_DIGITS]
        .iter()
        .fold(0, |number, digit| number * 10 + digit);

    let fits_a_network = match (prefix, digits.len()) {
        (3400..=3499 | 3700..=3799, 15) => true, // American Express
        (3000..=3059 | 3600..=3699 | 3800..=3999, 14 | 16) => true, // Diners Club
        (6011 | 6200..=6299 | 6440..=6599, 16 | 19) => true, // Discover and UnionPay
        (3528..=3589, 16) => true,               // JCB
        (2221..=2720 | 5100..=5599, 16) => true, // Mastercard
        (4000..=4999, 16) => true,               // Visa
        _ => false,
    };
    fits_a_network && passes_luhn_check(&digits)
}

fn passes_luhn_check(digits: &[u32]) -> bool {
    let mut sum = 0;
    for (place, digit) in digits.iter().rev().enumerate() {
        let weighted = if place % 2 == 1 { digit * 2 } else { *digit };
        sum += weighted / 10 + weighted % 10;
    }
    sum % 10 == 0
}
