//! A parsed `route.yaml`.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::step_file::{KeySpans, StepFile};
use super::step_parser::parse_step;
use crate::diagnostic::{Diagnostic, Located, Source, SourceSpan, yaml};
use crate::skills::step::Step;

/// The most steps in a route, counting its cleanup and the routes that it uses.
pub const MAX_STEPS: usize = 1000;

/// The steps that do a skill's job. A repair changes this file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Route")]
struct RouteFile {
    steps: Vec<Located<StepFile>>,

    /// Steps that remove what a check made. They run after the contract is judged, pass or fail.
    #[serde(default)]
    cleanup: Vec<Located<StepFile>>,
}

/// The steps of one route file. Its `use` steps have not been resolved.
#[derive(Debug)]
pub struct Route {
    pub source: Arc<Source>,
    pub steps: Vec<ParsedStep>,
    pub cleanup: Vec<ParsedStep>,
}

/// One of the two lists of steps in a route file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StepList {
    Steps,
    Cleanup,
}

impl StepList {
    pub const BOTH: [Self; 2] = [Self::Steps, Self::Cleanup];
}

/// A step, and where it is in its file.
#[derive(Debug)]
pub struct ParsedStep {
    pub step: Step,
    pub spans: KeySpans,
}

impl Route {
    pub fn list(&self, list: StepList) -> &[ParsedStep] {
        match list {
            StepList::Steps => &self.steps,
            StepList::Cleanup => &self.cleanup,
        }
    }

    pub fn parse(source: Arc<Source>) -> Result<Self, Diagnostic> {
        let file: RouteFile = yaml::parse(&source)?;

        if let Some(first_extra) = file.steps.iter().chain(&file.cleanup).nth(MAX_STEPS) {
            return Err(too_many_steps(&source.at(&first_extra.span)));
        }
        if file.steps.is_empty() {
            let error = source.at_start().error("this route has no steps");
            return Err(error.help("start with `- open: /`"));
        }

        let steps = parse_steps(&file.steps, &source)?;
        let cleanup = parse_steps(&file.cleanup, &source)?;
        Ok(Self {
            source,
            steps,
            cleanup,
        })
    }

    pub fn json_schema() -> schemars::Schema {
        schemars::schema_for!(RouteFile)
    }

    /// Returns the span that errors about a step point at, which is the value of its verb.
    pub(in crate::skills) fn span_of(&self, parsed: &ParsedStep) -> SourceSpan {
        self.source.at(&parsed.spans[parsed.step.action.verb()])
    }
}

fn parse_steps(
    items: &[Located<StepFile>],
    source: &Arc<Source>,
) -> Result<Vec<ParsedStep>, Diagnostic> {
    let mut steps = Vec::new();
    for item in items {
        let spans = item.spans();
        let step = parse_step(item, &spans, source)
            .map_err(|error| error.or_at(&source.at(&item.span)))?;
        steps.push(ParsedStep { step, spans });
    }
    Ok(steps)
}

/// Returns the error for the step that takes a route past [`MAX_STEPS`].
pub fn too_many_steps(place: &SourceSpan) -> Diagnostic {
    place
        .error(format!("the route is past the limit of {MAX_STEPS} steps"))
        .help("split the job into several skills")
}
