//! What the last passing run saw. Triage compares against it, and a repair searches from it.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::writes::AcceptedWrite;
use crate::browser::{Element, Landmark, Neighbours};
use crate::clock::Time;
use crate::http::is_write;
use crate::outcome::Outputs;
use crate::secret::{Coverage, Plain, Scrubbed, scrub_data};
use crate::store::Record;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Baseline {
    /// Of the files that ran.
    pub hash: String,
    pub at: Time,
    pub cases: Scrubbed<Vec<CaseRecording>>,
}

impl Record for Baseline {
    const KIND: &'static str = "baseline";
}

/// One case's way through the site.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CaseRecording {
    pub inputs: IndexMap<String, String>,
    pub run_id: String,
    pub outputs: Outputs,
    /// One for each step that was reached.
    pub steps: Vec<StepObservation>,
    /// Endpoints that failed or never answered, in a run that passed all the same.
    pub background: Vec<String>,
    /// Endpoints that were written to before any irreversible step.
    pub writes: Vec<String>,
    /// What the site accepted after the sign-in. A baseline of version 0.1.0 does not say.
    pub accepted_writes: Option<Vec<AcceptedWrite>>,
    /// The pages of its cleanup showed nothing that it had typed, so a later run need not look for that.
    pub hid_its_record: bool,
}

impl Plain for CaseRecording {}

impl CaseRecording {
    /// Scrubs the keys and numbers of what the site gave, which [`Scrubbed::new`] leaves alone.
    pub(super) fn with_scrubbed_data(mut self) -> Self {
        self.outputs = Scrubbed::outputs(&self.outputs, Coverage::ALL).into_inner();
        for sighting in &mut self.steps {
            for data in [&mut sighting.value, &mut sighting.reply]
                .into_iter()
                .flatten()
            {
                *data = scrub_data(data, Coverage::ALL);
            }
        }
        self
    }
}

/// What one step found, and what followed. Addresses on the site are paths.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StepObservation {
    /// As written, to find it again in a route that has been edited since.
    pub step: String,
    /// Where the step began.
    pub page: String,
    pub element: Option<Element>,
    pub company: Neighbours,
    /// While the page gives the same one, those two need not be worked out again.
    pub stamp: Option<String>,
    /// What a `read` gave.
    pub value: Option<Value>,
    /// What a `request` was answered with.
    pub reply: Option<Value>,
    /// Endpoints of the pages and calls on the site that the step caused.
    pub requests: Vec<String>,
    /// The page after it, for a step that can lead somewhere.
    pub after: Option<Landmark>,
    /// Of the new page or the reply, if it brought one.
    pub status: Option<u16>,
    pub duration_ms: u64,
    pub skipped: bool,
    /// The number of the action that it was, in the browser's traffic.
    #[serde(skip)]
    pub action: Option<usize>,
}

impl StepObservation {
    pub fn writes(&self) -> impl Iterator<Item = &String> {
        self.requests
            .iter()
            .filter(|endpoint| endpoint.split(' ').next().is_some_and(is_write))
    }
}
