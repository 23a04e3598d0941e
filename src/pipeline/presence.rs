//! Which locations have a worker.

use std::collections::HashSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Pipeline;
use crate::clock::Time;
use crate::store::{Record, StoreError};

/// A location that has been silent for this long is not waited for.
pub const SILENCE: Duration = Duration::from_secs(60);

/// Kept under the location's name.
#[derive(Serialize, Deserialize)]
pub(super) struct Presence {
    at: Time,
}

impl Record for Presence {
    const KIND: &'static str = "presence";
}

impl Pipeline {
    pub async fn note_presence(&self, location: Option<&str>, now: Time) -> Result<(), StoreError> {
        self.store
            .put(location.unwrap_or_default(), &Presence { at: now })
            .await
    }

    /// A worker with no location counts under the empty name.
    pub async fn manned_locations(&self, now: Time) -> Result<HashSet<String>, StoreError> {
        let all = self.by_id::<Presence>().await?.into_iter();
        Ok(all
            .filter(|(_, presence)| now < presence.at + SILENCE)
            .map(|(name, _)| name)
            .collect())
    }
}
