//! Writes values as YAML in the way that a person would, with quotes only where they are needed.

use itertools::Itertools;
use serde_json::Value;

/// The YAML context that a scalar is written in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    /// The scalar is on a line of its own, after `key: `.
    Block,

    /// The scalar is inside `{…}` or `[…]`, where commas and brackets have a meaning.
    Flow,
}

/// Which quotes a scalar should have. Others are used if these cannot hold the text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quotes {
    IfNeeded,
    Single,
    Double,
}

impl Quotes {
    /// Returns the quotes that a scalar was written with.
    pub fn of(written: &str) -> Self {
        match written.chars().next() {
            Some('\'') => Self::Single,
            Some('"') => Self::Double,
            _ => Self::IfNeeded,
        }
    }
}

/// Writes `text` as YAML that no reader takes for a number, a boolean or null.
pub(super) fn yaml_string(text: &str) -> String {
    let written = scalar(text, Quotes::IfNeeded, Style::Flow);
    match serde_saphyr::from_str::<Value>(&written) {
        Ok(read_back) if read_back == text => written,
        _ => double_quoted(text),
    }
}

/// Writes `text` as a scalar. Text such as `true` or `12` gets no quotes unless they are asked for.
pub(super) fn scalar(text: &str, quotes: Quotes, style: Style) -> String {
    // Only double quotes can hold a control character.
    if text.contains(char::is_control) {
        return double_quoted(text);
    }

    match quotes {
        Quotes::Double => double_quoted(text),
        Quotes::Single => single_quoted(text),
        Quotes::IfNeeded if !needs_quotes(text, style) => text.to_owned(),
        // Single quotes save escaping these.
        Quotes::IfNeeded if text.contains(['"', '\\']) => single_quoted(text),
        Quotes::IfNeeded => double_quoted(text),
    }
}

/// Writes `text` in double quotes. JSON's quoting would leave in control characters that YAML
/// refuses.
pub(super) fn double_quoted(text: &str) -> String {
    let document =
        serde_saphyr::to_string(&serde_saphyr::DoubleQuoted(text)).expect("any text is YAML");
    document.trim_end().to_owned()
}

/// Writes a JSON value on one line, such as `{name: [a, b]}`.
pub(super) fn flow_value(value: &Value) -> String {
    match value {
        Value::Object(fields) => {
            let pairs = fields
                .iter()
                .map(|(key, field)| format!("{}: {}", yaml_string(key), flow_value(field)))
                .join(", ");
            format!("{{{pairs}}}")
        }
        Value::Array(items) => format!("[{}]", items.iter().map(flow_value).join(", ")),
        Value::String(text) => yaml_string(text),
        other => other.to_string(),
    }
}

fn single_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

fn needs_quotes(text: &str, style: Style) -> bool {
    let starts_plainly = text.starts_with(|first: char| first.is_alphanumeric() || first == '/');

    !starts_plainly
        || text.trim() != text
        || text.contains(": ")
        || text.contains(" #")
        || text.ends_with(':')
        || (style == Style::Flow && text.contains([',', '[', ']', '{', '}']))
}
