//! How times, durations, outputs, verdicts and states are shown.

use std::time::Duration;

use anstyle::Style;
use serde_json::Value;

use super::table::Cell;
use super::terminal::{BAD, DIM, GOOD, WARNING};
use crate::clock::{self, Time};
use crate::diagnostic::{one_line, text_of};
use crate::health::HealthState;
use crate::outcome::Verdict;

/// Formats a time in the local zone. A missing time is a dash.
pub fn format_time(time: impl Into<Option<Time>>) -> String {
    let Some(time) = time.into() else {
        return "-".to_owned();
    };
    time.with_timezone(&clock::local_zone())
        .format("%a %Y-%m-%d %H:%M:%S")
        .to_string()
}

pub fn format_duration(milliseconds: u64) -> String {
    clock::format_elapsed(Duration::from_millis(milliseconds))
}

/// Formats the value of an output on one line.
pub fn format_value(value: &Value) -> String {
    one_line(&text_of(value))
}

pub fn verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Pass => GOOD,
        Verdict::Flaky => WARNING,
        Verdict::Fail | Verdict::Error => BAD,
    }
}

/// Returns a table cell with the state's name in its colour.
pub fn state_cell(state: HealthState) -> Cell {
    let style = match state {
        HealthState::Up => GOOD,
        HealthState::Down => BAD,
        HealthState::Stale | HealthState::Paused => WARNING,
        HealthState::New | HealthState::Draft => DIM,
    };
    Cell::new(style, state.name())
}
