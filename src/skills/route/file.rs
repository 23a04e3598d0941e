//! A parsed `route.yaml`.

use std::ops::Range;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::step_file::{Key, KeySpans, StepFile};
use super::step_parser::parse_step;
use crate::diagnostic::{Diagnostic, Located, Source, SourceSpan, yaml};
use crate::skills::step::{Action, Branches, Step};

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

    /// The steps under each `then` and each `else` of the file.
    branches: Vec<Vec<ParsedStep>>,
}

/// One of the lists of steps in a route file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StepList {
    Steps,
    Cleanup,

    /// The steps under a `then` or an `else`, by its number in the file.
    Branch(usize),
}

/// A step, and where it is in its file.
#[derive(Debug)]
pub struct ParsedStep {
    pub step: Step,
    pub spans: KeySpans,

    /// For an `if`, the lists under `then` and under `else`.
    pub branch_lists: Option<[StepList; 2]>,
}

impl Route {
    pub fn list(&self, list: StepList) -> &[ParsedStep] {
        match list {
            StepList::Steps => &self.steps,
            StepList::Cleanup => &self.cleanup,
            StepList::Branch(number) => self.branches.get(number).map_or(&[], Vec::as_slice),
        }
    }

    pub fn lists(&self) -> impl Iterator<Item = StepList> + use<> {
        let branches = (0..self.branches.len()).map(StepList::Branch);
        [StepList::Steps, StepList::Cleanup]
            .into_iter()
            .chain(branches)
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

        let mut branches = Vec::new();
        let steps = parse_steps(&file.steps, &source, &mut branches)?;
        let cleanup = parse_steps(&file.cleanup, &source, &mut branches)?;
        Ok(Self {
            source,
            steps,
            cleanup,
            branches,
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

/// Parses one list, and adds the lists under its `if` steps to `branches`.
fn parse_steps(
    items: &[Located<StepFile>],
    source: &Arc<Source>,
    branches: &mut Vec<Vec<ParsedStep>>,
) -> Result<Vec<ParsedStep>, Diagnostic> {
    let mut steps = Vec::new();
    for item in items {
        let mut spans = item.spans();
        for span in spans.values_mut() {
            end_before_comment(span, &source.text);
        }

        let mut step = parse_step(item, &spans, source)
            .map_err(|error| error.or_at(&source.at(&item.span)))?;

        let mut branch_lists = None;
        if matches!(step.action, Action::If(_)) {
            let (then_list, then) = parse_branch(&item.then, source, branches)?;
            let (else_list, otherwise) = parse_branch(&item.r#else, source, branches)?;
            step.branches = Branches { then, otherwise };
            branch_lists = Some([then_list, else_list]);
        }
        steps.push(ParsedStep {
            step,
            spans,
            branch_lists,
        });
    }
    Ok(steps)
}

/// Shortens the span of a `|` or a `>` with no lines under it, in which the parser includes the
/// comment that follows.
fn end_before_comment(span: &mut Range<usize>, text: &str) {
    let (Some(before), Some(value)) = (text.get(..span.start), text.get(span.clone())) else {
        return;
    };
    let follows_key = before.trim_end_matches([' ', '\t']).ends_with(':');
    if follows_key
        && value.starts_with(['|', '>'])
        && let Some(length) = value.find(char::is_whitespace)
    {
        span.end = span.start + length;
    }
}

/// Adds the list under a `then` or an `else` to `branches`, and returns its name and its steps.
fn parse_branch(
    items: &Key<Vec<Located<StepFile>>>,
    source: &Arc<Source>,
    branches: &mut Vec<Vec<ParsedStep>>,
) -> Result<(StepList, Vec<Step>), Diagnostic> {
    let items = items.as_deref().map_or(&[][..], Vec::as_slice);
    let parsed = parse_steps(items, source, branches)?;
    let steps = parsed.iter().map(|parsed| parsed.step.clone()).collect();

    branches.push(parsed);
    Ok((StepList::Branch(branches.len() - 1), steps))
}

/// Returns the error for the step that takes a route past [`MAX_STEPS`].
pub fn too_many_steps(place: &SourceSpan) -> Diagnostic {
    place
        .error(format!("the route is past the limit of {MAX_STEPS} steps"))
        .help("split the job into several skills")
}
