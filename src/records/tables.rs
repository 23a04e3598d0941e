//! The entry point to all tables.

use std::time::Duration;

use super::claims::Claim;
use super::dashboard_sessions::DashboardSession;
use super::presence::Presence;
use super::repairs::RepairRecord;
use super::reviews::AnsweredReview;
use super::runs::Runs;
use super::screenshots::ReferenceScreenshots;
use super::skill_requests::SkillRequest;
use super::table::Table;
use crate::alerts::OutboxEntry;
use crate::health::{Health, Hold, Improvement, Incident, Notice, Page, PastIncident};
use crate::runner::Baseline;
use crate::store::{Batch, Lock, Store, StoreError};

/// A typed view of the store.
#[derive(Clone, Copy)]
pub struct Records<'a> {
    store: &'a Store,
}

impl<'a> Records<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store }
    }

    /// Returns the store itself, for modules that keep records of their own.
    pub fn store(self) -> &'a Store {
        self.store
    }

    pub fn runs(self) -> Runs<'a> {
        Runs::new(self.store)
    }

    /// The health of each skill, by the skill's id.
    pub fn health(self) -> Table<'a, Health> {
        Table::new(self.store)
    }

    /// What each skill's last passing run saw, by the skill's id.
    pub fn baselines(self) -> Table<'a, Baseline> {
        Table::new(self.store)
    }

    /// The incidents that are open or have work left, by the id of their first run.
    pub fn incidents(self) -> Table<'a, Incident> {
        Table::new(self.store)
    }

    /// The incidents that are over, listed under their skills.
    pub fn past_incidents(self) -> Table<'a, PastIncident> {
        Table::new(self.store)
    }

    /// Each search for a change to a route, listed under its skill.
    pub fn repairs(self) -> Table<'a, RepairRecord> {
        Table::new(self.store)
    }

    /// The latest learned or optimised route of each skill, by the skill's id.
    pub fn improvements(self) -> Table<'a, Improvement> {
        Table::new(self.store)
    }

    /// The credentials that a site has refused, by host and secret.
    pub fn holds(self) -> Table<'a, Hold> {
        Table::new(self.store)
    }

    pub fn notices(self) -> Table<'a, Notice> {
        Table::new(self.store)
    }

    /// The pages that are open at on-call services.
    pub fn pages(self) -> Table<'a, Page> {
        Table::new(self.store)
    }

    /// The messages that are written and not yet delivered, by channel and message id.
    pub fn outbox(self) -> Table<'a, OutboxEntry> {
        Table::new(self.store)
    }

    pub fn reference_screenshots(self) -> Table<'a, ReferenceScreenshots> {
        Table::new(self.store)
    }

    pub fn skill_requests(self) -> Table<'a, SkillRequest> {
        Table::new(self.store)
    }

    pub fn answered_reviews(self) -> Table<'a, AnsweredReview> {
        Table::new(self.store)
    }

    pub fn claims(self) -> Table<'a, Claim> {
        Table::new(self.store)
    }

    pub fn presence(self) -> Table<'a, Presence> {
        Table::new(self.store)
    }

    pub fn dashboard_sessions(self) -> Table<'a, DashboardSession> {
        Table::new(self.store)
    }

    /// Writes all of a batch or none of it.
    pub async fn commit(self, batch: Batch) -> Result<(), StoreError> {
        self.store.commit(batch).await
    }

    /// Commits the batch that `prepare` builds, and starts again if another writer got there first.
    pub async fn transact<T, E, F>(self, prepare: impl Fn() -> F) -> Result<T, E>
    where
        F: Future<Output = Result<(Batch, T), E>>,
        E: From<StoreError>,
    {
        self.store.transact(prepare).await
    }

    /// Takes a lock that holds across processes. Returns `None` if it is still taken at `timeout`.
    pub async fn lock(self, name: &str, timeout: Duration) -> Result<Option<Lock>, StoreError> {
        self.store.lock(name, timeout).await
    }

    /// Returns whether a daemon is running on this store.
    pub async fn has_daemon(self) -> Result<bool, StoreError> {
        self.store.has_daemon().await
    }
}
