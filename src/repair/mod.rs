//! Repairs a route that no longer fits its site, finds a first route or a better one, and proves
//! the result.
//!
//! [`run`] is the entry point, and tries the cheapest way first:
//!
//! 1. `search` needs no model. It applies the edits that the `strategies` propose from the `matcher`'s
//!    ranking and from what the `explorer` has seen.
//! 2. `choice` asks a model once which of the nearest elements is meant, and search goes on from there.
//! 3. `learning` is a loop in which one model (the doer) attempts the job, and another (the
//!    teacher) revises its notes.
//!
//! A skill that fails as another did only tries that one's repair, in `shared_fix`. `environments`
//! sees to it that a repair for one deployment does not silently break another.
//!
//! Whatever is found, `proof` decides whether it may be proposed. Candidates run in `trials`,
//! where the `guard` keeps them from harming the site and the `judge` compares them with the
//! `baseline`.
//!
//! This module does not know how steps are stored: the caller passes in a [`Subject`], which turns
//! steps into file changes. Nothing here writes a user's file, least of all a contract.

mod alignment;
mod baseline;
mod candidate;
mod choice;
mod engine;
mod environments;
mod explorer;
#[cfg(test)]
mod fixtures;
mod guard;
mod job;
mod judge;
mod known;
mod learning;
pub mod matcher;
mod pages;
mod proof;
mod rejection;
mod request;
mod requests;
mod search;
mod shared_fix;
mod strategies;
mod subject;
mod submission;
mod trials;
mod watcher;
mod words;

pub use alignment::{align, irreversible_end};
#[cfg(test)]
pub use candidate::have_same_steps;
pub use candidate::{Candidate, CandidateStep, Edit, Operation, old_step, old_steps, position_of};
pub use engine::run;
pub use known::{KnownRepair, SharedFix};
pub use rejection::FormatError;
pub use request::{ChangeRequest, OtherEnvironment, RepairContext, RepairRequest, Submission};
pub use subject::{
    CallChange, CallOperation, RenderedFile, RenderedSkill, Side, StepSource, Subject,
};
pub use watcher::Watcher;
