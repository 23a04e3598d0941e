//! Runs candidates on the live site. A trial is one case of one candidate, in a fresh context.
//!
//! | Part | Job |
//! |---|---|
//! | `runner` | Starts and finishes trials, and limits their number |
//! | `trial` | Holds a trial's state |
//! | `following` | Follows a candidate's route and its cleanup |
//! | `stops` | Says why a trial has stopped |
//! | `supervision` | Takes one step under the guard |
//! | `review`, `rulings` | Asks the judge about the steps that have been taken |
//! | `inspection` | Tells search about a trial that has stopped |
//! | `bypass`, `divergence` | Notice where a trial leaves the old route |

mod bypass;
mod divergence;
mod following;
mod inspection;
mod mode;
mod outcome;
mod review;
mod rulings;
mod runner;
mod stops;
mod supervision;
mod trial;

pub use mode::TrialMode;
pub use outcome::{Pass, StepFailure, Stuck, TrialOutcome};
pub use runner::TrialRunner;
pub use trial::{SiteUse, SkillUnderTest, Trial};
