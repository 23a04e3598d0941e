//! Exports a skill as an Agent Skills folder.
//!
//! Its `SKILL.md` has the route as sentences, and the contract as what to check at the end.

use itertools::Itertools;
use minijinja::value::Serde;
use serde_json::json;

use super::exported::{Export, goal_or_id};
use crate::diagnostic::{Diagnostic, one_line};
use crate::skills::{
    Expectation, FolderContents, FrontMatter, Irreversible, Mode, OutputRule, PlannedStep, Skill,
    guide_body,
};
use crate::template::document_environment;

/// The files that are not copied, because their content goes into `SKILL.md`.
const MERGED_FILES: [&str; 5] = [
    "check.yaml",
    "check.yml",
    "route.yaml",
    "route.yml",
    "strategy.md",
];

/// Returns the files of an Agent Skills folder that is to be called `name`.
pub fn as_agent_skill(skill: &Skill, name: &str) -> Result<Export<FolderContents>, Diagnostic> {
    let (mut files, links) = FolderContents::read(&skill.files.folder)?;
    files
        .0
        .retain(|path, _| !MERGED_FILES.contains(&path.as_str()));

    let mut left_out = unsupported_settings(skill);
    for (path, _) in files.0.extract_if(.., |path, _| may_hold_secrets(path)) {
        left_out.push(format!("{path}, which may hold secrets"));
    }
    for link in links {
        left_out.push(format!("the link {link}"));
    }

    files.add("SKILL.md", render_guide(skill, name));
    Ok(Export {
        content: files,
        left_out,
    })
}

fn may_hold_secrets(path: &str) -> bool {
    path.split('/').any(|part| part.starts_with(".env"))
}

/// Describes the skill's settings that an agent cannot follow.
fn unsupported_settings(skill: &Skill) -> Vec<String> {
    let contract = skill.contract();
    let mut settings = Vec::new();

    if !contract.cases.is_empty() || !contract.holdout.is_empty() {
        settings.push("`cases` and `holdout`, which only checks run".into());
    }
    if !skill.cleanup.is_empty() {
        settings.push("`cleanup`, which only checks run".into());
    }
    if contract.session.is_some() {
        settings.push("`session`: the agent must be signed in already".into());
    }
    if !contract.headers.is_empty() || contract.proxy.is_some() {
        settings.push("`headers` and `proxy`".into());
    }
    if contract.client_certificate.is_some() {
        settings.push("`client_certificate`".into());
    }
    if contract.locale.is_some() || contract.timezone.is_some() {
        settings.push("`locale` and `timezone`".into());
    }
    settings
}

/// Returns the text of `SKILL.md`.
fn render_guide(skill: &Skill, name: &str) -> String {
    let contract = skill.contract();
    let guide = skill.files.guide.as_ref().map_or("", |guide| &guide.text);
    let goal = goal_or_id(skill);

    let steps: &[PlannedStep] = if skill.mode() == Mode::Route {
        &skill.steps
    } else {
        &[]
    };
    let command = (skill.mode() == Mode::Command).then(|| contract.command.join(" "));
    let is_preview = contract.irreversible == Irreversible::Preview
        && steps.iter().any(|planned| planned.step.irreversible);

    let inputs: Vec<_> = contract
        .inputs
        .iter()
        .map(|(name, example)| (name, one_line(&example.to_string())))
        .collect();
    let secrets: Vec<_> = skill.secrets().map(|(_, name)| name.as_str()).collect();
    let expectations: Vec<_> = contract
        .expect
        .iter()
        .map(|expectation| describe_expectation(expectation))
        .collect();
    let forbidden: Vec<_> = contract
        .forbid
        .iter()
        .map(|pattern| pattern.to_string())
        .collect();

    let context = json!({
        "front_matter": FrontMatter::parse(guide).render(name, goal),
        "goal": one_line(goal),
        "site": contract.site.as_ref().map(|site| site.to_string()),
        "inputs": inputs,
        "secrets": secrets,
        "steps": (0..steps.len()).map(|index| describe_step(steps, index)).collect_vec(),
        "command": command,
        "expect": expectations,
        "is_preview": is_preview,
        "forbid": forbidden,
        "schema": contract.schema.as_ref().map(|schema| format!("{:#}", schema.value)),
        "outputs": Vec::from_iter(skill.outputs()),
        "notes": guide_body(guide).trim(),
        "strategy": skill.files.strategy.as_ref().map(|strategy| strategy.text.trim()),
    });
    document_environment()
        .render_str(include_str!("agent_skill.md"), Serde(&context))
        .expect("the built-in template renders")
}

/// Returns the step at `index` as an instruction on one line.
fn describe_step(steps: &[PlannedStep], index: usize) -> String {
    let planned = &steps[index];
    let mut sentences = vec![planned.step.to_sentence()];

    // A step that comes from a `use` names the inputs of its own route, which need explaining.
    if let Some(bindings) = &planned.bindings {
        let templates = planned.step.action.templates();
        let used_names: Vec<String> = templates
            .iter()
            .flat_map(|template| template.expressions())
            .map(ToString::to_string)
            .collect();

        for (name, value) in &bindings.inputs {
            if used_names.contains(name) {
                sentences.push(format!("Here `{name}` is `{value}`."));
            }
        }
    }

    if planned.condition.is_some() {
        // The list counts from 1.
        let following = &steps[index + 1..];
        let then_end = index + 1 + planned.then_length(following);
        let else_end = index + 1 + planned.branch_length(following);
        for (first, last, condition) in [
            (index + 2, then_end, "does"),
            (then_end + 1, else_end, "does not"),
        ] {
            if first <= last {
                sentences.push(format!(
                    "Take steps {first} to {last} only if it {condition}."
                ));
            }
        }
    }
    if planned.dependent_steps > 0 {
        sentences.push(format!(
            "If it is not, skip the next {} steps.",
            planned.dependent_steps
        ));
    }
    one_line(&sentences.join(" "))
}

/// Returns an expectation as a sentence on one line.
fn describe_expectation(expectation: &Expectation) -> String {
    let sentence = match expectation {
        Expectation::See(text) => format!("The page shows `{text}`."),
        Expectation::Absent(text) => format!("The page does not show `{text}`."),
        Expectation::Url(text) => format!("The address contains `{text}`."),
        Expectation::Output(name, rules) if rules.is_empty() => format!("`{name}` is not empty."),
        Expectation::Output(name, rules) => {
            let conditions = rules.iter().map(describe_rule).join(", and ");
            format!("`{name}` {conditions}.")
        }
    };
    one_line(&sentence)
}

fn describe_rule(rule: &OutputRule) -> String {
    let verb = match rule {
        OutputRule::Min(_) => "is at least",
        OutputRule::Max(_) => "is at most",
        other => other.name(),
    };
    format!("{verb} `{}`", rule.template())
}
