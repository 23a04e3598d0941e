//! Checks before anything runs that every name in a template is defined, and that every secret is
//! declared.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::plan::{Plan, PlannedStep};
use crate::diagnostic::{Diagnostic, Source, SourceSpan};
use crate::skills::contract::{Contract, Expectation, Mode};
use crate::skills::files::SkillSources;
use crate::template::{self, Bindings, Expr, Template};

/// Checks a skill's templates in the order in which a run renders them.
pub fn check_names(files: &SkillSources, plan: &Plan) -> Result<(), Diagnostic> {
    // A route with no contract takes its names from the skill that uses it.
    let Some(source) = &files.contract_source else {
        return Ok(());
    };
    let contract = &*files.contract;
    let mode = files.mode();

    let mut defined = Defined::default();
    defined.declare_secrets(contract);
    defined.check_inputs(contract, source)?;
    defined.check_settings(contract, source)?;
    for planned in &plan.steps {
        defined.check_step(planned)?;
    }

    defined.allows_any_name = mode != Mode::Route;
    for expectation in contract.located_expectations() {
        let place = source.at(&expectation.span);
        for template in expectation.templates() {
            defined.check_template(template, &place)?;
        }
        check_can_be_met(expectation, mode, plan, &place)?;
    }

    for planned in &plan.cleanup {
        defined.check_step(planned)?;
    }
    Ok(())
}

/// Checks that the skill produces what `expectation` is about.
fn check_can_be_met(
    expectation: &Expectation,
    mode: Mode,
    plan: &Plan,
    place: &SourceSpan,
) -> Result<(), Diagnostic> {
    if mode == Mode::Command && expectation.is_about_the_page() {
        let error = place.error("a command has no page to look at");
        return Err(error.help("expect its outputs, with `- output: NAME`"));
    }

    if mode == Mode::Playwright && expectation.is_about_the_page() {
        let error = place.error("a test's own assertions look at its page");
        return Err(error.help("assert this in the test"));
    }

    if mode == Mode::Route
        && let Expectation::Output(name, _) = expectation
    {
        let outputs: BTreeSet<&str> = plan
            .steps
            .iter()
            .flat_map(|planned| planned.step.action.outputs())
            .collect();
        if !outputs.contains(name.as_str()) {
            return Err(place
                .error(format!("no step of the route gives the output `{name}`"))
                .suggest(name, outputs)
                .help(format!("add a `read` step with `as: {name}`")));
        }
    }
    Ok(())
}

/// What a template can refer to at one point of a run.
#[derive(Clone, Default)]
struct Defined<'a> {
    /// The inputs, and the outputs of earlier steps.
    names: BTreeSet<&'a str>,

    secrets: BTreeSet<&'a str>,

    /// Whether any name could be an output. The outputs of a command or a model are not known until
    /// it has run.
    allows_any_name: bool,
}

impl<'a> Defined<'a> {
    fn declare_secrets(&mut self, contract: &'a Contract) {
        self.secrets
            .extend(contract.secrets.iter().map(|name| name.as_str()));
    }

    /// Checks the inputs of the contract and of its cases, and defines their names. An input can
    /// refer to the inputs above it.
    fn check_inputs(
        &mut self,
        contract: &'a Contract,
        source: &Arc<Source>,
    ) -> Result<(), Diagnostic> {
        for (name, value) in &contract.inputs {
            self.check_template(value, &source.at(&value.span))?;
            self.names.insert(name);
        }

        for (name, value) in contract.further_cases().flat_map(|case| &case.inputs) {
            let place = source.at(&value.span);
            if !contract.inputs.contains_key(name) {
                return Err(place
                    .error(format!("`{name}` is not one of the contract's inputs"))
                    .suggest(name, self.names.iter().copied())
                    .help("give it a value under `inputs` first"));
            }
            self.check_template(value, &place)?;
        }
        Ok(())
    }

    fn check_settings(&self, contract: &Contract, source: &Arc<Source>) -> Result<(), Diagnostic> {
        let settings = itertools::chain!(
            &contract.site,
            &contract.proxy,
            &contract.hosts,
            contract.headers.values(),
            contract
                .client_certificate
                .iter()
                .flat_map(|files| [&files.cert, &files.key]),
        );
        for value in settings {
            self.check_template(value, &source.at(&value.span))?;
        }
        Ok(())
    }

    /// Checks a step's templates, and defines its outputs for the steps after it.
    fn check_step(&mut self, planned: &'a PlannedStep) -> Result<(), Diagnostic> {
        let place = &planned.place;

        // The secrets and inputs of a used skill are visible only to its own steps.
        let mut in_step = self.clone();
        in_step.declare_secrets(&planned.owner.contract);
        if let Some(bindings) = &planned.bindings {
            in_step.check_bindings(bindings, place)?;
        }

        for template in planned.step.action.templates() {
            if let Some(variable) = template
                .expressions()
                .find(|expr| matches!(expr, Expr::Env(_)))
            {
                let error = place.error(format!("a route cannot read `{variable}`"));
                return Err(error.help("make it an input in check.yaml, and name the input here"));
            }
            in_step.check_template(&template, place)?;
        }

        self.names.extend(planned.step.action.outputs());
        Ok(())
    }

    /// Checks the inputs that `use` steps pass, from the outermost inwards, and defines them.
    fn check_bindings(
        &mut self,
        bindings: &'a Bindings,
        place: &SourceSpan,
    ) -> Result<(), Diagnostic> {
        if let Some(outer) = &bindings.outer {
            self.check_bindings(outer, place)?;
        }
        for template in bindings.inputs.values() {
            self.check_template(template, place)?;
        }
        self.names
            .extend(bindings.inputs.keys().map(String::as_str));
        Ok(())
    }

    fn check_template(&self, template: &Template, place: &SourceSpan) -> Result<(), Diagnostic> {
        if let Some(secret) = template.secrets().find(|name| !self.secrets.contains(name)) {
            let error = place.error(format!("the secret {secret} is not declared"));
            return Err(error.help(format!("add it to `secrets: [{secret}]` in check.yaml")));
        }

        if let Some(name) = template.names().find(|name| !self.has_name(name)) {
            return Err(place
                .error(format!("`{name}` is not an input or an earlier output"))
                .suggest(name, self.names.iter().copied())
                .help("inputs go under `inputs` in check.yaml"));
        }
        Ok(())
    }

    fn has_name(&self, name: &str) -> bool {
        self.allows_any_name || self.names.contains(name) || template::is_built_in(name)
    }
}
