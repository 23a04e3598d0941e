//! A skill that is ready to run: an immutable snapshot of its files and of the skills that it uses.

use std::ops::Range;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::agent::OwnAgent;
use super::contract::{Contract, Expectation, Irreversible, Mode};
use super::files::{SkillIndex, SkillSources};
use super::linking::{Plan, PlannedStep, check_names, check_outputs};
use super::route::Route;
use super::step::{Action, Step};
use super::suite_test::SuiteTest;
use crate::diagnostic::{Diagnostic, Located};

/// How many bytes of the SHA-256 digest a skill's hash keeps.
const HASH_BYTES: usize = 8;

/// A skill whose `use` steps are expanded and whose names are checked.
#[derive(Debug)]
pub struct Skill {
    pub files: Arc<SkillSources>,

    /// The skills that the route uses, at any depth, by their ids.
    pub used: IndexMap<String, Arc<SkillSources>>,

    pub steps: Vec<PlannedStep>,
    pub cleanup: Vec<PlannedStep>,

    /// Whether the steps are the calls that the skill's test or script made when it last passed.
    pub steps_are_calls: bool,

    /// A hash of the contract and the route, and of those of each used skill. In agent mode, it
    /// also covers the guide, its resources and the strategy. For a test, it covers the project's source.
    pub hash: String,
}

impl Skill {
    /// Resolves the `use` steps of `files` in `index`, and checks that the result can run.
    pub fn link(files: &Arc<SkillSources>, index: &SkillIndex) -> Result<Self, Diagnostic> {
        let plan = Plan::expand(files, index)?;
        check_mode(files)?;
        check_names(files, &plan)?;
        check_outputs(&plan.steps)?;

        Ok(Self {
            hash: hash_of(files, &plan),
            files: Arc::clone(files),
            used: plan.used,
            steps: plan.steps,
            cleanup: plan.cleanup,
            steps_are_calls: false,
        })
    }

    /// Returns the skill as it would be if some route files were saved with other text.
    ///
    /// `changes` holds pairs of a path and a text. A path can be that of a used skill's route.
    pub fn with_routes<'a>(
        &self,
        changes: impl Iterator<Item = (&'a str, &'a str)> + Clone,
    ) -> Result<Self, Diagnostic> {
        let apply_changes = |files: &Arc<SkillSources>| {
            if let Some(route) = &files.route
                && let Some((_, text)) =
                    changes.clone().find(|(path, _)| *path == route.source.path)
            {
                return files.with_route_text(text);
            }
            Ok(Arc::clone(files))
        };

        let mut index = SkillIndex::new();
        for (id, files) in &self.used {
            index.insert(id.clone(), apply_changes(files));
        }
        Self::link(&apply_changes(&self.files)?, &index)
    }

    /// Returns the skill with `text` as its own route, whether or not it had one.
    pub fn with_own_route(&self, text: &str, index: &SkillIndex) -> Result<Self, Diagnostic> {
        Self::link(&self.files.with_route_text(text)?, index)
    }

    /// Returns a skill with the same contract and hash, other steps, and no cleanup. The steps are
    /// not checked against the contract.
    pub fn with_steps(&self, steps: &[Step]) -> Self {
        let steps = steps
            .iter()
            .enumerate()
            .map(|(index, step)| PlannedStep::without_file(step.clone(), index + 1, &self.files))
            .collect();

        Self {
            files: Arc::clone(&self.files),
            used: IndexMap::new(),
            steps,
            cleanup: Vec::new(),
            steps_are_calls: false,
            hash: self.hash.clone(),
        }
    }

    /// Returns the skill with the calls of its test or script as its steps, for a repair.
    pub fn with_calls(&self, steps: Vec<PlannedStep>) -> Self {
        Self {
            steps,
            steps_are_calls: true,
            ..self.with_steps(&[])
        }
    }

    /// Returns the steps that a step such as `use` or `if` would expand to in this skill's route.
    pub fn expand_step(
        &self,
        step: &Step,
        index: &SkillIndex,
    ) -> Result<Vec<PlannedStep>, Diagnostic> {
        let files = self.files.with_route_text(&Route::text_for_steps([step]))?;
        Ok(Plan::expand(&files, index)?.steps)
    }

    /// Returns the skill with other files, such as another contract, and the same steps and hash.
    pub fn with_files(&self, files: SkillSources) -> Self {
        Self {
            files: Arc::new(files),
            used: self.used.clone(),
            steps: self.steps.clone(),
            cleanup: self.cleanup.clone(),
            steps_are_calls: self.steps_are_calls,
            hash: self.hash.clone(),
        }
    }

    pub fn id(&self) -> &str {
        &self.files.id
    }

    pub fn contract(&self) -> &Contract {
        &self.files.contract
    }

    /// Returns the Playwright test that the skill stands for.
    pub fn test(&self) -> Option<&Arc<SuiteTest>> {
        self.files.test.as_ref()
    }

    /// Returns whether the skill's test is irreversible, and the contract does not allow that.
    pub fn has_forbidden_test(&self) -> bool {
        self.test().is_some_and(|test| test.is_irreversible)
            && self.contract().irreversible != Irreversible::Allow
    }

    /// Returns the mode that the contract names, or else the one that the files imply.
    pub fn mode(&self) -> Mode {
        self.files.mode()
    }

    /// Returns the user's own agent, if that is what runs the skill.
    pub fn own_agent(&self) -> Option<&OwnAgent> {
        match self.mode() {
            Mode::Agent => self.files.agent.as_deref(),
            _ => None,
        }
    }

    /// Returns whether the built-in doer runs the skill.
    pub fn is_run_by_doer(&self) -> bool {
        self.mode() == Mode::Agent && self.files.agent.is_none()
    }

    /// Returns the path of the route file, or the path that a new one would have.
    pub fn route_path(&self) -> String {
        self.files.route_path()
    }

    /// Returns the outputs that the contract is about, and then the others that the route sets.
    pub fn outputs(&self) -> IndexSet<String> {
        // A test gives its outputs by printing them, and no step does.
        if self.steps_are_calls {
            return IndexSet::new();
        }
        let mut outputs: IndexSet<String> = self.contract().outputs().collect();
        for planned in &self.steps {
            outputs.extend(planned.step.action.outputs().into_iter().map(String::from));
        }
        outputs
    }

    /// Returns each output with what the contract's schema says that it is, for a model.
    ///
    /// The schema's rules for the value are left out, because they are expectations.
    pub fn described_outputs(&self) -> IndexMap<String, String> {
        let mut descriptions = IndexMap::new();
        for name in self.outputs() {
            let property = match &self.contract().schema {
                Some(schema) => &schema["properties"][name.as_str()],
                None => &Value::Null,
            };

            let mut phrases = Vec::new();
            if let Some(description) = property["description"].as_str() {
                phrases.push(description.trim_end_matches('.'));
            }
            if property["type"] == "array" {
                phrases.push("a list");
            }
            descriptions.insert(name, phrases.join(", "));
        }
        descriptions
    }

    /// Returns what the skill's owner has written of the job: the goal, the guide and the route.
    pub fn owner_text(&self) -> String {
        let mut texts = vec![self.contract().goal.clone()];
        if let Some(guide) = &self.files.guide {
            texts.push(guide.text.clone());
        }
        texts.extend(self.steps.iter().map(|planned| planned.step.describe()));
        texts.join("\n")
    }

    /// Returns the secrets that the skill and its used skills declare, each with the skill that
    /// declares it.
    pub fn secrets(&self) -> impl Iterator<Item = (&SkillSources, &Located<String>)> {
        let skills = std::iter::once(&self.files).chain(self.used.values());
        skills.flat_map(|files| {
            let declared = files.contract.secrets.iter();
            declared.map(move |name| (&**files, name))
        })
    }

    /// Returns whether the skill is a draft, which is never scheduled.
    pub fn is_draft(&self) -> bool {
        self.draft_reason().is_some()
    }

    /// Returns why the skill is a draft, if it is one.
    pub fn draft_reason(&self) -> Option<&'static str> {
        let contract = self.contract();

        if self.files.contract_source.is_none() {
            Some("it has no check.yaml")
        } else if self.has_forbidden_test() {
            Some("its test is irreversible, and its check.yaml lacks `irreversible: allow`")
        } else if self.mode() == Mode::Playwright {
            contract
                .draft
                .then_some("its check.yaml says `draft: true`")
        } else if contract.site.is_none() {
            Some("its check.yaml has no `site`")
        } else if contract.expect.is_empty() {
            Some("its check.yaml has no `expect`")
        } else if contract.draft {
            Some("its check.yaml says `draft: true`")
        } else {
            None
        }
    }

    /// Returns whether a run of the skill opens a page, and does not only send requests.
    pub fn needs_browser(&self) -> bool {
        if self.mode() == Mode::Agent {
            return self.is_run_by_doer();
        }
        let mut all_steps = self.steps.iter().chain(&self.cleanup);
        all_steps.any(|planned| planned.step.action.needs_page())
    }

    pub fn reads_mail(&self) -> bool {
        let mut all_steps = self.steps.iter().chain(&self.cleanup);
        all_steps.any(|planned| matches!(planned.step.action, Action::Mail(_)))
    }

    /// Returns whether a route of only requests, with no page, could meet the contract.
    pub fn can_pass_without_page(&self) -> bool {
        let mut expectations = self.contract().expectations();
        !expectations.any(Expectation::is_about_the_page)
    }

    /// Returns whether the cleanup is safe on whatever page the route ended on. It is if it starts
    /// from a URL, or if its first target uses a template to name what it removes.
    pub fn cleanup_is_safe_anywhere(&self) -> bool {
        let Some(first) = self.cleanup.first() else {
            return true;
        };

        let action = &first.step.action;
        if matches!(action, Action::Open(_) | Action::Request(_)) {
            return true;
        }
        action
            .target()
            .is_some_and(|target| target.templates().any(|template| !template.is_literal()))
    }

    /// Points `error` at a span of the contract, unless it already points somewhere.
    pub fn locate_in_contract(&self, span: &Range<usize>, error: Diagnostic) -> Diagnostic {
        match &self.files.contract_source {
            Some(source) => error.or_at(&source.at(span)),
            None => error,
        }
    }

    /// Builds skills from triples of an id, a contract's text and a route's text, and links the
    /// first of them.
    #[cfg(test)]
    pub fn from_texts(skills: &[(&str, &str, &str)]) -> Result<Self, Diagnostic> {
        use crate::diagnostic::Source;

        let mut index = SkillIndex::new();
        for &(id, contract, route) in skills {
            let contract = Source::new(format!("skills/{id}/check.yaml"), contract);
            let route = Source::new(format!("skills/{id}/route.yaml"), route);
            let files = SkillSources::parse(id, Some(contract), Some(route));
            index.insert(id.to_owned(), files.map(Arc::new));
        }

        let (first_id, ..) = skills[0];
        Self::link(&index[first_id].clone()?, &index)
    }
}

/// Checks that a mode which the contract names has something to run.
fn check_mode(files: &SkillSources) -> Result<(), Diagnostic> {
    let (Some(mode), Some(source)) = (&files.contract.mode, &files.contract_source) else {
        return Ok(());
    };

    let remedy = match mode.value {
        Mode::Route if files.route.is_none() => "write route.yaml beside this file",
        Mode::Command if files.contract.command.is_empty() => "add `command: [PROGRAM, ARGUMENT]`",
        Mode::Playwright if files.contract.playwright.is_none() => {
            "add `playwright: {dir: FOLDER}`"
        }
        _ => return Ok(()),
    };
    let error = source.at(&mode.span).error("this mode has nothing to run");
    Err(error.help(remedy))
}

/// Hashes the files that decide what a run does. Stored records hold this hash, so the files and
/// their order must stay the same.
fn hash_of(files: &Arc<SkillSources>, plan: &Plan) -> String {
    let mut sources = Vec::new();
    for skill in std::iter::once(files).chain(plan.used.values()) {
        sources.extend(&skill.contract_source);
        if let Some(route) = &skill.route {
            sources.push(&route.source);
        }
    }
    if files.mode() == Mode::Agent {
        sources.extend(&files.guide);
        sources.extend(&files.strategy);
    }

    let mut hasher = Sha256::new();
    for source in sources {
        hasher.update(Sha256::digest(&source.text));
    }
    if files.mode() == Mode::Agent {
        for text in files.resources.values() {
            hasher.update(Sha256::digest(text));
        }
    }
    if let Some(test) = &files.test {
        hasher.update(&test.sources_digest);
    }
    hex::encode(&hasher.finalize()[..HASH_BYTES])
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
            .map(|planned| {
                (
                    planned.number,
                    planned.step.optional,
                    planned.dependent_steps,
                )
            })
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
                "`a` has no value",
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
