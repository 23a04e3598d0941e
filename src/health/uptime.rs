//! How long a skill was known to be up, and down. Time that nobody watched is neither.
//!
//! A pass or a fail speaks for the time until the next run, and no further than the next slot.

use std::collections::BTreeMap;

use chrono::{Days, NaiveDate, NaiveTime, TimeDelta};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Health;
use crate::clock::Time;
use crate::schedules::Timetable;

/// With today.
const DAYS: u64 = 30;
/// A run may wait this long for its turn and leave no gap.
const GRACE: TimeDelta = TimeDelta::minutes(5);

/// Milliseconds down and up, for each day in UTC.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ledger(BTreeMap<NaiveDate, [i64; 2]>);

/// In seconds, over the last 30 days or since the first run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Uptime {
    pub up: i64,
    pub down: i64,
    pub unknown: i64,
}

impl Health {
    pub fn uptime(&self, timetable: &Timetable, now: Time) -> Uptime {
        let Ledger(days) = self.ledger_until(now, timetable);
        let [down, up] = [0, 1].map(|side| days.values().map(|day| day[side]).sum::<i64>());
        let all = self.first_run_at.map_or(0, |first| {
            (now - first.max(midnight(first_day(now)))).num_milliseconds()
        });
        Uptime {
            up: up / 1000,
            down: down / 1000,
            unknown: (all - up - down).max(0) / 1000,
        }
    }

    /// The ledger, with the time since the last run entered.
    pub(super) fn ledger_until(&self, now: Time, timetable: &Timetable) -> Ledger {
        let Ledger(mut days) = self.ledger.clone();
        let last = self.known.filter(|known| {
            self.last_run
                .as_ref()
                .is_some_and(|last| last.at == known.at)
        });
        if let Some(known) = last {
            let next_slot = timetable.slots_after(known.at).next().unwrap_or(known.at);
            let pause = self
                .pause
                .filter(|pause| pause.until.is_none_or(|until| until > known.at));
            let end = now
                .min(next_slot + GRACE)
                .min(pause.map_or(now, |pause| pause.since));
            for mut span in timetable.without_quiet(known.at..end) {
                while !span.is_empty() {
                    let (day, start) = (span.start.date_naive(), span.start);
                    span.start = span.end.min(midnight(day + Days::new(1)));
                    days.entry(day).or_default()[usize::from(known.up)] +=
                        (span.start - start).num_milliseconds();
                }
            }
        }
        Ledger(days.split_off(&first_day(now)))
    }
}

fn first_day(now: Time) -> NaiveDate {
    now.date_naive() - Days::new(DAYS - 1)
}

fn midnight(day: NaiveDate) -> Time {
    day.and_time(NaiveTime::MIN).and_utc()
}
