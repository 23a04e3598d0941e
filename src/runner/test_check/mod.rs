//! Checks a Playwright test, and records a baseline of a test or a script.
//!
//! The runner decides whether a test passes. A test that is observed has each of its calls held for
//! a moment by the `watcher`, which records the baseline and keeps the evidence of a failure.
//! `failure` writes the report.

mod attempt;
mod failure;
mod script;
mod watcher;

pub use attempt::{check_test, watching_execution};
pub use script::record_script;
