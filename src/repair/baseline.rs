//! The baseline, as it applies to today's route and today's inputs.

use indexmap::IndexMap;
use serde_json::Value;

use crate::browser::{Control, Element};
use crate::locator::similarity::{find_whole_words, is_same_text, word_overlap};
use crate::runner::{Baseline, CaseRecording, StepObservation};
use crate::secret::scrub;
use crate::skills::Skill;
use crate::template::Scope;

/// Two names that share more than this part of their words are the same name, reworded.
const REWORDED_OVERLAP: f64 = 0.75;

/// The length from which a text is unlikely to occur in another text by chance.
pub const MIN_DISTINCTIVE_LENGTH: usize = 3;

/// What one case did when it last passed.
#[derive(Default)]
pub struct BaselineView {
    /// One entry for each of the skill's steps. A step that was added or edited since has `None`.
    observations: Vec<Option<StepObservation>>,

    pub case_match: CaseMatch,

    /// The endpoints that any case wrote to.
    pub writes: Vec<String>,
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
    pub fn new(skill: &Skill, baseline: Option<&Baseline>, case: usize, scope: &Scope) -> Self {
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

        let recording = with_current_values(recording, scope, case_match);
        let writes = baseline
            .cases
            .iter()
            .flat_map(|other| &other.writes)
            .chain(&recording.writes)
            .cloned()
            .collect();

        Self {
            observations: observations_by_step(skill, &recording),
            case_match,
            writes,
        }
    }

    /// Returns what the old step at `origin` did, unless it was skipped or never recorded.
    pub fn observation(&self, origin: Option<usize>) -> Option<&StepObservation> {
        let observation = self.observations.get(origin?)?.as_ref();
        observation.filter(|observation| !observation.skipped)
    }

    /// Returns the element that the old step at `origin` used.
    pub fn element(&self, origin: Option<usize>) -> Option<&Element> {
        self.observation(origin)?.element.as_ref()
    }

    /// Returns the observations of all steps, including those that were skipped.
    pub fn observations(&self) -> impl Iterator<Item = &StepObservation> {
        self.observations.iter().flatten()
    }
}

impl StepObservation {
    /// Returns whether `element` stood beside this step's element, and so cannot be what that
    /// element became.
    pub fn had_beside(&self, element: &Element) -> bool {
        let own = self.element.as_ref();
        let is_twin = own.is_some_and(|own| {
            own.role == element.role && is_same_text(own.name_or_text(), element.name_or_text())
        });
        if is_twin || element.name.is_empty() {
            return false;
        }

        // A neighbour may have been reworded too. It is then more like its old self than like this
        // step's element.
        let overlap_with_own =
            own.map_or(0.0, |own| word_overlap(own.name_or_text(), &element.name));
        let overlap_to_beat = overlap_with_own.max(REWORDED_OVERLAP);
        let became_element = |neighbour: &Control| {
            let is_same =
                neighbour.role == element.role && is_same_text(&neighbour.name, &element.name);
            is_same || word_overlap(&neighbour.name, &element.name) > overlap_to_beat
        };
        self.neighbours.controls.iter().any(became_element)
    }

    /// Returns whether the step loaded something or led to another page.
    pub fn had_effect(&self) -> bool {
        let after = self.after.as_ref();
        !self.requests.is_empty() || after.is_some_and(|after| after.url != self.page)
    }
}

/// Returns the recording of a case, or that of the first case if it has none.
pub fn recording_for(baseline: &Baseline, case: usize) -> Option<&CaseRecording> {
    baseline.cases.get(case).or(baseline.cases.first())
}

/// Returns whether the recording had today's inputs, apart from the id of its run.
fn has_same_inputs(recording: &CaseRecording, scope: &Scope) -> bool {
    recording.inputs.iter().all(|(name, old)| {
        let expected = old.replace(&recording.run_id, &scope.run_id);
        let current = scope.inputs.get(name);
        current.is_some_and(|current| *scrub(current) == expected)
    })
}

/// Finds each of the skill's steps in a recording, by its text and in order.
fn observations_by_step(skill: &Skill, recording: &CaseRecording) -> Vec<Option<StepObservation>> {
    let mut observations = Vec::new();
    let mut remaining = recording.steps.as_slice();

    for planned in &skill.steps {
        let text = scrub(planned.step.describe());
        match remaining.iter().position(|recorded| recorded.step == *text) {
            Some(position) => {
                observations.push(Some(remaining[position].clone()));
                remaining = &remaining[position + 1..];
            }
            None => observations.push(None),
        }
    }
    observations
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
                && let Some(current) = scope.inputs.get(name)
                && current != old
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
                if let Some(span) = find_whole_words(text, old) {
                    text.replace_range(span, new);
                }
            }
        }
        Value::Array(items) => {
            for item in items {
                replace_in_strings(item, replacements);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                // A step is found again by its text, which must stay as it was written.
                if key != "step" {
                    replace_in_strings(field, replacements);
                }
            }
        }
        _ => {}
    }
}
