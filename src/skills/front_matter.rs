//! The head of a `SKILL.md`. It is read as people write it, and written as the Agent Skills format asks.

use indexmap::IndexMap;
use serde_json::Value;

use super::splice::double_quoted;
use super::{guide_body, scalar_text};
use crate::diagnostic::one_line;

/// Beside `name`, `description` and `metadata`.
const ALLOWED: [&str; 3] = ["license", "compatibility", "allowed-tools"];
const LONGEST_GOAL: usize = 400;
/// The format's own limits, in characters.
const MAX_DESCRIPTION: usize = 1024;
const MAX_COMPATIBILITY: usize = 500;

#[derive(Debug, Default)]
pub struct FrontMatter(pub IndexMap<String, Value>);

impl FrontMatter {
    /// Each key is parsed by itself, so one that is not YAML, such as a description with a bare `: `, costs no other.
    pub fn of(guide: &str) -> Self {
        let head = &guide[..guide.len() - guide_body(guide).len()];
        let mut entries: Vec<String> = Vec::new();
        for line in head
            .lines()
            .skip(1)
            .take_while(|line| !line.starts_with("---"))
        {
            let starts_a_key = line.starts_with(char::is_alphabetic) && line.contains(':');
            match entries.last_mut() {
                Some(entry) if !starts_a_key => entry.extend(["\n", line]),
                _ => entries.extend(starts_a_key.then(|| line.to_owned())),
            }
        }
        Self(
            entries
                .iter()
                .filter_map(|entry| key_and_value(entry))
                .collect(),
        )
    }

    /// The value of a key on one line, if it has one.
    pub fn text(&self, key: &str) -> Option<String> {
        self.0.get(key).map(flat).filter(|text| !text.is_empty())
    }

    /// A missing description is made of `goal`, and the keys that the format does not know go under `metadata`.
    pub fn written(&self, name: &str, goal: &str) -> String {
        let goal: String = one_line(goal).chars().take(LONGEST_GOAL).collect();
        let made = || {
            format!(
                "{}. Use it when that job comes up on this site.",
                goal.trim_end_matches('.')
            )
        };
        let description = self.text("description").unwrap_or_else(made);
        let own = [
            ("name", name.to_owned()),
            ("description", within(description, MAX_DESCRIPTION)),
        ];
        let allowed = ALLOWED.into_iter().filter_map(|key| {
            let text = self.text(key)?;
            Some((
                key,
                if key == "compatibility" {
                    within(text, MAX_COMPATIBILITY)
                } else {
                    text
                },
            ))
        });
        let line = |key: &str, text: &str| format!("{}: {}\n", scalar(key), scalar(text));
        let keys: String = own
            .into_iter()
            .chain(allowed)
            .map(|(key, text)| line(key, &text))
            .collect();

        let nested = self.0.get("metadata").and_then(Value::as_object);
        let is_placed = |key: &str| {
            ALLOWED.contains(&key)
                || matches!(key, "name" | "description")
                || (key == "metadata" && nested.is_some())
        };
        let others: IndexMap<&String, &Value> = self
            .0
            .iter()
            .filter(|(key, _)| !is_placed(key))
            .chain(nested.into_iter().flatten())
            .collect();
        let metadata: String = others
            .into_iter()
            .map(|(key, value)| format!("  {}", line(key, &flat(value))))
            .collect();
        format!(
            "---\n{keys}{}{metadata}---\n",
            if metadata.is_empty() {
                ""
            } else {
                "metadata:\n"
            }
        )
    }
}

fn within(text: String, limit: usize) -> String {
    if text.chars().count() <= limit {
        return text;
    }
    text.chars().take(limit - 1).chain(['…']).collect()
}

/// Scalars stay as typed: `1.10` is no number.
fn key_and_value(entry: &str) -> Option<(String, Value)> {
    fn parsed<T: serde::de::DeserializeOwned + serde::Serialize>(entry: &str) -> Option<Value> {
        serde_json::to_value(
            serde_saphyr::from_str::<IndexMap<String, T>>(entry)
                .ok()?
                .pop()?
                .1,
        )
        .ok()
    }
    let (key, raw) = entry.split_once(':')?;
    let is_prose = key == "description";
    let value = parsed::<Option<String>>(entry)
        .or_else(|| parsed::<IndexMap<String, String>>(entry).filter(|_| !is_prose))
        .or_else(|| parsed::<Value>(entry).filter(|_| !is_prose));
    Some((key.trim().to_owned(), value.unwrap_or_else(|| raw.into())))
}

/// The format's values are text alone.
fn flat(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => one_line(text),
        Value::Array(items) if !items.iter().any(Value::is_object) => {
            items.iter().map(flat).collect::<Vec<_>>().join(", ")
        }
        other => other.to_string(),
    }
}

/// Some readers end the front matter at the first `---`, wherever it stands.
fn scalar(text: &str) -> String {
    match text.contains("---") {
        true => double_quoted(text).replace("---", r"\x2d\x2d\x2d"),
        false => scalar_text(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_description_is_cut_to_the_limit_of_the_format() {
        let long = FrontMatter::of(&format!("---\ndescription: {}\n---\n", "é".repeat(1025)));
        let written = FrontMatter::of(&long.written("new", ""))
            .text("description")
            .unwrap();
        assert_eq!(written, format!("{}…", "é".repeat(1023)));
    }

    #[test]
    fn whatever_was_written_comes_out_in_the_format() {
        let loose = "\u{feff}---\r\nname: Old Name\r\ndescription: Use when: a --- b\r\n  is asked\r\nversion: 1.10\r\n\
            tags:\r\n- a\r\n- b\r\nlicense: MIT\r\nmetadata: {by: ada}\r\n---\r\nBody";
        let written = FrontMatter::of(loose).written("new", "");
        let wanted = "---\nname: new\ndescription: \"Use when: a \\x2d\\x2d\\x2d b is asked\"\nlicense: MIT\n\
            metadata:\n  version: \"1.10\"\n  tags: \"a, b\"\n  by: ada\n---\n";
        assert_eq!(written, wanted);
        assert_eq!(FrontMatter::of(&written).written("new", ""), wanted);
        assert!(
            FrontMatter::of("# No head\nkey: value")
                .written("new", "Count.")
                .contains("description: Count. Use it")
        );
    }
}
