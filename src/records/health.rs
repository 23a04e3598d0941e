//! The health of each skill. A skill that has never run has the default health.

use super::table::Table;
use crate::health::Health;
use crate::store::{StoreError, Stored};

impl Table<'_, Health> {
    /// Returns a skill's health.
    pub async fn of(&self, skill: &str) -> Result<Health, StoreError> {
        Ok(self.stored_of(skill).await?.value)
    }

    /// Returns a skill's health with its revision.
    pub async fn stored_of(&self, skill: &str) -> Result<Stored<Health>, StoreError> {
        self.store.get_or_default(skill).await
    }

    /// Changes a skill's health, and creates the record if there is none.
    pub async fn upsert(
        &self,
        skill: &str,
        change: impl Fn(&mut Health),
    ) -> Result<(), StoreError> {
        let changed = |health: Option<Health>| {
            let mut health = health.unwrap_or_default();
            change(&mut health);
            Some(health)
        };
        self.store.update(skill, changed).await
    }
}
