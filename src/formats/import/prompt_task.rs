//! An optimize-agent-prompt `task.json`, with the last of the prompts beside it.

use std::path::Path;

use indexmap::IndexMap;
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::Import;
use super::sources::{folder_name, read};
use crate::diagnostic::{Diagnostic, text_of};
use crate::locator::meaning::names_a_password;
use crate::skills::{Bundle, FrontMatter, OutputCheck, Transcript, guide_name};
use crate::template::Pattern;
use crate::template::Template;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    name: Option<String>,
    task: String,
    result_schema: Value,
    #[serde(default)]
    variables: IndexMap<String, Value>,
    #[serde(default)]
    evaluation: Evaluation,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Evaluation {
    field_patterns: IndexMap<String, String>,
    factuality_warnings: Vec<String>,
}

pub fn import(path: &Path, task: Task) -> Result<Import, Diagnostic> {
    let id = guide_name(
        &task
            .name
            .unwrap_or_else(|| folder_name(path))
            .replace('/', " "),
    );
    let (mut transcript, mut notes) = (Transcript::default(), Vec::new());
    let address = Regex::new(r#"https?://[^\s<>"`\])]*[\w/]"#)
        .expect("a fixed pattern")
        .find(&task.task);
    address
        .and_then(|address| address.as_str().parse().ok())
        .iter()
        .for_each(|url| transcript.visit(url));
    for (name, variable) in &task.variables {
        let value = variable.get("value").unwrap_or(variable);
        let value = text_of(value);
        if names_a_password(name) {
            transcript.password(&value)
        } else {
            transcript.input(name, &value)
        };
    }
    let mut ignoring_case = |source: &String| {
        let pattern = Pattern::try_from(Template::literal(&format!("(?i){source}")).to_string());
        pattern
            .map_err(|why| notes.push(format!("the pattern /{source}/ was left out: {why}")))
            .ok()
            .map(|it| it.to_string())
    };
    let goal = transcript.conceal(&task.task);
    let body = last_prompt(&path.with_file_name("prompts"))?
        .map_or_else(|| format!("{goal}\n"), |it| transcript.conceal(&it));
    let sketch = &mut transcript.sketch;
    sketch.forbid = task
        .evaluation
        .factuality_warnings
        .iter()
        .filter_map(&mut ignoring_case)
        .collect();
    for (output, source) in task.evaluation.field_patterns {
        sketch
            .checks
            .extend(ignoring_case(&source).map(|value| OutputCheck {
                output,
                rule: "matches".into(),
                value,
            }));
    }
    let flaw = jsonschema::validator_for(&task.result_schema).err();
    notes.extend(
        flaw.iter()
            .map(|why| format!("`resultSchema` was left out, as it is not a JSON Schema: {why}")),
    );
    (sketch.goal, sketch.schema) = (goal, Some(task.result_schema).filter(|_| flaw.is_none()));

    let mut files = Bundle::default();
    files.add(
        "SKILL.md",
        FrontMatter::default().written(&id, &sketch.goal) + &body,
    );
    files.add("check.yaml", sketch.text());
    Ok(Import {
        id,
        files,
        notes,
        ..Import::default()
    })
}

fn last_prompt(folder: &Path) -> Result<Option<String>, Diagnostic> {
    let numbered = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| {
            let number: u32 = entry
                .file_name()
                .to_str()?
                .strip_prefix("iteration-")?
                .strip_suffix(".md")?
                .parse()
                .ok()?;
            Some((number, entry.path()))
        });
    numbered.max().map(|(_, path)| read(&path)).transpose()
}
