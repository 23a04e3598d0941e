//! How a skill stands, and when it is due.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::uptime::Ledger;
use crate::clock::{self, CLOCK_TOLERANCE, Time};
use crate::outcome::{Cause, Run, Verdict, Warning};
use crate::schedules::Timetable;
use crate::secret::Scrubbed;
use crate::store::Record;

const REMEMBERED: usize = 10;
const SLOWEST_RECHECK: Duration = Duration::from_hours(2);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Health {
    /// What the last pass or fail said. An error says nothing.
    pub known: Option<Known>,
    pub first_run_at: Option<Time>,
    pub last_run: Option<LastRun>,
    /// The latest passes and fails, newest first.
    pub recent: Vec<Mark>,
    /// Runs since the last pass.
    pub troubles: u32,
    /// When the last slot was served.
    pub served: Option<Time>,
    /// A caller's failure asked for a check at this time.
    pub requested: Option<Time>,
    /// The latest, even if it is over.
    pub pause: Option<Pause>,
    /// The id of the open incident.
    pub incident: Option<String>,
    /// How many of its checks the store holds.
    pub kept: u64,
    pub ledger: Ledger,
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
    pub message: Option<Scrubbed>,
    pub hash: Option<String>,
    /// An irreversible step was sent, or may have been.
    pub committed: bool,
    /// It could not remove what it had made.
    #[serde(default)]
    pub cleanup_failed: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Pause {
    pub since: Time,
    /// With none, it lasts until `resume`.
    pub until: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Draft,
    New,
    Up,
    Down,
    /// Two slots went by with no pass or fail, or its files do not load.
    Stale,
    Paused,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Draft => "draft",
            Self::New => "new",
            Self::Up => "up",
            Self::Down => "down",
            Self::Stale => "stale",
            Self::Paused => "paused",
        }
    }
}

/// How a skill is kept, by its files and the settings.
pub struct CheckTerms<'a> {
    pub timetable: Timetable<'a>,
    /// A skill whose files do not load has none.
    pub hash: Option<&'a str>,
    /// A check of it may take an irreversible step.
    pub commits: bool,
    /// A check of it calls a model.
    pub costs: bool,
    /// The first wait before a skill that did not pass is checked again. Each one after is twice as long.
    pub recheck_after: Duration,
}

impl Health {
    pub fn observe(&mut self, run: &Run, timetable: &Timetable) {
        let at = run.started_at;
        self.ledger = self.ledger_until(at, timetable);
        if run.verdict != Verdict::Error {
            let up = run.verdict.passed();
            let since = self
                .known
                .filter(|known| known.up == up)
                .map_or(at, |known| known.since);
            self.known = Some(Known { up, since, at });
            self.recent.insert(
                0,
                Mark {
                    verdict: run.verdict,
                    warnings: run.warnings.clone(),
                },
            );
            self.recent.truncate(REMEMBERED);
        }
        self.troubles = if run.verdict.passed() {
            0
        } else {
            self.troubles.saturating_add(1)
        };
        self.first_run_at.get_or_insert(at);
        let took = Duration::from_millis(run.duration_ms);
        self.requested
            .take_if(|requested| clock::has_come(*requested, at, took));
        self.last_run = Some(LastRun {
            id: run.run.clone(),
            at,
            cause: run.cause,
            message: run.message.clone(),
            hash: run.hash.clone(),
            committed: run.committed,
            cleanup_failed: run.warnings.contains(&Warning::Cleanup),
        });
    }

    pub fn passes_in_a_row(&self) -> usize {
        self.recent
            .iter()
            .take_while(|mark| mark.verdict.passed())
            .count()
    }

    pub fn paused(&self, now: Time) -> Option<Pause> {
        self.pause
            .filter(|pause| pause.since <= now && pause.until.is_none_or(|until| now < until))
    }

    /// While this holds there is no run, no repair, and no news but an all-clear.
    pub fn is_resting(&self, timetable: &Timetable, now: Time) -> bool {
        self.paused(now).is_some() || timetable.is_quiet(now)
    }

    /// The state, and since when.
    pub fn state(&self, timetable: &Timetable, now: Time) -> (State, Option<Time>) {
        let last_news = self.known.map(|known| known.at).or(self.first_run_at);
        let watched_from = last_news.map(|at| {
            self.pause
                .and_then(|pause| pause.until)
                .map_or(at, |resumed| at.max(resumed))
        });
        let stale_since = watched_from
            .and_then(|at| timetable.slots_after(at).nth(1))
            .filter(|slot| *slot < now);
        match (self.paused(now), stale_since, self.known) {
            (Some(pause), ..) => (State::Paused, Some(pause.since)),
            (_, Some(since), _) => (State::Stale, Some(since)),
            (.., Some(Known { up, since, .. })) => {
                (if up { State::Up } else { State::Down }, Some(since))
            }
            _ => (State::New, None),
        }
    }

    /// It gives `now` for a skill that is due.
    pub fn next_run(&self, check_terms: &CheckTerms, now: Time) -> Option<Time> {
        let wanted = check_terms
            .timetable
            .next_slot(self.served, now)
            .into_iter()
            .chain(self.early_run(check_terms, now))
            .min()?;
        let resumed = self.paused(now).map_or(Some(now), |pause| pause.until)?;
        check_terms.timetable.outside_quiet(wanted.max(resumed))
    }

    /// The slot that a check would serve now. A check between slots has none.
    pub fn slot_due(&self, timetable: &Timetable, now: Time) -> Option<Time> {
        timetable
            .next_slot(self.served, now)
            .filter(|slot| *slot <= now)
    }

    /// Between slots, a skill is checked when a caller saw it fail, and while it does not pass.
    fn early_run(&self, check_terms: &CheckTerms, now: Time) -> Option<Time> {
        // Files that do not load are reported by a run, which touches no site, so there is no reason to wait for a slot.
        if check_terms.hash.is_none()
            && self
                .last_run
                .as_ref()
                .is_none_or(|last| last.hash.is_some())
        {
            return Some(now);
        }
        let Some(last) = &self.last_run else {
            return self.requested.map(|_| now);
        };

        if last.committed || last.cause.is_some_and(Cause::turns_us_away) {
            return None;
        }
        let files_changed = last.hash.as_deref() != check_terms.hash;
        if last.cleanup_failed && !files_changed {
            return None;
        }
        if self.requested.is_some() {
            return Some(now);
        }
        if self.troubles == 0 || check_terms.commits {
            return None;
        }
        if files_changed {
            return Some(now);
        }
        if check_terms.costs {
            return None;
        }
        if last.at > now + CLOCK_TOLERANCE {
            return Some(now);
        }

        let wait = check_terms
            .recheck_after
            .saturating_mul(2u32.saturating_pow(self.troubles.saturating_sub(1)));
        Some(last.at + wait.min(SLOWEST_RECHECK.max(check_terms.recheck_after)))
    }
}
