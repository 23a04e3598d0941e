//! Reads a number as sites write it, in any of the common conventions.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        // A minus sign that is not a hyphen in a word, perhaps before a currency symbol.
        r"(?:\B(?<minus>[-−])\p{Sc}?)?",
        r"(?<digits>[0-9]+(?:[.,][0-9]+|[ '’][0-9]{3}\b)*|\B\.[0-9]+)",
        r"(?<exponent>[eE][-+]?[0-9]+\b)?",
    );
    Regex::new(pattern).expect("a fixed pattern")
});

const DIGITS_PER_GROUP: usize = 3;

/// Returns the number in a text such as `$1,299.50` or `1.299,50 €`, if there is exactly one.
pub fn number_in(text: &str) -> Option<f64> {
    let number = NUMBER.captures_iter(text).exactly_one().ok()?;
    let sign = number.name("minus").map_or("", |_| "-");
    let exponent = number.name("exponent").map_or("", |found| found.as_str());

    let digits = number["digits"].replace([' ', '\'', '’'], "");
    let (whole, fraction) = split_at_decimal_mark(&digits).unwrap_or((&digits, "0"));
    let whole = whole.replace(['.', ','], "");
    format!("{sign}0{whole}.{fraction}{exponent}").parse().ok()
}

/// Splits digits into their whole part and their fraction, if they have a decimal mark.
///
/// The last mark is the decimal one, unless it repeats or is a lone comma before three digits.
fn split_at_decimal_mark(digits: &str) -> Option<(&str, &str)> {
    let position = digits.rfind(['.', ','])?;
    let whole = &digits[..position];
    let mark = &digits[position..=position];
    let fraction = &digits[position + 1..];

    let repeats = whole.contains(mark);
    let separates_thousands = mark == ","
        && fraction.len() == DIGITS_PER_GROUP
        && !whole.contains('.')
        && !whole.starts_with('0');
    if repeats || separates_thousands {
        return None;
    }
    Some((whole, fraction))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_sites_write_them() {
        for (text, expected) in [
            ("$1,299.50", Some(1299.5)),
            ("1.299,50 €", Some(1299.5)),
            ("1 299 left", Some(1299.0)),
            ("1,200", Some(1200.0)),
            ("4,5", Some(4.5)),
            ("-$3.00", Some(-3.0)),
            ("SKU-12", Some(12.0)),
            ("3 of 10", None),
            ("NaN", None),
        ] {
            assert_eq!(number_in(text), expected, "{text}");
        }
    }
}
