//! Runs candidates on the live site. A trial is one case of one candidate, in a fresh context.
//!
//! | Part | Job |
//! |---|---|
//! | `runner` | Starts and finishes trials, and limits their number |
//! | `trial` | Follows a candidate's route and its cleanup |
//! | `supervision` | Takes one step under the guard |
//! | `review` | Asks the judge about the steps that have been taken |
//! | `inspection` | Tells search about a trial that has stopped |
//! | `bypass`, `divergence` | Notice where a trial leaves the old route |

mod bypass;
mod divergence;
mod inspection;
mod mode;
mod outcome;
mod review;
mod runner;
mod supervision;
mod trial;

pub use mode::TrialMode;
pub use outcome::{Pass, StepFailure, Stuck, TrialOutcome};
pub use runner::TrialRunner;
pub use trial::{SkillUnderTest, Trial};
