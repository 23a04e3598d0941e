//! How the workspace stands, apart from its skills.

use schemars::JsonSchema;
use serde::Serialize;

use super::Pipeline;
use super::wishes::Wish;
use crate::alerts::Waiting;
use crate::clock;
use crate::health::{Improvement, Notice, Offer};
use crate::outcome::Proposal;
use crate::secret::Scrubbed;
use crate::store::StoreError;

#[derive(Serialize, JsonSchema)]
pub struct Housekeeping {
    troubles: Vec<Trouble>,
    /// Skills that were asked for, and are not in the workspace yet.
    requests: Vec<Request>,
}

#[derive(Serialize, JsonSchema)]
struct Trouble {
    /// `files`, `checkout`, `storage`, or the name of a channel.
    about: String,
    detail: String,
}

#[derive(Serialize, JsonSchema)]
struct Request {
    skill: String,
    /// With neither this nor a reason, a model is still at work.
    proposal: Option<Proposal>,
    reason: Option<Scrubbed>,
}

impl Pipeline {
    pub async fn housekeeping(&self) -> Result<Housekeeping, StoreError> {
        let notices = self.store.all::<Notice>().await?.into_iter();
        let notices =
            notices.filter(|notice| notice.value.skill.is_none() && notice.value.since <= clock::now());
        let mut troubles: Vec<_> = notices
            .map(|it| Trouble { about: it.id.replace('/', ""), detail: it.value.detail.into_inner() })
            .collect();
        for queue in self.unsent().await?.chunk_by(|a, b| a.channel == b.channel) {
            troubles.extend(
                Waiting::trouble_of(queue).map(|detail| Trouble { about: queue[0].channel.clone(), detail }),
            );
        }
        let wishes = self.store.all::<Wish>().await?;
        let mut requests: Vec<_> =
            wishes.into_iter().map(|wish| Request { skill: wish.id, proposal: None, reason: None }).collect();
        for stored in self.store.all::<Improvement>().await? {
            let Improvement { result, offer, .. } = &stored.value;
            if !self.workspace.skills.contains_key(&stored.id)
                && requests.iter().all(|request| request.skill != stored.id)
            {
                let reason = result.reason().or(offer.as_ref().and_then(Offer::obstacle)).cloned();
                requests.push(Request {
                    skill: stored.id,
                    proposal: offer.as_ref().and_then(Offer::proposal).cloned(),
                    reason,
                });
            }
        }
        Ok(Housekeeping { troubles, requests })
    }
}
