//! Whoever has just mended a password should not wait an hour to see that it worked.

use super::{Error, Pipeline};
use crate::alerts::OutboxEntry;
use crate::clock;
use crate::health::{Improvement, Incident, ProposalState};
use crate::store::Stored;

impl Pipeline {
    /// Makes every message and proposal that was refused due now.
    pub async fn retry_now(&self) -> Result<(), Error> {
        self.follow_edited_webhooks().await?;
        let (now, has_failed) = (clock::now(), |offer: &Option<ProposalState>| {
            matches!(offer, Some(ProposalState::Failed { .. }))
        });
        for Stored { id, value, .. } in self.store.all::<OutboxEntry>().await? {
            if value.refused.is_some() && !value.is_abandoned {
                self.store
                    .update(&id, |waiting: Option<OutboxEntry>| {
                        Some(waiting?.hurried(now))
                    })
                    .await?;
            }
        }
        for Stored { id, .. } in self
            .store
            .all::<Incident>()
            .await?
            .iter()
            .filter(|it| has_failed(&it.value.offer))
        {
            self.amend(id, |incident| {
                incident.offer.iter_mut().for_each(|offer| offer.hurry(now))
            })
            .await?;
        }
        for Stored { id, .. } in self
            .store
            .all::<Improvement>()
            .await?
            .iter()
            .filter(|it| has_failed(&it.value.offer))
        {
            let hurried = |mut improvement: Option<Improvement>| {
                improvement
                    .iter_mut()
                    .flat_map(|it| &mut it.offer)
                    .for_each(|offer| offer.hurry(now));
                improvement
            };
            self.store.update(id, hurried).await?;
        }
        Ok(())
    }
}
