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

/// A card number is printed in this many groups.
const GROUP_COUNTS: [usize; 2] = [3, 4];

/// The end of a text that introduces another kind of number, as in `Order no. ` or `"orderId": "`.
static OTHER_NUMBER_LABEL: LazyLock<Regex> = LazyLock::new(|| {
    let subject = "booking|imei|invoice|order|parcel|serial|shipment|ticket|tracking";
    Regex::new(&format!(
        r#"(?i-u)\b(?:{subject})s?[ _-]?(?:number|no|nr|id|reference|ref)?[ :#=./"'-]{{0,6}}$"#
    ))
    .expect("a fixed pattern")
});

/// Returns where the card numbers are in `text`.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for found in CARD_SHAPE.find_iter(text) {
        let text_before = &text[..found.start()];
        if is_card_number(found.as_str())
            && !ends_in_decimal_point(text_before)
            && !is_other_number(text_before, found.as_str())
        {
            spans.push(found.range());
        }
    }
    spans
}

/// Returns the indices of the fields that hold a card number between them, a group in each.
///
/// `values` are those of a page's fields, in order.
pub fn find_card_in_fields(values: &[&str]) -> Vec<usize> {
    let mut indices = Vec::new();
    for group_count in GROUP_COUNTS {
        for (start, groups) in values.windows(group_count).enumerate() {
            let number = groups.join(" ");
            let is_whole_card = find(&number).first() == Some(&(0..number.len()));
            if is_whole_card {
                indices.extend(start..start + group_count);
            }
        }
    }
    indices
}

/// Returns whether `label` says that `value` is the number of something else, such as an order.
///
/// One in ten such numbers has a valid check digit by chance. Digits that are grouped as on a card
/// do not count, whatever their label.
pub fn is_other_number(label: &str, value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_digit()) && OTHER_NUMBER_LABEL.is_match(label)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_that_is_labelled_as_an_order_is_no_card() {
        for (text, is_card) in [
            ("Order 4242424242424242", false),
            ("Your order no. #4242424242424242", false),
            (r#"{"invoiceId": "4242424242424242"}"#, false),
            ("/orders/4242424242424242", false),
            ("Order paid with 4242424242424242", true),
            ("Order 4242 4242 4242 4242", true),
            ("Recorder 4242424242424242", true),
        ] {
            assert_eq!(!find(text).is_empty(), is_card, "{text}");
        }
    }

    #[test]
    fn a_card_number_is_found_across_fields() {
        let visa = ["Ada", "4242", "4242", "4242", "4242", "2031"];
        assert_eq!(find_card_in_fields(&visa), [1, 2, 3, 4]);
        assert_eq!(find_card_in_fields(&["3782", "822463", "10005"]), [0, 1, 2]);
        assert!(find_card_in_fields(&["4242", "4242", "4242", "4243"]).is_empty());
    }
}
