//! Runs with their traces, and the history of checks.

use serde::{Deserialize, Serialize};

use super::table::{skill_key, skill_prefix};
use crate::clock::Time;
use crate::outcome::{Run, Trace, new_run_id, new_run_id_after};
use crate::runner::FinishedRun;
use crate::secret::Scrubbed;
use crate::store::{Batch, Order, Record, Store, StoreError};

/// The history of all skills together is listed under this name.
const ALL_SKILLS: &str = "";

/// A run and its trace, kept under the run's id.
#[derive(Serialize, Deserialize)]
pub struct RunRecord {
    pub run: Run,
    pub trace: Scrubbed<Trace>,
}

impl Record for RunRecord {
    const KIND: &'static str = "run";
}

impl From<FinishedRun> for RunRecord {
    fn from(finished: FinishedRun) -> Self {
        Self {
            run: finished.run,
            trace: finished.trace,
        }
    }
}

/// A check in the history.
///
/// It is listed twice, under its skill and under [`ALL_SKILLS`], so that either history is one
/// short scan.
#[derive(Serialize, Deserialize)]
pub(super) struct HistoryEntry(Run);

impl Record for HistoryEntry {
    const KIND: &'static str = "history";
}

/// Reads runs, and adds their changes to a batch.
pub struct Runs<'a> {
    store: &'a Store,
}

impl<'a> Runs<'a> {
    pub(super) fn new(store: &'a Store) -> Self {
        Self { store }
    }

    pub async fn find(&self, id: &str) -> Result<Option<RunRecord>, StoreError> {
        self.store.value(id).await
    }

    /// Returns the latest checks of one skill or of all, newest first.
    ///
    /// With `after`, the page starts at the check that is next older than that run.
    pub async fn history(
        &self,
        skill: Option<&str>,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Run>, StoreError> {
        let prefix = skill_prefix(skill.unwrap_or(ALL_SKILLS));
        let entries = self
            .store
            .latest::<HistoryEntry>(&prefix, after, limit)
            .await?;
        Ok(entries.into_iter().map(|entry| entry.value.0).collect())
    }

    /// Returns an id for a new check, which puts it after every check in the history.
    pub async fn new_check_id(&self, started_at: Time) -> Result<String, StoreError> {
        let latest = self.history(None, None, 1).await?.pop();
        Ok(match latest {
            Some(latest) => new_run_id_after(&latest.run, started_at),
            None => new_run_id(started_at),
        })
    }

    /// Returns the oldest runs, both checks and callers' jobs.
    pub async fn oldest(&self, limit: usize) -> Result<Vec<Run>, StoreError> {
        let records = self
            .store
            .scan::<RunRecord>("", Order::Ascending, limit)
            .await?;
        Ok(records.into_iter().map(|record| record.value.run).collect())
    }

    /// Returns the oldest checks of a skill.
    pub async fn oldest_checks(&self, skill: &str, limit: usize) -> Result<Vec<Run>, StoreError> {
        let prefix = skill_prefix(skill);
        let entries = self
            .store
            .scan::<HistoryEntry>(&prefix, Order::Ascending, limit)
            .await?;
        Ok(entries.into_iter().map(|entry| entry.value.0).collect())
    }

    /// Returns whether a run is in the history. A caller's failed job is kept, but is not.
    pub async fn is_in_history(&self, id: &str) -> Result<bool, StoreError> {
        let entry = self
            .store
            .value::<HistoryEntry>(&skill_key(ALL_SKILLS, id))
            .await?;
        Ok(entry.is_some())
    }

    /// Keeps a run so that it can be found by its id.
    pub fn add(batch: &mut Batch, run: &Run, trace: &Scrubbed<Trace>) {
        let record = RunRecord {
            run: run.clone(),
            trace: trace.clone(),
        };
        batch.put(&run.run, &record);
    }

    /// Lists a check in the history of its skill and in that of all skills.
    pub fn add_to_history(batch: &mut Batch, run: &Run) {
        let entry = HistoryEntry(run.clone());
        batch.put(&skill_key(ALL_SKILLS, &run.run), &entry);
        batch.put(&skill_key(&run.skill, &run.run), &entry);
    }

    /// Deletes a run and its entries in the history.
    pub fn remove(batch: &mut Batch, run: &Run) {
        batch.delete::<RunRecord>(&run.run);
        batch.delete::<HistoryEntry>(&skill_key(ALL_SKILLS, &run.run));
        batch.delete::<HistoryEntry>(&skill_key(&run.skill, &run.run));
    }
}
