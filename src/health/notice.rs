//! What is worth one message, and is no incident.

use chrono::TimeDelta;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::standing::Mark;
use super::{Health, State};
use crate::clock::Time;
use crate::outcome::{Cause, Proposal, Verdict, Warning};
use crate::schedules::Timetable;
use crate::secret::{Scrubbed, scrub};
use crate::store::Record;

const FLAKES: usize = 3;
const IN_A_ROW: usize = 3;
/// A skill that is stale gets this long to be checked, as after a restart.
const STALE_GRACE: TimeDelta = TimeDelta::minutes(10);

/// What a message is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// A skill is down.
    Failure,
    /// Our own trouble keeps a skill from being checked.
    Error,
    /// A repair is ready, was not found, or could not be proposed.
    Repair,
    Reminder,
    Recovery,
    /// Two slots went by with no pass or fail.
    Stale,
    /// In 3 of its last 10 runs.
    Flaky,
    /// Three times running.
    Slow,
    /// Three times running, it did not pass at every location.
    Location,
    /// Three times running, it passed and its cleanup failed.
    Cleanup,
    /// A site's certificate expires within 14 days.
    Certificate,
    /// A first route or a better one was proposed, or could not be.
    Improvement,
    /// An edit broke a file, and its last good version is in use.
    Files,
    /// The checkout cannot be fast-forwarded.
    Checkout,
    /// The disk is nearly full.
    Disk,
    /// The store cannot be used, so checks have stopped.
    Storage,
}

/// It is kept for as long as it is true, so that it is told once.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Notice {
    pub event: Event,
    pub skill: Option<String>,
    pub detail: Scrubbed,
    pub proposal: Option<Proposal>,
    /// With another stamp, it is news again.
    pub stamp: String,
    /// From when it is news.
    pub since: Time,
    pub told: bool,
}

impl Record for Notice {
    const KIND: &'static str = "notice";
}

impl Notice {
    pub fn new(event: Event, skill: Option<&str>, detail: &str, since: Time) -> Self {
        Self {
            event,
            skill: skill.map(String::from),
            detail: scrub(detail),
            proposal: None,
            stamp: String::new(),
            since,
            told: false,
        }
    }

    /// It is told again whenever its detail changes.
    pub fn stamped(self) -> Self {
        Self {
            stamp: self.detail.to_string(),
            ..self
        }
    }

    pub fn key(event: Event, skill: Option<&str>) -> String {
        format!(
            "{}/{}",
            serde_json::json!(event).as_str().unwrap_or_default(),
            skill.unwrap_or_default()
        )
    }
}

impl Health {
    /// Each concern, and whether it has arisen or is over. It ends at a lower mark than it begins, or it would flap.
    pub fn concerns(
        &self,
        timetable: &Timetable,
        watching_since: Time,
        now: Time,
    ) -> Vec<(Event, bool)> {
        let is_flake = |mark: &&Mark| {
            mark.verdict == Verdict::Flaky && !mark.warnings.contains(&Warning::Interrupted)
        };
        let flakes = self.recent.iter().filter(is_flake).count();
        let keeps_having = |warning| {
            let telling = self
                .recent
                .iter()
                .filter(|mark| warning != Warning::Cleanup || mark.verdict.passed());
            let count = telling
                .take(IN_A_ROW)
                .filter(|mark| mark.warnings.contains(&warning))
                .count();
            (count == IN_A_ROW || count == 0).then_some(count > 0)
        };
        let last_pass = self.recent.first().filter(|mark| mark.verdict.passed());
        let (state, since) = self.state(timetable, now);
        // An incident of errors, or of refused credentials, has said already that checks have stopped.
        let is_explained = (self.incident.is_some() && self.known.is_none_or(|known| known.up))
            || self
                .last_run
                .as_ref()
                .is_some_and(|last| last.cause == Some(Cause::Login));
        let is_overdue = since.is_some_and(|since| now - since.max(watching_since) > STALE_GRACE)
            && !is_explained;
        let concerns = [
            (
                Event::Flaky,
                (flakes >= FLAKES || flakes == 0).then_some(flakes > 0),
            ),
            (Event::Slow, keeps_having(Warning::Slow)),
            (Event::Cleanup, keeps_having(Warning::Cleanup)),
            (Event::Location, keeps_having(Warning::Location)),
            (
                Event::Certificate,
                last_pass.map(|mark| mark.warnings.contains(&Warning::Certificate)),
            ),
            (
                Event::Stale,
                (state != State::Stale || is_overdue).then_some(state == State::Stale),
            ),
        ];
        concerns
            .into_iter()
            .filter_map(|(event, holds)| Some((event, holds?)))
            .collect()
    }
}
