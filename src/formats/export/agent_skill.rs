//! An Agent Skills folder: the route as sentences, and the contract as what to check at the end.

use minijinja::value::Serde;
use serde_json::json;

use super::Export;
use crate::diagnostic::{Diagnostic, one_line};
use crate::skills::{
    Bundle, Expectation, FrontMatter, Irreversible, Mode, OutputRule, Planned, Skill, guide_body,
};
use crate::template::documents;

/// What `SKILL.md` now says.
const NOT_COPIED: [&str; 5] = [
    "check.yaml",
    "check.yml",
    "route.yaml",
    "route.yml",
    "strategy.md",
];

/// `name` is that of the folder which it will be.
pub fn as_agent_skill(skill: &Skill, name: &str) -> Result<Export<Bundle>, Diagnostic> {
    let (contract, (mut files, links)) = (skill.contract(), Bundle::read(&skill.files.folder)?);
    files
        .0
        .retain(|name, _| !NOT_COPIED.contains(&name.as_str()));
    let is_private =
        |name: &String, _: &mut Vec<u8>| name.split('/').any(|part| part.starts_with(".env"));
    let private: Vec<String> = files
        .0
        .extract_if(.., is_private)
        .map(|(name, _)| format!("{name}, which may hold secrets"))
        .collect();
    let guide = skill.files.guide.as_ref().map_or("", |guide| &guide.text);
    let goal = if contract.goal.trim().is_empty() {
        skill.id()
    } else {
        &contract.goal
    };
    let steps = if skill.mode() == Mode::Route {
        &skill.steps[..]
    } else {
        &[]
    };
    let values = json!({
        "front_matter": FrontMatter::of(guide).written(name, goal),
        "goal": one_line(goal),
        "site": contract.site.as_ref().map(|site| site.to_string()),
        "inputs": Vec::from_iter(contract.inputs.iter().map(|(name, value)| (name, one_line(&value.to_string())))),
        "secrets": Vec::from_iter(skill.secrets().map(|(_, name)| name.as_str())),
        "steps": Vec::from_iter(steps.iter().map(sentence)),
        "command": (skill.mode() == Mode::Command).then(|| contract.command.join(" ")),
        "expect": Vec::from_iter(contract.expect.iter().map(|expectation| requirement(expectation))),
        "is_preview": contract.irreversible == Irreversible::Preview && steps.iter().any(|it| it.step.irreversible),
        "forbid": Vec::from_iter(contract.forbid.iter().map(|pattern| pattern.to_string())),
        "schema": contract.schema.as_ref().map(|schema| format!("{:#}", schema.value)),
        "outputs": Vec::from_iter(skill.outputs()),
        "notes": guide_body(guide).trim(),
        "strategy": skill.files.strategy.as_ref().map(|strategy| strategy.text.trim()),
    });
    let text = documents().render_str(include_str!("agent_skill.md"), Serde(&values));
    files.add("SKILL.md", text.expect("the built-in template renders"));
    let lost = [
        (
            !contract.cases.is_empty() || !contract.holdout.is_empty(),
            "`cases` and `holdout`, which only checks run",
        ),
        (
            !skill.cleanup.is_empty(),
            "`cleanup`, which only checks run",
        ),
        (
            contract.session.is_some(),
            "`session`: the agent must be signed in already",
        ),
        (
            !contract.headers.is_empty() || contract.proxy.is_some(),
            "`headers` and `proxy`",
        ),
        (
            contract.locale.is_some() || contract.timezone.is_some(),
            "`locale` and `timezone`",
        ),
    ];
    let lost = lost
        .into_iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, what)| what.to_owned());
    Ok(Export {
        content: files,
        left_out: lost
            .chain(private)
            .chain(links.iter().map(|name| format!("the link {name}")))
            .collect(),
    })
}

/// A step of a `use`d route names that route's inputs.
fn sentence(planned: &Planned) -> String {
    let named: Vec<String> = planned
        .step
        .action
        .templates()
        .iter()
        .flat_map(|it| it.values())
        .map(ToString::to_string)
        .collect();
    let bound = planned
        .bindings
        .iter()
        .flat_map(|bindings| &bindings.inputs)
        .filter(|(name, _)| named.contains(name));
    let meanings: String = bound
        .map(|(name, value)| format!(" Here `{name}` is `{value}`."))
        .collect();
    let skips = (planned.leads > 0)
        .then(|| format!(" If it is not, skip the next {} steps.", planned.leads));
    one_line(&format!(
        "{}{meanings}{}",
        planned.step.in_words(),
        skips.unwrap_or_default()
    ))
}

fn requirement(expectation: &Expectation) -> String {
    let rule = |rule: &OutputRule| {
        let verb = match rule {
            OutputRule::Min(_) => "is at least",
            OutputRule::Max(_) => "is at most",
            other => other.name(),
        };
        format!("{verb} `{}`", rule.template())
    };
    one_line(&match expectation {
        Expectation::See(text) => format!("The page shows `{text}`."),
        Expectation::Absent(text) => format!("The page does not show `{text}`."),
        Expectation::Url(text) => format!("The address contains `{text}`."),
        Expectation::Output(name, rules) if rules.is_empty() => format!("`{name}` is not empty."),
        Expectation::Output(name, rules) => {
            format!(
                "`{name}` {}.",
                Vec::from_iter(rules.iter().map(rule)).join(", and ")
            )
        }
    })
}
