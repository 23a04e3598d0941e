//! Which locations have a live worker.

use std::collections::HashSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::table::Table;
use crate::clock::Time;
use crate::store::{Record, StoreError};

/// When a worker last reported from a location, kept under the location's name.
///
/// Workers with no location report under the empty name.
#[derive(Serialize, Deserialize)]
pub struct Presence {
    at: Time,
}

impl Record for Presence {
    const KIND: &'static str = "presence";
    const IS_SHARED: bool = true;
}

impl Presence {
    /// A location that has not reported for this long has no live worker.
    pub const TIMEOUT: Duration = Duration::from_secs(60);
}

impl Table<'_, Presence> {
    pub async fn report(&self, location: Option<&str>, now: Time) -> Result<(), StoreError> {
        self.put(location.unwrap_or_default(), &Presence { at: now })
            .await
    }

    /// Returns the names of the locations that have reported lately.
    pub async fn live_locations(&self, now: Time) -> Result<HashSet<String>, StoreError> {
        let mut locations = self.by_id().await?;
        locations.retain(|_, presence| now < presence.at + Presence::TIMEOUT);
        Ok(locations.into_keys().collect())
    }
}
