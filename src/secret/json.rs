//! Takes secrets out of JSON that came from a site or a program, where a key or a number can be one too.

use serde_json::{Map, Value};

use super::scrub::{Coverage, MASK, scrub_text};
use super::tokens::{is_credential_name, is_ordinary_word, name_of_field};

/// Scrubs the strings, keys and numbers of `data`. A number that held a secret becomes a string.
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
                let key = unused_key(scrub_text(key, coverage), &scrubbed);
                scrubbed.insert(key, scrub_data(value, coverage));
            }
            scrubbed.into()
        }
        Value::Null | Value::Bool(_) => data.clone(),
    }
}

/// Masks each text that has a credential's name. `name` is the name of `data` itself.
pub fn mask_credential_fields(name: &str, data: &Value) -> Value {
    match data {
        Value::String(text)
            if is_credential_name(name) && !text.is_empty() && !is_ordinary_word(name, text) =>
        {
            MASK.into()
        }
        Value::Array(items) => items
            .iter()
            .map(|item| mask_credential_fields(name, item))
            .collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, value)| {
                (
                    key.clone(),
                    mask_credential_fields(name_of_field(name, key), value),
                )
            })
            .collect(),
        _ => data.clone(),
    }
}

/// Two keys may be masked alike. The second gets a number, so that its value is not lost.
fn unused_key(key: String, fields: &Map<String, Value>) -> String {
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
        let data = json!({"key-alder-41": 1, "key-birch-52": 2, "pin": 73918264, "card": 4111111111111111_u64});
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
