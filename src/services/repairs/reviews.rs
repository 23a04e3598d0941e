//! Gives a model one more attempt when a maintainer requests changes on a pull request.

use super::engine::RepairEngine;
use super::progress::ProgressLog;
use crate::clock;
use crate::health::{Incident, ProposalState};
use crate::outcome::{Proposal, ProposalKind, Repair, RepairOutcome, RepairReport};
use crate::records::{AnsweredReview, Records};
use crate::repair::{ChangeRequest, RepairRequest};
use crate::services::error::ServiceError;
use crate::services::incidents::Incidents;
use crate::services::models::Models;
use crate::services::proposals::Proposals;
use crate::services::scheduling::Scheduling;
use crate::store::Stored;
use crate::workspace::Workspace;

/// Revises proposed changes after their reviews.
#[derive(Clone, Copy)]
pub struct Reviews<'a> {
    pub(in crate::services) workspace: &'a Workspace,
    pub(in crate::services) records: Records<'a>,
    pub(in crate::services) scheduling: Scheduling<'a>,
    pub(in crate::services) incidents: Incidents<'a>,
    pub(in crate::services) models: Models<'a>,
    pub(in crate::services) engine: RepairEngine<'a>,
    pub(in crate::services) proposals: Proposals<'a>,
}

impl Reviews<'_> {
    /// Answers each new request for changes, on repairs and on learned routes.
    pub async fn answer_all(&self) -> Result<(), ServiceError> {
        if !self.workspace.has_model() {
            return Ok(());
        }
        self.answer_for_repairs().await?;
        self.answer_for_improvements().await
    }

    async fn answer_for_repairs(&self) -> Result<(), ServiceError> {
        for Stored {
            id,
            value: incident,
            ..
        } in self.incidents.active().await?
        {
            if incident.closed_at.is_some() {
                continue;
            }
            let (Some(repair), Some(proposal)) = (incident.repair(), incident.proposal()) else {
                continue;
            };

            let case = incident.run.case.unwrap_or(0);
            if let Some(revised) = self
                .revise(&incident.run.skill, case, repair, proposal)
                .await?
            {
                let report = RepairReport::from(revised);
                let record = |stored: &mut Incident| {
                    stored.record_repair(&incident.signature, &report, clock::now())
                };
                self.records.incidents().modify(&id, record).await?;
            }
        }
        Ok(())
    }

    async fn answer_for_improvements(&self) -> Result<(), ServiceError> {
        for Stored {
            id,
            value: improvement,
            ..
        } in self.records.improvements().all().await?
        {
            if let Some(change) = improvement.result.repair()
                && let Some(ProposalState::Open(proposal)) = &improvement.proposal_state
                && let Some(revised) = self.revise(&id, 0, change, proposal).await?
            {
                self.proposals.record_improvement(&id, revised).await?;
            }
        }
        Ok(())
    }

    /// Returns a new change, if a reviewer asked for one and it was proven.
    ///
    /// If one was asked for and none was proven, the pull request gets a comment that says why.
    async fn revise(
        &self,
        id: &str,
        case: usize,
        change: &Repair,
        proposal: &Proposal,
    ) -> Result<Option<RepairOutcome>, ServiceError> {
        let Some(skill) = self.workspace.skill(id) else {
            return Ok(None);
        };
        let is_current = proposal.kind == ProposalKind::PullRequest
            && change.still_applies(&self.workspace.root);
        if !is_current || !self.scheduling.may_visit(id, clock::now()).await? {
            return Ok(None);
        }

        let publisher = self.proposals.publisher()?;
        let answered_reviews = self.records.answered_reviews();
        let answered = answered_reviews
            .get(&proposal.location)
            .await?
            .unwrap_or_default();
        let review = match publisher.requested_changes(change, answered.id).await {
            Ok(Some(review)) => review,
            Ok(None) => return Ok(None),
            Err(error) => {
                tracing::warn!("{id}: {error}");
                return Ok(None);
            }
        };

        let agent_context = self.models.new_context()?;
        // The review is marked first, so that a crash cannot turn one attempt into many.
        answered_reviews
            .put(
                &proposal.location,
                &AnsweredReview {
                    id: review.latest_review_id,
                },
            )
            .await?;

        let request = RepairRequest {
            case,
            change_request: Some(ChangeRequest {
                diff: change.diff().into_inner(),
                text: review.text.clone(),
            }),
            may_commit: false,
            agent_context: Some(&agent_context),
            ..RepairRequest::new(change.aim)
        };
        let log = ProgressLog { skill: id };
        let outcome = self.engine.search(skill, request, &log).await?.result;
        log.outcome(&outcome, change.aim);

        if outcome
            .repair()
            .is_some_and(|revised| revised.digest() != change.digest())
        {
            return Ok(Some(outcome));
        }

        let reason = outcome
            .reason()
            .map_or("it came to the same change", |reason| reason);
        if let Err(error) = publisher.report_no_change(&review, reason).await {
            tracing::warn!("{id}: {error}");
        }
        Ok(None)
    }
}
