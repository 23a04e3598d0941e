//! Several machines that share a store on PostgreSQL.
//!
//! One `serve` is the *leader*. It makes a *claim* for each check that is due, and puts a job for
//! each of its locations in the *queue*. A *worker* takes a job, runs the check, and adds the
//! result to the claim. The result that completes the claim records the run.

mod claim_result;
mod claims;
mod leader;
mod queue;
mod worker;

pub use claims::Claims;
pub use leader::lead_or_stand_by;
pub use worker::Worker;

#[cfg(test)]
mod tests;
