//! What has been reported about an incident, so that nothing is reported twice.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use crate::clock::Time;
use crate::outcome::{Cause, Run};
use crate::secret::Scrubbed;

const MAX_REMEMBERED_RUNS: usize = 30;

/// A summary of all messages about one incident.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NotificationHistory {
    /// The `Message-ID` of the first message.
    pub thread: String,

    /// The subject of the first email. Later emails keep it, or Gmail would start a new
    /// conversation.
    #[serde(default)]
    pub subject: Option<Scrubbed>,

    /// When the latest message was written.
    pub at: Time,

    /// Every cause that a message has reported.
    pub causes: IndexSet<Cause>,

    /// What was last reported about the repair.
    pub repair: Option<RepairStatus>,

    /// Whether the recovery has been reported, or need not be.
    #[serde(rename = "recovery")]
    pub recovery_reported: bool,

    /// The ids of the latest runs that messages have mentioned, newest first.
    pub runs: Vec<String>,

    /// The skills that were reported as down because of this incident. A channel that was notified
    /// because of one of them must get the recovery too.
    pub dependents: BTreeSet<String>,
}

/// The facts about a repair whose change is worth a new message.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RepairStatus {
    /// The repair's digest, or `None` if no repair was found.
    pub(super) digest: Option<String>,

    /// The location of the open proposal.
    pub(super) proposal: Option<String>,
}

impl NotificationHistory {
    /// Starts a history whose thread begins with the message `message_id`.
    pub(super) fn new(message_id: &str, now: Time) -> Self {
        Self {
            thread: message_id.to_owned(),
            subject: None,
            at: now,
            causes: IndexSet::new(),
            repair: None,
            recovery_reported: false,
            runs: Vec::new(),
            dependents: BTreeSet::new(),
        }
    }

    /// Records that a message has reported this run and its cause.
    pub(super) fn add_run(&mut self, run: &Run) {
        self.runs.insert(0, run.run.clone());
        self.runs.truncate(MAX_REMEMBERED_RUNS);
        self.causes.extend(run.cause);
    }

    /// Returns whether this status of the repair is worth a new message.
    pub(super) fn is_new_repair_status(&self, status: &RepairStatus) -> bool {
        let Some(reported) = &self.repair else {
            return true;
        };
        if reported.digest != status.digest {
            return true;
        }

        // Someone who has the link to a repair need not hear that it was closed, or that it could
        // not be updated.
        status.proposal.is_some() && status.proposal != reported.proposal
    }

    /// Returns whether a failure with this cause is worth a new message.
    pub(super) fn is_new_cause(&self, cause: Cause) -> bool {
        // For example, the site fails after only errors on our side were reported.
        let is_new_verdict = self
            .causes
            .iter()
            .all(|reported| reported.verdict() != cause.verdict());

        // A block or a refused login stops the checks until somebody acts.
        let is_new_lockout_risk = cause.risks_lockout() && !self.causes.contains(&cause);

        is_new_verdict || is_new_lockout_risk
    }
}
