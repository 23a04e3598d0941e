//! Imports an optimize-agent-prompt `task.json`, with the latest of the prompts beside it.

use std::path::Path;

use indexmap::IndexMap;
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::files::{folder_name, read};
use super::imported::Import;
use crate::diagnostic::{Diagnostic, text_of};
use crate::locator::control_words::names_a_password;
use crate::skills::{
    ContractDraft, FolderContents, FrontMatter, OutputCheck, SkillBuilder, guide_name,
};
use crate::template::{Pattern, Template};

/// The content of `task.json`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    name: Option<String>,

    /// What the agent is to do, in words.
    task: String,

    result_schema: Value,

    /// Each is a value, or an object that has it under `value`.
    #[serde(default)]
    variables: IndexMap<String, Value>,

    #[serde(default)]
    evaluation: Evaluation,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Evaluation {
    /// The pattern that each output must match.
    field_patterns: IndexMap<String, String>,

    /// Patterns that no output may match.
    factuality_warnings: Vec<String>,
}

pub fn is_task(json: &Value) -> bool {
    json["task"].is_string() && json["resultSchema"].is_object()
}

/// Converts the task that was read from `path` to a skill for a model to follow.
pub fn import(path: &Path, task: Task) -> Result<Import, Diagnostic> {
    let name = task.name.unwrap_or_else(|| folder_name(path));
    let id = guide_name(&name.replace('/', " "));

    let mut builder = SkillBuilder::default();
    if let Some(url) = first_url(&task.task) {
        builder.visit(&url);
    }
    declare_variables(&mut builder, &task.variables);

    let goal = builder.replace_passwords(&task.task);
    let body = match latest_prompt(&path.with_file_name("prompts"))? {
        Some(prompt) => builder.replace_passwords(&prompt),
        None => format!("{goal}\n"),
    };

    let contract_draft = &mut builder.contract;
    contract_draft.goal = goal;
    let mut notes = Vec::new();
    add_patterns(contract_draft, task.evaluation, &mut notes);
    match jsonschema::validator_for(&task.result_schema) {
        Ok(_) => contract_draft.schema = Some(task.result_schema),
        Err(error) => {
            notes.push(format!(
                "`resultSchema` was left out, as it is not a JSON Schema: {error}"
            ));
        }
    }

    let mut files = FolderContents::default();
    files.add(
        "SKILL.md",
        FrontMatter::default().render(&id, &contract_draft.goal) + &body,
    );
    files.add("check.yaml", contract_draft.to_yaml());
    Ok(Import {
        notes,
        ..Import::new(id, files)
    })
}

/// Returns the first URL in `text`, without any punctuation after it.
fn first_url(text: &str) -> Option<Url> {
    let url = Regex::new(r#"https?://[^\s<>"`\])]*[\w/]"#).expect("a fixed pattern");
    url.find(text)?.as_str().parse().ok()
}

/// Declares each variable as an input, or as a secret if it is a password.
fn declare_variables(builder: &mut SkillBuilder, variables: &IndexMap<String, Value>) {
    for (name, variable) in variables {
        let value = text_of(variable.get("value").unwrap_or(variable));
        if names_a_password(name) {
            builder.add_password(&value);
        } else {
            builder.add_input(name, &value);
        }
    }
}

/// Adds the evaluation's patterns to the contract, and a note for each that is not valid.
fn add_patterns(
    contract_draft: &mut ContractDraft,
    evaluation: Evaluation,
    notes: &mut Vec<String>,
) {
    for source in &evaluation.factuality_warnings {
        if let Some(pattern) = case_insensitive_pattern(source, notes) {
            contract_draft.forbid.push(pattern);
        }
    }

    for (output, source) in evaluation.field_patterns {
        if let Some(pattern) = case_insensitive_pattern(&source, notes) {
            contract_draft.checks.push(OutputCheck {
                output,
                rule: "matches".into(),
                value: pattern,
            });
        }
    }
}

/// Returns `source` as a contract writes a pattern, or adds a note if it is not valid.
fn case_insensitive_pattern(source: &str, notes: &mut Vec<String>) -> Option<String> {
    let template = Template::literal(&format!("(?i){source}"));
    match Pattern::try_from(template.to_string()) {
        Ok(pattern) => Some(pattern.to_string()),
        Err(error) => {
            notes.push(format!("the pattern /{source}/ was left out: {error}"));
            None
        }
    }
}

/// Reads the `iteration-N.md` in `folder` that has the highest number, if there is any.
fn latest_prompt(folder: &Path) -> Result<Option<String>, Diagnostic> {
    let Ok(entries) = folder.read_dir() else {
        return Ok(None);
    };

    let prompts = entries.flatten().filter_map(|entry| {
        let number = iteration_number(entry.file_name().to_str()?)?;
        Some((number, entry.path()))
    });
    let Some((_, path)) = prompts.max() else {
        return Ok(None);
    };
    Ok(Some(read(&path)?))
}

fn iteration_number(file_name: &str) -> Option<u32> {
    let number = file_name.strip_prefix("iteration-")?.strip_suffix(".md")?;
    number.parse().ok()
}
