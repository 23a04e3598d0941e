//! Finds changes to skills: repairs of failures, first routes and better routes.
//!
//! These services decide when a search is allowed and keep its result. The search itself and its
//! proof are in the `repair` module. None of them changes the files of an existing skill.

pub(super) mod cleanups;
mod elsewhere;
pub(super) mod engine;
pub(super) mod failures;
pub(super) mod incidents;
pub(super) mod learning;
mod not_attempted;
mod pictures;
mod progress;
pub(super) mod queue;
pub(super) mod recordings;
pub(super) mod requests;
pub(super) mod reviews;
pub(super) mod stale_guides;
pub(super) mod tasks;

pub use failures::RepairMethod;
pub use queue::{DueRepair, RunningRepair};
pub use recordings::VerifiedRecording;
