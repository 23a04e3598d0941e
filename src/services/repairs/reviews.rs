//! Answers each maintainer who requests changes on a pull request. A model, if there is one, gets
//! one more attempt first.

use std::collections::HashSet;

use super::engine::RepairEngine;
use super::progress::ProgressLog;
use crate::clock::{self, Backoff};
use crate::github::ReviewReply;
use crate::health::{Incident, ProposalState};
use crate::outcome::{Proposal, ProposalKind, Repair, RepairOutcome, RepairReport};
use crate::records::{AnsweredReview, Records};
use crate::repair::{ChangeRequest, RepairRequest};
use crate::secret::scrub;
use crate::services::environments::{Environment, Environments};
use crate::services::error::ServiceError;
use crate::services::models::Models;
use crate::services::proposals::Proposals;
use crate::store::{StoreError, Stored};

/// A change that waits in a pull request.
struct Reviewed<'a> {
    environment: Environment<'a>,

    /// The incident that it repairs, with its id. An improvement has none.
    incident: Option<(String, Incident)>,

    skill: String,
    change: Repair,
    proposal: Proposal,
}

/// Revises proposed changes after their reviews.
#[derive(Clone, Copy)]
pub struct Reviews<'a> {
    pub(in crate::services) environment: Environment<'a>,
    pub(in crate::services) environments: Environments<'a>,
    pub(in crate::services) records: Records<'a>,
    pub(in crate::services) models: Models<'a>,
    pub(in crate::services) engine: RepairEngine<'a>,
    pub(in crate::services) proposals: Proposals<'a>,
}

impl<'a> Reviews<'a> {
    /// Answers each new request for changes, on repairs and on learned routes.
    pub async fn answer_all(&self) -> Result<(), ServiceError> {
        for reviewed in self.open_pull_requests().await? {
            self.send_reply(&reviewed.proposal).await?;
            self.answer(&reviewed).await?;
        }
        Ok(())
    }

    /// Returns one change for each open pull request: the one that the others in it repeat.
    async fn open_pull_requests(&self) -> Result<Vec<Reviewed<'a>>, StoreError> {
        let mut all = Vec::new();
        for located in self.environments.active_incidents().await? {
            let incident = located.incident;
            if let (true, Some(change), Some(proposal)) =
                (incident.is_open(), incident.repair(), incident.proposal())
            {
                all.push(Reviewed {
                    environment: located.environment,
                    skill: incident.run.skill.clone(),
                    change: change.clone(),
                    proposal: proposal.clone(),
                    incident: Some((located.id, incident)),
                });
            }
        }
        for Stored {
            id,
            value: improvement,
            ..
        } in self.records.improvements().all().await?
        {
            if let (RepairOutcome::Repaired(change), Some(ProposalState::Open(proposal))) =
                (improvement.result, improvement.proposal_state)
            {
                all.push(Reviewed {
                    environment: self.environment,
                    incident: None,
                    skill: id,
                    change: *change,
                    proposal,
                });
            }
        }

        all.sort_by_key(|reviewed| reviewed.change.proof.shared_with.is_some());
        let mut seen = HashSet::new();
        all.retain(|reviewed| {
            reviewed.proposal.kind == ProposalKind::PullRequest
                && seen.insert(reviewed.proposal.location.clone())
        });
        Ok(all)
    }

    async fn answer(&self, reviewed: &Reviewed<'_>) -> Result<(), ServiceError> {
        let answered_reviews = self.records.answered_reviews();
        let url = &reviewed.proposal.location;
        let answered = answered_reviews.get(url).await?.unwrap_or_default();

        let publisher = self.proposals.publisher()?;
        let review = match publisher
            .requested_changes(&reviewed.proposal, answered.id)
            .await
        {
            Ok(Some(review)) => review,
            Ok(None) => return Ok(()),
            Err(error) => {
                tracing::warn!("{}: {error}", reviewed.skill);
                return Ok(());
            }
        };
        let owing = |reply| AnsweredReview {
            id: review.latest_review_id,
            unsent_reply: Some(reply),
        };

        // The review is marked first, so that a crash cannot turn one attempt into many.
        answered_reviews
            .put(url, &owing(ReviewReply::Interrupted))
            .await?;
        let reply = self.revise(reviewed, &review.text).await?;
        answered_reviews.put(url, &owing(reply)).await?;
        self.send_reply(&reviewed.proposal).await
    }

    /// Sends the reply that a pull request is owed. If GitHub does not take it, it stays owed.
    async fn send_reply(&self, proposal: &Proposal) -> Result<(), ServiceError> {
        let answered_reviews = self.records.answered_reviews();
        let answered = answered_reviews.get(&proposal.location).await?;
        let Some(reply) = answered.and_then(|answered| answered.unsent_reply) else {
            return Ok(());
        };

        match self.proposals.publisher()?.reply(proposal, &reply).await {
            Ok(()) => {
                answered_reviews
                    .modify(&proposal.location, |answered| answered.unsent_reply = None)
                    .await?
            }
            Err(error) => tracing::warn!(
                "the review of {} has no reply yet: {error}",
                proposal.location
            ),
        }
        Ok(())
    }

    /// Has a model make the requested changes, and publishes them if they are proven.
    async fn revise(
        &self,
        reviewed: &Reviewed<'_>,
        request: &str,
    ) -> Result<ReviewReply, ServiceError> {
        let Reviewed {
            environment,
            change,
            skill: id,
            ..
        } = reviewed;
        let workspace = environment.workspace;
        if !workspace.has_model() {
            return Ok(ReviewReply::NoModel);
        }
        let Some(skill) = workspace.skill(id) else {
            return Ok(ReviewReply::FilesChanged);
        };
        if !change.still_applies(&workspace.root) {
            return Ok(ReviewReply::FilesChanged);
        }
        if !environment.scheduling.may_visit(id, clock::now()).await? {
            return Ok(ReviewReply::Suspended);
        }
        let agent_context = match self.models.in_environment(*environment).new_context() {
            Ok(context) => context,
            Err(error) => return Ok(ReviewReply::Unchanged(scrub(error.to_string()))),
        };

        let case = reviewed
            .incident
            .as_ref()
            .and_then(|(_, incident)| incident.run.case);
        let request = RepairRequest {
            case: case.unwrap_or(0),
            change_request: Some(ChangeRequest {
                diff: change.diff().into_inner(),
                text: request.to_owned(),
            }),
            may_commit: false,
            agent_context: Some(&agent_context),
            ..RepairRequest::new(change.aim)
        };
        let log = ProgressLog { skill: id };
        let outcome = self
            .engine
            .in_environment(*environment)
            .search(skill, request, &log)
            .await?
            .result;
        log.outcome(&outcome, change.aim);

        if outcome
            .repair()
            .is_some_and(|revised| revised.digest() != change.digest())
        {
            return self.publish(reviewed, outcome).await;
        }
        let reason = outcome.reason().cloned();
        Ok(ReviewReply::Unchanged(
            reason.unwrap_or_else(|| scrub("it came to the same change")),
        ))
    }

    async fn publish(
        &self,
        reviewed: &Reviewed<'_>,
        revised: RepairOutcome,
    ) -> Result<ReviewReply, ServiceError> {
        let state = if let Some((id, incident)) = &reviewed.incident {
            let incidents = reviewed.environment.records.incidents();
            let report = RepairReport::from(revised);
            incidents
                .modify(id, |stored| {
                    stored.record_repair(&incident.signature, &report, clock::now())
                })
                .await?;
            self.proposals.publish_due(Backoff::Skip).await?;
            incidents
                .get(id)
                .await?
                .and_then(|incident| incident.proposal_state)
        } else {
            self.proposals
                .record_improvement(&reviewed.skill, revised)
                .await?;
            self.proposals.publish_due(Backoff::Skip).await?;
            let improvement = self.records.improvements().get(&reviewed.skill).await?;
            improvement.and_then(|improvement| improvement.proposal_state)
        };

        Ok(match state.as_ref().and_then(ProposalState::obstacle) {
            Some(reason) => ReviewReply::Unchanged(scrub(format!(
                "a new version was proven, but not pushed: {reason}"
            ))),
            None => ReviewReply::Revised,
        })
    }
}
