//! A narrow store: `get`, `scan`, and `commit` of a batch with expected revisions.
//!
//! Each module owns its [`Record`] types. A backend sees only keys and JSON text.

mod backup;
mod bucket;
mod commit_count;
mod embedded;
mod keeper;
mod lock;
mod postgres;
mod protocol;
mod record;
mod restore;
mod socket;
mod state_dir;
mod sweep;

pub use backup::RecordError;
pub use bucket::{Bucket, BucketSettings, media_type};
pub use lock::{DAEMON, FileLock, Lock};
pub use protocol::{Order, StoreError};
pub use record::{Batch, Record, Store, Stored, parse_record};
pub use restore::RestoreError;
pub use socket::Lender;
pub use state_dir::{BACKUPS, StateDir, file_name, write_private};
pub use sweep::Sweep;

#[cfg(test)]
pub mod memory;
#[cfg(test)]
#[allow(dead_code, reason = "the program's tests use the rest")]
#[path = "../../tests/it/support/database.rs"]
mod test_database;
#[cfg(test)]
mod tests;
