//! Runs a Playwright test or script in a repair's trial, one call at a time.
//!
//! The `process` holds each call that the test makes. The `script` says which of the baseline's calls
//! that is, and the `driver` moves the test on until it is at the step that the trial wants to take.
//! `steps::test_call` then takes that step.

mod driver;
mod process;
mod script;

pub use driver::{StepPlace, Task, TestTrial, TrialParts};
