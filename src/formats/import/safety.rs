//! Looks for ways in which somebody else's skill could do harm. No model is called.

use super::files::base_name;
use crate::agent::review;
use crate::runner::Site;
use crate::skills::{Contract, Irreversible, Skill};
use crate::template::{Expr, Template};

/// A reason not to trust an imported skill.
#[derive(Debug, thiserror::Error)]
pub enum Concern {
    #[error("its contract runs a program")]
    RunsProgram,

    #[error("its contract has checks take irreversible steps")]
    TakesIrreversibleSteps,

    #[error("its contract would send `{0}` to its site")]
    SendsVariable(String),

    #[error("in {file}, {objection}")]
    SuspectText { file: String, objection: String },
}

/// Checks the contract, and the files that a model or a browser would follow.
pub fn review(skill: &Skill) -> Result<(), Concern> {
    let contract = skill.contract();
    if !contract.command.is_empty() {
        return Err(Concern::RunsProgram);
    }
    if contract.irreversible == Irreversible::Allow {
        return Err(Concern::TakesIrreversibleSteps);
    }

    review_variables(contract)?;
    review_files(skill)
}

/// Refuses a contract that sends an environment variable, which may be a secret that nobody
/// declared.
fn review_variables(contract: &Contract) -> Result<(), Concern> {
    for case in contract.all_cases().iter() {
        for input in case.inputs.values() {
            refuse_variable(input)?;
        }
    }
    for header in contract.headers.values() {
        refuse_variable(header)?;
    }
    if let Some(proxy) = &contract.proxy {
        refuse_variable(proxy)?;
    }

    // It is usual for a variable to name the whole site, but not to be a part of its URL.
    if let Some(site) = &contract.site
        && site.parts().len() > 1
    {
        refuse_variable(site)?;
    }
    Ok(())
}

fn refuse_variable(template: &Template) -> Result<(), Concern> {
    match template
        .expressions()
        .find(|value| matches!(value, Expr::Env(_)))
    {
        Some(variable) => Err(Concern::SendsVariable(variable.to_string())),
        None => Ok(()),
    }
}

/// Puts each file through the checks that are made on text that a model has written.
fn review_files(skill: &Skill) -> Result<(), Concern> {
    let contract = skill.contract();
    let url = contract
        .site
        .as_ref()
        .and_then(|site| site.with_placeholder("").parse().ok());
    let hosts: Vec<String> = contract
        .hosts
        .iter()
        .map(|host| host.with_placeholder(""))
        .collect();
    let site = Site::new(url, &hosts);

    let files = &skill.files;
    let sources = [
        files.guide.as_ref(),
        files.strategy.as_ref(),
        files.route.as_ref().map(|route| &route.source),
        files.contract_source.as_ref(),
    ];
    for source in sources.into_iter().flatten() {
        let body = &source.text[source.body_start()..];
        if let Err(objection) = review::check_text(body, "", &site) {
            return Err(Concern::SuspectText {
                file: base_name(&source.path).to_owned(),
                objection: objection.to_string(),
            });
        }
    }
    Ok(())
}
