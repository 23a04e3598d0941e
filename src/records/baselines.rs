//! Baselines, and the snapshots of pages that they refer to.
//!
//! A snapshot is large and seldom changes, so it is a record of its own. It is listed under its
//! skill by its hash, and is deleted with the last reference to it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::table::{Table, skill_key};
use crate::runner::{Baseline, StoredSnapshot};
use crate::store::{Batch, StoreError};

impl Table<'_, Baseline> {
    /// Returns a skill's baseline with its snapshots, as a repair needs it.
    pub async fn get_with_snapshots(&self, skill: &str) -> Result<Option<Baseline>, StoreError> {
        let Some(mut baseline) = self.get(skill).await? else {
            return Ok(None);
        };

        for id in baseline.snapshot_ids() {
            let stored: Option<StoredSnapshot> = self.store.value(&skill_key(skill, &id)).await?;
            if let Some(snapshot) = stored.as_ref().and_then(StoredSnapshot::unpack) {
                baseline.snapshots.insert(id, Arc::new(snapshot));
            }
        }
        Ok(Some(baseline))
    }

    /// Adds the writes that replace a skill's baseline. `new_snapshots` are those that its run took.
    pub async fn replace(
        &self,
        batch: &mut Batch,
        skill: &str,
        baseline: &Baseline,
        new_snapshots: &BTreeMap<String, StoredSnapshot>,
    ) -> Result<(), StoreError> {
        let earlier = self.get(skill).await?;
        let stored_ids = earlier
            .map(|earlier| earlier.snapshot_ids())
            .unwrap_or_default();

        // Another check may have deleted a snapshot since this one read the baseline. Without the
        // reference, the next check takes that snapshot again.
        let mut baseline = baseline.clone();
        baseline.retain_snapshots(|id| stored_ids.contains(id) || new_snapshots.contains_key(id));

        for id in stored_ids.difference(&baseline.snapshot_ids()) {
            batch.delete::<StoredSnapshot>(&skill_key(skill, id));
        }
        for (id, snapshot) in new_snapshots {
            if !stored_ids.contains(id) {
                batch.put(&skill_key(skill, id), snapshot);
            }
        }
        batch.put(skill, &baseline);
        Ok(())
    }
}
