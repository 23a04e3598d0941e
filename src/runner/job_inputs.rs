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
            case.inputs.insert(name.clone(), Located { value: Template::literal(value), span: 0..0 });
        }
        if commit {
            self.refuse_own_examples(given)?;
            self.steps.iter().try_for_each(refuse_examples_of_used_skill)?;
        }
        Ok(case)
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
///
/// That is allowed for a sign-in, whose inputs name the account and not what is ordered.
fn refuse_examples_of_used_skill(planned: &Planned) -> Result<(), Diagnostic> {
    let owner = &planned.owner;
    let mut owners_steps = owner.route.iter().flat_map(|route| &route.steps);
    let is_sign_in =
        !owner.contract.secrets.is_empty() && !owners_steps.any(|written| written.step.irreversible);
    if is_sign_in {
        return Ok(());
    }

    for template in planned.step.action.templates() {
        let example = planned.bindings.as_ref().and_then(|bindings| bindings.example_in(&template));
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
