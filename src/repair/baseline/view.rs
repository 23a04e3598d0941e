//! The baseline, as it applies to today's route and today's inputs.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::Value;

use super::legacy;
use super::recorded_step::RecordedStep;
use crate::browser::{Element, PageSnapshot};
use crate::locator::similarity::{find_whole_words, is_same_text};
use crate::repair::requests::{Comparer, Comparison, is_heartbeat, is_telemetry};
use crate::runner::{Baseline, CaseRecording, Signature, Site, StepObservation};
use crate::secret::scrub;
use crate::skills::{PlannedStep, Skill};
use crate::template::Scope;

/// The length from which a text is unlikely to occur in another text by chance.
pub const MIN_DISTINCTIVE_LENGTH: usize = 3;

/// The fields of a recording that hold no text from a page.
const FIELDS_WITHOUT_PAGE_TEXT: [&str; 6] = [
    "step",
    "key",
    "template",
    "structure",
    "snapshot_id",
    "calls",
];

/// What one case did when it last passed.
#[derive(Default)]
pub struct BaselineView {
    /// One entry for each old step, by its origin. A step that was added or edited since has none.
    steps: Vec<Option<RecordedStep>>,

    pub case_match: CaseMatch,

    /// Whether the baseline is of version 0.1.0, which knows requests only by their endpoints.
    pub is_legacy: bool,
}

/// How closely the recorded run matches today's.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum CaseMatch {
    /// The run had the same inputs, so its values can be compared with today's.
    Exact,

    /// The run was of this case, but with other inputs, such as another day's date.
    OtherInputs,

    /// The run was of another case, so the cases that have a recording of their own decide.
    #[default]
    OtherCase,
}

impl BaselineView {
    /// Creates the view for one case. A case that the baseline lacks, such as a holdout, uses the
    /// recording of the first case.
    pub fn new(
        skill: &Skill,
        baseline: Option<&Baseline>,
        case: usize,
        scope: &Scope,
        site: &Site,
    ) -> Self {
        let Some(baseline) = baseline else {
            return Self::default();
        };
        let Some(recording) = recording_for(baseline, case) else {
            return Self::default();
        };

        let recorded_cases = baseline.cases.len();
        let case_match = if has_same_inputs(recording, scope) {
            CaseMatch::Exact
        } else if case < recorded_cases.min(skill.contract().checked_cases().len()) {
            CaseMatch::OtherInputs
        } else {
            CaseMatch::OtherCase
        };

        let mut recording = with_current_values(recording, scope, case_match);
        for page in recording.pages_mut() {
            let id = page.snapshot_id.as_ref();
            page.snapshot = id.and_then(|id| baseline.snapshots.get(id)).cloned();
        }

        let mut route = recorded_steps(recording.steps, recording.final_page.snapshot);
        compare_cases(&mut route, &baseline.cases);
        let is_legacy = legacy::migrate(&mut route, site);
        let cleanup = recorded_steps(recording.cleanup, None);

        let mut steps = align_with(&skill.steps, route);
        steps.extend(align_with(&skill.cleanup, cleanup));
        Self {
            steps,
            case_match,
            is_legacy,
        }
    }

    /// Creates a view of recorded steps that had today's inputs.
    #[cfg(test)]
    pub fn of(steps: impl IntoIterator<Item = RecordedStep>) -> Self {
        Self {
            steps: steps.into_iter().map(Some).collect(),
            case_match: CaseMatch::Exact,
            is_legacy: false,
        }
    }

    /// Returns what is known of the old step at `origin`, unless no pass has taken it.
    pub fn step(&self, origin: Option<usize>) -> Option<&RecordedStep> {
        let step = self.steps.get(origin?)?.as_ref()?;
        let was_never_taken = step.observation.skipped && step.element().is_none();
        (!was_never_taken).then_some(step)
    }

    pub fn observation(&self, origin: Option<usize>) -> Option<&StepObservation> {
        Some(&self.step(origin)?.observation)
    }

    /// Returns the element that the old step at `origin` used.
    pub fn element(&self, origin: Option<usize>) -> Option<&Element> {
        self.step(origin)?.element()
    }

    /// Returns each recorded step with its origin.
    pub fn steps(&self) -> impl Iterator<Item = (usize, &RecordedStep)> {
        let steps = self.steps.iter().enumerate();
        steps.filter_map(|(origin, step)| Some((origin, step.as_ref()?)))
    }

    /// Returns every page that the baseline has seen, each once.
    pub fn pages(&self) -> impl Iterator<Item = &PageSnapshot> {
        self.steps()
            .flat_map(|(_, step)| [step.surroundings(), step.page_after.as_deref()])
            .flatten()
            .unique_by(|page| std::ptr::from_ref(*page))
    }

    /// Returns the requests that show what the old step at `origin` did.
    ///
    /// What the page also sends by itself, or reads at other steps too, shows nothing.
    pub fn own_requests(&self, origin: usize) -> Vec<&Signature> {
        let Some(observation) = self.observation(Some(origin)) else {
            return Vec::new();
        };

        let is_sent_anyway = |request: &Signature| {
            self.steps().any(|(other_origin, step)| {
                step.observation.signatures.iter().any(|other| {
                    let is_read_elsewhere =
                        other_origin != origin && !request.may_write && !request.is_page;
                    (other.is_background || is_read_elsewhere)
                        && Comparer::default().compare(other, request) == Comparison::Same
                })
            })
        };
        let signatures = observation.signatures.iter();
        signatures
            .filter(|request| !request.is_background && !is_heartbeat(request))
            .filter(|request| !is_telemetry(request) && !is_sent_anyway(request))
            .collect()
    }
}

/// Returns the recording of a case, or that of the first case if it has none.
pub fn recording_for(baseline: &Baseline, case: usize) -> Option<&CaseRecording> {
    baseline.cases.get(case).or(baseline.cases.first())
}

/// Returns whether the recording had today's inputs, apart from the id of its run.
fn has_same_inputs(recording: &CaseRecording, scope: &Scope) -> bool {
    let current_inputs = scope.inputs_and_variables();
    recording.inputs.iter().all(|(name, old)| {
        let expected = old.replace(&recording.run_id, &scope.run_id);
        let current = current_inputs.get(name);
        current.is_some_and(|current| *scrub(current) == expected)
    })
}

/// Gives each observation the page that followed it.
fn recorded_steps(
    observations: Vec<StepObservation>,
    final_page: Option<Arc<PageSnapshot>>,
) -> Vec<RecordedStep> {
    let mut steps = Vec::new();
    let mut page_after = final_page;

    for observation in observations.into_iter().rev() {
        let page_before = observation.surroundings.snapshot.clone();
        let was_skipped = observation.skipped;
        steps.push(RecordedStep {
            observation,
            page_after: page_after.clone(),
            ..RecordedStep::default()
        });
        if !was_skipped {
            page_after = page_before;
        }
    }
    steps.reverse();
    steps
}

/// Marks as data what differs from one case to another.
fn compare_cases(steps: &mut [RecordedStep], cases: &[CaseRecording]) {
    for (position, step) in steps.iter_mut().enumerate() {
        let observations = || cases.iter().filter_map(|case| case.steps.get(position));
        let captions = observations().filter_map(|other| Some(&other.element.as_ref()?.caption));

        step.observation.caption_is_data |= captions
            .tuple_windows()
            .any(|(first, second)| !is_same_text(first, second));
        step.value_depends_on_case = !observations()
            .map(|other| (&other.value, &other.response))
            .all_equal();
    }
}

/// Finds each of a skill's steps among the recorded ones, by its text and in order.
fn align_with(planned: &[PlannedStep], recorded: Vec<RecordedStep>) -> Vec<Option<RecordedStep>> {
    let mut remaining = recorded.into_iter();
    let mut aligned = Vec::new();

    for planned in planned {
        let text = scrub(planned.step.describe());
        let mut candidates = remaining.as_slice().iter();
        let distance = candidates.position(|recorded| recorded.observation.step == *text);
        aligned.push(distance.and_then(|distance| remaining.nth(distance)));
    }
    aligned
}

/// Returns a recording with today's inputs and run id wherever the page showed the recorded ones.
fn with_current_values(
    recording: &CaseRecording,
    scope: &Scope,
    case_match: CaseMatch,
) -> CaseRecording {
    let mut replacements: IndexMap<&str, &str> = IndexMap::new();
    if case_match != CaseMatch::Exact {
        for (name, old) in &recording.inputs {
            if old.len() >= MIN_DISTINCTIVE_LENGTH
                && let Some(current) = scope.inputs.get(name).or(scope.variables.get(name))
                && *scrub(current) != *old
            {
                replacements.insert(old, current);
            }
        }
    }
    replacements.insert(&recording.run_id, &scope.run_id);

    let mut tree = serde_json::to_value(recording).unwrap_or_default();
    replace_in_strings(&mut tree, &replacements);
    serde_json::from_value(tree).unwrap_or_default()
}

fn replace_in_strings(tree: &mut Value, replacements: &IndexMap<&str, &str>) {
    match tree {
        Value::String(text) => {
            for (old, new) in replacements {
                *text = replace_whole_words(text, old, new);
            }
        }
        Value::Array(items) => {
            for item in items {
                replace_in_strings(item, replacements);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                if !FIELDS_WITHOUT_PAGE_TEXT.contains(&key.as_str()) {
                    replace_in_strings(field, replacements);
                }
            }
        }
        _ => {}
    }
}

fn replace_whole_words(text: &str, old: &str, new: &str) -> String {
    let mut replaced = String::new();
    let mut rest = text;
    while let Some(span) = find_whole_words(rest, old) {
        replaced += &rest[..span.start];
        replaced += new;
        rest = &rest[span.end..];
    }
    replaced + rest
}
