//! Opens a proposal for each proven change, and withdraws those that are no longer wanted.
//!
//! A proposal is a pull request, or a patch file when GitHub is not set up.

use std::time::Duration;

use tokio::sync::Notify;

use super::error::ServiceError;
use super::incidents::Incidents;
use crate::clock::{self, Backoff};
use crate::git;
use crate::github::{ProposalPublisher, PublishAttempt, PublishError};
use crate::health::{Event, Improvement, Incident, IncidentAction, Notice, ProposalState};
use crate::outcome::{Aim, Repair, RepairOutcome, RepairReport, Run};
use crate::records::{Records, RunRecord};
use crate::secret::scrub;
use crate::store::{Lock, StoreError, Stored};
use crate::workspace::Workspace;

/// How long to wait for another process that is opening or withdrawing a proposal.
const LOCK_TIMEOUT: Duration = Duration::from_secs(120);

/// What to do with a proven change that a command or an agent asked for.
#[derive(Clone, Copy, clap::Args)]
pub struct ChangeActions {
    /// Write a proven change to the skill's files
    #[arg(long)]
    pub apply: bool,
    /// Open a pull request for it, or write a patch when GitHub is not set up
    #[arg(long)]
    pub propose: bool,
}

/// Keeps the proposals in step with the incidents and the learned routes.
#[derive(Clone, Copy)]
pub struct Proposals<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) records: Records<'a>,
    pub(super) incidents: Incidents<'a>,
    pub(super) github_is_slow: &'a Notify,
}

impl<'a> Proposals<'a> {
    pub fn publisher(&self) -> Result<ProposalPublisher<'a>, ServiceError> {
        let workspace = self.workspace;
        Ok(ProposalPublisher {
            root: &workspace.root,
            state: &workspace.state,
            github: workspace.policy.as_ref()?.github.as_ref(),
            scope: workspace.scope(),
            github_is_slow: self.github_is_slow,
        })
    }

    /// Returns the signal that is given when a call to GitHub takes long.
    pub fn github_is_slow(&self) -> &'a Notify {
        self.github_is_slow
    }

    /// Returns the configured GitHub token, for git.
    pub async fn git_credentials(self) -> Option<git::Credentials> {
        match self.publisher().ok()?.git_credentials().await {
            Ok(credentials) => credentials,
            Err(error) => {
                tracing::warn!("git gets no token: {error}");
                None
            }
        }
    }

    /// Opens and withdraws every proposal that is due.
    pub async fn publish_due(&self, backoff: Backoff) -> Result<(), ServiceError> {
        self.publish_repairs(backoff).await?;
        self.publish_improvements(backoff).await
    }

    async fn publish_repairs(&self, backoff: Backoff) -> Result<(), ServiceError> {
        let all = self.incidents.active().await?;
        for stored in &all {
            let incident = &stored.value;
            match incident.next_action(clock::now(), backoff) {
                Some(IncidentAction::Propose) => {
                    if let Some(repair) = incident.repair() {
                        self.propose_repair(&stored.id, repair, &incident.run)
                            .await?;
                    }
                }
                Some(IncidentAction::Withdraw) => self.withdraw(stored, &all).await?,
                Some(IncidentAction::Repair) | None => {}
            }
        }
        Ok(())
    }

    async fn publish_improvements(&self, backoff: Backoff) -> Result<(), ServiceError> {
        for Stored {
            id,
            value: improvement,
            ..
        } in self.records.improvements().all().await?
        {
            // A change no longer fits once it is merged, or the files have been edited.
            let change = improvement.result.repair();
            if change.is_some_and(|change| !change.still_applies(&self.workspace.root)) {
                self.records.improvements().delete(&id).await?;
                continue;
            }

            if let Some(change) = improvement.change_to_propose(clock::now(), backoff) {
                let state = self
                    .propose_improvement(change, improvement.proposal_state.as_ref())
                    .await?;
                self.records
                    .notices()
                    .raise(improvement_notice(change, &state))
                    .await?;
            }
        }
        Ok(())
    }

    /// Returns the proposals that could not be opened or withdrawn, and will be tried again.
    pub async fn failed(&self) -> Result<Vec<ProposalState>, StoreError> {
        let mut states = Vec::new();
        for incident in self.incidents.active().await? {
            states.extend(incident.value.proposal_state);
        }
        for improvement in self.records.improvements().all().await? {
            states.extend(improvement.value.proposal_state);
        }

        states.retain(has_failed);
        Ok(states)
    }

    /// Describes the first repair whose proposal could not be opened or withdrawn.
    pub async fn first_failure(&self) -> Result<Option<String>, StoreError> {
        for Stored {
            value: incident, ..
        } in self.records.incidents().all().await?
        {
            if let Some(ProposalState::Failed { error, .. }) = incident.proposal_state {
                let skill = incident.run.skill;
                return Ok(Some(format!(
                    "the proposal for {skill} is waiting: {error}"
                )));
            }
        }
        Ok(None)
    }

    /// Makes every proposal that failed due now.
    pub async fn retry_now(&self) -> Result<(), StoreError> {
        let now = clock::now();
        let make_due = |state: &mut Option<ProposalState>| {
            if let Some(state) = state {
                state.end_backoff(now);
            }
        };

        let incidents = self.records.incidents();
        for stored in incidents.all().await? {
            if stored.value.proposal_state.as_ref().is_some_and(has_failed) {
                incidents
                    .modify(&stored.id, |incident| {
                        make_due(&mut incident.proposal_state)
                    })
                    .await?;
            }
        }

        let improvements = self.records.improvements();
        for stored in improvements.all().await? {
            if stored.value.proposal_state.as_ref().is_some_and(has_failed) {
                improvements
                    .modify(&stored.id, |improvement| {
                        make_due(&mut improvement.proposal_state)
                    })
                    .await?;
            }
        }
        Ok(())
    }

    /// Stores the outcome of learning or optimising a route. A change in it is then proposed.
    pub(super) async fn record_improvement(
        &self,
        id: &str,
        result: RepairOutcome,
    ) -> Result<(), StoreError> {
        let hash = self.workspace.skill(id).map(|skill| skill.hash.clone());
        let improvement = Improvement {
            hash: hash.unwrap_or_default(),
            at: clock::now(),
            result,
            proposal_state: None,
        };
        self.records.improvements().put(id, &improvement).await
    }

    /// Proposes or applies the change in a report, as a command or an agent asked.
    ///
    /// `failure` is the check that the change repairs, if it is a repair. Returns what became of
    /// the proposal, if one was made.
    pub async fn act_on(
        &self,
        report: &RepairReport,
        failure: Option<&RunRecord>,
        actions: ChangeActions,
    ) -> Result<Option<ProposalState>, ServiceError> {
        let Some(change) = report.result.repair() else {
            return Ok(None);
        };

        let mut state = None;
        if actions.propose {
            state = Some(self.propose_now(change, failure).await?);
        }
        if actions.apply {
            change.apply(&self.workspace.root)?;
        }
        Ok(state)
    }

    /// Proposes a change that a command found. It is stored first, so that a daemon can try again.
    async fn propose_now(
        &self,
        change: &Repair,
        failure: Option<&RunRecord>,
    ) -> Result<ProposalState, ServiceError> {
        let outcome = RepairOutcome::Repaired(Box::new(change.clone()));

        // A skill whose cleanup alone is repaired passes, and so has no incident.
        let Some(RunRecord { run, trace }) = failure.filter(|check| !check.run.verdict.passed())
        else {
            self.record_improvement(&change.skill, outcome).await?;
            return self.propose_improvement(change, None).await;
        };
        let Some(open) = self.records.incidents().open_for(&run.skill).await? else {
            return self.publish(change, Some(run), None).await;
        };

        let report = RepairReport::from(outcome);
        let record = |incident: &mut Incident| {
            incident.record_repair(&trace.signature, &report, clock::now())
        };
        self.records.incidents().modify(&open.id, record).await?;
        self.propose_repair(&open.id, change, run).await
    }

    async fn propose_repair(
        &self,
        incident_id: &str,
        repair: &Repair,
        run: &Run,
    ) -> Result<ProposalState, ServiceError> {
        let incidents = self.records.incidents();
        let earlier = incidents
            .get(incident_id)
            .await?
            .and_then(|incident| incident.proposal_state);
        let state = self.publish(repair, Some(run), earlier.as_ref()).await?;

        let record_state = |incident: &mut Incident| {
            // Another repair may have taken this one's place meanwhile.
            if incident.repair().map(Repair::digest) == Some(repair.digest()) {
                incident.proposal_state = Some(state.clone());
            }
        };
        incidents.modify(incident_id, record_state).await?;
        Ok(state)
    }

    async fn propose_improvement(
        &self,
        change: &Repair,
        earlier: Option<&ProposalState>,
    ) -> Result<ProposalState, ServiceError> {
        let state = self.publish(change, None, earlier).await?;

        let record_state =
            |improvement: &mut Improvement| improvement.proposal_state = Some(state.clone());
        self.records
            .improvements()
            .modify(&change.skill, record_state)
            .await?;
        Ok(state)
    }

    /// Opens or updates the proposal of a change. `earlier` is what came of the last attempt.
    async fn publish(
        &self,
        change: &Repair,
        failure: Option<&Run>,
        earlier: Option<&ProposalState>,
    ) -> Result<ProposalState, ServiceError> {
        let _lock = self.lock().await?;
        let attempt = if earlier.is_some() {
            PublishAttempt::Retry
        } else {
            PublishAttempt::First
        };
        let result = self.publisher()?.publish(change, failure, attempt).await;
        let state = result.unwrap_or_else(|error| failed_state(earlier, &error));

        if let Some(proposal) = state.proposal() {
            tracing::info!("{}: proposed {}", change.skill, proposal.location);
            // The repair of a shared route is listed under the skill that failed.
            let skill = failure.map_or(&change.skill, |run| &run.skill);
            self.records
                .repairs()
                .note_proposal(skill, change, proposal)
                .await?;
        }
        if let Some(reason) = state.obstacle() {
            tracing::warn!("{}: not proposed: {reason}", change.skill);
        }
        Ok(state)
    }

    /// Withdraws an incident's proposal. It stays open while another incident still wants it.
    async fn withdraw(
        &self,
        stored: &Stored<Incident>,
        all: &[Stored<Incident>],
    ) -> Result<(), ServiceError> {
        let Some(skill) = &stored.value.proposed_skill else {
            return Ok(());
        };
        let is_still_wanted = all
            .iter()
            .any(|other| other.value.skill_to_propose().as_ref() == Some(skill));

        let _lock = self.lock().await?;
        let mut result = Ok(());
        if !is_still_wanted {
            let reason = self.reason_to_withdraw(&stored.value);
            result = self.publisher()?.withdraw(skill, reason).await;
        }

        let record_result = |incident: &mut Incident| match &result {
            Ok(()) => {
                incident.proposed_skill = incident.skill_to_propose();
                incident.proposal_state = None;
            }
            Err(error) => {
                incident.proposal_state =
                    Some(failed_state(incident.proposal_state.as_ref(), error))
            }
        };
        Ok(self
            .records
            .incidents()
            .modify(&stored.id, record_result)
            .await?)
    }

    fn reason_to_withdraw(&self, incident: &Incident) -> &'static str {
        if incident.closed_at.is_none() {
            "the site or the route has changed again, and this change is no longer proven"
        } else if self.workspace.skills.contains_key(&incident.run.skill) {
            "the skill passes again without this change"
        } else {
            "the skill no longer exists"
        }
    }

    /// Waits until no other process is opening or withdrawing a proposal.
    async fn lock(&self) -> Result<Lock, StoreError> {
        self.records
            .lock("proposals", LOCK_TIMEOUT)
            .await?
            .ok_or(StoreError::Busy)
    }
}

fn has_failed(state: &ProposalState) -> bool {
    matches!(state, ProposalState::Failed { .. })
}

fn failed_state(earlier: Option<&ProposalState>, error: &PublishError) -> ProposalState {
    ProposalState::failed(
        earlier,
        scrub(&error.message),
        error.not_before,
        clock::now(),
    )
}

/// Returns the notice that a change with no incident is ready, or could not be proposed.
fn improvement_notice(change: &Repair, state: &ProposalState) -> Notice {
    let link = state.proposal().map_or("", |proposal| &proposal.location);
    let what = match change.aim {
        Aim::Repair => "A repair of the cleanup",
        Aim::Learn | Aim::Optimize(_) => "A new route",
    };
    let detail = match state.obstacle() {
        Some(reason) => format!("{what} was proven, and could not be proposed: {reason}"),
        None => format!("{what} was proven, and is ready for review: {link}"),
    };

    Notice {
        proposal: state.proposal().cloned(),
        fingerprint: format!("{} {link}", change.digest()),
        ..Notice::new(
            Event::Improvement,
            Some(&change.skill),
            &detail,
            clock::now(),
        )
    }
}
