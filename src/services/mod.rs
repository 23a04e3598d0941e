//! The work that the commands, the dashboard, the MCP server and the daemon have in common.
//!
//! A failure passes through the services in this order:
//!
//! ```text
//! checks ─ repairs ─ proposals ─ notifications
//! ```
//!
//! Each finds its work in the store, so any of them can be run again at any time. A service is a
//! small struct that borrows only what it uses. [`Services`] owns those things and builds each one.

mod backups;
pub mod checks;
mod concurrency;
mod container;
mod credentials;
mod environments;
mod error;
mod incidents;
mod models;
pub mod notifications;
mod proposals;
pub mod queries;
pub mod repairs;
mod retention;
mod scheduling;

pub use backups::latest_backup;
pub use concurrency::{ConcurrencyLimiter, Permit, run_concurrently};
pub use container::Services;
pub use credentials::Credentials;
pub use error::ServiceError;
pub use proposals::ChangeActions;
pub use scheduling::Scheduling;

#[cfg(test)]
mod simulation_tests;
