//! A skill as an immutable snapshot.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use sha2::{Digest, Sha256};

use super::plan::Plan;
use super::{Action, Contract, Expectation, Files, Mode, Planned, Route, Step, names};
use crate::diagnostic::{Diagnostic, Located, Source};

/// Every skill folder of a workspace by id, with the error of each that does not parse.
pub type SkillIndex = BTreeMap<String, Result<Arc<Files>, Diagnostic>>;

#[derive(Debug)]
pub struct Skill {
    pub files: Arc<Files>,
    /// The skills that its route brings in, at any depth.
    pub used: IndexMap<String, Arc<Files>>,
    pub steps: Vec<Planned>,
    pub cleanup: Vec<Planned>,
    /// Of its contract and route, and those of the skills that it uses. In agent mode, of its texts too.
    pub hash: String,
}

impl Skill {
    pub fn link(files: &Arc<Files>, shelf: &SkillIndex) -> Result<Self, Diagnostic> {
        let Plan {
            steps,
            cleanup,
            used,
        } = Plan::of(files, shelf)?;
        let mut hash = Sha256::new();
        for files in [files].into_iter().chain(used.values()) {
            for source in files
                .contract_source
                .iter()
                .chain(files.route.iter().map(|route| &route.source))
            {
                hash.update(Sha256::digest(&source.text));
            }
        }
        let mut skill = Self {
            files: Arc::clone(files),
            used,
            steps,
            cleanup,
            hash: String::new(),
        };
        for source in files
            .guide
            .iter()
            .chain(&files.strategy)
            .filter(|_| skill.mode() == Mode::Agent)
        {
            hash.update(Sha256::digest(&source.text));
        }
        skill.hash = hex::encode(&hash.finalize()[..8]);
        skill.check_mode()?;
        names::check(&skill)?;
        Ok(skill)
    }

    /// The same skill with other text in some route files, parsed as if it had been saved.
    pub fn with_routes<'a>(
        &self,
        texts: impl Iterator<Item = (&'a str, &'a str)> + Clone,
    ) -> Result<Self, Diagnostic> {
        let rewritten = |files: &Arc<Files>| {
            let path = files.route.as_ref().map(|route| route.source.path.as_str());
            let Some((path, text)) = texts.clone().find(|(changed, _)| Some(*changed) == path)
            else {
                return Ok(Arc::clone(files));
            };
            let route = Some(Arc::new(Route::parse(Source::new(path, text))?));
            Ok(Arc::new(Files {
                route,
                ..Files::clone(files)
            }))
        };
        let shelf = self
            .used
            .iter()
            .map(|(id, files)| (id.clone(), rewritten(files)))
            .collect();
        Self::link(&rewritten(&self.files)?, &shelf)
    }

    /// The same skill with this text as its own route, whether or not it had one.
    pub fn with_own_route(&self, text: &str, shelf: &SkillIndex) -> Result<Self, Diagnostic> {
        Self::link(&self.files_with(text)?, shelf)
    }

    /// The steps that a `use` would bring in.
    pub fn steps_of(&self, step: &Step, shelf: &SkillIndex) -> Result<Vec<Planned>, Diagnostic> {
        Ok(Plan::of(&self.files_with(&Route::text_of([step]))?, shelf)?.steps)
    }

    /// Its contract over other steps, which are not held to it.
    pub fn with_steps(&self, steps: &[Step]) -> Self {
        let steps = steps
            .iter()
            .zip(1..)
            .map(|(step, number)| Planned::alone(step.clone(), number, &self.files))
            .collect();
        Self {
            files: Arc::clone(&self.files),
            used: IndexMap::new(),
            steps,
            cleanup: Vec::new(),
            hash: self.hash.clone(),
        }
    }

    fn files_with(&self, route: &str) -> Result<Arc<Files>, Diagnostic> {
        let route = Some(Arc::new(Route::parse(Source::new(
            self.route_path(),
            route,
        ))?));
        Ok(Arc::new(Files {
            route,
            ..Files::clone(&self.files)
        }))
    }

    /// Whether a route with no page could meet its contract.
    pub fn may_be_requests(&self) -> bool {
        !self
            .contract()
            .expectations()
            .any(Expectation::is_about_the_page)
    }

    pub fn route_path(&self) -> String {
        self.files.route.as_ref().map_or_else(
            || self.files.path_of("route.yaml"),
            |route| route.source.path.clone(),
        )
    }

    /// The outputs that its contract is about, and those that its route gives.
    pub fn outputs(&self) -> IndexSet<String> {
        let given = self
            .steps
            .iter()
            .flat_map(|planned| planned.step.action.outputs())
            .map(String::from);
        self.contract().outputs().chain(given).collect()
    }

    pub fn id(&self) -> &str {
        &self.files.id
    }

    pub fn contract(&self) -> &Contract {
        &self.files.contract
    }

    pub fn mode(&self) -> Mode {
        match self.contract().mode.as_deref() {
            Some(&mode) => mode,
            None if !self.contract().command.is_empty() => Mode::Command,
            None if self.files.route.is_some() => Mode::Route,
            None => Mode::Agent,
        }
    }

    pub fn is_draft(&self) -> bool {
        self.lacks().is_some()
    }

    /// Why it is a draft.
    pub fn lacks(&self) -> Option<&'static str> {
        let contract = self.contract();
        let lacks = [
            (self.files.contract_source.is_none(), "it has no check.yaml"),
            (contract.site.is_none(), "its check.yaml has no `site`"),
            (contract.expect.is_empty(), "its check.yaml has no `expect`"),
            (contract.draft, "its check.yaml says `draft: true`"),
        ];
        lacks
            .into_iter()
            .find_map(|(lacking, why)| lacking.then_some(why))
    }

    /// Whether its cleanup starts from an address or names what it removes, and so is safe on whatever page a route ended.
    pub fn cleanup_finds_its_own_way(&self) -> bool {
        self.cleanup
            .first()
            .is_none_or(|first| match &first.step.action {
                Action::Open(_) | Action::Request(_) => true,
                action => action
                    .target()
                    .is_some_and(|target| target.templates().any(|it| !it.is_literal())),
            })
    }

    pub fn needs_browser(&self) -> bool {
        let mut steps = self.steps.iter().chain(&self.cleanup);
        self.mode() == Mode::Agent
            || steps.any(|planned| !matches!(planned.step.action, Action::Request(_)))
    }

    /// The secrets that it declares, and those that the skills which it uses declare.
    pub fn secrets(&self) -> impl Iterator<Item = (&Files, &Located<String>)> {
        let all = [&self.files].into_iter().chain(self.used.values());
        all.flat_map(|files| {
            files
                .contract
                .secrets
                .iter()
                .map(move |name| (&**files, name))
        })
    }

    /// Points an error at a part of the contract.
    pub fn in_contract(&self, span: &Range<usize>, error: Diagnostic) -> Diagnostic {
        match &self.files.contract_source {
            Some(source) => error.or_at(&source.at(span)),
            None => error,
        }
    }

    fn check_mode(&self) -> Result<(), Diagnostic> {
        let Some(mode) = &self.contract().mode else {
            return Ok(());
        };
        let remedy = match mode.value {
            Mode::Route if self.files.route.is_none() => "write route.yaml beside this file",
            Mode::Command if self.contract().command.is_empty() => {
                "add `command: [PROGRAM, ARGUMENT]`"
            }
            _ => return Ok(()),
        };
        Err(self.in_contract(
            &mode.span,
            Diagnostic::new("this mode has nothing to run").help(remedy),
        ))
    }

    /// Skills from the texts of their contracts and routes. The first is the one that is linked.
    #[cfg(test)]
    pub fn from_texts(skills: &[(&str, &str, &str)]) -> Result<Self, Diagnostic> {
        let files = |&(id, contract, route): &(&str, &str, &str)| {
            let source = |name, text| Some(Source::new(format!("skills/{id}/{name}.yaml"), text));
            (
                id.to_owned(),
                Files::parse(id, source("check", contract), source("route", route)).map(Arc::new),
            )
        };
        let shelf: SkillIndex = skills.iter().map(files).collect();
        Self::link(&shelf[skills[0].0].clone()?, &shelf)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIGN_IN: (&str, &str, &str) = (
        "in",
        "inputs: {user: ada}\nsecrets: [WORD]",
        "steps:\n- open: /\n- fill: textbox\n  with: '{{ user }}{{ secret.WORD }}'\n- press: Enter\ncleanup:\n- open: /out",
    );

    #[test]
    fn a_used_route_shares_the_number_of_its_step_and_changes_the_hash() {
        let skill = Skill::from_texts(&[
            ("a", "", "steps:\n- use: in\n  optional: true\n- go: back"),
            SIGN_IN,
        ])
        .unwrap();
        let steps: Vec<_> = skill
            .steps
            .iter()
            .map(|planned| (planned.number, planned.step.optional, planned.leads))
            .collect();
        assert_eq!(
            steps,
            [(1, false, 0), (1, true, 1), (1, false, 0), (2, false, 0)]
        );
        assert_eq!(skill.cleanup.len(), 1);
        let edited = skill
            .with_routes([("skills/in/route.yaml", "steps: [{open: /new}]")].into_iter())
            .unwrap();
        assert_ne!(edited.hash, skill.hash);
    }

    #[test]
    fn mistakes_name_their_file_line_and_remedy() {
        let many = format!("steps:\n{}", "- go: back\n".repeat(1001));
        for (contract, route, wanted) in [
            (
                "",
                "steps:\n- open: /\n- use: a",
                "route.yaml:3: `use` goes in a circle",
            ),
            ("", "steps:\n- use: inn", "did you mean `in`?"),
            (
                "",
                "steps:\n- open: /\n  click: link",
                "route.yaml:3: `click` does not go with `open`",
            ),
            (
                "",
                "steps:\n- open: /\n- fill: textbox",
                "route.yaml:3: `fill` needs `with`",
            ),
            (
                "",
                "steps:\n- open: /\n- type: '{{ a'",
                "route.yaml:3: `{{` is never closed",
            ),
            (
                "",
                "steps:\n- open: '/{{ env.HOME }}'",
                "a route cannot read `env.HOME`",
            ),
            (
                "",
                "steps:\n- use: in\n- type: '{{ secret.WORD }}'",
                "route.yaml:3: the secret WORD is not declared",
            ),
            (
                "",
                "steps:\n- type: '{{ b }}'\n- read: heading\n  as: b",
                "`b` is not an input or an earlier output",
            ),
            (
                "",
                "steps:\n- read: heading\n  as: run",
                "route.yaml:3: `run` cannot name",
            ),
            (
                "",
                "steps:\n- request: /\n  read: {a: b}",
                "route.yaml:3: this is not a JSON pointer",
            ),
            (
                "",
                "steps:\n- request: /\n  read:\n    a:\n",
                "this is not a JSON pointer",
            ),
            ("", &many, "route.yaml:1002: the route is past the limit"),
            (
                "expect:\n- see: a\n- output: b",
                "steps: [{open: /}]",
                "check.yaml:3: no step of the route gives",
            ),
            (
                "expect:\n- see: a\n- see: ' '\n- see: b",
                "steps: [{open: /}]",
                "check.yaml:3: this expects no text",
            ),
            (
                "expect:\n- see: a\n  url: b\n- see: b",
                "steps: [{open: /}]",
                "check.yaml:2: write one of",
            ),
            (
                "cases:\n- inputs: {b: 1}",
                "steps: [{open: /}]",
                "check.yaml:2: `b` is not one of the contract's inputs",
            ),
            (
                "session: ../x",
                "steps: [{open: /}]",
                "check.yaml:1: this cannot name a session",
            ),
        ] {
            let error = Skill::from_texts(&[("a", contract, route), SIGN_IN])
                .unwrap_err()
                .to_string();
            assert!(error.contains(wanted), "{error}");
        }
    }

    #[test]
    fn a_contract_that_expects_only_what_is_typed_gets_a_warning() {
        let contract = "site: http://shop.test\ninputs: {q: a}\nexpect:\n- see: '{{ q }}'\n";
        let warnings = |contract: &str| {
            Skill::from_texts(&[("a", contract, "steps:\n- type: '{{ q }}'")])
                .unwrap()
                .warnings()
        };
        assert!(
            warnings(contract)[0]
                .title
                .contains("only what the route itself types")
        );
        assert_eq!(warnings(&format!("{contract}- url: /found")), []);
    }
}
