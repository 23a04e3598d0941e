//! Takes secrets out of JSON.

use serde_json::{Map, Value};

use super::cards::is_other_number;
use super::names::{field_name, is_credential_name, is_ordinary_word};
use super::scrubber::{Coverage, MASK, scrub_text};

/// Scrubs the strings, keys and numbers of `data`. A number that held a secret becomes a string.
///
/// This is for JSON from a site or a program, where a key or a number can be a secret too.
pub fn scrub_data(data: &Value, coverage: Coverage) -> Value {
    match data {
        Value::String(text) => scrub_text(text, coverage).into(),
        Value::Number(number) => {
            let digits = number.to_string();
            let scrubbed = scrub_text(&digits, coverage);
            if scrubbed == digits {
                data.clone()
            } else {
                scrubbed.into()
            }
        }
        Value::Array(items) => items
            .iter()
            .map(|item| scrub_data(item, coverage))
            .collect(),
        Value::Object(fields) => {
            let mut scrubbed = Map::new();
            for (key, value) in fields {
                let value = scrub_field(key, value, coverage);
                let key = unique_key(scrub_text(key, coverage), &scrubbed);
                scrubbed.insert(key, value);
            }
            scrubbed.into()
        }
        Value::Null | Value::Bool(_) => data.clone(),
    }
}

/// Scrubs the value of a field or an output. Its name may show that it is no card number.
pub(super) fn scrub_field(name: &str, value: &Value, coverage: Coverage) -> Value {
    let is_exempt = match value {
        Value::String(text) => is_other_number(name, text),
        Value::Number(number) => is_other_number(name, &number.to_string()),
        _ => false,
    };
    if is_exempt {
        return scrub_data(value, Coverage::Declared);
    }
    scrub_data(value, coverage)
}

/// Scrubs the strings of `data` in place. Keys and numbers are left, so the data keeps its shape.
pub(super) fn scrub_strings(data: &mut Value, coverage: Coverage) {
    match data {
        Value::String(text) => *text = scrub_text(text, coverage),
        Value::Array(items) => {
            for item in items {
                scrub_strings(item, coverage);
            }
        }
        Value::Object(fields) => {
            for value in fields.values_mut() {
                scrub_strings(value, coverage);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// Masks each string that has a credential's name. `name` is the name of `data` itself.
pub(super) fn mask_credential_fields(name: &str, data: &Value) -> Value {
    match data {
        Value::String(text) if is_credential_field(name, text) => MASK.into(),
        Value::Array(items) => items
            .iter()
            .map(|item| mask_credential_fields(name, item))
            .collect(),
        Value::Object(fields) => {
            let mut masked = Map::new();
            for (key, value) in fields {
                masked.insert(
                    key.clone(),
                    mask_credential_fields(field_name(name, key), value),
                );
            }
            masked.into()
        }
        _ => data.clone(),
    }
}

fn is_credential_field(name: &str, value: &str) -> bool {
    is_credential_name(name) && !value.is_empty() && !is_ordinary_word(name, value)
}

/// Returns `key`, with a number added if `fields` has that key already.
///
/// Two keys may be masked alike, and the value of neither must be lost.
fn unique_key(key: String, fields: &Map<String, Value>) -> String {
    if fields.contains_key(&key) {
        format!("{key} {}", fields.len() + 1)
    } else {
        key
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::secret::Secret;

    #[test]
    fn keys_and_numbers_are_scrubbed_and_no_value_is_lost() {
        let _secrets = ["key-alder-41", "key-birch-52", "73918264"].map(Secret::new);
        let data = json!({
            "key-alder-41": 1,
            "key-birch-52": 2,
            "pin": 73918264,
            "card": 4111111111111111_u64,
        });

        assert_eq!(
            scrub_data(&data, Coverage::ALL),
            json!({"[secret]": 1, "[secret] 2": 2, "pin": "[secret]", "card": "[secret]"})
        );
        assert_eq!(
            scrub_data(&data, Coverage::Declared)["card"],
            4111111111111111_u64
        );
    }
}
