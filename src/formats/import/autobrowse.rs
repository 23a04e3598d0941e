//! An AutoBrowse `task.md`: a title, a paragraph, and sections for the URL, inputs, steps and output.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use regex::Regex;
use serde_json::{Map, Value, json};

use super::Import;
use super::sources::{folder_name, read};
use crate::diagnostic::{Diagnostic, one_line};
use crate::locator::meaning::names_a_password;
use crate::skills::{Bundle, FrontMatter, Transcript, guide_name};
use crate::template::Template;

/// A task reports these of itself. Here the contract judges.
const VERDICT_KEYS: [&str; 2] = ["success", "error_reasoning"];

pub fn is_task(text: &str) -> bool {
    let has = |heading: &str| text.lines().any(|line| line.trim_end() == heading);
    text.trim_start().starts_with("# Task") || (has("## URL") && has("## Steps"))
}

pub fn import(path: &Path, text: &str) -> Result<Import, Diagnostic> {
    let text = text.replace("\r\n", "\n");
    let mut pieces = text.split("\n## ");
    let (title, lead) = pieces
        .next()
        .and_then(|top| top.trim_start().split_once('\n'))
        .unwrap_or_default();
    let (paragraph, more) = lead.trim().split_once("\n\n").unwrap_or((lead, ""));
    let sections: Vec<(&str, &str)> = pieces
        .map(|piece| piece.split_once('\n').unwrap_or((piece, "")))
        .collect();
    let section = |name: &str| {
        sections
            .iter()
            .find(|(heading, _)| heading.trim() == name)
            .map_or("", |(_, text)| *text)
    };

    let mut transcript = Transcript::default();
    let address = Regex::new(r"https?://[^\s<>`\])]+")
        .expect("a fixed pattern")
        .find(section("URL"));
    transcript.sketch.site = address.map(|address| Template::literal(address.as_str()).to_string());
    address
        .and_then(|address| address.as_str().parse().ok())
        .iter()
        .for_each(|url| transcript.visit(url));
    let title = title
        .trim_start_matches(['#', ' '])
        .trim_start_matches("Task:");
    transcript.sketch.goal = one_line(if paragraph.trim().is_empty() {
        title
    } else {
        paragraph
    });
    transcript.sketch.schema = schema_of(section("Output"));

    // A line that is no input stays, as advice.
    let mut advice = String::new();
    for line in section("Inputs")
        .lines()
        .filter(|line| !line.trim().is_empty())
    {
        match line
            .strip_prefix("- ")
            .and_then(|item| item.split_once(": "))
        {
            Some((name, value)) if names_a_password(name) => {
                drop(transcript.password(value.trim()))
            }
            Some((name, value)) => drop(transcript.input(&name.to_lowercase(), value.trim())),
            None => advice.extend([line, "\n"]),
        }
    }
    let kept = sections
        .iter()
        .filter(|(heading, _)| !matches!(heading.trim(), "URL" | "Inputs"));
    let kept = kept.map(|(heading, text)| format!("## {heading}\n{text}"));
    let body: Vec<String> = [more.to_owned(), advice]
        .into_iter()
        .filter(|text| !text.is_empty())
        .chain(kept)
        .collect();

    let is_named_by_folder = path.file_name().is_some_and(|name| name == "task.md");
    let name = if is_named_by_folder {
        folder_name(path)
    } else {
        title.to_owned()
    };
    let (id, mut files) = (guide_name(&name.replace('/', " ")), Bundle::default());
    transcript.sketch.goal = transcript.conceal(&transcript.sketch.goal);
    let head = FrontMatter::default().written(&id, &transcript.sketch.goal);
    files.add("SKILL.md", head + &transcript.conceal(&body.join("\n")));
    files.add("check.yaml", transcript.sketch.text());
    let strategy = path.with_file_name("strategy.md");
    if is_named_by_folder && strategy.exists() {
        files.add("strategy.md", transcript.conceal(&read(&strategy)?));
    }
    Ok(Import {
        id,
        files,
        ..Import::default()
    })
}

/// The example's values are placeholders, so only its keys are asked for.
fn schema_of(output: &str) -> Option<Value> {
    let example = &output[output.find('{')?..];
    let parsed = serde_json::Deserializer::from_str(example)
        .into_iter::<IndexMap<String, Value>>()
        .next();
    let keys: IndexSet<String> = match parsed {
        Some(Ok(fields)) => fields.into_keys().collect(),
        // Examples often hold `...` or comments.
        _ => {
            let key = Regex::new(r#"(?m)^  "([^"]+)" *:"#).expect("a fixed pattern");
            key.captures_iter(example)
                .map(|found| found[1].to_owned())
                .collect()
        }
    };
    let keys: Vec<String> = keys
        .into_iter()
        .filter(|key| !VERDICT_KEYS.contains(&key.as_str()))
        .collect();
    let properties: Map<String, Value> = keys.iter().map(|key| (key.clone(), json!({}))).collect();
    (!keys.is_empty())
        .then(|| json!({"type": "object", "properties": properties, "required": keys}))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_that_a_loose_example_shows_twice_is_required_once() {
        let example =
            "{\n  \"fare\": 12, ...\n}\nor\n{\n  \"fare\": null,\n  \"success\": false\n}";
        assert_eq!(schema_of(example).unwrap()["required"], json!(["fare"]));
    }
}
