//! Gives a model one more attempt when a maintainer requests changes on a pull request.

use serde::{Deserialize, Serialize};

use super::commission::Logged;
use super::{Error, Pipeline};
use crate::clock;
use crate::health::{Improvement, Incident, ProposalState};
use crate::outcome::{Proposal, ProposalKind, Repair, RepairOutcome};
use crate::repair::{ChangeRequest, RepairRequest};
use crate::store::Record;

/// The latest review that was acted on. It is kept under the pull request's address.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct AnsweredReview {
    id: u64,
}

impl Record for AnsweredReview {
    const KIND: &'static str = "answered-review";
}

impl Pipeline {
    pub async fn answer_reviews(&self) -> Result<(), Error> {
        if !self.workspace.has_model() {
            return Ok(());
        }
        for stored in self
            .incidents()
            .await?
            .into_iter()
            .filter(|incident| incident.value.closed_at.is_none())
        {
            let Incident { run, signature, .. } = &stored.value;
            if let Some((repair, proposal)) = stored.value.repair().zip(stored.value.proposal())
                && let Some(revised) = self
                    .answer_review(&run.skill, run.case.unwrap_or(0), repair, proposal)
                    .await?
            {
                self.amend(&stored.id, |incident| {
                    incident.record_repair(signature, &revised.clone().into(), clock::now())
                })
                .await?;
            }
        }
        for stored in self.store.all::<Improvement>().await? {
            if let (Some(repair), Some(ProposalState::Open(proposal))) =
                (stored.value.result.repair(), &stored.value.offer)
                && let Some(revised) = self.answer_review(&stored.id, 0, repair, proposal).await?
            {
                self.note_improvement(&stored.id, revised).await?;
            }
        }
        Ok(())
    }

    /// It gives another change, if one was asked for and proven. If none was proven, the pull request is told why.
    async fn answer_review(
        &self,
        id: &str,
        case: usize,
        repair: &Repair,
        proposal: &Proposal,
    ) -> Result<Option<RepairOutcome>, Error> {
        let is_live = proposal.kind == ProposalKind::PullRequest
            && repair.fits(&self.workspace.root)
            && self.may_visit(id, clock::now()).await?;
        let Some(Ok(skill)) = self.workspace.skills.get(id).filter(|_| is_live) else {
            return Ok(None);
        };
        let (desk, log) = (self.desk()?, Logged(id));
        let AnsweredReview { id: after } = self
            .store
            .value(&proposal.location)
            .await?
            .unwrap_or_default();
        let review = desk
            .requested_changes(repair, after)
            .await
            .inspect_err(|trouble| tracing::warn!("{id}: {trouble}"));
        let Ok(Some(review)) = review else {
            return Ok(None);
        };

        let agent_context = self.agent_context()?;
        // Noted first, so that a crash cannot turn one attempt into many.
        self.store
            .put(&proposal.location, &AnsweredReview { id: review.id })
            .await?;
        let request = Some(ChangeRequest {
            diff: repair.diff().into_inner(),
            text: review.text.clone(),
        });
        let commission = RepairRequest {
            case,
            change_request: request,
            may_commit: false,
            agent_context: Some(&agent_context),
            ..RepairRequest::new(repair.aim)
        };
        let result = self.commission(skill, commission, &log).await?.result;
        log.conclusion(&result, repair.aim);
        let why = match &result {
            RepairOutcome::Repaired(revised) if revised.digest() != repair.digest() => {
                return Ok(Some(result));
            }
            other => other
                .reason()
                .map_or("it came to the same change", |why| why),
        };
        if let Err(trouble) = desk.report_no_change(&review, why).await {
            tracing::warn!("{id}: {trouble}");
        }
        Ok(None)
    }
}
