//! The inputs of a caller's job. A contract's values are examples, which a commit must never send.

use indexmap::IndexMap;

use crate::diagnostic::{Diagnostic, Located};
use crate::skills::{Case, Planned, Skill};
use crate::template::Template;

impl Skill {
    /// The contract's own case, with a caller's inputs taken as they are.
    pub(super) fn case_of_job(
        &self,
        given: &IndexMap<String, String>,
        commit: bool,
    ) -> Result<Case, Diagnostic> {
        let mut case = self.contract().every_case().swap_remove(0);
        for (name, value) in given {
            if !case.inputs.contains_key(name) && self.files.contract_source.is_some() {
                let error = Diagnostic::new(format!("{} has no input `{name}`", self.id()));
                return Err(error.suggest(name, case.inputs.keys().map(String::as_str)));
            }
            case.inputs.insert(
                name.clone(),
                Located {
                    value: Template::literal(value),
                    span: 0..0,
                },
            );
        }
        if commit {
            self.refuse_own_examples(given)?;
            self.steps_after_sign_in()
                .iter()
                .try_for_each(refuse_examples_of_used_skill)?;
        }
        Ok(case)
    }

    /// The inputs of a sign-in name the account, and not what is ordered, so those may be a used skill's own.
    fn steps_after_sign_in(&self) -> &[Planned] {
        let mut reversible = self
            .steps
            .iter()
            .take_while(|planned| !planned.step.irreversible);
        let Some(password) = reversible.position(|planned| planned.step.sends_a_password()) else {
            return &self.steps;
        };
        // A password that confirms a payment comes after steps of other skills, or in the skill that pays.
        let owner = &self.steps[password].owner;
        let mut owners_steps = owner.route.iter().flat_map(|route| &route.steps);
        let only_signs_in = !owners_steps.any(|written| written.step.irreversible)
            && self.steps[..password]
                .iter()
                .all(|planned| planned.owner.id == owner.id || planned.bindings.is_none());
        if only_signs_in {
            &self.steps[password + 1..]
        } else {
            &self.steps
        }
    }

    fn refuse_own_examples(&self, given: &IndexMap<String, String>) -> Result<(), Diagnostic> {
        let missing: Vec<String> = self
            .contract()
            .example_inputs()
            .filter(|name| !given.contains_key(*name))
            .map(|name| format!("`{name}`"))
            .collect();
        let what = match &missing[..] {
            [] => return Ok(()),
            [name] => format!("the input {name} is missing"),
            names => format!("the inputs {} are missing", names.join(", ")),
        };
        Err(Diagnostic::new(format!("{what}, so nothing was done"))
            .help("give every input: a commit never uses the contract's examples"))
    }
}

/// A `use` step that leaves out an input gets the used skill's own example.
fn refuse_examples_of_used_skill(planned: &Planned) -> Result<(), Diagnostic> {
    for template in planned.step.action.templates() {
        let example = planned
            .bindings
            .as_ref()
            .and_then(|bindings| bindings.example_in(&template));
        if let Some(name) = example {
            let error = Diagnostic::new(format!(
                "`{name}` would be the example of a skill that this one uses, so nothing was done"
            ));
            let remedy = format!("give `{name}` under `inputs` of the `use` step");
            return Err(error.at(&planned.place, "").help(remedy));
        }
    }
    Ok(())
}
