//! Stops the daemon's work on a skill for a while.

use super::Pipeline;
use crate::clock::Time;
use crate::health::{Health, Pause};
use crate::store::StoreError;

impl Pipeline {
    pub async fn pause(&self, id: &str, now: Time, until: Option<Time>) -> Result<(), StoreError> {
        let pause = |health: Option<Health>| {
            let mut health = health.unwrap_or_default();
            health.pause = Some(Pause {
                since: health.paused(now).map_or(now, |pause| pause.since),
                until,
            });
            Some(health)
        };
        self.store.update(id, pause).await
    }

    /// Ends pauses, and holds on credentials. It gives the skills that had either.
    pub async fn resume(&self, ids: Vec<String>, now: Time) -> Result<Vec<String>, StoreError> {
        let mut resumed = Vec::new();
        for id in ids {
            let is_paused = self
                .store
                .get_or_default::<Health>(&id)
                .await?
                .value
                .paused(now)
                .is_some();
            if is_paused {
                self.pause(&id, now, Some(now)).await?;
            }
            resumed.extend((is_paused || self.is_held(&id).await?).then_some(id));
        }
        // Skills may share a hold, so none is released until all have been asked about.
        for skill in resumed.iter().filter_map(|id| self.workspace.skill(id)) {
            self.release(skill).await?;
        }
        Ok(resumed)
    }
}
