//! Every kind of record that the store may hold. A new kind is listed here.

use super::claims::Claim;
use super::dashboard_sessions::DashboardSession;
use super::lessons::Lesson;
use super::presence::Presence;
use super::repairs::RepairRecord;
use super::reviews::AnsweredReview;
use super::runs::{HistoryEntry, RunRecord};
use super::screenshots::ReferenceScreenshots;
use super::skill_requests::SkillRequest;
use crate::alerts::OutboxEntry;
use crate::health::{Health, Hold, Improvement, Incident, Notice, Page, PastIncident};
use crate::model::DailySpending;
use crate::runner::{Baseline, EncryptedSession, SpentCode, StoredSnapshot};
use crate::store::{Record, RecordError, StoreError, parse_record};

/// One kind of record.
pub(super) struct Kind {
    pub name: &'static str,

    /// Reads a stored record, and returns its data as this build would write it.
    pub read: fn(key: &str, json: &str) -> Result<serde_json::Value, StoreError>,
}

pub(super) const KINDS: [Kind; 23] = [
    Kind::of::<AnsweredReview>(),
    Kind::of::<Baseline>(),
    Kind::of::<Claim>(),
    Kind::of::<DashboardSession>(),
    Kind::of::<DailySpending>(),
    Kind::of::<Health>(),
    Kind::of::<HistoryEntry>(),
    Kind::of::<Hold>(),
    Kind::of::<Improvement>(),
    Kind::of::<Incident>(),
    Kind::of::<Lesson>(),
    Kind::of::<Notice>(),
    Kind::of::<OutboxEntry>(),
    Kind::of::<Page>(),
    Kind::of::<PastIncident>(),
    Kind::of::<Presence>(),
    Kind::of::<ReferenceScreenshots>(),
    Kind::of::<RepairRecord>(),
    Kind::of::<RunRecord>(),
    Kind::of::<EncryptedSession>(),
    Kind::of::<SkillRequest>(),
    Kind::of::<SpentCode>(),
    Kind::of::<StoredSnapshot>(),
];

impl Kind {
    const fn of<R: Record>() -> Self {
        Self {
            name: R::KIND,
            read: |key, json| Ok(serde_json::to_value(parse_record::<R>(key, json)?)?),
        }
    }

    /// Returns the kind of the record that is stored under `key`.
    pub fn of_key(key: &str) -> Option<&'static Self> {
        let (name, _) = key.split_once(['/', '@'])?;
        KINDS.iter().find(|kind| kind.name == name)
    }
}

/// Checks that this build can read a record of a backup.
pub fn check_record(key: &str, json: &str) -> Result<(), RecordError> {
    let kind = Kind::of_key(key).ok_or(RecordError::UnknownKind)?;
    match (kind.read)(key, json) {
        Ok(_) => Ok(()),
        Err(StoreError::Newer(_)) => Err(RecordError::Newer),
        Err(_) => Err(RecordError::Unreadable),
    }
}
