//! The entry points of the proposals, and what its parts share.

use std::time::Duration;

use tokio::sync::Notify;

use crate::clock::{self, Backoff};
use crate::git;
use crate::github::{ChangeSet, Part, ProposalPublisher, PublishAttempt, PublishError};
use crate::health::{Incident, ProposalState};
use crate::outcome::{Repair, RepairOutcome, RepairReport};
use crate::records::EvidenceFiles;
use crate::records::{Records, RepairState, RunRecord};
use crate::secret::scrub;
use crate::services::environments::Environments;
use crate::services::error::ServiceError;
use crate::store::{Lock, StoreError};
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

/// Keeps the proposals in step with the incidents of all environments, and the learned routes.
#[derive(Clone, Copy)]
pub struct Proposals<'a> {
    pub(in crate::services) workspace: &'a Workspace,
    pub(in crate::services) records: Records<'a>,
    pub(in crate::services) evidence: EvidenceFiles<'a>,
    pub(in crate::services) environments: Environments<'a>,
    pub(in crate::services) github_is_slow: &'a Notify,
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

    /// Returns the proposals that could not be opened or withdrawn, and will be tried again.
    pub async fn failed(&self) -> Result<Vec<ProposalState>, StoreError> {
        let mut states = Vec::new();
        for located in self.environments.active_incidents().await? {
            states.extend(located.incident.proposal_state);
        }
        for improvement in self.records.improvements().all().await? {
            states.extend(improvement.value.proposal_state);
        }

        states.retain(ProposalState::is_failed);
        Ok(states)
    }

    /// Describes the first repair whose proposal could not be opened or withdrawn.
    pub async fn first_failure(&self) -> Result<Option<String>, StoreError> {
        for environment in self.environments.all() {
            for stored in environment.records.incidents().all().await? {
                if let Some(ProposalState::Failed { error, .. }) = stored.value.proposal_state {
                    let skill = stored.value.run.skill;
                    return Ok(Some(format!(
                        "the proposal for {skill} is waiting: {error}"
                    )));
                }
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

        for environment in self.environments.all() {
            let incidents = environment.records.incidents();
            for stored in incidents.all().await? {
                if stored
                    .value
                    .proposal_state
                    .as_ref()
                    .is_some_and(ProposalState::is_failed)
                {
                    incidents
                        .modify(&stored.id, |incident| {
                            make_due(&mut incident.proposal_state)
                        })
                        .await?;
                }
            }
        }

        let improvements = self.records.improvements();
        for stored in improvements.all().await? {
            if stored
                .value
                .proposal_state
                .as_ref()
                .is_some_and(ProposalState::is_failed)
            {
                improvements
                    .modify(&stored.id, |improvement| {
                        make_due(&mut improvement.proposal_state)
                    })
                    .await?;
            }
        }
        Ok(())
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

        // The next check would run a script that nobody has read.
        if actions.apply && change.is_proven() {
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
        let set = ChangeSet::new(
            &change.skill,
            Part {
                change,
                failure: Some(run),
            },
        );
        let incidents = self.records.incidents();
        let Some(open) = incidents.open_for(&run.skill).await? else {
            return self.publish_alone(&run.skill, set, None).await;
        };

        let report = RepairReport::from(outcome);
        let record = |incident: &mut Incident| {
            incident.record_repair(&trace.signature, &report, clock::now())
        };
        incidents.modify(&open.id, record).await?;

        let skill = incidents
            .get(&open.id)
            .await?
            .and_then(|incident| incident.skill_to_propose());
        self.propose_repairs(skill.as_ref().unwrap_or(&change.skill))
            .await?;
        match incidents
            .get(&open.id)
            .await?
            .and_then(|incident| incident.proposal_state)
        {
            Some(state) => Ok(state),
            // The skill has passed meanwhile.
            None => self.publish_alone(&run.skill, set, None).await,
        }
    }

    /// Publishes a change that no incident tracks. It was searched for under the id `skill`.
    pub(super) async fn publish_alone(
        &self,
        skill: &str,
        mut set: ChangeSet<'_>,
        earlier: Option<&ProposalState>,
    ) -> Result<ProposalState, ServiceError> {
        let _lock = self.lock().await?;
        let fails_on = set.first().change.proof.fails_on.iter().map(String::as_str);
        set.breaks = fails_on
            .filter(|name| self.workspace.must_not_break(name))
            .collect();
        set.link = self.workspace.link_to_skill(skill);
        set.pictures = self.pictures_of(set.first().change).await;

        let state = self.publish(&set, earlier).await?;
        if let Some(proposal) = state.proposal() {
            self.records
                .repairs()
                .note_state(
                    skill,
                    set.first().change,
                    RepairState::Waiting,
                    Some(proposal),
                )
                .await?;
        }
        Ok(state)
    }

    /// Opens or updates a proposal, under the lock. `earlier` is what came of the last attempt.
    pub(super) async fn publish(
        &self,
        set: &ChangeSet<'_>,
        earlier: Option<&ProposalState>,
    ) -> Result<ProposalState, ServiceError> {
        let attempt = match earlier {
            Some(_) => PublishAttempt::Retry,
            None => PublishAttempt::First,
        };
        let result = self.publisher()?.publish(set, attempt).await;
        let state = result.unwrap_or_else(|error| failed_state(earlier, &error));

        let skill = &set.combined.skill;
        if let Some(proposal) = state.proposal() {
            tracing::info!("{skill}: proposed {}", proposal.location);
        }
        if let Some(reason) = state.obstacle()
            && earlier != Some(&state)
        {
            tracing::warn!("{skill}: not proposed: {reason}");
        }
        Ok(state)
    }

    /// Waits until no other process is opening or withdrawing a proposal.
    pub(super) async fn lock(&self) -> Result<Lock, StoreError> {
        self.records
            .lock("proposals", LOCK_TIMEOUT)
            .await?
            .ok_or(StoreError::Busy)
    }
}

pub(super) fn failed_state(earlier: Option<&ProposalState>, error: &PublishError) -> ProposalState {
    ProposalState::failed(
        earlier,
        scrub(&error.message),
        error.not_before,
        clock::now(),
    )
}
