//! What an execution remembers about the steps that it has taken.

use std::collections::HashMap;

use super::options::StepOutcome;
use super::typed_fields::TypedFields;
use crate::outcome::{StepDetails, TracedStep};
use crate::runner::baseline::StepObservation;
use crate::runner::baseline::snapshots::{RecordedPage, SnapshotRecorder};
use crate::runner::step_pictures::StepPictures;
use crate::skills::PlannedStep;

/// The steps so far, and what they mean for the next one.
#[derive(Default)]
pub struct StepLog {
    /// The picture of the latest step's element, if one was asked for.
    pub element_picture: Option<Vec<u8>>,

    /// One observation for each step that did not fail.
    pub observations: Vec<StepObservation>,

    /// The observations of the last passing run, which spare describing an unchanged element again.
    pub baseline: Vec<StepObservation>,

    pub snapshots: SnapshotRecorder,

    /// The page on which the route ended. Until then, it is that of the last passing run.
    pub final_page: RecordedPage,

    /// One entry for each step that was begun, whether it failed or not.
    pub traced: Vec<TracedStep>,

    /// The `read` and `compute` steps since the last action, each with the index of its observation.
    ///
    /// They are taken again while an expectation is awaited.
    pub latest_reads: Vec<(usize, PlannedStep)>,

    /// The optional steps that were skipped on this page, in case what they dismiss appears late.
    pub skipped_on_page: Vec<PlannedStep>,

    /// How many of the next steps belong to an optional `use` whose first step was skipped.
    pub steps_to_skip: usize,

    /// Whether the target of each `if` showed, by the number of its condition.
    decisions: HashMap<usize, bool>,

    pub typed_fields: TypedFields,

    /// The pictures of the steps, in an attempt that is traced.
    pub pictures: Option<StepPictures>,

    /// For each entry of `traced`, the number of the latest action before it.
    pub actions_before: Vec<usize>,

    /// Whether the last step was irreversible, and was found ready but not taken.
    pub is_at_preview: bool,
}

impl StepLog {
    /// Returns whether an earlier step has decided that this one is not taken.
    pub fn is_left_out(&self, planned: &PlannedStep) -> bool {
        let is_in_other_branch = planned
            .branch
            .is_some_and(|branch| self.decisions.get(&branch.condition) != Some(&branch.is_then));
        self.steps_to_skip > 0 || is_in_other_branch
    }

    /// Adds a step to the trace. It counts as failed until it ends, since the run may time out.
    pub fn begin_step(&mut self, planned: &PlannedStep) {
        self.element_picture = None;
        self.traced.push(TracedStep {
            number: planned.number,
            text: planned.step.to_string(),
            duration_ms: 0,
            remark: Some("failed".into()),
            details: StepDetails::default(),
        });
    }

    /// Notes how long the current step took before it failed.
    pub fn fail_step(&mut self, duration_ms: u64) {
        if let Some(traced) = self.traced.last_mut() {
            traced.duration_ms = duration_ms;
        }
    }

    /// Notes how the current step ended, and keeps its observation.
    pub fn end_step(
        &mut self,
        planned: &PlannedStep,
        outcome: StepOutcome,
        observation: StepObservation,
    ) {
        let condition = if self.is_left_out(planned) {
            None
        } else {
            planned.condition
        };
        if let Some(condition) = condition {
            self.decisions
                .insert(condition, outcome == StepOutcome::Done);
        }

        if let Some(traced) = self.traced.last_mut() {
            traced.duration_ms = observation.duration_ms;
            traced.remark = match outcome {
                StepOutcome::Done => None,
                StepOutcome::Skipped if condition.is_some() => Some("not there".into()),
                StepOutcome::Skipped => Some("skipped".into()),
                StepOutcome::Previewed => Some("ready, and not taken".into()),
            };
        }

        if self.steps_to_skip > 0 {
            self.steps_to_skip -= 1;
        } else if outcome == StepOutcome::Skipped {
            self.steps_to_skip = planned.dependent_steps;
        }

        self.is_at_preview = outcome == StepOutcome::Previewed;
        self.observations.push(StepObservation {
            skipped: outcome == StepOutcome::Skipped,
            ..observation
        });
    }

    /// Drops the observation of the last step. The step stays in the trace.
    pub fn forget_last_step(&mut self) {
        self.observations.pop();
        let count = self.observations.len();
        self.latest_reads.retain(|(index, _)| *index < count);
    }
}
