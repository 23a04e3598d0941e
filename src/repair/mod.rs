//! Repairs a route that no longer fits its site, finds a first route or a better one, and proves
//! the result.
//!
//! [`run`] is the entry point, and tries the cheapest way first:
//!
//! 1. `search` needs no model. It applies the edits that the `strategies` propose.
//! 2. `learning` is a loop in which one model (the doer) attempts the job, and another (the
//!    teacher) revises its notes.
//!
//! Whatever either finds, `proof` decides whether it may be proposed. Candidates run in `trials`,
//! where the `guard` keeps them from harming the site and the `judge` compares them with the
//! `baseline`.
//!
//! This module does not know how steps are stored: the caller passes in a [`Subject`], which turns
//! steps into file changes. Nothing here writes a user's file, least of all a contract.

mod alignment;
mod baseline;
mod candidate;
mod engine;
mod guard;
mod job;
mod judge;
mod learning;
pub mod matcher;
mod proof;
mod rejection;
mod request;
mod search;
mod strategies;
mod subject;
mod submission;
mod trials;
mod watcher;

pub use alignment::{align, irreversible_end};
pub use candidate::CandidateStep;
#[cfg(test)]
pub use candidate::{Candidate, Edit, Operation, have_same_steps};
pub use engine::run;
pub use rejection::FormatError;
pub use request::{ChangeRequest, RepairContext, RepairRequest, Submission};
pub use subject::{RenderedFile, RenderedSkill, StepSource, Subject};
pub use watcher::Watcher;
