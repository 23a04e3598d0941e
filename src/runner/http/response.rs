//! Reads the body of a response, and keeps its tokens out of what is stored.

use serde_json::{Map, Value};

use crate::runner::json_numbers::parse_keeping_digits;
use crate::secret::{remember_tokens_in_form, remember_tokens_in_json};

/// A JSON key that contains one of these words names a credential.
const CREDENTIAL_WORDS: [&str; 5] = ["token", "secret", "password", "session", "apikey"];

/// Returns a body as JSON, or else as text, and has the scrubber remember the tokens in it.
pub fn parse_body(text: &str) -> Value {
    let body = parse_keeping_digits(text).unwrap_or_else(|| Value::from(text));
    remember_tokens_in_json("", &body);

    let may_be_form = body.is_string() && !text.trim().contains(char::is_whitespace);
    if may_be_form {
        remember_tokens_in_form(text.trim());
    }
    body
}

/// Replaces each text under a credential's key with `[secret]`.
///
/// A response may hand out a token that nobody declared, and that has no place in a baseline.
pub fn without_credentials(body: &Value) -> Value {
    match body {
        Value::Array(items) => items.iter().map(without_credentials).collect(),
        Value::Object(fields) => {
            let mut masked = Map::new();
            for (key, value) in fields {
                let value = if value.is_string() && is_credential_key(key) {
                    Value::from("[secret]")
                } else {
                    without_credentials(value)
                };
                masked.insert(key.clone(), value);
            }
            Value::Object(masked)
        }
        other => other.clone(),
    }
}

fn is_credential_key(key: &str) -> bool {
    let key = key.to_lowercase().replace('_', "");
    CREDENTIAL_WORDS.iter().any(|word| key.contains(word))
}
