//! `check.yaml`: what must be true when the job is done. No code changes one.

use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Expectation;
use super::step_file::output_name;
use crate::clock::{Period, Zone};
use crate::diagnostic::{Diagnostic, Located, Scalar, Source, yaml};
use crate::template::Pattern;
use crate::template::{Expr, Part, Template};

const MOST_CASES: usize = 200;

/// What must be true when a skill's job is done. Only people change this file.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Contract {
    /// What a person or a model is told.
    pub goal: String,
    /// Relative URLs start here.
    pub site: Option<Located<Template>>,
    /// Values that the route and the expectations name.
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
    /// For each case of a run. By default 2m.
    timeout: Option<Period>,
    /// For each step, and for the expectations. By default 10s.
    step_timeout: Option<Period>,
    /// A JSON Schema for the outputs.
    pub schema: Option<Located<Value>>,
    /// Patterns that no output may match.
    pub forbid: Vec<Located<Pattern>>,
    /// Other hosts that the route may navigate to and type secrets into, such as `*.example.com`.
    pub hosts: Vec<Located<Template>>,
    /// Keeps cookies and local storage between runs, under this name.
    pub session: Option<Located<String>>,
    /// By default 1280x800.
    pub viewport: Viewport,
    /// Such as `de-DE`.
    pub locale: Option<String>,
    pub timezone: Option<Zone>,
    /// Sent to `site` and `hosts` alone.
    pub headers: IndexMap<String, Located<Template>>,
    /// Whether a check takes irreversible steps.
    pub irreversible: Irreversible,
    /// A longer pass carries the warning `slow`.
    pub slow_after: Option<Period>,
    /// Skills whose failure explains this one's.
    pub needs: Vec<Located<String>>,
    /// A proxy's URL, in place of the workspace's.
    pub proxy: Option<Located<Template>>,
    /// With `false`, a failure is told and never repaired.
    heal: Option<bool>,
    pub mode: Option<Located<Mode>>,
    /// A program and its arguments, run in the skill's folder.
    #[schemars(with = "Vec<Scalar>")]
    pub command: Vec<String>,
    /// The command takes no irreversible step while `SKILLKEEPER_COMMIT` is `0`, so a preview may run it.
    pub supports_preview: bool,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    /// Replace the contract's inputs of the same names.
    pub inputs: IndexMap<String, Located<Template>>,
    /// Hold as well as the contract's.
    pub expect: Vec<Located<Expectation>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Irreversible {
    /// Stop before the step, and judge the contract there.
    #[default]
    Preview,
    Allow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Route,
    Command,
    Agent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Viewport(pub u16, pub u16);

impl Default for Viewport {
    fn default() -> Self {
        Self(1280, 800)
    }
}

impl TryFrom<String> for Viewport {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let side = |text: &str| {
            text.trim()
                .parse()
                .ok()
                .filter(|pixels| (1..=10_000).contains(pixels))
        };
        let sides = text
            .split_once(['x', 'X', '×'])
            .and_then(|(width, height)| Some(Self(side(width)?, side(height)?)));
        sides.ok_or_else(|| {
            format!("`{text}` is not a viewport: write it as in 1280x800, up to 10000 a side")
        })
    }
}

impl Contract {
    pub fn parse(source: &Arc<Source>) -> Result<Self, Diagnostic> {
        let contract: Self = yaml::parse(source)?;
        if contract.cases.len() + contract.holdout.len() > MOST_CASES {
            let error = source.at(&(0..0)).error(format!(
                "the contract is past the limit of {MOST_CASES} cases"
            ));
            return Err(error.help("keep the cases that tell most, or split the skill"));
        }
        for (name, value) in &contract.inputs {
            output_name(name).map_err(|error| error.or_at(&source.at(&value.span)))?;
        }
        if let Some(session) = contract
            .session
            .as_ref()
            .filter(|session| !is_session_name(session))
        {
            return Err(source
                .at(&session.span)
                .error("this cannot name a session")
                .help("use letters, digits, `_` and `-`"));
        }
        if let Some(schema) = &contract.schema {
            jsonschema::validator_for(schema).map_err(|error| {
                source
                    .at(&schema.span)
                    .error(format!("this is not a JSON Schema: {error}"))
                    .help("it must stand alone, with no remote $ref")
            })?;
        }
        Ok(contract)
    }

    pub fn json_schema() -> schemars::Schema {
        schemars::schema_for!(Self)
    }

    pub fn timeout(&self) -> Period {
        self.timeout.unwrap_or(Period::seconds(120))
    }

    pub fn step_timeout(&self) -> Period {
        self.step_timeout.unwrap_or(Period::seconds(10))
    }

    pub fn may_heal(&self) -> bool {
        self.heal.unwrap_or(true)
    }

    /// The contract's own case, then its further cases, then the holdouts: each with all its inputs and expectations.
    pub fn every_case(&self) -> Vec<Case> {
        let own = Case::default();
        let whole = |case: &Case| Case {
            inputs: self
                .inputs
                .iter()
                .chain(&case.inputs)
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect(),
            expect: self.expect.iter().chain(&case.expect).cloned().collect(),
        };
        [&own]
            .into_iter()
            .chain(&self.cases)
            .chain(&self.holdout)
            .map(whole)
            .collect()
    }

    /// The outputs that an expectation names, or that the schema requires.
    pub fn outputs(&self) -> impl Iterator<Item = String> {
        let expected = self
            .expectations()
            .filter_map(|expectation| match expectation {
                Expectation::Output(name, _) => Some(name.as_str()),
                _ => None,
            });
        let required = self
            .schema
            .iter()
            .filter_map(|schema| schema["required"].as_array())
            .flatten();
        expected
            .chain(required.filter_map(Value::as_str))
            .map(String::from)
    }

    /// Of every case.
    pub fn expectations(&self) -> impl Iterator<Item = &Expectation> {
        let further = self
            .cases
            .iter()
            .chain(&self.holdout)
            .flat_map(|case| &case.expect);
        self.expect
            .iter()
            .chain(further)
            .map(|expectation| &expectation.value)
    }

    /// The names of the inputs whose values are examples.
    ///
    /// All are, except a secret, the bare `run.id`, and a value that is worked out from other inputs.
    pub fn example_inputs(&self) -> impl Iterator<Item = &String> {
        let is_example = |value: &Template| {
            let is_run_id = matches!(value.parts(), [Part::Value(Expr::RunId)]);
            let is_derived = value.names().any(|name| self.inputs.contains_key(name));
            !is_run_id && !is_derived && value.secrets().next().is_none()
        };
        self.inputs
            .iter()
            .filter(move |(_, value)| is_example(value))
            .map(|(name, _)| name)
    }

    /// The cases that a check runs.
    pub fn checked_cases(&self) -> Vec<Case> {
        self.every_case()
            .into_iter()
            .take(1 + self.cases.len())
            .collect()
    }
}

pub fn is_session_name(name: &str) -> bool {
    (1..=100).contains(&name.len())
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'))
}
