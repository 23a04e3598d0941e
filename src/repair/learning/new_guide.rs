//! Writes a first `SKILL.md`, from which any agent can do the job.

use minijinja::value::Serde;
use serde_json::json;

use super::notes::Notes;
use crate::diagnostic::one_line;
use crate::outcome::Change;
use crate::skills::{FrontMatter, Skill, guide_name};
use crate::template::documents;

/// Code writes it from the proven route, so it says nothing that a model made up.
pub fn of_route(skill: &Skill, notes: &Notes) -> Change {
    let [.., facts, failures] = &notes.parts;
    let contract = skill.contract();
    let values = json!({
        "front_matter": front_matter(skill),
        "goal": one_line(&contract.goal),
        "site": contract.site.as_ref().map(|site| site.to_string()),
        "inputs": Vec::from_iter(contract.inputs.keys()),
        "secrets": Vec::from_iter(skill.secrets().map(|(_, name)| name.as_str())),
        "steps": Vec::from_iter(skill.steps.iter().map(|planned| planned.step.in_words())),
        "facts": facts,
        "failures": failures,
        "outputs": Vec::from_iter(skill.outputs()),
    });
    let after = documents()
        .render_str(include_str!("new_guide.md"), Serde(&values))
        .expect("the built-in template renders");
    Change {
        path: skill.files.path_of("SKILL.md"),
        before: None,
        after,
    }
}

pub fn front_matter(skill: &Skill) -> String {
    FrontMatter::default().written(&guide_name(skill.id()), &skill.contract().goal)
}
