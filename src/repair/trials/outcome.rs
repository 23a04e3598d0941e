//! How a trial ends.

use crate::outcome::Outputs;
use crate::repair::rejection::{Rejection, TrialRejection};
use crate::runner::Fault;

/// What came of following a candidate's steps.
pub enum TrialOutcome {
    Passed(Outputs),

    /// A step or the contract failed. A further edit may help.
    Stuck(Stuck),

    /// A rule stopped the trial, or the site failed, so nothing can be built on it.
    Rejected(TrialRejection),
}

/// Where and why a trial could not go on.
pub struct Stuck {
    /// The position of the step that failed. One past the last step stands for the contract.
    pub position: usize,

    pub failure: StepFailure,
    pub message: String,
}

pub enum StepFailure {
    Fault(Fault),

    /// A read gave a value, but the value of another thing than in the baseline.
    ReadsOtherValue,
}

/// Whether a trial passed the whole route. That decides how much of its cleanup may run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Completion {
    Passed,
    Incomplete,
}

impl Completion {
    /// Returns the completion of a trial that was given all of a route's steps.
    pub fn of(result: &Result<TrialOutcome, Rejection>) -> Self {
        match result {
            Ok(TrialOutcome::Passed(_)) => Self::Passed,
            _ => Self::Incomplete,
        }
    }
}
