//! The stored recording of a passing check.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::reply_field::ReplyField;
use super::snapshots::{RecordedPage, StoredSnapshot};
use crate::browser::{Element, Landmark, Neighbours, PageSnapshot};
use crate::clock::Time;
use crate::http::is_write;
use crate::outcome::Outputs;
use crate::playwright::RecordedCall;
use crate::runner::decay::Effort;
use crate::runner::signature::Signature;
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

    /// The snapshots that the cases refer to, by id. They are loaded only for a repair.
    #[serde(skip)]
    pub snapshots: HashMap<String, Arc<PageSnapshot>>,
}

impl Baseline {
    /// Returns the calls of the first case of a test or a script.
    pub fn calls(&self) -> &[RecordedCall] {
        self.cases.first().map_or(&[], |case| &case.calls)
    }

    pub fn snapshot_ids(&self) -> BTreeSet<String> {
        let pages = self.cases.iter().flat_map(CaseRecording::pages);
        pages.filter_map(|page| page.snapshot_id.clone()).collect()
    }

    /// Drops each reference to a snapshot that is not available.
    pub fn retain_snapshots(&mut self, is_available: impl Fn(&String) -> bool) {
        if self.snapshot_ids().iter().all(&is_available) {
            return;
        }

        let mut cases = self.cases.to_vec();
        for page in cases.iter_mut().flat_map(CaseRecording::pages_mut) {
            page.snapshot_id.take_if(|id| !is_available(id));
        }
        self.cases = Scrubbed::new(&cases);
    }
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

    /// The page on which the route ended, if its last step acts.
    pub final_page: RecordedPage,

    /// One observation for each step of the cleanup, from the last pass that got through that step.
    pub cleanup: Vec<StepObservation>,

    /// Endpoints that failed or never answered, in a run that passed all the same.
    pub background: Vec<String>,

    /// Endpoints that were written to before any irreversible step.
    pub writes: Vec<String>,

    /// The writes that the site accepted after the sign-in. A baseline of version 0.1.0 lacks them.
    pub accepted_writes: Option<Vec<AcceptedWrite>>,

    /// Whether the cleanup's pages showed nothing that the run had typed. If so, a later run need
    /// not look for its own text there.
    pub hid_its_record: bool,

    /// The calls of a Playwright test or script. Those that are steps have an observation each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<RecordedCall>,

    /// Whether a test asserts nothing, so that it could prove no repair.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub asserts_nothing: bool,

    /// What the latest passes took, if an agent did the job.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub efforts: Vec<Effort>,
}

impl PlainData for CaseRecording {}

impl CaseRecording {
    fn pages(&self) -> impl Iterator<Item = &RecordedPage> {
        let observations = self.steps.iter().chain(&self.cleanup);
        observations
            .map(|observation| &observation.surroundings)
            .chain([&self.final_page])
    }

    pub fn pages_mut(&mut self) -> impl Iterator<Item = &mut RecordedPage> {
        let observations = self.steps.iter_mut().chain(&mut self.cleanup);
        observations
            .map(|observation| &mut observation.surroundings)
            .chain([&mut self.final_page])
    }

    /// Packs the snapshots that this run took, adds them to `packed`, and refers to them by id.
    pub(in crate::runner) fn pack_snapshots(
        &mut self,
        packed: &mut BTreeMap<String, StoredSnapshot>,
    ) {
        let run_id = self.run_id.clone();
        let mut previous: Option<(Arc<PageSnapshot>, String)> = None;

        for page in self.pages_mut() {
            let Some(snapshot) = page.snapshot.take() else {
                continue;
            };
            let id = match previous {
                Some((shared, id)) if Arc::ptr_eq(&shared, &snapshot) => id,
                _ => {
                    let stored = StoredSnapshot::pack(&snapshot, &run_id);
                    let id = stored.id();
                    packed.insert(id.clone(), stored);
                    id
                }
            };
            page.snapshot_id = Some(id.clone());
            previous = Some((snapshot, id));
        }
    }

    /// Scrubs the keys and numbers of the site's data, which [`Scrubbed::new`] leaves alone.
    pub(in crate::runner) fn with_scrubbed_data(mut self) -> Self {
        self.outputs = Scrubbed::outputs(&self.outputs, Coverage::ALL).into_inner();
        for observation in self.steps.iter_mut().chain(&mut self.cleanup) {
            if let Some(value) = &mut observation.value {
                *value = scrub_data(value, Coverage::ALL);
            }
            if let Some(response) = &mut observation.response {
                *response = scrub_data(response, Coverage::ALL);
            }
        }
        self
    }

    /// Returns whether a pass has got through all of the cleanup that `skill` has now.
    pub fn has_whole_cleanup_of(&self, skill: &Skill) -> bool {
        let mut reversible = skill
            .cleanup
            .iter()
            .take_while(|planned| !planned.step.irreversible);
        let mut recorded = self.cleanup.iter();
        reversible.all(|planned| {
            recorded.any(|observation| observation.step == *scrub(planned.step.describe()))
        })
    }

    /// Returns whether the run sent one write, and the site accepted none after the sign-in.
    pub fn only_writes_to_sign_in(&self) -> bool {
        self.writes.len() == 1 && self.accepted_writes.as_ref().is_some_and(Vec::is_empty)
    }

    /// Returns the accepted writes of this recording, if it took the steps that `skill` has now.
    pub(in crate::runner) fn accepted_writes_for(
        &self,
        skill: &Skill,
    ) -> Option<Vec<AcceptedWrite>> {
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

    /// The page around that element.
    pub surroundings: RecordedPage,

    /// What surrounded that element, in a baseline of version 0.1.0.
    #[serde(rename = "company")]
    pub neighbours: Neighbours,

    /// While the page gives the same stamp, the element need not be described again.
    pub stamp: Option<String>,

    /// Whether the element's words have been seen to differ from one pass to the next.
    pub name_is_data: bool,

    /// Whether the words beside the element have been seen to differ from one pass to the next.
    pub caption_is_data: bool,

    /// Whether the element has been seen in another row or card from one pass to the next.
    pub record_is_data: bool,

    /// The value that a `read` step gave.
    pub value: Option<Value>,

    /// The field of a JSON reply that held the same value.
    pub reply_field: Option<ReplyField>,

    /// The response to a `request` step.
    #[serde(rename = "reply")]
    pub response: Option<Value>,

    /// The endpoints of the calls to the site that the step caused.
    pub requests: Vec<String>,

    /// All that was sent from this step's action until the next. A baseline of version 0.1.0 has
    /// only the endpoints in `requests`.
    pub signatures: Vec<Signature>,

    /// The address at which the next step began, unless this step began there too.
    pub destination: Option<Signature>,

    /// The page after the step, if the step can lead somewhere.
    pub after: Option<Landmark>,

    /// The HTTP status of the new page or the response, if the step brought one.
    pub status: Option<u16>,

    pub duration_ms: u64,

    /// The part of the duration that passed until the step could be taken.
    pub wait_ms: u64,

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
    pub(in crate::runner) action: usize,

    /// Its method and path, with `*` in place of each id.
    pub(in crate::runner) endpoint: String,

    /// An accepted form is often redirected, while one with a mistake is shown again with a 200.
    pub(in crate::runner) was_redirected: bool,
}

impl AcceptedWrite {
    /// Returns whether both writes went to the same endpoint and were answered in the same way.
    pub(in crate::runner) fn is_like(&self, other: &Self) -> bool {
        self.endpoint == other.endpoint && self.was_redirected == other.was_redirected
    }
}
