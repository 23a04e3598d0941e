//! Counts how long a skill was up or down.
//!
//! Each pass or fail counts until the next run. Time that no result covers counts as unknown.

use std::collections::BTreeMap;
use std::ops::Range;

use chrono::{Days, NaiveDate, NaiveTime, TimeDelta};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::clock::Time;
use crate::schedules::Timetable;

/// Uptime covers this many days, including today.
const WINDOW_DAYS: u64 = 30;

/// A run may start this long after its slot without leaving a gap in the uptime.
const LATE_RUN_GRACE: TimeDelta = TimeDelta::minutes(5);

// The positions of the two totals that are stored for each day.
const DOWN: usize = 0;
const UP: usize = 1;

const MILLIS_PER_SECOND: i64 = 1000;

/// A skill's uptime in seconds, over the last 30 days or since its first run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Uptime {
    pub up: i64,
    pub down: i64,
    pub unknown: i64,
}

/// A skill's latest pass or fail.
pub(super) struct LastResult {
    pub up: bool,
    pub at: Time,

    /// The start of a pause that lasted beyond this result.
    pub paused_at: Option<Time>,
}

/// The milliseconds that a skill was down and up, for each day in UTC.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct DailyUptime(BTreeMap<NaiveDate, [i64; 2]>);

impl DailyUptime {
    /// Counts a result from its own time until `now`.
    ///
    /// It stops counting earlier if the next run is late or the skill is paused. Quiet windows are
    /// left out.
    pub(super) fn add_result(&mut self, result: LastResult, timetable: &Timetable, now: Time) {
        let next_slot = timetable.slots_after(result.at).next().unwrap_or(result.at);
        let mut end = now.min(next_slot + LATE_RUN_GRACE);
        if let Some(paused_at) = result.paused_at {
            end = end.min(paused_at);
        }

        let total_index = if result.up { UP } else { DOWN };
        for span in timetable.without_quiet(result.at..end) {
            self.add(span, total_index);
        }
    }

    /// Adds a span to one of the two totals, splitting it at each midnight.
    fn add(&mut self, span: Range<Time>, total_index: usize) {
        let mut start = span.start;
        while start < span.end {
            let day = start.date_naive();
            let end = span.end.min(start_of(day + Days::new(1)));

            let totals = self.0.entry(day).or_default();
            totals[total_index] += (end - start).num_milliseconds();
            start = end;
        }
    }

    /// Forgets the days before the window that ends at `now`.
    pub(super) fn drop_old_days(&mut self, now: Time) {
        let first_day = first_day_of_window(now);
        self.0.retain(|day, _| *day >= first_day);
    }

    /// Sums all days. The rest of the window, from the first run on, counts as unknown.
    pub(super) fn total(&self, first_run_at: Option<Time>, now: Time) -> Uptime {
        let up_ms: i64 = self.0.values().map(|totals| totals[UP]).sum();
        let down_ms: i64 = self.0.values().map(|totals| totals[DOWN]).sum();

        let window_start = start_of(first_day_of_window(now));
        let elapsed_ms = match first_run_at {
            Some(first_run_at) => (now - first_run_at.max(window_start)).num_milliseconds(),
            None => 0,
        };
        let unknown_ms = (elapsed_ms - up_ms - down_ms).max(0);

        Uptime {
            up: up_ms / MILLIS_PER_SECOND,
            down: down_ms / MILLIS_PER_SECOND,
            unknown: unknown_ms / MILLIS_PER_SECOND,
        }
    }
}

fn first_day_of_window(now: Time) -> NaiveDate {
    now.date_naive() - Days::new(WINDOW_DAYS - 1)
}

fn start_of(day: NaiveDate) -> Time {
    day.and_time(NaiveTime::MIN).and_utc()
}
