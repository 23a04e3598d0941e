//! The embedded backend: a sled database in the workspace's state folder.
//!
//! Only one process can have sled open. A daemon keeps it open, and serves it to commands over a
//! Unix socket. A command uses that socket if there is a daemon. Otherwise it opens sled itself,
//! for only as long as it is busy with it.

mod commit_count;
mod database;
mod socket;
mod worker;

pub use database::{Database, FOLDER, try_lock_database};
pub use socket::{DaemonClient, serve};
pub use worker::Worker;
