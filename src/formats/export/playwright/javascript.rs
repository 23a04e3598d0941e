//! Small pieces of JavaScript syntax.

use itertools::Itertools;
use serde_json::Value;

/// Returns `text` as a string literal.
pub fn quote(text: &str) -> String {
    Value::from(text).to_string()
}

/// Returns `text` escaped to stand between the backticks of a template literal.
pub fn escape_for_template_literal(text: &str) -> String {
    let quoted = quote(text);
    let without_quotes = &quoted[1..quoted.len() - 1];
    without_quotes
        .replace("\\\"", "\"")
        .replace('`', r"\`")
        .replace("${", r"\${")
}

/// Returns the expression for a property of an object, such as `outputs.price`.
pub fn member(object: &str, name: &str) -> String {
    let is_identifier = name
        .chars()
        .all(|character| character.is_ascii_alphabetic() || character == '_');
    if is_identifier {
        format!("{object}.{name}")
    } else {
        format!("{object}[{}]", quote(name))
    }
}

/// Returns an object literal. Each field is a name and the expression for its value.
pub fn object(fields: impl IntoIterator<Item = (impl AsRef<str>, String)>) -> String {
    let fields = fields
        .into_iter()
        .map(|(name, value)| format!("{}: {value}", property_key(name.as_ref())))
        .join(", ");
    format!("{{ {fields} }}")
}

fn property_key(name: &str) -> String {
    let needs_no_quotes = name
        .chars()
        .all(|character| character.is_ascii_alphabetic());
    if needs_no_quotes {
        name.to_owned()
    } else {
        quote(name)
    }
}
