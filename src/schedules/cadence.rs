//! A repeating series of times, from a cron pattern or a fixed interval.

use std::time::Duration;

use chrono::DateTime;
use chrono_tz::Tz;
use croner::Cron;
use croner::errors::CronError;
use croner::parser::{CronParser, FixedTimeRule, Year};

use crate::clock::Time;

/// The times at which something repeats. Each such time is called a slot.
#[derive(Clone, Debug)]
pub(super) enum Cadence {
    Cron(Box<Cron>, Tz),

    /// A fixed interval. It is counted from the Unix epoch, so that a restart does not move the
    /// slots.
    Every {
        seconds: i64,
    },
}

/// Why a cron pattern or an interval gives no series of slots.
#[derive(Debug, thiserror::Error)]
pub(super) enum CadenceError {
    #[error("this is not a cron pattern: {0}")]
    InvalidCron(CronError),

    #[error("this date never comes")]
    ImpossibleDate,

    #[error("slots come a whole number of seconds apart")]
    NotWholeSeconds,
}

impl Cadence {
    pub fn cron(pattern: &str, zone: Tz) -> Result<Self, CadenceError> {
        let parser = CronParser::builder()
            .year(Year::Disallowed)
            .dom_and_dow(has_starred_day(pattern))
            .fixed_time_rule(FixedTimeRule::NoWildcard)
            .build();
        let cron = parser.parse(pattern).map_err(CadenceError::InvalidCron)?;

        let cadence = Self::Cron(Box::new(cron), zone);
        if cadence.next_after(DateTime::UNIX_EPOCH).is_none() {
            return Err(CadenceError::ImpossibleDate);
        }
        Ok(cadence)
    }

    pub fn every(interval: Duration) -> Result<Self, CadenceError> {
        match i64::try_from(interval.as_secs()) {
            Ok(seconds) if seconds > 0 && interval.subsec_nanos() == 0 => {
                Ok(Self::Every { seconds })
            }
            _ => Err(CadenceError::NotWholeSeconds),
        }
    }

    /// Returns the first slot that is strictly later than `time`.
    pub fn next_after(&self, time: Time) -> Option<Time> {
        let timestamp = time.timestamp();
        match self {
            Self::Cron(cron, zone) => {
                let whole_second = DateTime::from_timestamp(timestamp, 0)?.with_timezone(zone);
                let inclusive = false;
                let slot = cron.find_next_occurrence(&whole_second, inclusive).ok()?;
                Some(slot.to_utc())
            }
            Self::Every { seconds } => {
                let intervals_so_far = timestamp.div_euclid(*seconds);
                DateTime::from_timestamp((intervals_so_far + 1) * seconds, 0)
            }
        }
    }
}

/// Returns whether the day of the month or of the week starts with `*`, as `*/7` does.
///
/// As in crontab, a date must then fit both. Otherwise either is enough.
fn has_starred_day(pattern: &str) -> bool {
    match pattern.split_whitespace().collect::<Vec<_>>()[..] {
        [.., day_of_month, _, day_of_week] => {
            day_of_month.starts_with('*') || day_of_week.starts_with('*')
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn slots(pattern: &str, from: &str, count: usize) -> Vec<String> {
        let cadence = Cadence::cron(pattern, Tz::America__New_York).unwrap();
        let slots = std::iter::successors(from.parse().ok(), |&time| cadence.next_after(time));
        slots
            .skip(1)
            .take(count)
            .map(|slot| slot.format("%m-%d %H:%M").to_string())
            .collect()
    }

    #[test]
    fn nine_stays_nine_when_the_clocks_change() {
        assert_eq!(
            slots("0 9 * * *", "2031-03-08T00:00:00Z", 2),
            ["03-08 14:00", "03-09 13:00"]
        );
    }

    #[test]
    fn a_slot_in_the_skipped_hour_runs_after_the_gap() {
        assert_eq!(
            slots("30 2 * * *", "2031-03-09T00:00:00Z", 2),
            ["03-09 07:00", "03-10 06:30"]
        );
    }

    #[test]
    fn in_the_repeated_hour_a_daily_slot_runs_once_and_a_frequent_one_keeps_its_pace() {
        assert_eq!(
            slots("30 1 * * *", "2031-11-02T00:00:00Z", 2),
            ["11-02 05:30", "11-03 06:30"]
        );
        let wanted = ["11-02 05:30", "11-02 06:00", "11-02 06:30", "11-02 07:00"];
        assert_eq!(slots("*/30 * * * *", "2031-11-02T05:00:00Z", 4), wanted);
    }

    #[test]
    fn an_impossible_date_is_refused() {
        assert_eq!(
            Cadence::cron("0 9 30 2 *", Tz::UTC)
                .unwrap_err()
                .to_string(),
            "this date never comes"
        );
    }
}
