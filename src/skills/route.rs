//! `route.yaml`.

use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Step;
use super::step_file::StepFile;
use crate::diagnostic::{Diagnostic, Located, Place, Source, yaml};

pub const MOST_STEPS: usize = 1000;

/// The steps that do a skill's job. A repair changes this file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Route")]
struct RouteFile {
    steps: Vec<Located<StepFile>>,
    /// Run after the contract is judged, pass or fail, to remove what a check made.
    #[serde(default)]
    cleanup: Vec<Located<StepFile>>,
}

#[derive(Debug)]
pub struct Route {
    pub source: Arc<Source>,
    pub steps: Vec<Written>,
    pub cleanup: Vec<Written>,
}

/// A step, and where the value of each of its keys stands.
#[derive(Debug)]
pub struct Written {
    pub step: Step,
    pub spans: IndexMap<String, Range<usize>>,
}

impl Route {
    pub fn parse(source: Arc<Source>) -> Result<Self, Diagnostic> {
        let file: RouteFile = yaml::parse(&source)?;
        if let Some(extra) = file.steps.iter().chain(&file.cleanup).nth(MOST_STEPS) {
            return Err(too_many_steps().at(&source.at(&extra.span), ""));
        }
        if file.steps.is_empty() {
            return Err(source
                .at(&(0..0))
                .error("this route has no steps")
                .help("start with `- open: /`"));
        }
        let read = |steps: &[Located<StepFile>]| -> Result<Vec<Written>, Diagnostic> {
            let written = steps.iter().map(|file| {
                let step = file
                    .to_step(&source)
                    .map_err(|error| error.or_at(&source.at(&file.span)))?;
                Ok(Written {
                    step,
                    spans: file.spans(),
                })
            });
            written.collect()
        };
        Ok(Self {
            steps: read(&file.steps)?,
            cleanup: read(&file.cleanup)?,
            source,
        })
    }

    pub fn json_schema() -> schemars::Schema {
        schemars::schema_for!(RouteFile)
    }

    pub(super) fn place(&self, written: &Written) -> Place {
        self.source.at(&written.spans[written.step.action.verb()])
    }
}

pub(super) fn too_many_steps() -> Diagnostic {
    Diagnostic::new(format!("the route is past the limit of {MOST_STEPS} steps"))
        .help("split the job into several skills")
}
