//! Keeps one proposal open for the incidents that share a fix, and withdraws it after the last.
//!
//! A proposal is known by the skill that it is named after.

use std::time::Duration;

use indexmap::IndexSet;

use super::contents::{Member, members_of};
use super::service::{Proposals, failed_state};
use crate::clock::{self, Backoff};
use crate::github::{DeclineReason, ReviewState};
use crate::health::{Incident, IncidentAction, ProposalState};
use crate::outcome::{Aim, Repair};
use crate::records::RepairState;
use crate::services::environments::LocatedIncident;
use crate::services::error::ServiceError;
use crate::store::StoreError;

/// A proposal waits for more skills for as long as one joins it this often.
const WAIT_FOR_NEXT_SKILL: Duration = Duration::from_secs(30);

/// A skill that has recovered stays in a shared proposal this long, as the others may follow it.
const WAIT_FOR_OTHER_RECOVERIES: Duration = Duration::from_mins(2);

impl Proposals<'_> {
    pub(super) async fn publish_repairs(&self, backoff: Backoff) -> Result<(), ServiceError> {
        let mut all = self.environments.active_incidents().await?;
        let to_withdraw = skills_with_action(&all, IncidentAction::Withdraw, backoff);
        for skill in &to_withdraw {
            self.withdraw(skill, &all, backoff).await?;
        }
        if !to_withdraw.is_empty() {
            all = self.environments.active_incidents().await?;
        }

        for skill in skills_with_action(&all, IncidentAction::Propose, backoff) {
            if backoff == Backoff::Skip || !is_still_growing(&members_of(&skill, &all), &all) {
                self.propose_repairs(&skill).await?;
            }
        }
        Ok(())
    }

    /// Makes the proposal that is named after `skill` hold the repairs of all its incidents.
    pub(super) async fn propose_repairs(&self, skill: &str) -> Result<(), ServiceError> {
        let _lock = self.lock().await?;
        let all = self.environments.active_incidents().await?;
        let contents = self.contents_of(skill, &all).await;

        for (member, reason) in contents.excluded {
            self.exclude(member, reason).await?;
        }
        let Some(set) = &contents.set else {
            return Ok(());
        };

        let mut states = contents
            .included
            .iter()
            .filter_map(|member| member.located.incident.proposal_state.as_ref());
        let earlier = states
            .clone()
            .find(|state| state.is_failed())
            .or_else(|| states.find(|state| state.is_declined()));
        let state = self.publish(set, earlier).await?;
        self.record_state(
            &contents.included,
            &state,
            state.proposal().map(|_| RepairState::Waiting),
        )
        .await?;
        Ok(())
    }

    async fn exclude(&self, member: Member<'_>, reason: DeclineReason) -> Result<(), StoreError> {
        let incident = &member.located.incident;
        let is_in_proposal_of_other =
            incident.skill_to_propose().as_ref() != Some(&member.repair.skill);

        if let (DeclineReason::Conflict { .. }, true) = (&reason, is_in_proposal_of_other) {
            let incidents = member.located.environment.records.incidents();
            return incidents
                .modify(&member.located.id, Incident::leave_shared_proposal)
                .await;
        }
        if let Some(proposal) = incident.proposal()
            && member.repair.is_applied(&self.workspace.root)
        {
            return self
                .record_state(
                    &[member],
                    &ProposalState::Merged(proposal.clone()),
                    Some(RepairState::Merged),
                )
                .await;
        }
        self.record_state(&[member], &reason.into(), None).await
    }

    /// Stores the state of a proposal in its incidents, and `listed_as` in their skills' histories.
    pub(super) async fn record_state(
        &self,
        members: &[Member<'_>],
        state: &ProposalState,
        listed_as: Option<RepairState>,
    ) -> Result<(), StoreError> {
        let mut listed: Vec<(usize, &Repair)> = Vec::new();
        for member in members {
            let LocatedIncident {
                environment,
                id,
                incident,
            } = member.located;
            if incident.proposal_state.as_ref() == Some(state) {
                continue;
            }

            // Skills that share a route have one repair, which is listed under all of them.
            if let Some(listed_as) = listed_as
                && !listed.contains(&(environment.place, member.repair))
            {
                environment
                    .records
                    .repairs()
                    .note_state(member.skill(), member.repair, listed_as, state.proposal())
                    .await?;
                listed.push((environment.place, member.repair));
            }

            let record = |stored: &mut Incident| {
                // Another repair may have taken this one's place meanwhile.
                if stored
                    .repair()
                    .is_some_and(|repair| repair.changes == member.repair.changes)
                {
                    stored.proposal_state = Some(state.clone());
                }
            };
            environment.records.incidents().modify(id, record).await?;
        }
        Ok(())
    }

    /// Takes the incidents that no longer want it out of a proposal, and closes it after the last.
    async fn withdraw(
        &self,
        skill: &str,
        all: &[LocatedIncident<'_>],
        backoff: Backoff,
    ) -> Result<(), ServiceError> {
        let now = clock::now();
        let leaving: Vec<&LocatedIncident> = all
            .iter()
            .filter(|located| {
                located.incident.proposed_skill.as_deref() == Some(skill)
                    && located.incident.next_action(now, backoff) == Some(IncidentAction::Withdraw)
            })
            .collect();
        let Some(first) = leaving.first() else {
            return Ok(());
        };

        if all
            .iter()
            .any(|other| other.incident.skill_to_propose().as_deref() == Some(skill))
        {
            let has_waited = |closed_at| {
                clock::is_due(
                    closed_at + WAIT_FOR_OTHER_RECOVERIES,
                    now,
                    WAIT_FOR_OTHER_RECOVERIES,
                )
            };
            if backoff == Backoff::Respect
                && !leaving
                    .iter()
                    .any(|located| located.incident.closed_at.is_none_or(has_waited))
            {
                return Ok(());
            }
            self.request_update(&members_of(skill, all)).await?;
            return Ok(self
                .record_withdrawal(&leaving, ReviewState::Withdrawn)
                .await?);
        }

        let _lock = self.lock().await?;
        match self
            .publisher()?
            .withdraw(skill, Aim::Repair, self.reason_to_withdraw(&first.incident))
            .await
        {
            Ok(ending) => self.record_withdrawal(&leaving, ending).await?,
            Err(error) => {
                let record = |incident: &mut Incident| {
                    incident.proposal_state =
                        Some(failed_state(incident.proposal_state.as_ref(), &error))
                };
                for located in leaving {
                    located
                        .environment
                        .records
                        .incidents()
                        .modify(&located.id, record)
                        .await?;
                }
            }
        }
        Ok(())
    }

    /// Has an open proposal published again, so that it holds these members and no others.
    async fn request_update(&self, members: &[Member<'_>]) -> Result<(), StoreError> {
        let root = &self.workspace.root;
        let open = members.iter().find(|member| {
            member.located.incident.proposal().is_some() && member.repair.still_applies(root)
        });
        let Some(Member { located, .. }) = open else {
            return Ok(());
        };
        located
            .environment
            .records
            .incidents()
            .modify(&located.id, |incident| incident.proposal_state = None)
            .await
    }

    async fn record_withdrawal(
        &self,
        leaving: &[&LocatedIncident<'_>],
        ending: ReviewState,
    ) -> Result<(), StoreError> {
        for LocatedIncident {
            environment,
            id,
            incident,
        } in leaving
        {
            let repairs = environment.records.repairs();
            let is_applied = incident
                .repair()
                .is_some_and(|repair| repair.is_applied(&self.workspace.root));
            let state = match ending {
                _ if is_applied => RepairState::Merged,
                ReviewState::Merged => RepairState::Merged,
                ReviewState::ClosedByPerson => RepairState::Closed,
                ReviewState::Open | ReviewState::Withdrawn => RepairState::Withdrawn,
            };
            match incident.repair() {
                Some(repair) => {
                    repairs
                        .note_state(&incident.run.skill, repair, state, None)
                        .await?
                }
                None => {
                    repairs
                        .end_waiting_repair(&incident.run.skill, state)
                        .await?
                }
            }

            let record = |incident: &mut Incident| {
                incident.proposed_skill = incident.skill_to_propose();
                incident.proposal_state = None;
            };
            environment.records.incidents().modify(id, record).await?;
        }
        Ok(())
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
}

/// Returns the names of the proposals for which an incident has this action due.
fn skills_with_action(
    all: &[LocatedIncident],
    action: IncidentAction,
    backoff: Backoff,
) -> IndexSet<String> {
    let incidents = all.iter().map(|located| &located.incident);
    let due =
        incidents.filter(|incident| incident.next_action(clock::now(), backoff) == Some(action));
    due.filter_map(|incident| incident.proposed_skill.clone())
        .collect()
}

/// Returns whether more skills are about to join a proposal.
fn is_still_growing(members: &[Member], all: &[LocatedIncident]) -> bool {
    let attempts = members
        .iter()
        .filter_map(|member| member.located.incident.last_attempt.as_ref());
    let Some(last_joined_at) = attempts.map(|attempt| attempt.at).max() else {
        return false;
    };

    let is_next_in_line = |other: &LocatedIncident| {
        let other = &other.incident;
        other.needs_repair_attempt()
            && other.may_join_a_repair()
            && other.has_same_cause(&members[0].located.incident)
    };
    all.iter().any(is_next_in_line)
        && !clock::is_due(
            last_joined_at + WAIT_FOR_NEXT_SKILL,
            clock::now(),
            WAIT_FOR_NEXT_SKILL,
        )
}
