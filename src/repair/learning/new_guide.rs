//! Writes a first `SKILL.md`, from which any agent can do the job.

use indexmap::IndexMap;
use itertools::Itertools;
use minijinja::value::Serde;
use serde_json::json;

use super::notes::{Notes, Section};
use crate::diagnostic::one_line;
use crate::skills::{FrontMatter, Skill, guide_name};
use crate::template::document_environment;

const TEMPLATE: &str = include_str!("new_guide.md");

/// Returns the text of a guide. Code writes its steps from the proven route, so that no
/// model makes them up.
pub fn write(skill: &Skill, notes: &Notes) -> String {
    let contract = skill.contract();
    let values = json!({
        "front_matter": front_matter(skill),
        "goal": one_line(&contract.goal),
        "site": contract.site.as_ref().map(|site| site.to_string()),
        "inputs": contract.inputs.keys().collect_vec(),
        "has_dates": skill.steps.iter().any(|planned| planned.step.describe().contains("| date(")),
        "secrets": skill.secrets().map(|(_, name)| name.as_str()).collect_vec(),
        "steps": skill.steps.iter().map(|planned| planned.step.to_sentence()).collect_vec(),
        "facts": format!("{}\n{}", notes[Section::SiteFacts], notes.gotchas).trim(),
        "failures": notes[Section::DoNot],
        "outputs": wanted_outputs(skill),
    });

    document_environment()
        .render_str(TEMPLATE, Serde(&values))
        .expect("the built-in template renders")
}

/// Returns the outputs that the contract is about, without those that only lead to them.
fn wanted_outputs(skill: &Skill) -> IndexMap<String, String> {
    let wanted: Vec<String> = skill.contract().outputs().collect();
    let mut outputs = skill.described_outputs();
    if !wanted.is_empty() {
        outputs.retain(|name, _| wanted.contains(name));
    }
    outputs
}

/// Returns the front matter of a skill's first guide.
pub fn front_matter(skill: &Skill) -> String {
    FrontMatter::default().render(&guide_name(skill.id()), &skill.contract().goal)
}
