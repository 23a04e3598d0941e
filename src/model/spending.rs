//! The stored record of what a workspace has spent on models each day.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::budget::Amount;
use crate::store::{Batch, Record, Store, StoreError};

/// What the workspace spent on one day. Its id is the local date.
#[derive(Default, Serialize, Deserialize)]
pub struct DailySpending {
    pub(super) usd: f64,

    #[serde(default)]
    pub(super) tokens: i64,

    /// How many repairs each skill has had.
    pub(super) repairs: BTreeMap<String, u32>,

    /// The repairs that are running or were interrupted, by skill. The next repair of such a skill
    /// continues from this usage.
    #[serde(rename = "open")]
    pub(super) open_repairs: BTreeMap<String, JobUsage>,
}

impl Record for DailySpending {
    const KIND: &'static str = "spending";
    const IS_SHARED: bool = true;
}

/// How much of its budget one job has used.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct JobUsage {
    pub iterations: usize,
    pub usd: f64,

    #[serde(default)]
    pub tokens: i64,

    pub elapsed_ms: u64,
}

impl JobUsage {
    pub fn charge(&mut self, amount: Amount) {
        self.usd += amount.usd;
        self.tokens += amount.tokens;
    }
}

/// Adds to `batch` the deletion of every day's record that is older than `before`.
pub async fn delete_spending_before(
    store: &Store,
    batch: &mut Batch,
    before: NaiveDate,
) -> Result<(), StoreError> {
    let first_kept = before.to_string();
    for day in store.all::<DailySpending>().await? {
        if day.id < first_kept {
            batch.delete::<DailySpending>(&day.id);
        }
    }
    Ok(())
}
