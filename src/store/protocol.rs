//! What a backend is asked, and what it answers.

use std::io::ErrorKind;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use tokio::time::Instant;

#[async_trait::async_trait]
pub trait Backend: Send + Sync {
    /// A read answers with what it found. A commit answers with nothing, once it is on disk.
    async fn call(&self, operation: Operation) -> Reply;

    /// The latest moment at which anything may have been written.
    fn last_change(&self) -> Instant {
        Instant::now()
    }
}

pub type Reply = Result<Vec<Entry>, StoreError>;

#[derive(Debug, Serialize, Deserialize)]
pub enum Operation {
    Get(String),
    /// With `after`, only the keys that come after that one in this order.
    Scan {
        prefix: String,
        after: Option<String>,
        order: Order,
        limit: usize,
    },
    /// Everything but what has one of these prefixes, as it is at one instant.
    AllBut(Vec<String>),
    Commit(Vec<Write>),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Order {
    Ascending,
    Descending,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    pub key: String,
    pub revision: u64,
    pub json: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Write {
    pub key: String,
    /// The revision that the key must have, where 0 means absent.
    pub expect: Option<u64>,
    /// With none, the key is deleted.
    pub json: Option<String>,
}

/// Past every key that has the prefix.
pub fn end_of(prefix: &str) -> String {
    format!("{prefix}{}", char::MAX)
}

/// All the keys that have none of the prefixes.
pub fn gaps_between(prefixes: &[String]) -> impl Iterator<Item = Range<String>> {
    let mut prefixes = prefixes.to_vec();
    prefixes.sort();
    let starts: Vec<String> = prefixes.iter().map(|prefix| end_of(prefix)).collect();
    let ends = prefixes.into_iter().chain([end_of("")]);
    [String::new()]
        .into_iter()
        .chain(starts)
        .zip(ends)
        .map(|(start, end)| start..end)
}

#[derive(Debug, thiserror::Error, Serialize, Deserialize)]
pub enum StoreError {
    #[error("the record {0} was changed by another job")]
    Conflict(String),
    #[error("another process has held the store for too long")]
    Busy,
    #[error("a daemon is already running on this workspace")]
    DaemonRunning,
    #[error("the record {0} was written by a newer skillkeeper")]
    Newer(String),
    #[error("the disk that holds {0} is full")]
    Full(String),
    #[error("{0} was deleted, and the record with it")]
    Deleted(String),
    #[error("the store is damaged: {0}")]
    Damaged(String),
    #[error("PostgreSQL at {0} cannot be used: {1}")]
    Database(String, String),
    #[error("the store cannot be used: {0}")]
    Failed(String),
}

impl StoreError {
    pub fn remedy(&self) -> &'static str {
        match self {
            Self::Conflict(_) | Self::Busy => "try again",
            Self::DaemonRunning => "stop it first",
            Self::Newer(_) => "upgrade this one",
            Self::Full(_) => "free some space, or lower `retention` in skillkeeper.yaml",
            Self::Deleted(_) => {
                "start `serve` again, after `skillkeeper restore` if you have a backup"
            }
            Self::Damaged(_) => {
                "run `skillkeeper restore`, which takes the daemon's latest backup, or name a backup of your own; \
                 to start with an empty record, move store/ and backups/ out of .skillkeeper"
            }
            Self::Database(..) => "see that it is running, and check `store` in skillkeeper.yaml",
            Self::Failed(_) => "check the permissions and free space of .skillkeeper",
        }
    }

    pub(super) fn failed(error: impl ToString) -> Self {
        Self::Failed(error.to_string())
    }
}

impl From<std::io::Error> for StoreError {
    fn from(error: std::io::Error) -> Self {
        Self::failed(error)
    }
}

impl From<sled::Error> for StoreError {
    fn from(error: sled::Error) -> Self {
        match error {
            sled::Error::Io(error)
                if !matches!(
                    error.kind(),
                    ErrorKind::InvalidData | ErrorKind::UnexpectedEof
                ) =>
            {
                Self::failed(error)
            }
            // The text of this one is a position and a backtrace.
            sled::Error::Corruption { .. } => Self::Damaged("a checksum does not match".into()),
            other => Self::Damaged(other.to_string()),
        }
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::failed(error)
    }
}
