//! What the last passing run saw. Triage compares against it, and a repair searches from it.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::browser::{Element, Landmark, Neighbours};
use crate::clock::Time;
use crate::http::is_write;
use crate::outcome::Outputs;
use crate::secret::{Coverage, PlainData, Scrubbed, scrub, scrub_data};
use crate::skills::Skill;
use crate::store::Record;

/// The stored recording of a skill's last passing check.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Baseline {
    /// The hash of the skill's files that ran.
    pub hash: String,

    /// When the check started.
    pub at: Time,

    pub cases: Scrubbed<Vec<CaseRecording>>,
}

impl Record for Baseline {
    const KIND: &'static str = "baseline";
}

/// What happened in one execution of one case.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CaseRecording {
    pub inputs: IndexMap<String, String>,

    pub run_id: String,

    pub outputs: Outputs,

    /// One observation for each step that was reached.
    pub steps: Vec<StepObservation>,

    /// Endpoints that failed or never answered, in a run that passed all the same.
    pub background: Vec<String>,

    /// Endpoints that were written to before any irreversible step.
    pub writes: Vec<String>,

    /// The writes that the site accepted after the sign-in. A baseline of version 0.1.0 lacks them.
    pub accepted_writes: Option<Vec<AcceptedWrite>>,

    /// Whether the cleanup's pages showed nothing that the run had typed. If so, a later run need
    /// not look for its own text there.
    pub hid_its_record: bool,
}

impl PlainData for CaseRecording {}

impl CaseRecording {
    /// Scrubs the keys and numbers of the site's data, which [`Scrubbed::new`] leaves alone.
    pub(super) fn with_scrubbed_data(mut self) -> Self {
        self.outputs = Scrubbed::outputs(&self.outputs, Coverage::ALL).into_inner();
        for observation in &mut self.steps {
            if let Some(value) = &mut observation.value {
                *value = scrub_data(value, Coverage::ALL);
            }
            if let Some(response) = &mut observation.response {
                *response = scrub_data(response, Coverage::ALL);
            }
        }
        self
    }

    /// Returns the accepted writes of this recording, if it took the steps that `skill` has now.
    pub(super) fn accepted_writes_for(&self, skill: &Skill) -> Option<Vec<AcceptedWrite>> {
        let steps_before_preview = skill
            .steps
            .iter()
            .take_while(|planned| !planned.step.irreversible)
            .count();
        if self.steps.len() < steps_before_preview {
            return None;
        }

        for (observation, planned) in self.steps.iter().zip(&skill.steps) {
            if observation.step != *scrub(planned.step.describe()) {
                return None;
            }
        }
        self.accepted_writes.clone()
    }
}

/// What one step found, and what followed from it. URLs on the site are kept as paths.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StepObservation {
    /// The step as it is written, by which it is found again in a route that has been edited.
    pub step: String,

    /// The page on which the step began.
    pub page: String,

    /// The element that the step used.
    pub element: Option<Element>,

    /// What surrounded that element.
    #[serde(rename = "company")]
    pub neighbours: Neighbours,

    /// While the page gives the same stamp, the element and its neighbours need not be described
    /// again.
    pub stamp: Option<String>,

    /// The value that a `read` step gave.
    pub value: Option<Value>,

    /// The response to a `request` step.
    #[serde(rename = "reply")]
    pub response: Option<Value>,

    /// The endpoints of the calls to the site that the step caused.
    pub requests: Vec<String>,

    /// The page after the step, if the step can lead somewhere.
    pub after: Option<Landmark>,

    /// The HTTP status of the new page or the response, if the step brought one.
    pub status: Option<u16>,

    pub duration_ms: u64,

    pub skipped: bool,

    /// The step's action number in the traffic, if it sent something.
    #[serde(skip)]
    pub action: Option<usize>,
}

impl StepObservation {
    /// Returns the endpoints that the step wrote to.
    pub fn writes(&self) -> impl Iterator<Item = &String> {
        self.requests.iter().filter(|endpoint| {
            let method = endpoint.split(' ').next();
            method.is_some_and(is_write)
        })
    }
}

/// A write that the site accepted, after any sign-in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AcceptedWrite {
    /// The number of the action that sent it.
    pub(super) action: usize,

    /// Its method and path, with `*` in place of each id.
    pub(super) endpoint: String,

    /// An accepted form is often redirected, while one with a mistake is shown again with a 200.
    pub(super) was_redirected: bool,
}

impl AcceptedWrite {
    /// Returns whether both writes went to the same endpoint and were answered in the same way.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.endpoint == other.endpoint && self.was_redirected == other.was_redirected
    }
}
