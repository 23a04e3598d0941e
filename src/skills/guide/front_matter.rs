//! The YAML at the top of a `SKILL.md`. It is read leniently, as people write it, and is written
//! strictly, as the Agent Skills format asks.

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::format::{MAX_COMPATIBILITY_CHARS, MAX_DESCRIPTION_CHARS, guide_body};
use crate::diagnostic::one_line;
use crate::skills::yaml_text::{double_quoted, yaml_string};

/// The keys that the format allows besides `name`, `description` and `metadata`.
const OPTIONAL_KEYS: [&str; 3] = ["license", "compatibility", "allowed-tools"];

/// How much of a goal goes into a description that is made from it.
const MAX_GOAL_CHARS: usize = 400;

/// The keys and values at the top of a guide.
#[derive(Debug, Default)]
pub struct FrontMatter(pub IndexMap<String, Value>);

impl FrontMatter {
    /// Reads the front matter of a guide. The result is empty if there is none.
    ///
    /// Each key is parsed by itself, so a value that is not valid YAML, such as a description with
    /// a bare `: `, does not affect the others.
    pub fn parse(guide: &str) -> Self {
        let entries = split_entries(guide);
        Self(
            entries
                .iter()
                .filter_map(|entry| parse_entry(entry))
                .collect(),
        )
    }

    /// Returns the value of `key` as one line of text, unless it is missing or empty.
    pub fn text(&self, key: &str) -> Option<String> {
        self.0.get(key).map(to_text).filter(|text| !text.is_empty())
    }

    /// Writes the front matter in the format, with its `---` lines.
    ///
    /// A missing description is made from `goal`, or from `name` if there is no goal. Keys that the
    /// format does not know go under `metadata`.
    pub fn render(&self, name: &str, goal: &str) -> String {
        let goal = if goal.trim().is_empty() { name } else { goal };
        let description = self
            .text("description")
            .unwrap_or_else(|| description_from_goal(goal));

        let mut yaml = key_line("name", name);
        yaml += &key_line(
            "description",
            &truncated(description, MAX_DESCRIPTION_CHARS),
        );

        for key in OPTIONAL_KEYS {
            let Some(mut text) = self.text(key) else {
                continue;
            };
            if key == "compatibility" {
                text = truncated(text, MAX_COMPATIBILITY_CHARS);
            }
            yaml += &key_line(key, &text);
        }

        let metadata = self.metadata();
        if !metadata.is_empty() {
            yaml += "metadata:\n";
        }
        for (key, value) in metadata {
            yaml += "  ";
            yaml += &key_line(key, &to_text(value));
        }

        format!("---\n{yaml}---\n")
    }

    /// Returns the keys that the format does not know, and then those already under `metadata`.
    fn metadata(&self) -> IndexMap<&String, &Value> {
        let mut metadata = IndexMap::new();
        for (key, value) in &self.0 {
            let is_known = match key.as_str() {
                "name" | "description" => true,
                "metadata" => value.is_object(),
                other => OPTIONAL_KEYS.contains(&other),
            };
            if !is_known {
                metadata.insert(key, value);
            }
        }

        if let Some(Value::Object(nested)) = self.0.get("metadata") {
            metadata.extend(nested);
        }
        metadata
    }
}

/// Splits the front matter into the lines of each top-level key.
fn split_entries(guide: &str) -> Vec<String> {
    let with_delimiters = &guide[..guide.len() - guide_body(guide).len()];
    let lines = with_delimiters
        .lines()
        .skip(1)
        .take_while(|line| !line.starts_with("---"));

    let mut entries: Vec<String> = Vec::new();
    for line in lines {
        let starts_key = line.starts_with(char::is_alphabetic) && line.contains(':');
        if starts_key {
            entries.push(line.to_owned());
        } else if let Some(entry) = entries.last_mut() {
            entry.push('\n');
            entry.push_str(line);
        }
    }
    entries
}

/// Parses one key with its value. A value that is not valid YAML is taken as plain text.
fn parse_entry(entry: &str) -> Option<(String, Value)> {
    let (key, raw_value) = entry.split_once(':')?;

    // Text is tried first, so that scalars stay as they were typed: `1.10` is not a number.
    let mut value = parse_value_as::<Option<String>>(entry);

    // A description is prose, even if it happens to look like a list or a mapping.
    if value.is_none() && key != "description" {
        value = parse_value_as::<IndexMap<String, String>>(entry)
            .or_else(|| parse_value_as::<Value>(entry));
    }

    let value = value.unwrap_or_else(|| raw_value.into());
    Some((key.trim().to_owned(), value))
}

fn parse_value_as<T: DeserializeOwned + Serialize>(entry: &str) -> Option<Value> {
    let mut mapping: IndexMap<String, T> = serde_saphyr::from_str(entry).ok()?;
    let (_key, value) = mapping.pop()?;
    serde_json::to_value(value).ok()
}

/// Flattens a value to one line, because the format allows only text as a value.
fn to_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => one_line(text),
        Value::Array(items) if !items.iter().any(Value::is_object) => {
            items.iter().map(to_text).join(", ")
        }
        other => other.to_string(),
    }
}

fn description_from_goal(goal: &str) -> String {
    let goal: String = one_line(goal).chars().take(MAX_GOAL_CHARS).collect();
    let goal = goal.trim_end_matches('.');
    format!("{goal}. Use it when that job comes up on this site.")
}

/// Cuts `text` to `max_chars` characters, counting the ellipsis that marks the cut.
fn truncated(text: String, max_chars: usize) -> String {
    if text.chars().count() <= max_chars {
        return text;
    }
    text.chars().take(max_chars - 1).chain(['…']).collect()
}

fn key_line(key: &str, text: &str) -> String {
    format!("{}: {}\n", scalar(key), scalar(text))
}

fn scalar(text: &str) -> String {
    // Some readers end the front matter at the first `---`, wherever it is.
    if text.contains("---") {
        return double_quoted(text).replace("---", r"\x2d\x2d\x2d");
    }
    yaml_string(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_description_is_cut_to_the_limit_of_the_format() {
        let long = FrontMatter::parse(&format!("---\ndescription: {}\n---\n", "é".repeat(1025)));
        let written = FrontMatter::parse(&long.render("new", ""))
            .text("description")
            .unwrap();
        assert_eq!(written, format!("{}…", "é".repeat(1023)));
    }

    #[test]
    fn whatever_was_written_comes_out_in_the_format() {
        let loose = "\u{feff}---\r\nname: Old Name\r\ndescription: Use when: a --- b\r\n  is asked\r\nversion: 1.10\r\n\
            tags:\r\n- a\r\n- b\r\nlicense: MIT\r\nmetadata: {by: ada}\r\n---\r\nBody";
        let written = FrontMatter::parse(loose).render("new", "");
        let wanted = "---\nname: new\ndescription: \"Use when: a \\x2d\\x2d\\x2d b is asked\"\nlicense: MIT\n\
            metadata:\n  version: \"1.10\"\n  tags: \"a, b\"\n  by: ada\n---\n";
        assert_eq!(written, wanted);
        assert_eq!(FrontMatter::parse(&written).render("new", ""), wanted);
        assert!(
            FrontMatter::parse("# No head\nkey: value")
                .render("new", "Count.")
                .contains("description: Count. Use it")
        );
    }
}
