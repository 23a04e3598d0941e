//! Every name in a template must be defined, and every secret declared, before anything runs.

use std::collections::BTreeSet;

use super::{Expectation, Mode, Planned, Skill};
use crate::diagnostic::{Diagnostic, Place};
use crate::template::{self, Bindings, Expr, Template};

#[derive(Clone)]
struct Known<'a> {
    names: BTreeSet<&'a str>,
    secrets: BTreeSet<&'a str>,
    /// A command's outputs are not known until it has run.
    any_name: bool,
}

pub fn check(skill: &Skill) -> Result<(), Diagnostic> {
    // A route with no contract takes its names from the skill that uses it.
    let Some(source) = &skill.files.contract_source else {
        return Ok(());
    };
    let contract = skill.contract();
    let secrets = contract.secrets.iter().map(|name| name.as_str()).collect();
    let mut known = Known {
        names: BTreeSet::new(),
        secrets,
        any_name: false,
    };

    for (name, value) in &contract.inputs {
        known.check(value, &source.at(&value.span))?;
        known.names.insert(name);
    }
    let cases = || contract.cases.iter().chain(&contract.holdout);
    for (name, value) in cases().flat_map(|case| &case.inputs) {
        if !contract.inputs.contains_key(name) {
            let error = source
                .at(&value.span)
                .error(format!("`{name}` is not one of the contract's inputs"));
            return Err(error
                .suggest(name, known.names)
                .help("give it a value under `inputs` first"));
        }
        known.check(value, &source.at(&value.span))?;
    }
    for value in contract
        .site
        .iter()
        .chain(&contract.proxy)
        .chain(&contract.hosts)
        .chain(contract.headers.values())
    {
        known.check(value, &source.at(&value.span))?;
    }

    skill
        .steps
        .iter()
        .try_for_each(|planned| known.take(planned))?;
    known.any_name = skill.mode() != Mode::Route;
    let outputs: BTreeSet<&str> = skill
        .steps
        .iter()
        .flat_map(|planned| planned.step.action.outputs())
        .collect();
    for expectation in contract
        .expect
        .iter()
        .chain(cases().flat_map(|case| &case.expect))
    {
        let place = source.at(&expectation.span);
        expectation
            .templates()
            .into_iter()
            .try_for_each(|template| known.check(template, &place))?;
        match &expectation.value {
            Expectation::Output(name, _) if !known.any_name && !outputs.contains(name.as_str()) => {
                let error = place.error(format!("no step of the route gives the output `{name}`"));
                return Err(error
                    .suggest(name, outputs)
                    .help(format!("add a `read` step with `as: {name}`")));
            }
            other if other.is_about_the_page() && skill.mode() == Mode::Command => {
                return Err(place
                    .error("a command has no page to look at")
                    .help("expect its outputs, with `- output: NAME`"));
            }
            _ => {}
        }
    }
    skill
        .cleanup
        .iter()
        .try_for_each(|planned| known.take(planned))
}

impl<'a> Known<'a> {
    fn take(&mut self, planned: &'a Planned) -> Result<(), Diagnostic> {
        let mut here = self.clone();
        here.secrets.extend(
            planned
                .owner
                .contract
                .secrets
                .iter()
                .map(|name| name.as_str()),
        );
        here.bind(planned.bindings.as_deref(), &planned.place)?;
        for template in planned.step.action.templates() {
            if let Some(variable) = template.values().find(|expr| matches!(expr, Expr::Env(_))) {
                let error = planned
                    .place
                    .error(format!("a route cannot read `{variable}`"));
                return Err(error.help("make it an input in check.yaml, and name the input here"));
            }
            here.check(&template, &planned.place)?;
        }
        self.names.extend(planned.step.action.outputs());
        Ok(())
    }

    fn bind(&mut self, bindings: Option<&'a Bindings>, place: &Place) -> Result<(), Diagnostic> {
        let Some(Bindings { inputs, outer, .. }) = bindings else {
            return Ok(());
        };
        self.bind(outer.as_deref(), place)?;
        inputs
            .values()
            .try_for_each(|template| self.check(template, place))?;
        self.names.extend(inputs.keys().map(String::as_str));
        Ok(())
    }

    fn check(&self, template: &Template, place: &Place) -> Result<(), Diagnostic> {
        if let Some(name) = template.secrets().find(|name| !self.secrets.contains(name)) {
            let error = place.error(format!("the secret {name} is not declared"));
            return Err(error.help(format!("add it to `secrets: [{name}]` in check.yaml")));
        }
        let undefined = template.values().find_map(|expr| match expr {
            Expr::Name(name)
                if !self.any_name
                    && !self.names.contains(name.as_str())
                    && !template::is_built_in(name) =>
            {
                Some(name)
            }
            _ => None,
        });
        undefined.map_or(Ok(()), |name| {
            let error = place.error(format!("`{name}` is not an input or an earlier output"));
            Err(error
                .suggest(name, self.names.iter().copied())
                .help("inputs go under `inputs` in check.yaml"))
        })
    }
}
