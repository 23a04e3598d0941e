//! Imports an AutoBrowse `task.md`: a title, a paragraph, and sections for the URL, the inputs, the
//! steps and the output.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use regex::Regex;
use serde_json::{Map, Value, json};

use super::files::{folder_name, read};
use super::imported::Import;
use crate::diagnostic::{Diagnostic, one_line};
use crate::locator::control_words::names_a_password;
use crate::skills::{FolderContents, FrontMatter, SkillBuilder, guide_name};
use crate::template::Template;

/// The name of a task's file when the task has a folder of its own.
pub const TASK_FILE: &str = "task.md";

const STRATEGY_SECTION: &str = "## Strategy\n\nRead `strategy.md` before you start.\n";

/// The outputs in which a task judges itself. They are dropped, as a skill's contract judges it.
const VERDICT_KEYS: [&str; 2] = ["success", "error_reasoning"];

/// The parts of a task's Markdown.
struct Task<'a> {
    title: &'a str,

    /// The first paragraph after the title.
    summary: &'a str,

    /// The other paragraphs before the first section.
    details: &'a str,

    sections: Vec<Section<'a>>,
}

struct Section<'a> {
    heading: &'a str,
    text: &'a str,
}

pub fn is_task(text: &str) -> bool {
    let has_heading = |heading: &str| text.lines().any(|line| line.trim_end() == heading);
    text.trim_start().starts_with("# Task") || (has_heading("## URL") && has_heading("## Steps"))
}

/// Converts the task that was read from `path` to a skill for a model to follow.
pub fn import(path: &Path, text: &str) -> Result<Import, Diagnostic> {
    let text = text.replace("\r\n", "\n");
    let task = Task::parse(&text);

    let mut builder = SkillBuilder::default();
    set_site(&mut builder, task.section("URL"));
    let advice = declare_inputs(&mut builder, task.section("Inputs"));
    builder.contract.schema = output_schema(task.section("Output"));

    // Passwords can be concealed only once the inputs have declared them.
    builder.contract.goal = builder.replace_passwords(&task.goal());
    let mut body = builder.replace_passwords(&task.guide_body(advice));

    let has_own_folder = path.file_name().is_some_and(|name| name == TASK_FILE);
    let name = if has_own_folder {
        folder_name(path)
    } else {
        task.title.to_owned()
    };
    let id = guide_name(&name.replace('/', " "));

    let mut files = FolderContents::default();
    let strategy = path.with_file_name("strategy.md");
    if has_own_folder && strategy.exists() {
        files.add("strategy.md", builder.replace_passwords(&read(&strategy)?));
        // An agent reads only the files that the guide names.
        body = format!("{}\n\n{STRATEGY_SECTION}", body.trim_end());
    }

    let front_matter = FrontMatter::default().render(&id, &builder.contract.goal);
    files.add("SKILL.md", front_matter + &body);
    files.add("check.yaml", builder.contract.to_yaml());
    Ok(Import::new(id, files))
}

impl<'a> Task<'a> {
    fn parse(text: &'a str) -> Self {
        let mut chunks = text.split("\n## ");
        let top = chunks.next().unwrap_or_default();
        let (title_line, introduction) = top.trim_start().split_once('\n').unwrap_or_default();
        let title = title_line
            .trim_start_matches(['#', ' '])
            .trim_start_matches("Task:");
        let (summary, details) = introduction
            .trim()
            .split_once("\n\n")
            .unwrap_or((introduction, ""));

        let mut sections = Vec::new();
        for chunk in chunks {
            let (heading, text) = chunk.split_once('\n').unwrap_or((chunk, ""));
            sections.push(Section { heading, text });
        }
        Self {
            title,
            summary,
            details,
            sections,
        }
    }

    /// Returns the text under a heading, which is empty if there is no such heading.
    fn section(&self, heading: &str) -> &'a str {
        let section = self
            .sections
            .iter()
            .find(|section| section.heading.trim() == heading);
        section.map_or("", |section| section.text)
    }

    fn goal(&self) -> String {
        if self.summary.trim().is_empty() {
            one_line(self.title)
        } else {
            one_line(self.summary)
        }
    }

    /// Returns the body of `SKILL.md`, which is all that the contract does not take over.
    fn guide_body(&self, advice: String) -> String {
        let mut blocks = vec![self.details.to_owned(), advice];
        blocks.retain(|block| !block.is_empty());

        for Section { heading, text } in &self.sections {
            if !matches!(heading.trim(), "URL" | "Inputs") {
                blocks.push(format!("## {heading}\n{text}"));
            }
        }
        blocks.join("\n")
    }
}

/// Makes the first URL in `section` the skill's site, with its path.
fn set_site(builder: &mut SkillBuilder, section: &str) {
    let url_pattern = Regex::new(r"https?://[^\s<>`\])]+").expect("a fixed pattern");
    let Some(found) = url_pattern.find(section) else {
        return;
    };

    builder.contract.site = Some(Template::literal(found.as_str()).to_string());
    if let Ok(url) = found.as_str().parse() {
        builder.visit(&url);
    }
}

/// Declares each `- name: value` as an input or a password. Returns the other lines, as advice.
fn declare_inputs(builder: &mut SkillBuilder, section: &str) -> String {
    let mut advice = String::new();
    for line in section.lines().filter(|line| !line.trim().is_empty()) {
        let input = line
            .strip_prefix("- ")
            .and_then(|item| item.split_once(": "));
        let Some((name, value)) = input else {
            advice.push_str(line);
            advice.push('\n');
            continue;
        };

        if names_a_password(name) {
            builder.add_password(value.trim());
        } else {
            builder.add_input(&name.to_lowercase(), value.trim());
        }
    }
    advice
}

/// Returns a JSON Schema for the example in `section`, if it has one.
///
/// The example's values are placeholders, so the schema asks only for its keys.
fn output_schema(section: &str) -> Option<Value> {
    let example = &section[section.find('{')?..];
    let mut keys = Vec::from_iter(example_keys(example));
    keys.retain(|key| !VERDICT_KEYS.contains(&key.as_str()));
    if keys.is_empty() {
        return None;
    }

    let properties: Map<String, Value> = keys.iter().map(|key| (key.clone(), json!({}))).collect();
    Some(json!({"type": "object", "properties": properties, "required": keys}))
}

/// Returns the top-level keys of the object that `example` starts with.
fn example_keys(example: &str) -> IndexSet<String> {
    let mut objects =
        serde_json::Deserializer::from_str(example).into_iter::<IndexMap<String, Value>>();
    if let Some(Ok(fields)) = objects.next() {
        return fields.into_keys().collect();
    }

    // Examples often hold `...` or comments. The keys are then told by their indentation.
    let key = Regex::new(r#"(?m)^  "([^"]+)" *:"#).expect("a fixed pattern");
    key.captures_iter(example)
        .map(|found| found[1].to_owned())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_that_a_loose_example_shows_twice_is_required_once() {
        let example =
            "{\n  \"fare\": 12, ...\n}\nor\n{\n  \"fare\": null,\n  \"success\": false\n}";
        assert_eq!(output_schema(example).unwrap()["required"], json!(["fare"]));
    }
}
