//! The state of the workspace apart from its skills: stuck messages, broken files and the like.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use crate::alerts::OutboxEntry;
use crate::clock;
use crate::health::ProposalState;
use crate::outcome::{Proposal, Repair};
use crate::records::Records;
use crate::secret::{Scrubbed, scrub};
use crate::services::notifications::delivery::Delivery;
use crate::services::proposals::Proposals;
use crate::store::{StoreError, Stored};
use crate::workspace::Workspace;

/// The state of the workspace apart from its skills.
#[derive(Serialize, JsonSchema)]
pub struct Housekeeping {
    /// Problems that belong to no single skill.
    pub troubles: Vec<WorkspaceProblem>,
    /// Skills that were asked for, and are not in the workspace yet.
    requests: Vec<RequestedSkill>,
}

/// A problem that belongs to no single skill.
#[derive(Serialize, JsonSchema)]
pub struct WorkspaceProblem {
    /// `files`, `checkout`, `disk`, `proposals`, or the name of a channel.
    pub about: String,
    pub detail: String,
}

/// A new skill that somebody asked for.
#[derive(Serialize, JsonSchema)]
struct RequestedSkill {
    skill: String,
    goal: Option<Scrubbed>,
    /// The files that were learned.
    diff: Option<Scrubbed>,
    proposal: Option<Proposal>,
    /// Why it could not be learned or proposed.
    reason: Option<Scrubbed>,
    /// Whether a model has finished with it, so that it can be retried or dismissed.
    has_ended: bool,
}

/// Gathers the [`Housekeeping`] of a workspace.
#[derive(Clone, Copy)]
pub struct HousekeepingQuery<'a> {
    pub(in crate::services) workspace: &'a Workspace,
    pub(in crate::services) records: Records<'a>,
    pub(in crate::services) delivery: Delivery<'a>,
    pub(in crate::services) proposals: Proposals<'a>,
}

impl HousekeepingQuery<'_> {
    pub async fn get(&self) -> Result<Housekeeping, StoreError> {
        Ok(Housekeeping {
            troubles: self.problems().await?,
            requests: self.requested_skills().await?,
        })
    }

    async fn problems(&self) -> Result<Vec<WorkspaceProblem>, StoreError> {
        let mut problems = Vec::new();

        for Stored {
            id, value: notice, ..
        } in self.records.notices().all().await?
        {
            if notice.skill.is_none() && notice.since <= clock::now() {
                problems.push(WorkspaceProblem {
                    about: id.replace('/', ""),
                    detail: notice.detail.into_inner(),
                });
            }
        }

        let unsent = self.delivery.unsent().await?;
        for queue in unsent.chunk_by(|left, right| left.channel == right.channel) {
            if let Some(detail) = OutboxEntry::describe_backlog(queue) {
                problems.push(WorkspaceProblem {
                    about: queue[0].channel.clone(),
                    detail,
                });
            }
        }

        if let Some(detail) = self.proposals.first_failure().await? {
            problems.push(WorkspaceProblem {
                about: "proposals".into(),
                detail,
            });
        }
        Ok(problems)
    }

    async fn requested_skills(&self) -> Result<Vec<RequestedSkill>, StoreError> {
        let requests = self.records.skill_requests().by_id().await?;
        let improvements = self.records.improvements().by_id().await?;

        // The result of a request is an improvement of a skill that does not exist yet.
        let mut ids: BTreeSet<&String> = requests.keys().chain(improvements.keys()).collect();
        ids.retain(|id| !self.workspace.skills.contains_key(*id));

        let mut requested = Vec::new();
        for id in ids {
            let request = requests.get(id);
            let has_ended = request.is_none_or(|request| request.has_ended);
            let improvement = if has_ended {
                improvements.get(id)
            } else {
                None
            };
            let state = improvement.and_then(|improvement| improvement.proposal_state.as_ref());
            let reason = improvement.and_then(|improvement| improvement.result.reason());

            requested.push(RequestedSkill {
                skill: id.clone(),
                goal: request.map(|request| scrub(&request.contract_draft.goal)),
                diff: improvement
                    .and_then(|improvement| improvement.result.repair())
                    .map(Repair::diff),
                proposal: state.and_then(ProposalState::proposal).cloned(),
                reason: reason.or(state.and_then(ProposalState::obstacle)).cloned(),
                has_ended,
            });
        }
        Ok(requested)
    }
}
