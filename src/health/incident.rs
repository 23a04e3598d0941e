//! Incidents, and the rules for when to repair, propose, withdraw and notify.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::common_cause::CommonCause;
use super::notification_history::{NotificationHistory, RepairStatus};
use super::proposal_state::ProposalState;
use super::repair_attempt::{FixOrigin, RepairAttempt};
use crate::clock::{Backoff, Time};
use crate::outcome::{
    Cause, Proposal, Repair, RepairOutcome, RepairReport, Run, Suggestion, Verdict,
};
use crate::secret::Scrubbed;
use crate::store::Record;

/// The time from a skill's confirmed failure to its next pass.
///
/// An incident is stored under the id of its first run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Incident {
    pub opened_at: Time,
    pub closed_at: Option<Time>,

    /// The latest failure, or the latest error if there has been no failure.
    pub run: Run,

    /// The signature of that run's failure.
    pub signature: String,

    /// What that failure may have in common with others.
    #[serde(default)]
    pub common_cause: Option<CommonCause>,

    /// The digests of other skills' repairs that have been tried for that failure.
    #[serde(default)]
    pub tried_fixes: Vec<String>,

    /// A skill that this one `needs`, and that is down too.
    pub explained_by: Option<String>,

    #[serde(rename = "tried")]
    pub last_attempt: Option<RepairAttempt>,

    /// The skill under whose name a proposal may be open.
    #[serde(rename = "offered_for")]
    pub proposed_skill: Option<String>,

    /// The result of the latest attempt to publish or withdraw the current repair.
    #[serde(rename = "offer")]
    pub proposal_state: Option<ProposalState>,

    /// What has been reported so far, or `None` before the first message.
    #[serde(rename = "told")]
    pub notified: Option<NotificationHistory>,

    /// Whether a proof may have taken an irreversible step. If so, no later proof for this incident
    /// takes one.
    pub has_committed: bool,

    /// When the skill was found to be missing from the workspace.
    pub missing_since: Option<Time>,
}

impl Record for Incident {
    const KIND: &'static str = "incident";
}

/// An incident that is closed and needs no further action or message.
#[derive(Serialize, Deserialize)]
pub struct PastIncident(pub Incident);

impl Record for PastIncident {
    const KIND: &'static str = "past-incident";
}

/// What an incident needs next, apart from messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IncidentAction {
    Repair,
    Propose,
    Withdraw,
}

/// What a message reports about an incident.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum UpdateKind {
    Failure,
    Repair,
    Reminder,
    Recovery,
}

// Opening and closing.
impl Incident {
    /// Returns the skill's incident after `run`, given the one that was open before it.
    ///
    /// A pass closes the incident. A failure or an error opens one, or updates it.
    pub fn after_run(open: Option<Self>, run: &Run, signature: &str) -> Option<Self> {
        if run.verdict.passed() {
            let mut incident = open?;
            incident.close(run.started_at);
            return Some(incident);
        }

        // Another job held the site, so nothing was checked.
        if run.cause == Some(Cause::Busy) {
            return open;
        }

        let Some(mut incident) = open else {
            return Some(Self::new(run, signature));
        };

        // An error on our side says nothing new about a site that is known to be broken.
        if run.verdict == Verdict::Error && incident.run.verdict == Verdict::Fail {
            return Some(incident);
        }

        if incident.signature != signature {
            incident.tried_fixes.clear();
        }
        incident.run = run.clone();
        incident.signature = signature.to_owned();
        incident.explained_by = None;
        Some(incident)
    }

    fn new(run: &Run, signature: &str) -> Self {
        Self {
            opened_at: run.started_at,
            closed_at: None,
            run: run.clone(),
            signature: signature.to_owned(),
            common_cause: None,
            tried_fixes: Vec::new(),
            explained_by: None,
            last_attempt: None,
            proposed_skill: None,
            proposal_state: None,
            notified: None,
            has_committed: false,
            missing_since: None,
        }
    }

    fn close(&mut self, passed_at: Time) {
        self.closed_at = Some(passed_at);

        // Only an open proposal still matters. A failed one must not delay the withdrawal.
        if self.proposal().is_none() {
            self.proposal_state = None;
        }
    }

    /// Closes the incident without a recovery message, because its skill was removed.
    pub fn abandon(&mut self, now: Time) {
        self.closed_at = Some(now);
        if let Some(history) = &mut self.notified {
            history.recovery_reported = true;
        }
    }

    pub fn is_open(&self) -> bool {
        self.closed_at.is_none()
    }

    pub fn has_same_cause(&self, other: &Self) -> bool {
        self.common_cause.is_some() && self.common_cause == other.common_cause
    }

    /// Returns whether the incident is closed, with no proposal to withdraw and nothing to report.
    pub fn is_settled(&self) -> bool {
        let owes_recovery = self
            .notified
            .as_ref()
            .is_some_and(|history| !history.recovery_reported);
        !self.is_open() && self.proposed_skill.is_none() && !owes_recovery
    }

    /// Returns the skill whose failure explains this one, given the skills that this one `needs`.
    pub fn failed_dependency<'a>(
        &self,
        needs: &[&str],
        others: impl Iterator<Item = &'a Self>,
    ) -> Option<&'a str> {
        for other in others {
            let is_down = other.is_open() && other.run.verdict == Verdict::Fail;
            if !is_down || !needs.contains(&other.run.skill.as_str()) {
                continue;
            }

            // Two skills that need each other must not silence each other.
            let root_skill = other.explained_by.as_deref().unwrap_or(&other.run.skill);
            if root_skill != self.run.skill {
                return Some(root_skill);
            }
        }
        None
    }
}

// Repairs and proposals.
impl Incident {
    /// Returns the repair that the latest attempt found.
    pub fn repair(&self) -> Option<&Repair> {
        self.last_attempt.as_ref()?.result.repair()
    }

    /// Returns the open proposal.
    pub fn proposal(&self) -> Option<&Proposal> {
        self.proposal_state.as_ref()?.proposal()
    }

    /// Returns the action that is due now.
    pub fn next_action(&self, now: Time, backoff: Backoff) -> Option<IncidentAction> {
        if self.needs_repair_attempt() {
            return Some(IncidentAction::Repair);
        }

        if let Some(state) = &self.proposal_state
            && state.is_failed()
            && !state.is_retry_due(now, backoff)
        {
            return None;
        }

        if self.proposed_skill.is_some() && self.proposed_skill != self.skill_to_propose() {
            return Some(IncidentAction::Withdraw);
        }

        let is_unpublished = self
            .proposal_state
            .as_ref()
            .is_none_or(ProposalState::is_failed);
        if self.is_open() && self.repair().is_some() && is_unpublished {
            return Some(IncidentAction::Propose);
        }
        None
    }

    /// Returns the skill for which this incident wants a proposal to be open.
    pub fn skill_to_propose(&self) -> Option<String> {
        if !self.is_open() {
            return None;
        }

        let attempt = self.last_attempt.as_ref()?;
        match &attempt.result {
            RepairOutcome::Repaired(repair) => match &attempt.origin {
                Some(origin) => Some(origin.proposed_skill.clone()),
                None => Some(repair.skill.clone()),
            },
            // Any earlier repair no longer passes, and nothing has replaced it.
            RepairOutcome::NotRepaired(_) if attempt.interruptions == 0 => None,
            // The attempt proved nothing, so an earlier proposal stays.
            _ => self.proposed_skill.clone(),
        }
    }

    /// Returns what other skills that fail in the same way would take over from this incident.
    pub fn fix(&self) -> Option<FixOrigin> {
        if !self.is_open() {
            return None;
        }
        let repair = self.repair()?;
        let origin = self.last_attempt.as_ref()?.origin.clone();
        Some(origin.unwrap_or_else(|| FixOrigin {
            digest: repair.digest(),
            proposed_skill: repair.skill.clone(),
        }))
    }

    /// Returns whether a change to the skill could end the incident.
    pub fn is_repairable(&self) -> bool {
        self.is_open()
            && self.run.cause.is_some_and(Cause::is_repairable)
            && self.explained_by.is_none()
    }

    /// Returns whether the incident may soon be part of the proposal of another with its cause.
    pub fn may_join_a_repair(&self) -> bool {
        let was_left_out = self.repair().is_none() && !self.tried_fixes.is_empty();
        self.is_repairing() && !was_left_out
    }

    pub fn needs_repair_attempt(&self) -> bool {
        let was_attempted = self
            .last_attempt
            .as_ref()
            .is_some_and(|attempt| attempt.covers(&self.signature, self.run.started_at));

        self.is_repairable() && !was_attempted
    }

    /// Returns whether a repair is still being looked for, or proposed for the first time.
    pub fn is_repairing(&self) -> bool {
        let awaits_first_proposal = self.repair().is_some() && self.proposal_state.is_none();
        self.is_open() && (self.needs_repair_attempt() || awaits_first_proposal)
    }

    /// Returns the reason why there is no repair, or why the repair is not proposed.
    pub fn obstacle(&self) -> Option<&Scrubbed> {
        let attempt = self.last_attempt.as_ref()?;
        if attempt.result.repair().is_some() {
            return self.proposal_state.as_ref()?.obstacle();
        }

        // The reason was about a different failure.
        if attempt.signature != self.signature {
            return None;
        }
        attempt.result.reason()
    }

    /// Returns what the latest attempt found for the current failure, if that was no repair.
    pub fn suggestion(&self) -> Option<&Scrubbed<Suggestion>> {
        let attempt = self.last_attempt.as_ref()?;
        if attempt.signature != self.signature {
            return None;
        }
        attempt.suggestion.as_ref()
    }

    /// Records an attempt to repair the failure that has this `signature`.
    ///
    /// A new repair stays in the proposal that the earlier one was in.
    pub fn record_repair(&mut self, signature: &str, report: &RepairReport, now: Time) {
        let mut origin = self
            .last_attempt
            .as_ref()
            .and_then(|attempt| attempt.origin.clone());
        if let (Some(origin), Some(repair)) = (&mut origin, report.result.repair())
            && self.is_new_change(repair)
        {
            origin.digest = repair.digest();
        }
        self.record_repair_from(origin, signature, report, now);
    }

    /// Records the same, for a repair that is part of another skill's if it has an `origin`.
    pub fn record_repair_from(
        &mut self,
        origin: Option<FixOrigin>,
        signature: &str,
        report: &RepairReport,
        now: Time,
    ) {
        let mut attempt = RepairAttempt::new(signature, report, self.last_attempt.as_ref(), now);
        let Some(repair) = report.result.repair() else {
            self.last_attempt = Some(attempt);
            return;
        };

        // Even the same change is proposed again after a while, as the base branch may have moved.
        let is_stale = self.proposal().is_some()
            && self
                .last_attempt
                .as_ref()
                .is_some_and(|previous| previous.is_stale(now));
        let fails_elsewhere_anew = self
            .repair()
            .is_some_and(|previous| previous.proof.fails_on != repair.proof.fails_on);
        if self.is_new_change(repair) || is_stale || fails_elsewhere_anew {
            self.proposal_state = None;
        }

        attempt.origin = origin;
        self.last_attempt = Some(attempt);
        if self.proposed_skill.is_none() {
            self.proposed_skill = self.skill_to_propose();
        }
    }

    /// Has the repair proposed under its own skill's name.
    pub fn leave_shared_proposal(&mut self) {
        if let Some(attempt) = &mut self.last_attempt {
            attempt.origin = None;
        }
    }

    fn is_new_change(&self, repair: &Repair) -> bool {
        self.repair()
            .is_none_or(|previous| previous.changes != repair.changes)
    }
}

// Notifications.
impl Incident {
    /// Returns the update that has not been reported yet, and the time since which it is pending.
    pub fn pending_update(&self, now: Time, remind_every: Duration) -> Option<(UpdateKind, Time)> {
        if let Some(closed_at) = self.closed_at {
            // An incident that ended before it was reported needs no recovery message.
            let history = self.notified.as_ref()?;
            if history.recovery_reported {
                return None;
            }
            return Some((UpdateKind::Recovery, closed_at));
        }

        // The message about the failed dependency names this skill too.
        if self.explained_by.is_some() {
            return None;
        }

        let Some(history) = &self.notified else {
            let confirmed_at = self.opened_at + Duration::from_millis(self.run.duration_ms);
            return Some((UpdateKind::Failure, confirmed_at));
        };

        if let Some(cause) = self.run.cause
            && history.is_new_cause(cause)
        {
            return Some((UpdateKind::Failure, history.at));
        }

        if let Some(status) = self.repair_status()
            && history.is_new_repair_status(&status)
        {
            return Some((UpdateKind::Repair, history.at));
        }

        let remind_at = history.at + remind_every;
        let has_failed_since = self.run.started_at > history.at;
        if remind_at <= now && has_failed_since {
            return Some((UpdateKind::Reminder, remind_at));
        }
        None
    }

    /// Returns whether both have been reported, and in one thread.
    pub fn is_in_thread_of(&self, other: &Self) -> bool {
        match (&self.notified, &other.notified) {
            (Some(own), Some(other)) => own.thread == other.thread,
            _ => false,
        }
    }

    /// Records that a message has reported the incident's current state. `thread` is the
    /// `Message-ID` of the first message in its thread.
    pub fn record_notification(
        &mut self,
        thread: &str,
        subject: Option<&Scrubbed>,
        dependents: &[String],
        now: Time,
    ) {
        let repair_status = self.repair_status();
        let history = self
            .notified
            .get_or_insert_with(|| NotificationHistory::new(thread, now));

        history.at = now;
        history.recovery_reported = self.closed_at.is_some();
        history.add_run(&self.run);
        history.dependents.extend(dependents.iter().cloned());

        if history.subject.is_none() {
            history.subject = subject.cloned();
        }
        if let Some(status) = repair_status
            && history.is_new_repair_status(&status)
        {
            history.repair = Some(status);
        }
    }

    /// Returns what a message would say about the repair, or `None` if there is nothing to say yet.
    fn repair_status(&self) -> Option<RepairStatus> {
        match &self.last_attempt.as_ref()?.result {
            RepairOutcome::Healthy | RepairOutcome::NotAttempted(_) => None,
            RepairOutcome::NotRepaired(_) => Some(RepairStatus::default()),
            RepairOutcome::Repaired(repair) => {
                let state = self.proposal_state.as_ref()?;
                Some(RepairStatus {
                    digest: Some(repair.digest()),
                    proposal: state.proposal().map(|proposal| proposal.location.clone()),
                })
            }
        }
    }
}
