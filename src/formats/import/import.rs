//! One skill that was brought, before it is written.

use std::sync::Arc;

use serde::Serialize;

use super::irreversible;
use crate::agent::review;
use crate::diagnostic::Diagnostic;
use crate::runner::Site;
use crate::skills::{Bundle, Irreversible, Skill, SkillIndex, Transcript};
use crate::template::Expr;

#[derive(Debug, Default)]
pub struct Import {
    pub id: String,
    pub files: Bundle,
    pub skipped: Vec<Skipped>,
    /// What its new owner must know or do.
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Skipped {
    /// Its position in the source, from 1.
    pub step: usize,
    pub why: String,
}

impl Import {
    pub(super) fn of_route(id: String, transcript: &Transcript, skipped: Vec<Skipped>) -> Self {
        Self {
            id,
            files: transcript.bundle(),
            skipped,
            notes: Vec::new(),
        }
    }

    /// Marks the steps of its route that pay, order, send or delete, and says so in its notes.
    pub fn mark_irreversible_steps(&mut self) -> Result<(), Diagnostic> {
        if let Some(route) = &self.files.as_skill(&self.id)?.route {
            irreversible::mark_in(&mut self.files, route)?;
        }
        if let Some(route) = &self.files.as_skill(&self.id)?.route {
            self.notes.extend(irreversible::notes(
                route.steps.iter().map(|written| &written.step),
            ));
        }
        Ok(())
    }

    /// As it will load once it is written.
    pub fn skill(&self, shelf: &SkillIndex) -> Result<Skill, Diagnostic> {
        let skill = Skill::link(&Arc::new(self.files.as_skill(&self.id)?), shelf)?;
        match skill.contract().draft {
            true => Ok(skill),
            false => Err(Diagnostic::new(format!(
                "the contract of {} cannot be made a draft",
                self.id
            ))
            .help("add `draft: true` to its check.yaml")),
        }
    }

    /// The reviewer's checks by code, on the files that a model or a browser would follow. It gives the first flaw.
    pub fn flaw(&self, skill: &Skill) -> Option<String> {
        let (contract, files) = (skill.contract(), &skill.files);
        if !contract.command.is_empty() {
            return Some("its contract runs a program".into());
        }
        if contract.irreversible == Irreversible::Allow {
            return Some("its contract has checks take irreversible steps".into());
        }
        // A variable may be a secret that nobody declared. Only the site is commonly named by one.
        let cases = contract.every_case();
        let given = cases
            .iter()
            .flat_map(|case| case.inputs.values())
            .chain(contract.headers.values())
            .chain(&contract.proxy);
        let in_an_address = contract.site.iter().filter(|site| site.parts().len() > 1);
        if let Some(variable) = given
            .chain(in_an_address)
            .flat_map(|it| it.values())
            .find(|it| matches!(it, Expr::Env(_)))
        {
            return Some(format!("its contract would send `{variable}` to its site"));
        }
        let hosts: Vec<String> = contract.hosts.iter().map(|host| host.outline("")).collect();
        let site = Site::new(
            contract
                .site
                .as_ref()
                .and_then(|site| site.outline("").parse().ok()),
            &hosts,
        );
        let route = files.route.as_ref().map(|route| &route.source);
        let mut sources = files
            .guide
            .iter()
            .chain(&files.strategy)
            .chain(route)
            .chain(&files.contract_source);
        sources.find_map(|source| {
            let objection =
                review::by_code(&source.text[source.body_start()..], "", &site).err()?;
            Some(format!(
                "in {}, {objection}",
                source.path.rsplit('/').next()?
            ))
        })
    }
}
