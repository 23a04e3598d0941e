//! Remembers the tokens that sites issue during runs, so that they are hidden wherever they appear.

use std::collections::VecDeque;
use std::ops::Range;

use parking_lot::RwLock;
use percent_encoding::percent_decode_str;
use serde_json::Value;
use url::{Url, form_urlencoded};

use super::detect::{MIN_TOKEN_LENGTH_IN_TEXT, mixes_letters_and_digits};
use super::names::{MIN_NAMED_TOKEN_LENGTH, field_name, is_credential_name};

/// A daemon meets new tokens for as long as it runs, so only the latest are remembered.
const MAX_REMEMBERED: usize = 512;

/// A value that is this long is not an ordinary word, even without a digit.
const MIN_LETTERS_ONLY_LENGTH: usize = 20;

/// Only the start of a list is read, so that a long list of tokens cannot push out the run's own.
const MAX_LIST_ITEMS: usize = 20;

const MAX_TOKEN_LENGTH: usize = 16 << 10;

/// The tokens that runs have read or received, oldest first.
static REMEMBERED: RwLock<VecDeque<String>> = RwLock::new(VecDeque::new());

/// Remembers the values in `data` that have a credential's name.
///
/// `name` is the name of `data` itself.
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
                remember_tokens_in_json(field_name(name, key), value);
            }
        }
        _ => {}
    }
}

/// Remembers the tokens in a query string or a form.
pub fn remember_tokens_in_form(form: &str) {
    for (name, value) in form_urlencoded::parse(form.as_bytes()) {
        if is_credential_name(&name) {
            remember_named(&value);
        }
    }
}

/// Remembers an item of a page's local or session storage, if its name or form suggests a token.
pub fn remember_stored_token(name: &str, value: &str) {
    let data = serde_json::from_str(value).unwrap_or_else(|_| Value::from(value));
    remember_tokens_in_json(name, &data);

    let has_both_cases = value.contains(char::is_uppercase) && value.contains(char::is_lowercase);
    if has_both_cases && value.chars().all(is_token_character) {
        remember_tokens_in_text(value);
    }
}

/// Remembers the tokens in the URL and the headers of a request or a response.
pub fn remember_tokens_in_message<'a>(
    url: &Url,
    headers: impl IntoIterator<Item = (&'a str, &'a str)>,
) {
    if let Some(query) = url.query() {
        remember_tokens_in_form(query);
    }
    if let Some(fragment) = url.fragment() {
        remember_tokens_in_form(fragment);
    }

    for (name, value) in headers {
        if is_credential_name(name) {
            remember_named(value);
        }
    }
}

/// Remembers every word of `text` that could be a token.
///
/// This is for a page that is known to show one.
pub fn remember_tokens_in_text(text: &str) {
    for word in text.split(|character| !is_token_character(character)) {
        if word.len() >= MIN_TOKEN_LENGTH_IN_TEXT && mixes_letters_and_digits(word) {
            remember(word);
        }
    }
}

/// Returns where the remembered tokens are in `text`.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for token in REMEMBERED.read().iter() {
        if token.len() > text.len() {
            continue;
        }
        for (start, _) in text.match_indices(token.as_str()) {
            spans.push(start..start + token.len());
        }
    }
    spans
}

/// Remembers a value that has a credential's name, unless it could be ordinary text.
fn remember_named(value: &str) {
    let words: Vec<&str> = value.split_whitespace().collect();
    let token = match words[..] {
        [token] => token,
        // The scheme is a word such as `Bearer`.
        [_scheme, token] => token,
        _ => return,
    };

    if looks_like_token(token) && !looks_like_url(token) {
        remember(token);
    }
}

/// Returns whether `value` is too long and too odd to be a word, which must not be hidden
/// everywhere.
fn looks_like_token(value: &str) -> bool {
    if value.len() < MIN_NAMED_TOKEN_LENGTH {
        return false;
    }

    let is_long_and_unbroken =
        value.len() >= MIN_LETTERS_ONLY_LENGTH && value.chars().all(char::is_alphanumeric);
    mixes_letters_and_digits(value) || is_long_and_unbroken
}

/// Returns whether `value` is a URL or a path, as that of `reset_password` is in a table of links.
fn looks_like_url(value: &str) -> bool {
    let is_path = value.starts_with('/') && !value.contains(char::is_uppercase);
    value.contains("://") || is_path
}

/// Remembers a token as it is, URL-encoded and URL-decoded.
fn remember(token: &str) {
    if token.len() > MAX_TOKEN_LENGTH {
        return;
    }

    let forms = [
        token.to_owned(),
        form_urlencoded::byte_serialize(token.as_bytes()).collect(),
        percent_decode_str(token).decode_utf8_lossy().into_owned(),
    ];

    let mut remembered = REMEMBERED.write();
    for form in forms {
        // A token that is seen again becomes the newest.
        remembered.retain(|known| *known != form);
        if remembered.len() == MAX_REMEMBERED {
            remembered.pop_front();
        }
        remembered.push_back(form);
    }
}

fn is_token_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_-+=~".contains(character)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::secret::scrub;

    #[test]
    fn a_token_that_was_received_is_hidden_wherever_it_turns_up() {
        let response = json!({
            "data": [{"accessToken": "pq4/Rs8+Tu2", "password": "required", "tokens": "12345678a"}],
        });
        remember_tokens_in_json("", &response);
        assert_eq!(
            *scrub("/files/pq4%2FRs8%2BTu2 pq4/Rs8+Tu2"),
            "/files/[secret] [secret]"
        );
        assert_eq!(*scrub("required 12345678a"), "required 12345678a");

        let response = json!({
            "id_token": {"value": "hj6Kl1Mn4"},
            "change_password": "/v2/account/change-password",
        });
        remember_tokens_in_json("", &response);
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
