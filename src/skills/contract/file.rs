//! A parsed `check.yaml`. The doc comments on the types here are the JSON Schema's text.

use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::expectation::Expectation;
use super::names::{check_value_name, is_session_name};
use super::playwright::PlaywrightSettings;
use super::viewport::Viewport;
use crate::clock::{Period, Zone};
use crate::diagnostic::{Diagnostic, Located, Scalar, Source, SourceSpan, yaml};
use crate::skills::agent::AgentSettings;
use crate::template::{Expr, Pattern, Template, TemplatePart};

/// The most entries in `cases` and `holdout` together.
const MAX_CASES: usize = 200;

const DEFAULT_TIMEOUT: Period = Period::seconds(120);
const DEFAULT_STEP_TIMEOUT: Period = Period::seconds(10);

/// What must be true when a skill's job is done. Only people change this file.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Contract {
    /// The job, in the words that a person or a model is given.
    pub goal: String,

    /// The URL that relative URLs start from.
    pub site: Option<Located<Template>>,

    /// Values that the route and the expectations refer to by name.
    pub inputs: IndexMap<String, Located<Template>>,

    /// The only secrets that this skill can reach.
    pub secrets: Vec<Located<String>>,

    pub expect: Vec<Located<Expectation>>,

    /// Further runs, with other inputs and added expectations.
    pub cases: Vec<Case>,

    /// Cases that only the proof of a repair uses.
    pub holdout: Vec<Case>,

    /// A draft runs only when it is named.
    pub draft: bool,

    pub tags: Vec<String>,

    /// The timeout for each case of a run. The default is 2m.
    timeout: Option<Period>,

    /// The timeout for each step, and for the expectations. The default is 10s.
    step_timeout: Option<Period>,

    /// A JSON Schema for the outputs.
    pub schema: Option<Located<Value>>,

    /// Patterns that no output may match.
    pub forbid: Vec<Located<Pattern>>,

    /// Other hosts that the route may navigate to and type secrets into, such as `*.example.com`.
    pub hosts: Vec<Located<Template>>,

    /// Keeps cookies and the site's storage between runs, under this name.
    pub session: Option<Located<String>>,

    /// The size of the page in pixels. The default is 1280x800.
    pub viewport: Viewport,

    /// The browser's locale, such as `de-DE`.
    pub locale: Option<String>,

    pub timezone: Option<Zone>,

    /// HTTP headers, which are sent only to `site` and `hosts`.
    pub headers: IndexMap<String, Located<Template>>,

    /// A certificate that identifies the check to `site` and `hosts`.
    pub client_certificate: Option<Located<ClientCertificate>>,

    /// Whether a check takes irreversible steps.
    pub irreversible: Irreversible,

    /// A pass that takes longer than this carries the warning `slow`.
    pub slow_after: Option<Period>,

    /// Skills whose failure explains this one's.
    pub needs: Vec<Located<String>>,

    /// A proxy's URL, in place of the workspace's.
    pub proxy: Option<Located<Template>>,

    /// With `false`, a failure is reported but never repaired.
    heal: Option<bool>,

    pub mode: Option<Located<Mode>>,

    /// A program and its arguments, run in the skill's folder.
    #[schemars(with = "Vec<Scalar>")]
    pub command: Vec<String>,

    /// Allows previews: the command takes no irreversible step while `SKILLKEEPER_COMMIT` is `0`.
    pub supports_preview: bool,

    /// What the command's exit codes mean.
    pub exit_codes: ExitCodes,

    pub playwright: Option<Located<PlaywrightSettings>>,

    pub agent: Option<Located<AgentSettings>>,
}

/// A certificate and its key, in PEM. Each is a path from the skill's folder, or `{{ secret.NAME }}`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClientCertificate {
    pub cert: Located<Template>,
    pub key: Located<Template>,
}

/// What a command means by its exit code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ExitCodes {
    /// Codes 2 to 6 mean what they do for skillkeeper itself.
    #[default]
    Skillkeeper,

    /// Any code but 0 is a wrong result.
    Plain,
}

/// One further run of the skill.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    /// Inputs that replace the contract's inputs of the same names.
    pub inputs: IndexMap<String, Located<Template>>,

    /// Expectations that must hold as well as the contract's.
    pub expect: Vec<Located<Expectation>>,

    /// How many days after today the case's dates count from. Only a proof sets this.
    #[serde(skip)]
    pub days_ahead: u8,
}

/// What a check does when it reaches an irreversible step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Irreversible {
    /// Stop before the step, and judge the contract there.
    #[default]
    Preview,
    Allow,
}

/// What does the job: the route, a command, a model, or a Playwright test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Route,
    Command,
    Agent,
    Playwright,
}

impl Contract {
    pub fn parse(source: &Arc<Source>) -> Result<Self, Diagnostic> {
        let contract: Self = yaml::parse(source)?;
        contract.validate(source)?;
        Ok(contract)
    }

    pub fn json_schema() -> schemars::Schema {
        schemars::schema_for!(Self)
    }

    /// Returns the timeout for each case of a run.
    pub fn timeout(&self) -> Period {
        self.timeout.unwrap_or(DEFAULT_TIMEOUT)
    }

    /// Returns the timeout for each step, and for the expectations.
    pub fn step_timeout(&self) -> Period {
        self.step_timeout.unwrap_or(DEFAULT_STEP_TIMEOUT)
    }

    /// Returns whether the contract allows its skill to be repaired.
    pub fn allows_repair(&self) -> bool {
        self.heal.unwrap_or(true)
    }

    /// Returns the cases that a check runs: the contract's own, and then its `cases`. Each comes
    /// with all of its inputs and expectations.
    pub fn checked_cases(&self) -> Vec<Case> {
        let mut cases = vec![self.complete(&Case::default())];
        cases.extend(self.cases.iter().map(|case| self.complete(case)));
        cases
    }

    /// Returns the [checked cases](Self::checked_cases), and then the holdouts.
    pub fn all_cases(&self) -> Vec<Case> {
        let mut cases = self.checked_cases();
        cases.extend(self.holdout.iter().map(|case| self.complete(case)));
        cases
    }

    /// Returns the expectations of the contract and of all its cases.
    pub fn expectations(&self) -> impl Iterator<Item = &Expectation> {
        self.located_expectations().map(|located| &located.value)
    }

    /// Returns the outputs that an expectation names, or that the schema requires.
    pub fn outputs(&self) -> impl Iterator<Item = String> {
        let mut outputs = Vec::new();
        for expectation in self.expectations() {
            if let Expectation::Output(name, _) = expectation {
                outputs.push(name.clone());
            }
        }

        if let Some(schema) = &self.schema
            && let Some(required) = schema["required"].as_array()
        {
            outputs.extend(required.iter().filter_map(Value::as_str).map(String::from));
        }
        outputs.into_iter()
    }

    /// Returns the names of the inputs whose values are only examples.
    ///
    /// Every value is one, except a secret, the bare `run.id`, and a value that is derived from
    /// other inputs.
    pub fn example_inputs(&self) -> impl Iterator<Item = &String> {
        self.inputs
            .iter()
            .filter(|(_, value)| self.is_example(value))
            .map(|(name, _)| name)
    }

    /// Returns the entries of `cases` and `holdout` as they are written.
    pub(in crate::skills) fn further_cases(&self) -> impl Iterator<Item = &Case> {
        self.cases.iter().chain(&self.holdout)
    }

    /// Returns the [expectations](Self::expectations) with their spans.
    pub(in crate::skills) fn located_expectations(
        &self,
    ) -> impl Iterator<Item = &Located<Expectation>> {
        let of_cases = self.further_cases().flat_map(|case| &case.expect);
        self.expect.iter().chain(of_cases)
    }

    fn is_example(&self, value: &Template) -> bool {
        let is_run_id = matches!(value.parts(), [TemplatePart::Value(Expr::RunId)]);
        let is_derived = value.names().any(|name| self.inputs.contains_key(name));
        let uses_secret = value.secrets().next().is_some();
        !is_run_id && !is_derived && !uses_secret
    }

    /// Returns `case` with the contract's own inputs and expectations filled in.
    fn complete(&self, case: &Case) -> Case {
        let mut inputs = self.inputs.clone();
        inputs.extend(case.inputs.clone());

        let mut expect = self.expect.clone();
        expect.extend_from_slice(&case.expect);

        Case {
            inputs,
            expect,
            days_ahead: case.days_ahead,
        }
    }

    /// Refuses the keys that a test would ignore.
    fn validate_beside_tests(&self, place: &SourceSpan) -> Result<(), Diagnostic> {
        let keys = [
            ("command", !self.command.is_empty()),
            ("cases", !self.cases.is_empty()),
            ("holdout", !self.holdout.is_empty()),
            ("session", self.session.is_some()),
            ("headers", !self.headers.is_empty()),
            ("proxy", self.proxy.is_some()),
            ("client_certificate", self.client_certificate.is_some()),
            ("locale", self.locale.is_some()),
        ];
        match keys.iter().find(|(_, is_set)| *is_set) {
            Some((key, _)) => Err(place
                .error(format!("`{key}` does not go with `playwright`"))
                .help("leave it out: the tests and their own configuration decide that")),
            None => Ok(()),
        }
    }

    /// Refuses a second way to run the skill, and a secret that the contract does not list.
    fn validate_agent(
        &self,
        agent: &Located<AgentSettings>,
        source: &Arc<Source>,
    ) -> Result<(), Diagnostic> {
        if !self.command.is_empty() || self.playwright.is_some() {
            return Err(source
                .at(&agent.span)
                .error("`agent` does not go with `command` or `playwright`")
                .help("keep one of them"));
        }

        for value in agent.env.values() {
            for name in value.secrets() {
                if !self.secrets.iter().any(|listed| listed.value == name) {
                    return Err(source
                        .at(&value.span)
                        .error(format!("`{name}` is not one of this skill's secrets"))
                        .help(format!("add `secrets: [{name}]`")));
                }
            }
        }
        Ok(())
    }

    fn validate(&self, source: &Arc<Source>) -> Result<(), Diagnostic> {
        if self.further_cases().count() > MAX_CASES {
            return Err(source
                .at_start()
                .error(format!(
                    "the contract is past the limit of {MAX_CASES} cases"
                ))
                .help("keep the cases that tell most, or split the skill"));
        }

        if let Some(playwright) = &self.playwright {
            self.validate_beside_tests(&source.at(&playwright.span))?;
        }

        if let Some(agent) = &self.agent {
            self.validate_agent(agent, source)?;
        }

        for (name, value) in &self.inputs {
            check_value_name(name, &source.at(&value.span))?;
        }

        if let Some(session) = &self.session
            && !is_session_name(session)
        {
            return Err(source
                .at(&session.span)
                .error("this cannot name a session")
                .help("use letters, digits, `_` and `-`"));
        }

        if let Some(schema) = &self.schema
            && let Err(error) = jsonschema::validator_for(schema)
        {
            return Err(source
                .at(&schema.span)
                .error(format!("this is not a JSON Schema: {error}"))
                .help("it must stand alone, with no remote $ref"));
        }
        Ok(())
    }
}
