//! What the agent is asked. It has no expectation, `forbid` rule, holdout or secret value.

use std::path::Path;

use indexmap::IndexMap;
use minijinja::value::Serde;
use serde_json::json;

use crate::runner::site::Site;
use crate::secret::{holds_credential, scrub};
use crate::skills::{Skill, guide_name};
use crate::template::{Scope, document_environment};

const TEMPLATE: &str = include_str!("prompt.md");

/// Writes the prompt for a skill whose copy is in `skill_folder`.
pub fn write_prompt(
    skill: &Skill,
    scope: &Scope,
    site: &Site,
    skill_folder: &Path,
    commit: bool,
) -> String {
    let mut secrets: Vec<&str> = skill.secrets().map(|(_, name)| name.as_str()).collect();

    // Each input is a variable too, which is how the agent gets one that holds a secret.
    let mut inputs = IndexMap::new();
    for (name, value) in &scope.inputs {
        if holds_credential(value) {
            secrets.push(name);
        } else {
            inputs.insert(name, value);
        }
    }

    let values = json!({
        "name": guide_name(skill.id()),
        "guide_path": skill_folder.join("SKILL.md").to_string_lossy(),
        "goal": skill.contract().goal,
        "site": site.base(),
        "today": scope.today(),
        "inputs": inputs,
        "secrets": secrets,
        "commit": commit,
        "outputs": skill.described_outputs(),
    });
    let prompt = document_environment()
        .render_str(TEMPLATE, Serde(&values))
        .expect("the built-in template renders");
    scrub(prompt).into_inner()
}
