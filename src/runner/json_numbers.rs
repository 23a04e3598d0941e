//! Parses JSON without rounding a number that is too long for a float, such as a parcel's.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::DeserializeOwned;

/// A float gives back this many digits at most.
const MAX_FLOAT_DIGITS: usize = 17;

static STRING_OR_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""(?:[^"\\]|\\.)*"|(?<number>-?[0-9][0-9.eE+-]*)"#).expect("a fixed pattern")
});

/// Parses JSON, in which such a number becomes a text.
pub fn parse_keeping_digits<T: DeserializeOwned>(json: &str) -> Option<T> {
    // Quotes could make valid what is not.
    serde_json::from_str::<serde::de::IgnoredAny>(json).ok()?;

    let quoted =
        STRING_OR_NUMBER.replace_all(json, |found: &Captures| match found.name("number") {
            Some(number) if would_be_rounded(number.as_str()) => format!("\"{}\"", number.as_str()),
            _ => found[0].to_owned(),
        });
    serde_json::from_str(&quoted).ok()
}

fn would_be_rounded(number: &str) -> bool {
    if number.parse::<i64>().is_ok() || number.parse::<u64>().is_ok() || number.contains(['e', 'E'])
    {
        return false;
    }
    let digits = number.replace(['-', '.'], "");
    digits.trim_start_matches('0').len() > MAX_FLOAT_DIGITS
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn only_a_number_that_would_be_rounded_becomes_text() {
        let reply = r#"[9400111899223197428490, 18446744073709551615, 0.25, 1e30, "a \" 9400111899223197428490"]"#;
        let expected = json!([
            "9400111899223197428490",
            u64::MAX,
            0.25,
            1e30,
            "a \" 9400111899223197428490"
        ]);
        assert_eq!(parse_keeping_digits::<Value>(reply), Some(expected));
    }
}
