//! What one attempt at one case came to.

use std::time::Duration;

use crate::clock::Time;
use crate::outcome::{Outputs, Trace};
use crate::runner::baseline::CaseRecording;
use crate::runner::cleanup::CleanupFailure;
use crate::runner::decay::{Decay, GuideUse};
use crate::runner::fault::Fault;
use crate::runner::triage::failure::Failure;

/// The result of an attempt. It is scrubbed when the run is summarised.
#[derive(Default)]
pub struct AttemptResult {
    pub failure: Option<Failure>,

    pub outputs: Outputs,

    pub recording: CaseRecording,

    /// The time that snapshots of the pages took, which says nothing about the site.
    pub snapshot_time: Duration,

    /// The time that a test spent waiting for its runner, and for the other tests of its batch.
    pub waiting_time: Duration,

    pub trace: Trace,

    /// Whether an irreversible step was sent.
    pub committed: bool,

    /// Whether anything went out that may have changed the site.
    pub may_have_written: bool,

    /// Whether the route broke, and a model went on from there.
    pub fell_back: bool,

    /// Whether it stopped before an irreversible step, and so could not judge the contract.
    pub is_unjudged: bool,

    /// Whether the contract held on the first page, before the job was done.
    pub held_on_first_page: bool,

    /// How the guide has served, if an agent has followed it.
    pub guide_use: Option<GuideUse>,

    pub decay: Decay,

    /// Whether another check has just confirmed the same failure.
    pub is_known_drift: bool,

    /// The earliest expiry among the certificates of the skill's hosts.
    pub certificate_expires: Option<Time>,

    pub cleanup_failure: Option<CleanupFailure>,

    /// Why the session could not be saved.
    pub session_failure: Option<Fault>,

    /// The cookies of a failed attempt that look like credentials, to be scrubbed from its report.
    pub cookies_to_hide: Vec<String>,
}

impl AttemptResult {
    /// Returns whether the cleanup failed to remove what this attempt made.
    pub fn has_left_a_record(&self) -> bool {
        self.cleanup_failure
            .as_ref()
            .is_some_and(|failure| failure.left_a_record)
    }
}

impl From<Failure> for AttemptResult {
    fn from(failure: Failure) -> Self {
        Self {
            failure: Some(failure),
            ..Self::default()
        }
    }
}
