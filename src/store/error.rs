//! The errors of the store, and what a user can do about each.

use std::io::{self, ErrorKind};

use serde::{Deserialize, Serialize};

/// Why the store could not do what it was asked.
///
/// A daemon sends these to commands over its socket, so the variants' names are part of the
/// protocol.
#[derive(Debug, thiserror::Error, Serialize, Deserialize)]
pub enum StoreError {
    /// The record with this key did not have the expected revision. Nothing was written.
    #[error("the record {0} was changed by another job")]
    Conflict(String),

    #[error("another process has held the store for too long")]
    Busy,

    #[error("a daemon is already running on this workspace")]
    DaemonRunning,

    /// The record with this key has a higher version than this build knows.
    #[error("the record {0} was written by a newer skillkeeper")]
    Newer(String),

    /// The disk that holds this folder has too little free space.
    #[error("the disk that holds {0} is full")]
    Full(String),

    /// This folder was deleted while the daemon was using it.
    #[error("{0} was deleted, and the record with it")]
    Deleted(String),

    #[error("the store is damaged: {0}")]
    Damaged(String),

    /// PostgreSQL failed. The fields are the database's name and the reason.
    #[error("PostgreSQL at {0} cannot be used: {1}")]
    Database(String, String),

    #[error("the store cannot be used: {0}")]
    Failed(String),
}

impl StoreError {
    /// Returns what the user can do about the error.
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
                "run `skillkeeper restore`, which takes the daemon's latest backup, \
                 or name a backup of your own; \
                 to start with an empty record, move store/ and backups/ out of .skillkeeper"
            }
            Self::Database(..) => "see that it is running, and check `store` in skillkeeper.yaml",
            Self::Failed(_) => "check the permissions and free space of .skillkeeper",
        }
    }

    /// Wraps an error that has no variant of its own.
    pub(super) fn failed(error: impl ToString) -> Self {
        Self::Failed(error.to_string())
    }
}

impl From<io::Error> for StoreError {
    fn from(error: io::Error) -> Self {
        Self::failed(error)
    }
}

impl From<sled::Error> for StoreError {
    fn from(error: sled::Error) -> Self {
        match error {
            sled::Error::Io(error) if !is_sign_of_damage(&error) => Self::failed(error),
            // sled's own text for this error is a position and a backtrace.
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

/// Returns whether an I/O error is about what a file holds, and not about reaching the file.
fn is_sign_of_damage(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::InvalidData | ErrorKind::UnexpectedEof
    )
}
