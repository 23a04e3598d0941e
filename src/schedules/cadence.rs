//! A series of slots.

use std::time::Duration;

use chrono::DateTime;
use chrono_tz::Tz;
use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule, Year};

use crate::clock::Time;

#[derive(Clone, Debug)]
pub enum Cadence {
    Cron(Box<Cron>, Tz),
    /// Counted from the Unix epoch, so that a restart does not move the slots.
    Every(i64),
}

impl Cadence {
    pub fn cron(pattern: &str, zone: Tz) -> Result<Self, String> {
        let parser = CronParser::builder()
            .year(Year::Disallowed)
            .fixed_time_rule(FixedTimeRule::NoWildcard)
            .build();
        let cron = parser
            .parse(pattern)
            .map_err(|error| format!("this is not a cron pattern: {error}"))?;
        let cadence = Self::Cron(Box::new(cron), zone);
        cadence
            .next_after(DateTime::UNIX_EPOCH)
            .map(|_| cadence)
            .ok_or("this date never comes".into())
    }

    pub fn every(period: Duration) -> Result<Self, String> {
        match i64::try_from(period.as_secs()) {
            Ok(seconds @ 1..) if period.subsec_nanos() == 0 => Ok(Self::Every(seconds)),
            _ => Err("slots come a whole number of seconds apart".into()),
        }
    }

    pub fn next_after(&self, time: Time) -> Option<Time> {
        let second = time.timestamp();
        match self {
            Self::Cron(cron, zone) => {
                let from = DateTime::from_timestamp(second, 0)?.with_timezone(zone);
                cron.find_next_occurrence(&from, false)
                    .ok()
                    .map(|slot| slot.to_utc())
            }
            Self::Every(period) => {
                DateTime::from_timestamp((second.div_euclid(*period) + 1) * period, 0)
            }
        }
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
            Cadence::cron("0 9 30 2 *", Tz::UTC).unwrap_err(),
            "this date never comes"
        );
    }
}
