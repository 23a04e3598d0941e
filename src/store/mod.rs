//! A narrow key-value store: `get`, `scan`, and `commit` of a batch with expected revisions.
//!
//! Each module owns its [`Record`] types, and reads and writes them through a [`Store`]. A backend
//! sees only keys and JSON text. There are two: `embedded` (sled, in the workspace's state folder)
//! and `postgres` (shared between machines).
//!
//! This module also has the locks between processes, backups, and the files that are kept outside
//! the store, such as evidence.

mod backend;
mod backup;
mod batch;
mod daemon;
mod embedded;
mod error;
mod files;
mod handle;
mod lock;
mod postgres;
mod record;

pub use backend::Order;
pub use backup::{RecordError, RestoreError};
pub use batch::Batch;
pub use daemon::DaemonGuard;
pub use error::StoreError;
pub use files::{
    BACKUPS_FOLDER, Bucket, BucketSettings, Downloads, FileLock, StateDir, Sweep, media_type,
    safe_file_name, write_private,
};
pub use handle::Store;
pub use lock::{DAEMON_LOCK, Lock};
pub use record::{Record, Stored, parse_record};

#[cfg(test)]
pub mod memory;
#[cfg(test)]
#[allow(dead_code, reason = "the program's tests use the rest")]
#[path = "../../tests/it/support/database.rs"]
mod test_database;
#[cfg(test)]
mod tests;
