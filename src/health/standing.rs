//! How a skill stands, and when it is due.

use serde::{Deserialize, Serialize};

use crate::clock::Time;
use crate::outcome::{Cause, Run, Verdict, Warning};
use crate::schedules::Timetable;
use crate::store::Record;

const REMEMBERED: usize = 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Health {
    /// What the last pass or fail said. An error says nothing.
    pub known: Option<Known>,
    pub first_run_at: Option<Time>,
    pub last_run: Option<LastRun>,
    /// The latest passes and fails, newest first.
    pub recent: Vec<Mark>,
    /// When the last slot was served.
    pub served: Option<Time>,
    /// A caller's failure asked for a check at this time.
    pub requested: Option<Time>,
    /// The id of the open incident.
    pub incident: Option<String>,
}

impl Record for Health {
    const KIND: &'static str = "health";
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Known {
    pub up: bool,
    pub since: Time,
    pub at: Time,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mark {
    pub verdict: Verdict,
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LastRun {
    pub id: String,
    pub at: Time,
    pub cause: Option<Cause>,
    pub hash: Option<String>,
    pub committed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Draft,
    New,
    Up,
    Down,
    /// Two slots went by with no pass or fail.
    Stale,
}

impl Health {
    pub fn observe(&mut self, run: &Run) {
        let at = run.started_at;
        if run.verdict != Verdict::Error {
            let up = run.verdict.passed();
            let since = self.known.filter(|known| known.up == up).map_or(at, |known| known.since);
            self.known = Some(Known { up, since, at });
            self.recent.insert(0, Mark { verdict: run.verdict, warnings: run.warnings.clone() });
            self.recent.truncate(REMEMBERED);
        }
        self.first_run_at.get_or_insert(at);
        self.requested.take_if(|requested| *requested <= at);
        self.last_run = Some(LastRun {
            id: run.run.clone(),
            at,
            cause: run.cause,
            hash: run.hash.clone(),
            committed: run.committed,
        });
    }

    pub fn passes_in_a_row(&self) -> usize {
        self.recent.iter().take_while(|mark| mark.verdict.passed()).count()
    }

    /// The state, and since when.
    pub fn state(&self, timetable: &Timetable, now: Time) -> (State, Option<Time>) {
        let last_news = self.known.map(|known| known.at).or(self.first_run_at);
        let stale_since =
            last_news.and_then(|at| timetable.slots_after(at).nth(1)).filter(|slot| *slot < now);
        match (stale_since, self.known) {
            (Some(since), _) => (State::Stale, Some(since)),
            (None, Some(Known { up, since, .. })) => (if up { State::Up } else { State::Down }, Some(since)),
            (None, None) => (State::New, None),
        }
    }

    /// Between slots, a skill is checked when a caller saw it fail, and when it is down and its files have changed.
    pub fn is_due(&self, timetable: &Timetable, hash: Option<&str>, commits: bool, now: Time) -> bool {
        let last = self.last_run.as_ref();
        let may_retry = last
            .is_none_or(|last| !last.committed && !matches!(last.cause, Some(Cause::Blocked | Cause::Login)));
        let edited =
            !commits && self.incident.is_some() && last.is_some_and(|last| last.hash.as_deref() != hash);
        timetable.next_run(self.served, now).is_some_and(|next| next <= now)
            || (may_retry && (edited || self.requested.is_some()))
    }
}
