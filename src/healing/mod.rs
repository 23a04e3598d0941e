//! Mends a route that no longer fits its site, with no model, and proves the result.
//!
//! `search` finds a [`draft::Draft`] that passes, and `proof` decides whether it may be offered. Both
//! run trials through the `lab`, under the `guard`. Nothing here writes a file, least of all a contract.

mod budget;
mod draft;
mod guard;
mod guide;
mod lab;
mod meaning;
mod memory;
mod naming;
mod proof;
pub mod ranker;
mod reading;
mod repair;
mod rewrite;
mod search;
mod text;
mod trial;

pub use budget::Budget;
pub use repair::{Job, Patient, repair};
