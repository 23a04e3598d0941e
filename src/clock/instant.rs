//! The current time, and deadlines that survive a change of the system clock.

use std::time::Duration;

use chrono::{DateTime, SubsecRound, Utc};

/// An instant in UTC.
pub type Time = DateTime<Utc>;

/// How far the clocks of two machines may differ before one counts as having been reset.
pub const CLOCK_TOLERANCE: Duration = Duration::from_mins(1);

/// Returns the current time, truncated to milliseconds.
pub fn now() -> Time {
    Utc::now().trunc_subsecs(3)
}

/// Returns whether something that was postponed until `time`, by at most `max_wait`, is due.
///
/// A time further ahead than `max_wait` must have been computed before the clock was set back, so
/// it counts as due.
pub fn is_due(time: Time, now: Time, max_wait: Duration) -> bool {
    time <= now || time > now + max_wait + CLOCK_TOLERANCE
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_from_before_the_clock_was_set_back_is_over() {
        let now: Time = "2031-03-09T10:00:00Z".parse().unwrap();
        let max_wait = Duration::from_mins(10);
        let is_due_in = |minutes| is_due(now + Duration::from_mins(minutes), now, max_wait);

        assert_eq!(
            [0, 5, 11, 12, 480].map(is_due_in),
            [true, false, false, true, true]
        );
    }
}
