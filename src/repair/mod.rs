//! Mends a route that no longer fits its site, finds a first one or a better one, and proves the result.
//!
//! `search` needs no model, and `learning` is the loop of a doer and a teacher. Whatever either finds, `proof` decides
//! whether it may be offered. Trials run through the `lab`, under the `guard`. Nothing here writes a user's file, least
//! of all a contract.

mod bypass;
mod draft;
mod guard;
mod guide;
mod job;
mod lab;
mod learning;
mod memory;
mod proof;
pub mod ranker;
mod reading;
mod repair;
mod rewrite;
mod search;
mod submission;
mod trial;

pub use job::{ChangeRequest, Job, ModelHelp, Patient, carry_out};
pub use submission::Submitted;
