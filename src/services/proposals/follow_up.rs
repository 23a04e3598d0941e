//! Finds out what people have done with the proposals, and tries again those that were declined.

use indexmap::IndexMap;

use super::contents::members_of;
use super::service::Proposals;
use crate::formats::route::RouteSubject;
use crate::github::{DeclineReason, ReviewState};
use crate::health::ProposalState;
use crate::outcome::Proposal;
use crate::records::RepairState;
use crate::repair::Subject;
use crate::services::error::ServiceError;
use crate::skills::{Mode, Skill};
use crate::store::{StoreError, Stored};

impl Proposals<'_> {
    /// Notes each pull request that a person has merged or closed.
    pub async fn note_ended(&self) -> Result<(), ServiceError> {
        let all = self.environments.active_incidents().await?;
        let mut open = IndexMap::new();
        for located in &all {
            if let (Some(skill), Some(proposal)) = (
                located.incident.skill_to_propose(),
                located.incident.proposal(),
            ) {
                open.insert(skill, proposal);
            }
        }

        for (skill, proposal) in open {
            if let Some((state, listed_as)) = self.ending_of(proposal).await {
                let mut members = members_of(&skill, &all);
                members.retain(|member| member.located.incident.proposal() == Some(proposal));
                self.record_state(&members, &state, Some(listed_as)).await?;
            }
        }

        let improvements = self.records.improvements();
        for Stored {
            id,
            value: improvement,
            ..
        } in improvements.all().await?
        {
            if let (Some(change), Some(ProposalState::Open(proposal))) =
                (improvement.result.repair(), &improvement.proposal_state)
                && let Some((state, listed_as)) = self.ending_of(proposal).await
            {
                self.records
                    .repairs()
                    .note_state(&id, change, listed_as, None)
                    .await?;
                improvements
                    .modify(&id, |stored| stored.proposal_state = Some(state.clone()))
                    .await?;
            }
        }
        Ok(())
    }

    /// Returns how a person has ended a proposal, or `None` if it is open or GitHub does not say.
    async fn ending_of(&self, proposal: &Proposal) -> Option<(ProposalState, RepairState)> {
        match self.publisher().ok()?.state_of(proposal).await {
            Ok(ReviewState::Merged) => {
                Some((ProposalState::Merged(proposal.clone()), RepairState::Merged))
            }
            Ok(ReviewState::ClosedByPerson) => {
                let reason = DeclineReason::ClosedByPerson {
                    url: proposal.location.clone(),
                };
                Some((reason.into(), RepairState::Closed))
            }
            Ok(ReviewState::Open | ReviewState::Withdrawn) => None,
            Err(error) => {
                tracing::warn!("cannot look at {}: {error}", proposal.location);
                None
            }
        }
    }

    /// Tries each declined proposal again. The repository may be private by now, or a person may
    /// have reopened the pull request or taken their edit off its branch.
    pub async fn retry_declined(&self) -> Result<(), ServiceError> {
        let mut skills = Vec::new();
        for located in self.environments.active_incidents().await? {
            if located
                .incident
                .proposal_state
                .as_ref()
                .is_some_and(ProposalState::is_declined)
            {
                skills.extend(
                    located
                        .incident
                        .skill_to_propose()
                        .filter(|skill| !skills.contains(skill)),
                );
            }
        }
        for skill in skills {
            self.propose_repairs(&skill).await?;
        }

        for Stored {
            value: improvement, ..
        } in self.records.improvements().all().await?
        {
            if let (Some(change), Some(state @ ProposalState::Declined(_))) =
                (improvement.result.repair(), &improvement.proposal_state)
            {
                self.propose_and_report(change, Some(state)).await?;
            }
        }
        Ok(())
    }

    /// Returns a skill that is down as it would be with its proposed repair, and that proposal.
    ///
    /// GitHub is asked first, as a person may have closed the pull request a moment ago.
    pub(in crate::services) async fn waiting_repair(
        &self,
        skill: &Skill,
    ) -> Result<Option<(Skill, Proposal)>, StoreError> {
        let Some(Stored {
            value: incident, ..
        }) = self.records.incidents().open_for(skill.id()).await?
        else {
            return Ok(None);
        };
        let (Some(repair), Some(ProposalState::Open(proposal) | ProposalState::Merged(proposal))) =
            (incident.repair(), &incident.proposal_state)
        else {
            return Ok(None);
        };
        if skill.mode() != Mode::Route || !repair.still_applies(&self.workspace.root) {
            return Ok(None);
        }
        if let Some((_, RepairState::Closed)) = self.ending_of(proposal).await {
            return Ok(None);
        }

        let repaired = RouteSubject::new(skill, None)
            .load_skill(&repair.changes)
            .ok();
        Ok(repaired.map(|repaired| (repaired, proposal.clone())))
    }
}
