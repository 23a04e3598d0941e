//! Writes new steps as YAML.

use super::file::Route;
use crate::diagnostic::Source;
use crate::skills::step::Step;
use crate::skills::yaml_text::{Quotes, Style, flow_value, scalar};

impl Route {
    /// Returns the text of a new route file that has these steps.
    pub fn text_for_steps<'a>(steps: impl IntoIterator<Item = &'a Step>) -> String {
        let mut text = "steps:\n".to_owned();
        for step in steps {
            text += &list_item(step, "  - ", "\n");
        }
        text
    }
}

/// Returns the lines of a new step. `dash` is what comes before the verb, such as `  - `.
pub(super) fn list_item(step: &Step, dash: &str, newline: &str) -> String {
    let mut lines = Vec::new();
    for (key, text) in step.text_keys() {
        lines.push(key_line(key, &text));
    }
    for (key, json) in step.json_keys() {
        lines.push(format!("{key}: {}", flow_value(&json)));
    }

    let indent = " ".repeat(dash.len());
    let body = lines.join(&format!("{newline}{indent}"));
    format!("{dash}{body}{newline}")
}

/// Returns `key: value`, with no indentation and no line ending.
pub(super) fn key_line(key: &str, value: &str) -> String {
    // In single quotes, a pattern's backslashes need no escaping.
    let quotes = if key == "pattern" {
        Quotes::Single
    } else {
        Quotes::IfNeeded
    };
    format!("{key}: {}", scalar(value, quotes, Style::Block))
}

/// Returns the line ending that the file uses.
pub(super) fn newline_of(source: &Source) -> &'static str {
    if source.text.contains("\r\n") {
        "\r\n"
    } else {
        "\n"
    }
}
