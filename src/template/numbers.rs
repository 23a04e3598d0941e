//! Reads a number as a person reads it on a page: with its sign, its digits and its language's marks.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};

use crate::diagnostic::{quoted, word_list};

const LANGUAGES: &str = include_str!("decimal_marks.txt");

const DIGITS_PER_GROUP: usize = 3;

/// What stands for Arabic's decimal mark, which can mean nothing else.
const CERTAIN_DECIMAL_MARK: char = '٫';

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"(?<digits>[0-9]+(?:[.,٫][0-9]+|[ '][0-9]{3}(?-u:\b))*|\B\.[0-9]+)",
        r"(?<exponent>[eE][-+]?[0-9]+\b)?",
        r"(?<scale>[kKM]\b|bn\b| (?:thousand|million|billion)\b)?",
    );
    Regex::new(pattern).expect("a fixed pattern")
});

/// The end of a text that gives the number after it a minus sign. A hyphen in a word does not.
static MINUS_BEFORE: LazyLock<Regex> = LazyLock::new(|| {
    let currency = r"(?:[A-Z]{0,3}\p{Sc}|[A-Z]{3}|[Kk]r\.?|Fr\.)";
    let pattern = format!(r"(?:(?:\B-|^- |− ?)(?:{currency} ?)?|(?:\p{{Sc}}|^CHF) ?- ?)$");
    Regex::new(&pattern).expect("a fixed pattern")
});

static CURRENCY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\p{Sc}|\b[A-Z]{3}\b").expect("a fixed pattern"));

static DIGIT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d").expect("a fixed pattern"));

/// Why a text gives no number.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    #[error("{} is not one number", quoted(.0))]
    NotOneNumber(String),

    #[error(
        "{} is ambiguous: its mark may part thousands or decimals, so set the page's `locale` in check.yaml",
        quoted(.0)
    )]
    AmbiguousMark(String),

    #[error(
        "{} is ambiguous: its brackets may mean that it is negative, so read it with a `pattern`",
        quoted(.0)
    )]
    AmbiguousSign(String),
}

/// What is known of the mark that comes before the decimals where a text was found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DecimalMark {
    /// That is also what programs write.
    #[default]
    Point,

    Comma,

    /// The text is from a page that does not say which language it has.
    Unknown,

    /// The page's language and the contract's locale have different marks.
    Conflicting,
}

impl DecimalMark {
    /// Returns the mark of a language tag such as `de` or `de-CH`.
    pub fn of_language(tag: &str) -> Self {
        let tag = tag.trim().to_lowercase().replace('_', "-");
        let language = tag.split('-').next().unwrap_or_default();
        let is_listed =
            |section, name: &str| word_list(LANGUAGES, section).any(|listed| listed == name);

        if language.is_empty() {
            Self::Unknown
        } else if is_listed("comma", language) && !is_listed("point", &tag) {
            Self::Comma
        } else {
            Self::Point
        }
    }

    /// Returns what two sources say together.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unknown, known) | (known, Self::Unknown) => known,
            _ if self == other => self,
            _ => Self::Conflicting,
        }
    }
}

/// Returns the number in a text such as `$1,299.50` or `1.299,50 €`, which must have exactly one.
pub fn number_in(text: &str, mark: DecimalMark) -> Result<f64, NumberError> {
    let not_one_number = || NumberError::NotOneNumber(text.to_owned());
    let plain = with_plain_characters(text);
    let found = NUMBER.captures_iter(&plain).exactly_one();
    let found = found.map_err(|_| not_one_number())?;
    if plain.contains(['¼', '½', '¾', '⅓', '⅔']) {
        return Err(not_one_number());
    }

    let digits = &found["digits"];
    let decimal_position = find_decimal_mark(digits, &plain, mark)
        .map_err(|Ambiguous| NumberError::AmbiguousMark(text.to_owned()))?;
    let (whole, fraction) = digits.split_at(decimal_position.unwrap_or(digits.len()));
    if !is_grouped_properly(whole) {
        return Err(not_one_number());
    }

    let is_negative = is_negative(&plain, &found, !fraction.is_empty())
        .map_err(|Ambiguous| NumberError::AmbiguousSign(text.to_owned()))?;
    let sign = if is_negative { "-" } else { "" };

    let [whole, fraction] =
        [whole, fraction].map(|part| part.replace(|mark: char| !mark.is_ascii_digit(), ""));
    let exponent = exponent_of(&found);
    match format!("{sign}0{whole}.{fraction}0{exponent}").parse::<f64>() {
        // A code such as `12E999` would be infinite, and so above any `min`.
        Ok(number) if number.is_finite() => Ok(number),
        _ => Err(not_one_number()),
    }
}

/// A text can be read in two ways.
struct Ambiguous;

/// Returns the text with ASCII digits and marks, and without the marks that set its direction.
fn with_plain_characters(text: &str) -> String {
    let plain_character = |character: char| match character {
        '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{61c}' => {
            None
        }
        '’' | '٬' => Some('\''),
        '‐'..='–' | '－' => Some('-'),
        '．' => Some('.'),
        '，' => Some(','),
        _ if character.is_whitespace() => Some(' '),
        _ => Some(ascii_digit(character).unwrap_or(character)),
    };
    let plain: String = text.chars().filter_map(plain_character).collect();
    plain.trim().to_owned()
}

/// Unicode keeps the ten digits of each script in a row, from zero up.
fn ascii_digit(character: char) -> Option<char> {
    let is_digit = |character: &char| DIGIT.is_match(character.encode_utf8(&mut [0; 4]));
    if character.is_ascii() || !is_digit(&character) {
        return None;
    }
    let lower_digits = ('\0'..character).rev().take_while(is_digit).count();
    char::from_digit(lower_digits as u32 % 10, 10)
}

/// Returns the position of the decimal mark among the digits, if they have one.
fn find_decimal_mark(
    digits: &str,
    text: &str,
    known: DecimalMark,
) -> Result<Option<usize>, Ambiguous> {
    let Some(position) = digits.rfind(['.', ',', CERTAIN_DECIMAL_MARK]) else {
        return Ok(None);
    };
    let (whole, rest) = digits.split_at(position);
    let mark = rest.chars().next().unwrap_or_default();
    if whole.contains(mark) {
        return Ok(None);
    }

    let could_part_thousands = mark != CERTAIN_DECIMAL_MARK
        && rest.len() == DIGITS_PER_GROUP + 1
        && (1..=DIGITS_PER_GROUP).contains(&whole.len())
        && !whole.starts_with('0');
    let is_decimal = match known {
        _ if !could_part_thousands => true,
        DecimalMark::Point => mark == '.',
        DecimalMark::Comma => mark == ',',
        // A page that names no language is mostly English, in which `1.299` would be a rare number.
        DecimalMark::Unknown if mark == ',' && !text.ends_with('€') => false,
        DecimalMark::Unknown | DecimalMark::Conflicting => return Err(Ambiguous),
    };
    Ok(is_decimal.then_some(position))
}

/// Returns whether the whole part is in groups of three, or of two as in India. A date's is not.
fn is_grouped_properly(whole: &str) -> bool {
    let groups: Vec<&str> = whole.split(['.', ',', ' ', '\'']).collect();
    match groups.as_slice() {
        [_, middle @ .., last] => {
            last.len() == DIGITS_PER_GROUP
                && middle.iter().all(|group| (2..=3).contains(&group.len()))
        }
        _ => true,
    }
}

fn is_negative(text: &str, number: &Captures, has_fraction: bool) -> Result<bool, Ambiguous> {
    let before = &text[..number.get_match().start()];
    let after = &text[number.get_match().end()..];

    // `45.00-` is how ledgers write it. `45,-` has no cents.
    let ends_with_minus = has_fraction && matches!(after, "-" | "−");
    if MINUS_BEFORE.is_match(before) || ends_with_minus {
        return Ok(true);
    }

    let rest = CURRENCY
        .replace_all(&format!("{before}{after}"), "")
        .replace(' ', "");
    if rest != "()" {
        Ok(false)
    } else if CURRENCY.is_match(text) {
        Ok(true)
    } else if has_fraction {
        Err(Ambiguous)
    } else {
        // A count is often in brackets.
        Ok(false)
    }
}

fn exponent_of<'t>(number: &Captures<'t>) -> &'t str {
    if let Some(exponent) = number.name("exponent") {
        return exponent.as_str();
    }
    match number.name("scale").map(|scale| scale.as_str().trim()) {
        Some("k" | "K" | "thousand") => "e3",
        Some("M" | "million") => "e6",
        Some("bn" | "billion") => "e9",
        _ => "",
    }
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, Conflicting, Point, Unknown};
    use super::*;

    #[test]
    fn a_number_is_read_as_its_page_means_it() {
        let cases = [
            ("$1,299.50", Unknown, 1299.5),
            ("1.299,50 €", Unknown, 1299.5),
            ("1\u{202f}299,50 €", Unknown, 1299.5),
            ("CHF 1’299.50", Unknown, 1299.5),
            ("₹12,34,567", Unknown, 1_234_567.0),
            ("1.299.000", Unknown, 1_299_000.0),
            ("1,299 results", Unknown, 1299.0),
            ("1.299 €", Comma, 1299.0),
            ("1,299 €", Comma, 1.299),
            ("1.299", Point, 1.299),
            ("0.125", Comma, 0.125),
            ("12,5", Point, 12.5),
            (".5", Unknown, 0.5),
            ("1.5e3", Unknown, 1500.0),
            ("١٢٥٫٥٠٠", Unknown, 125.5),
            ("१२३", Unknown, 123.0),
            ("１，２３４円", Point, 1234.0),
            ("1.2k stars", Unknown, 1200.0),
            ("$3 million", Unknown, 3e6),
            ("5 m²", Unknown, 5.0),
            ("12km", Unknown, 12.0),
            ("-CHF 45.00", Unknown, -45.0),
            ("CHF-45.00", Unknown, -45.0),
            ("$-45", Unknown, -45.0),
            ("Balance: − $45", Unknown, -45.0),
            ("\u{200e}–45", Unknown, -45.0),
            ("45.00-", Unknown, -45.0),
            ("($45.00)", Unknown, -45.0),
            ("Total - $45", Unknown, 45.0),
            ("45,- €", Unknown, 45.0),
            ("ORD-45", Unknown, 45.0),
            ("(12)", Unknown, 12.0),
        ];
        for (text, mark, expected) in cases {
            assert_eq!(number_in(text, mark), Ok(expected), "{text}");
        }
    }

    #[test]
    fn a_text_with_two_readings_or_none_gives_no_number() {
        let cases = [
            ("1.299 €", Unknown, "ambiguous"),
            ("1,299 €", Unknown, "ambiguous"),
            ("1,299", Conflicting, "ambiguous"),
            ("(45.00)", Point, "ambiguous"),
            ("3 of 12", Point, "not one number"),
            ("12.05.2031", Comma, "not one number"),
            ("1½", Point, "not one number"),
            ("12E999", Point, "not one number"),
            ("Free", Point, "not one number"),
        ];
        for (text, mark, expected) in cases {
            let error = number_in(text, mark).unwrap_err().to_string();
            assert!(error.contains(expected), "{text}: {error}");
        }
    }

    #[test]
    fn a_region_may_differ_from_its_language() {
        let marks = ["de", "de-CH", "pt_BR", "es-MX", "en-US", ""].map(DecimalMark::of_language);
        assert_eq!(marks, [Comma, Point, Comma, Point, Point, Unknown]);
    }
}
