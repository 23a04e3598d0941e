//! How the workspace stands, apart from its skills.

use schemars::JsonSchema;
use serde::Serialize;

use super::Pipeline;
use super::requests::SkillRequest;
use crate::alerts::OutboxEntry;
use crate::clock;
use crate::health::{Improvement, Incident, Notice, ProposalState};
use crate::outcome::Proposal;
use crate::secret::Scrubbed;
use crate::store::{StoreError, Stored};

#[derive(Serialize, JsonSchema)]
pub struct Housekeeping {
    pub troubles: Vec<Trouble>,
    /// Skills that were asked for, and are not in the workspace yet.
    requests: Vec<Request>,
}

#[derive(Serialize, JsonSchema)]
pub struct Trouble {
    /// `files`, `checkout`, `disk`, `proposals`, or the name of a channel.
    pub about: String,
    pub detail: String,
}

#[derive(Serialize, JsonSchema)]
struct Request {
    skill: String,
    /// With neither this nor a reason, a model is still at work.
    proposal: Option<Proposal>,
    reason: Option<Scrubbed>,
}

impl Pipeline {
    /// The first proposal that could not be opened or withdrawn, and why.
    pub async fn unproposed(&self) -> Result<Option<String>, StoreError> {
        Ok(self
            .store
            .all::<Incident>()
            .await?
            .into_iter()
            .find_map(|Stored { value, .. }| match value.offer {
                Some(ProposalState::Failed { error, .. }) => Some(format!(
                    "the proposal for {} is waiting: {error}",
                    value.run.skill
                )),
                _ => None,
            }))
    }

    pub async fn housekeeping(&self) -> Result<Housekeeping, StoreError> {
        let notices = self.store.all::<Notice>().await?.into_iter();
        let notices = notices
            .filter(|notice| notice.value.skill.is_none() && notice.value.since <= clock::now());
        let mut troubles: Vec<_> = notices
            .map(|it| Trouble {
                about: it.id.replace('/', ""),
                detail: it.value.detail.into_inner(),
            })
            .collect();
        for queue in self.unsent().await?.chunk_by(|a, b| a.channel == b.channel) {
            troubles.extend(OutboxEntry::trouble_of(queue).map(|detail| Trouble {
                about: queue[0].channel.clone(),
                detail,
            }));
        }
        troubles.extend(self.unproposed().await?.map(|detail| Trouble {
            about: "proposals".into(),
            detail,
        }));
        let waiting = self.store.all::<SkillRequest>().await?;
        let mut requests: Vec<_> = waiting
            .into_iter()
            .map(|stored| Request {
                skill: stored.id,
                proposal: None,
                reason: None,
            })
            .collect();
        for stored in self.store.all::<Improvement>().await? {
            let Improvement { result, offer, .. } = &stored.value;
            if !self.workspace.skills.contains_key(&stored.id)
                && requests.iter().all(|request| request.skill != stored.id)
            {
                let reason = result
                    .reason()
                    .or(offer.as_ref().and_then(ProposalState::obstacle))
                    .cloned();
                requests.push(Request {
                    skill: stored.id,
                    proposal: offer.as_ref().and_then(ProposalState::proposal).cloned(),
                    reason,
                });
            }
        }
        Ok(Housekeeping { troubles, requests })
    }
}
