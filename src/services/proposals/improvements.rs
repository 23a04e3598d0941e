//! Proposes the changes that belong to no incident: new routes, guides and cleanups.

use super::service::Proposals;
use crate::clock::{self, Backoff};
use crate::github::{ChangeSet, Part};
use crate::health::{Event, Improvement, Notice, ProposalState};
use crate::outcome::{Aim, Repair, RepairOutcome};
use crate::records::RepairState;
use crate::services::error::ServiceError;
use crate::store::{StoreError, Stored};

impl Proposals<'_> {
    /// Stores the outcome of learning or optimising a route. A change in it is then proposed.
    pub(in crate::services) async fn record_improvement(
        &self,
        id: &str,
        result: RepairOutcome,
    ) -> Result<(), StoreError> {
        let is_for_guide = result
            .repair()
            .is_some_and(|change| change.aim == Aim::Repair && change.proof.of_text);
        self.store_improvement(id, result, is_for_guide).await
    }

    /// Stores the outcome of repairing a guide that is out of date.
    pub(in crate::services) async fn record_guide_repair(
        &self,
        id: &str,
        result: RepairOutcome,
    ) -> Result<(), StoreError> {
        let is_for_guide = true;
        self.store_improvement(id, result, is_for_guide).await
    }

    async fn store_improvement(
        &self,
        id: &str,
        result: RepairOutcome,
        is_for_guide: bool,
    ) -> Result<(), StoreError> {
        let hash = self.workspace.skill(id).map(|skill| skill.hash.clone());
        let improvement = Improvement {
            hash: hash.unwrap_or_default(),
            at: clock::now(),
            result,
            is_for_guide,
            proposal_state: None,
        };
        self.records.improvements().put(id, &improvement).await
    }

    pub(super) async fn publish_improvements(&self, backoff: Backoff) -> Result<(), ServiceError> {
        let root = &self.workspace.root;
        for Stored {
            id,
            value: improvement,
            ..
        } in self.records.improvements().all().await?
        {
            // A change no longer fits once it is merged, or the files have been edited.
            if let Some(change) = improvement
                .result
                .repair()
                .filter(|change| !change.still_applies(root))
            {
                let state = if change.is_applied(root) {
                    RepairState::Merged
                } else {
                    RepairState::Withdrawn
                };
                self.records
                    .repairs()
                    .note_state(&id, change, state, None)
                    .await?;
                self.records.improvements().delete(&id).await?;
                continue;
            }

            if let Some(change) = improvement.change_to_propose(clock::now(), backoff) {
                self.propose_and_report(change, improvement.proposal_state.as_ref())
                    .await?;
            }
        }
        Ok(())
    }

    pub(super) async fn propose_and_report(
        &self,
        change: &Repair,
        earlier: Option<&ProposalState>,
    ) -> Result<(), ServiceError> {
        let state = self.propose_improvement(change, earlier).await?;

        // That a change is still declined is no news.
        if state.proposal().is_some() || !earlier.is_some_and(ProposalState::is_declined) {
            self.records
                .notices()
                .raise(improvement_notice(change, &state))
                .await?;
        }
        Ok(())
    }

    pub(super) async fn propose_improvement(
        &self,
        change: &Repair,
        earlier: Option<&ProposalState>,
    ) -> Result<ProposalState, ServiceError> {
        let set = ChangeSet::new(
            &change.skill,
            Part {
                change,
                failure: None,
            },
        );
        let state = self.publish_alone(&change.skill, set, earlier).await?;

        let record_state =
            |improvement: &mut Improvement| improvement.proposal_state = Some(state.clone());
        self.records
            .improvements()
            .modify(&change.skill, record_state)
            .await?;
        Ok(state)
    }
}

/// Returns the notice that a change with no incident is ready, or could not be proposed.
fn improvement_notice(change: &Repair, state: &ProposalState) -> Notice {
    let link = state.proposal().map_or("", |proposal| &proposal.location);
    let what = match change.aim {
        Aim::Repair if change.proof.of_text => "Its SKILL.md is out of date. A repair",
        Aim::Repair => "A repair of the cleanup",
        _ if change.proof.of_text => "A better SKILL.md",
        Aim::Learn | Aim::Optimize(_) => "A new route",
    };
    let how = if change.is_proven() {
        "was proven"
    } else {
        "changes a script that was not run"
    };
    let detail = match state.obstacle() {
        Some(reason) => format!("{what} {how}, and could not be proposed: {reason}"),
        None => format!("{what} {how}, and is ready for review: {link}"),
    };

    Notice {
        proposal: state.proposal().cloned(),
        is_about_guide: change.proof.of_text,
        fingerprint: format!("{} {link}", change.digest()),
        ..Notice::new(
            Event::Improvement,
            Some(&change.skill),
            &detail,
            clock::now(),
        )
    }
}
