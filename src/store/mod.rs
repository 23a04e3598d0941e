//! A narrow store: `get`, `scan`, and `commit` of a batch with expected revisions.
//!
//! Each module owns its [`Record`] types. A backend sees only keys and JSON text.

mod backup;
mod embedded;
mod keeper;
mod lock;
mod protocol;
mod record;
mod socket;
mod state_dir;
mod sweep;

pub use backup::restore;
pub use lock::FileLock;
pub use protocol::{Order, StoreError};
pub use record::{Batch, Record, Store, Stored};
pub use socket::Lender;
pub use state_dir::{StateDir, file_name, write_private};
pub use sweep::Sweep;

#[cfg(test)]
pub mod memory;
#[cfg(test)]
mod tests;
