//! Runs candidates on the live site. A trial is one case of one candidate, in a fresh context.

mod outcome;
mod runner;
mod trial;

pub use outcome::{Completion, StepFailure, Stuck, TrialOutcome};
pub use runner::TrialRunner;
pub use trial::{SkillUnderTest, Trial, TrialMode};
