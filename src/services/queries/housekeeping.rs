//! The state of the workspace apart from its skills: stuck messages, broken files and the like.

use schemars::JsonSchema;
use serde::Serialize;

use crate::alerts::OutboxEntry;
use crate::clock;
use crate::health::ProposalState;
use crate::outcome::Proposal;
use crate::records::Records;
use crate::secret::Scrubbed;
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

/// A new skill that somebody asked for. With neither a proposal nor a reason, a model is at work.
#[derive(Serialize, JsonSchema)]
struct RequestedSkill {
    skill: String,
    proposal: Option<Proposal>,
    /// Why it could not be learned or proposed.
    reason: Option<Scrubbed>,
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
        let mut requests = Vec::new();
        for pending in self.records.skill_requests().all().await? {
            requests.push(RequestedSkill {
                skill: pending.id,
                proposal: None,
                reason: None,
            });
        }

        // A request that has been worked on is an improvement of a skill that does not exist yet.
        for Stored {
            id,
            value: improvement,
            ..
        } in self.records.improvements().all().await?
        {
            let is_listed = requests.iter().any(|request| request.skill == id);
            if is_listed || self.workspace.skills.contains_key(&id) {
                continue;
            }

            let state = improvement.proposal_state.as_ref();
            let reason = improvement
                .result
                .reason()
                .or(state.and_then(ProposalState::obstacle));
            requests.push(RequestedSkill {
                skill: id,
                proposal: state.and_then(ProposalState::proposal).cloned(),
                reason: reason.cloned(),
            });
        }
        Ok(requests)
    }
}
