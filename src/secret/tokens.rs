//! Finds tokens that nobody declared: keys in a known format, card numbers, and values that a site called a token.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{LazyLock, PoisonError, RwLock};

use percent_encoding::percent_decode_str;
use regex::Regex;
use serde_json::Value;
use url::Url;

/// A daemon meets new tokens for as long as it runs, so only the latest are remembered.
const MAX_REMEMBERED: usize = 512;
/// A shorter value could be an ordinary word, which must not be hidden everywhere.
const MIN_NAMED_LENGTH: usize = 8;
/// A value that is this long is no word, even without a digit.
const MIN_LETTERS_ONLY_LENGTH: usize = 20;
/// For a word on a page, which has no name to vouch for it.
const MIN_UNNAMED_LENGTH: usize = 16;
/// A long list of tokens must not push the run's own out of memory.
const MAX_LIST_ITEMS: usize = 20;
const MAX_TOKEN_LENGTH: usize = 16 << 10;

/// How the name of a credential ends, once its punctuation and letter case are dropped.
const CREDENTIAL_ENDINGS: [&str; 13] = [
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "sessionid",
    "sessionkey",
    "jwt",
    "authorization",
];

/// The tokens that runs have read or received, oldest first.
static REMEMBERED: RwLock<VecDeque<String>> = RwLock::new(VecDeque::new());

static KNOWN_FORMATS: LazyLock<Regex> = LazyLock::new(|| {
    let formats: Vec<&str> = include_str!("key-formats.txt")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .collect();
    let private_key = r"-----BEGIN [A-Z ]*PRIVATE KEY-----[A-Za-z0-9+/=\s\\]*(?:-----END [A-Z ]*PRIVATE KEY-----)?";
    Regex::new(&format!(r"(?-u)\b(?:{})|{private_key}", formats.join("|")))
        .expect("a fixed pattern")
});

/// A value after a credential's name, as in `"access_token": "…"` or `API key: …`.
static LABELLED: LazyLock<Regex> = LazyLock::new(|| {
    let name = "token|secret|api[ _-]?key|access[ _-]?key|secret[ _-]?key";
    Regex::new(&format!(
        r#"(?i-u)(?:{name})\\?["']? ?[:=] ?\\?["']?([\w.~+/=-]{{{MIN_UNNAMED_LENGTH},}})"#
    ))
    .expect("a fixed pattern")
});

/// Digits in one run, or in the groups that cards are printed in.
static CARD_SHAPES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u:\b)[2-6][0-9]{3}(?:[0-9]{10,15}|(?:[ \u{a0}-][0-9]{4}){3}|[ \u{a0}-][0-9]{6}[ \u{a0}-][0-9]{4,5})(?-u:\b)")
        .expect("a fixed pattern")
});

/// Whether a field, header or output with this name holds a credential, as `access_token` and `apiKey` do.
pub fn is_credential_name(name: &str) -> bool {
    let letters: String = name.chars().filter(char::is_ascii_alphabetic).collect();
    let letters = letters.to_ascii_lowercase();
    CREDENTIAL_ENDINGS
        .iter()
        .any(|ending| letters.ends_with(ending))
}

/// In `{"access_token": {"value": …}}`, the value goes by the name of the object that holds it.
pub(super) fn name_of_field<'a>(object: &'a str, key: &'a str) -> &'a str {
    if key == "value" { object } else { key }
}

/// Remembers the values in `data` that have a credential's name. `name` is the name of `data` itself.
pub fn remember_tokens_in_json(name: &str, data: &Value) {
    match data {
        Value::String(text) if is_credential_name(name) => remember_named(text),
        Value::Array(items) => {
            for item in items.iter().take(MAX_LIST_ITEMS) {
                remember_tokens_in_json(name, item);
            }
        }
        Value::Object(fields) => {
            for (key, value) in fields {
                remember_tokens_in_json(name_of_field(name, key), value);
            }
        }
        _ => {}
    }
}

/// Remembers the tokens in a query string or a form.
pub fn remember_tokens_in_form(form: &str) {
    for (name, value) in url::form_urlencoded::parse(form.as_bytes()) {
        if is_credential_name(&name) {
            remember_named(&value);
        }
    }
}

/// Remembers an item of a page's local or session storage, if its name or its looks say that it is a token.
pub fn remember_stored_token(name: &str, value: &str) {
    remember_tokens_in_json(
        name,
        &serde_json::from_str(value).unwrap_or_else(|_| value.into()),
    );
    let has_both_cases = value.contains(char::is_uppercase) && value.contains(char::is_lowercase);
    if has_both_cases && value.chars().all(is_token_character) {
        remember_tokens_in_text(value);
    }
}

/// Remembers the tokens in the address and the headers of a request or a reply.
pub fn remember_tokens_in_message<'a>(
    url: &Url,
    headers: impl IntoIterator<Item = (&'a str, &'a str)>,
) {
    for form in [url.query(), url.fragment()].into_iter().flatten() {
        remember_tokens_in_form(form);
    }
    for (name, value) in headers {
        if is_credential_name(name) {
            remember_named(value);
        }
    }
}

/// Remembers every word of `text` that could be a token. This is for a page that is known to show one.
pub fn remember_tokens_in_text(text: &str) {
    for word in text.split(|c: char| !is_token_character(c)) {
        if word.len() >= MIN_UNNAMED_LENGTH && mixes_letters_and_digits(word) {
            remember(word);
        }
    }
}

/// Where the tokens are in `text`.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    if text.len() < MIN_NAMED_LENGTH {
        return Vec::new();
    }
    let mut spans: Vec<Range<usize>> = KNOWN_FORMATS
        .find_iter(text)
        .map(|found| found.range())
        .collect();

    for value in LABELLED
        .captures_iter(text)
        .filter_map(|groups| groups.get(1))
    {
        if mixes_letters_and_digits(value.as_str()) {
            spans.push(value.range());
        }
    }
    for found in CARD_SHAPES.find_iter(text) {
        if !follows_a_decimal_point(text, found.start()) && is_card_number(found.as_str()) {
            spans.push(found.range());
        }
    }
    for token in REMEMBERED
        .read()
        .unwrap_or_else(PoisonError::into_inner)
        .iter()
    {
        if token.len() <= text.len() {
            spans.extend(
                text.match_indices(token.as_str())
                    .map(|(start, _)| start..start + token.len()),
            );
        }
    }
    spans
}

/// Remembers a value that has a credential's name, without a scheme such as `Bearer`.
fn remember_named(value: &str) {
    let words: Vec<&str> = value.split_whitespace().collect();
    let ([token] | [_, token]) = words[..] else {
        return;
    };
    let is_long_and_unbroken =
        token.len() >= MIN_LETTERS_ONLY_LENGTH && token.chars().all(char::is_alphanumeric);
    // Such as the value of `reset_password` in a table of addresses.
    let is_address =
        token.contains("://") || (token.starts_with('/') && !token.contains(char::is_uppercase));
    if token.len() >= MIN_NAMED_LENGTH
        && (mixes_letters_and_digits(token) || is_long_and_unbroken)
        && !is_address
    {
        remember(token);
    }
}

/// Remembers a token as it is, and as an address writes it.
fn remember(token: &str) {
    if token.len() > MAX_TOKEN_LENGTH {
        return;
    }
    let forms = [
        token.to_owned(),
        url::form_urlencoded::byte_serialize(token.as_bytes()).collect(),
        percent_decode_str(token).decode_utf8_lossy().into_owned(),
    ];
    let mut remembered = REMEMBERED.write().unwrap_or_else(PoisonError::into_inner);
    for form in forms {
        remembered.retain(|known| *known != form);
        if remembered.len() == MAX_REMEMBERED {
            remembered.pop_front();
        }
        remembered.push_back(form);
    }
}

/// Whether a value under a credential's name is an ordinary short word, as in `token: USDC`. A password may be one.
pub(super) fn is_ordinary_word(name: &str, value: &str) -> bool {
    value.len() < MIN_NAMED_LENGTH
        && value.chars().all(char::is_alphabetic)
        && !name.to_lowercase().contains("pass")
}

fn is_token_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_-+=~".contains(character)
}

fn mixes_letters_and_digits(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit()) && word.contains(|c: char| c.is_ascii_alphabetic())
}

/// The digits of a fraction, as in `0.4111111111111111`, are no card number.
fn follows_a_decimal_point(text: &str, start: usize) -> bool {
    text[..start]
        .strip_suffix('.')
        .is_some_and(|before| before.ends_with(|c: char| c.is_ascii_digit()))
}

/// Whether the digits have the prefix and length of a card network, and a valid check digit.
fn is_card_number(text: &str) -> bool {
    let digits: Vec<u32> = text.chars().filter_map(|c| c.to_digit(10)).collect();
    let prefix = digits[..4]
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
    use serde_json::json;

    use super::*;
    use crate::secret::scrub;

    #[test]
    fn keys_and_card_numbers_are_hidden_and_their_look_alikes_are_not() {
        let github = format!("ghp_{}", "a1B2".repeat(9));
        let stripe = format!("sk_live_{}", "c3D4".repeat(6));
        let hidden = [
            &github,
            &stripe,
            "4111 1111 1111 1111",
            "5555555555554444",
            "3782-822463-10005",
        ];
        for text in hidden {
            assert_eq!(*scrub(format!("({text})")), "([secret])", "{text}");
        }
        let kept = [
            "4111 1111 1111 1112",
            "1767052800000",
            "0.4111111111111111",
            "4006381333931",
            "task-manager-for-busy-people-and-their-teams",
            "token: not-a-real-credential",
        ];
        for text in kept {
            assert_eq!(*scrub(text), text);
        }
    }

    #[test]
    fn a_value_after_a_credentials_name_is_hidden() {
        let reply = r#"{"refresh_token": "rt8Xw2Lp0Qz5Vn7Km3", "kind": "bearer"}"#;
        assert_eq!(
            *scrub(reply),
            r#"{"refresh_token": "[secret]", "kind": "bearer"}"#
        );
        assert_eq!(*scrub("API key: 7hq2Vb9Xw4Lp0Qz5n"), "API key: [secret]");
    }

    #[test]
    fn a_token_that_was_received_is_hidden_wherever_it_turns_up() {
        let reply = json!({"data": [{"accessToken": "pq4/Rs8+Tu2", "password": "required", "tokens": "12345678a"}]});
        remember_tokens_in_json("", &reply);
        assert_eq!(
            *scrub("/files/pq4%2FRs8%2BTu2 pq4/Rs8+Tu2"),
            "/files/[secret] [secret]"
        );
        assert_eq!(*scrub("required 12345678a"), "required 12345678a");

        let reply = json!({"id_token": {"value": "hj6Kl1Mn4"}, "change_password": "/v2/account/change-password"});
        remember_tokens_in_json("", &reply);
        assert_eq!(
            *scrub("hj6Kl1Mn4 /v2/account/change-password"),
            "[secret] /v2/account/change-password"
        );

        let url = "https://shop.test/?id_token=lm3No7Pq1&page=ab12cd34"
            .parse()
            .unwrap();
        remember_tokens_in_message(
            &url,
            [
                ("Authorization", "Bearer vw5Xy9Za3"),
                ("Accept", "ef56gh78"),
            ],
        );
        assert_eq!(
            *scrub("lm3No7Pq1 vw5Xy9Za3 ab12cd34 ef56gh78"),
            "[secret] [secret] ab12cd34 ef56gh78"
        );
    }
}
