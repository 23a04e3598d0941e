//! Times and runs for the timelines.

use std::time::Duration;

use crate::clock::Time;
use crate::outcome::{Cause, Run, Verdict};

pub fn at(hour: u64) -> Time {
    Time::UNIX_EPOCH + Duration::from_hours(hour)
}

pub fn pass(hour: u64) -> Run {
    Run {
        verdict: Verdict::Pass,
        ..Run::blank("shop", at(hour))
    }
}

/// Returns a run that ends in a failure or an error, depending on its cause.
pub fn failure(hour: u64, cause: Cause) -> Run {
    Run {
        verdict: cause.verdict(),
        cause: Some(cause),
        ..Run::blank("shop", at(hour))
    }
}
