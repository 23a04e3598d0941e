//! Decides from a skill's health which notices to raise, and which to clear.
//!
//! Each condition has a gap between the threshold that raises it and the one that clears it, so
//! that its notice does not flap.

use chrono::TimeDelta;

use super::notice::Event;
use super::skill_health::{Health, HealthState, RecentResult};
use crate::clock::Time;
use crate::outcome::{Cause, Verdict, Warning};
use crate::schedules::Timetable;

/// This many flaky runs among the recent ones raise a notice.
const FLAKY_THRESHOLD: usize = 3;

/// This many consecutive runs with the same warning raise a notice.
const WARNING_THRESHOLD: usize = 3;

/// A stale skill gets this long to be checked, for example after a restart.
const STALE_GRACE: TimeDelta = TimeDelta::minutes(10);

/// What to do with the notice for one condition.
enum Decision {
    Raise,
    Clear,
    Keep,
}

impl Decision {
    /// Raises the notice at `threshold` occurrences, and clears it only at none.
    fn from_count(count: usize, threshold: usize) -> Self {
        if count >= threshold {
            Self::Raise
        } else if count == 0 {
            Self::Clear
        } else {
            Self::Keep
        }
    }
}

impl Health {
    /// Returns the events whose notices must be raised (`true`) or cleared (`false`).
    ///
    /// An event is left out if its notice must stay as it is. `watching_since` is when this process
    /// began to check skills.
    pub fn notice_conditions(
        &self,
        timetable: &Timetable,
        watching_since: Time,
        now: Time,
    ) -> Vec<(Event, bool)> {
        let decisions = [
            (Event::Flaky, flakiness(self)),
            (Event::Slow, repeated_warning(self, Warning::Slow)),
            (Event::Cleanup, repeated_warning(self, Warning::Cleanup)),
            (Event::Location, repeated_warning(self, Warning::Location)),
            (Event::Certificate, certificate_expiry(self)),
            (
                Event::Stale,
                staleness(self, timetable, watching_since, now),
            ),
        ];

        let mut conditions = Vec::new();
        for (event, decision) in decisions {
            match decision {
                Decision::Raise => conditions.push((event, true)),
                Decision::Clear => conditions.push((event, false)),
                Decision::Keep => {}
            }
        }
        conditions
    }
}

fn flakiness(health: &Health) -> Decision {
    // A run that our own browser or network interrupted says nothing about the site.
    let flaky_runs = health
        .recent
        .iter()
        .filter(|result| result.verdict == Verdict::Flaky && !result.has(Warning::Interrupted))
        .count();
    Decision::from_count(flaky_runs, FLAKY_THRESHOLD)
}

fn repeated_warning(health: &Health, warning: Warning) -> Decision {
    // Only a run that passed shows whether the cleanup works.
    let is_relevant =
        |result: &&RecentResult| warning != Warning::Cleanup || result.verdict.passed();

    let latest = health
        .recent
        .iter()
        .filter(is_relevant)
        .take(WARNING_THRESHOLD);
    let occurrences = latest.filter(|result| result.has(warning)).count();
    Decision::from_count(occurrences, WARNING_THRESHOLD)
}

fn certificate_expiry(health: &Health) -> Decision {
    let Some(latest) = health.recent.first() else {
        return Decision::Keep;
    };

    if !latest.verdict.passed() {
        Decision::Keep
    } else if latest.has(Warning::Certificate) {
        Decision::Raise
    } else {
        Decision::Clear
    }
}

fn staleness(health: &Health, timetable: &Timetable, watching_since: Time, now: Time) -> Decision {
    let (state, since) = health.state(timetable, now);
    if state != HealthState::Stale {
        return Decision::Clear;
    }

    // An incident of errors, or of a refused login, has already reported that checks have stopped.
    let has_error_incident =
        health.incident.is_some() && health.last_known.is_none_or(|status| status.up);
    let was_login_refused = health
        .last_run
        .as_ref()
        .is_some_and(|last_run| last_run.cause == Some(Cause::Login));
    if has_error_incident || was_login_refused {
        return Decision::Keep;
    }

    let is_overdue = since.is_some_and(|since| now - since.max(watching_since) > STALE_GRACE);
    if is_overdue {
        Decision::Raise
    } else {
        Decision::Keep
    }
}
