//! The values that a case runs with, and the rules for the inputs of a caller's job.
//!
//! A contract's values are examples, which a job that commits must never send.

use std::sync::Arc;

use chrono::Days;
use indexmap::IndexMap;

use super::auth::credentials::sends_password;
use crate::clock;
use crate::diagnostic::{Diagnostic, Located};
use crate::outcome::random_id;
use crate::secret::Vault;
use crate::skills::{Case, PlannedStep, Skill};
use crate::template::{DecimalMark, Scope, Template};

const RUN_ID_LENGTH: usize = 8;

impl Skill {
    /// Returns the values of a case, with a new `run.id`. Fails if one of its secrets is not set.
    pub fn scope(&self, vault: &Arc<Vault>, case: &Case) -> Result<Scope, Diagnostic> {
        ensure_secrets_are_set(self, vault)?;

        let zone = match self.contract().timezone {
            Some(zone) => zone.0,
            None => clock::local_zone(),
        };
        let today =
            clock::now().with_timezone(&zone).date_naive() + Days::new(case.days_ahead.into());
        let mut scope = Scope::new(Arc::clone(vault), today, random_id(RUN_ID_LENGTH));
        if let Some(locale) = &self.contract().locale {
            scope.locale_mark = DecimalMark::of_language(locale);
        }

        for (name, template) in &case.inputs {
            let text = scope
                .text(template)
                .map_err(|error| self.locate_in_contract(&template.span, error))?;
            scope.inputs.insert(name.clone(), text);
        }
        Ok(scope)
    }
}

fn ensure_secrets_are_set(skill: &Skill, vault: &Vault) -> Result<(), Diagnostic> {
    for (files, name) in skill.secrets() {
        if let Err(error) = vault.secret(name) {
            let error = Diagnostic::from(error);
            return Err(match &files.contract_source {
                Some(source) => error.at(&source.at(&name.span), ""),
                None => error,
            });
        }
    }
    Ok(())
}

/// Returns the contract's own case with a caller's inputs, which are not read as templates.
pub fn job_case(skill: &Skill, inputs: &IndexMap<String, String>) -> Result<Case, Diagnostic> {
    let mut case = skill.contract().all_cases().swap_remove(0);
    for (name, value) in inputs {
        if !case.inputs.contains_key(name) && skill.files.contract_source.is_some() {
            let error = Diagnostic::new(format!("{} has no input `{name}`", skill.id()));
            return Err(error.suggest(name, case.inputs.keys().map(String::as_str)));
        }

        let literal = Located {
            value: Template::literal(value),
            span: 0..0,
        };
        case.inputs.insert(name.clone(), literal);
    }
    Ok(case)
}

/// Checks that a job with these inputs sends no example value, of this skill or one that it uses.
pub fn ensure_no_examples(
    skill: &Skill,
    inputs: &IndexMap<String, String>,
) -> Result<(), Diagnostic> {
    ensure_every_input_is_given(skill, inputs)?;

    // A sign-in's inputs name the account, and not what is ordered, so they may be examples.
    for planned in steps_after_sign_in(skill) {
        ensure_no_example_of_used_skill(planned)?;
    }
    Ok(())
}

fn ensure_every_input_is_given(
    skill: &Skill,
    inputs: &IndexMap<String, String>,
) -> Result<(), Diagnostic> {
    let missing: Vec<String> = skill
        .contract()
        .example_inputs()
        .filter(|name| !inputs.contains_key(*name))
        .map(|name| format!("`{name}`"))
        .collect();

    let problem = match &missing[..] {
        [] => return Ok(()),
        [name] => format!("the input {name} is missing"),
        names => format!("the inputs {} are missing", names.join(", ")),
    };
    Err(Diagnostic::new(format!("{problem}, so nothing was done"))
        .help("give every input: a commit never uses the contract's examples"))
}

/// Returns the steps after the one that sends the sign-in's password, or all if there is none.
fn steps_after_sign_in(skill: &Skill) -> &[PlannedStep] {
    let steps = &skill.steps;
    let password_index = steps
        .iter()
        .take_while(|planned| !planned.step.irreversible)
        .position(|planned| sends_password(&planned.step));
    let Some(password_index) = password_index else {
        return steps;
    };

    // A password that confirms a payment is in the skill that pays, or follows other used skills.
    let owner = &steps[password_index].owner;
    let owner_commits = owner
        .route
        .iter()
        .flat_map(|route| &route.steps)
        .any(|written| written.step.irreversible);
    let follows_other_skill = steps[..password_index]
        .iter()
        .any(|planned| planned.owner.id != owner.id && planned.bindings.is_some());
    if owner_commits || follows_other_skill {
        return steps;
    }
    &steps[password_index + 1..]
}

/// Refuses a step that would send a used skill's own example, because the `use` left an input out.
fn ensure_no_example_of_used_skill(planned: &PlannedStep) -> Result<(), Diagnostic> {
    let Some(bindings) = &planned.bindings else {
        return Ok(());
    };

    for template in planned.step.action.templates() {
        if let Some(name) = bindings.example_in(&template) {
            let error = Diagnostic::new(format!(
                "`{name}` would be the example of a skill that this one uses, so nothing was done"
            ));
            let help = format!("give `{name}` under `inputs` of the `use` step");
            return Err(error.at(&planned.place, "").help(help));
        }
    }
    Ok(())
}
