//! The stored health of one skill, and the state and uptime that follow from it.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use super::uptime::{DailyUptime, LastResult, Uptime};
use crate::clock::{self, Time};
use crate::outcome::{Cause, Run, Verdict, Warning};
use crate::schedules::Timetable;
use crate::secret::Scrubbed;
use crate::store::Record;

const MAX_RECENT_RESULTS: usize = 10;

/// A summary of one skill's runs, stored under the skill's id.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Health {
    /// What the last pass or fail showed. An error does not change it.
    #[serde(rename = "known")]
    pub last_known: Option<KnownStatus>,

    pub first_run_at: Option<Time>,
    pub last_run: Option<LastRun>,

    /// The latest passes and fails, newest first.
    pub recent: Vec<RecentResult>,

    #[serde(rename = "troubles")]
    pub runs_since_pass: u32,

    /// When a run last served a scheduled slot.
    #[serde(rename = "served")]
    pub slot_served_at: Option<Time>,

    /// When a caller saw the skill fail, and so asked for an early check.
    #[serde(rename = "requested")]
    pub check_requested_at: Option<Time>,

    /// The latest pause, even if it has ended.
    pub pause: Option<Pause>,

    /// The id of the open incident.
    pub incident: Option<String>,

    /// How many of the skill's checks are in the store.
    #[serde(rename = "kept")]
    pub stored_runs: u64,

    /// The uptime until the start of the last run.
    #[serde(rename = "ledger")]
    pub daily_uptime: DailyUptime,
}

impl Record for Health {
    const KIND: &'static str = "health";
}

/// Whether a skill was up or down at its last pass or fail.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct KnownStatus {
    pub up: bool,

    /// When the skill changed to this status.
    pub since: Time,

    /// When a run last confirmed this status.
    pub at: Time,
}

/// The verdict and warnings of a recent run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecentResult {
    pub verdict: Verdict,
    pub warnings: Vec<Warning>,
}

impl RecentResult {
    pub(super) fn has(&self, warning: Warning) -> bool {
        self.warnings.contains(&warning)
    }
}

/// A summary of a skill's latest run, whatever its verdict.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LastRun {
    pub id: String,
    pub at: Time,
    pub cause: Option<Cause>,
    pub message: Option<Scrubbed>,

    /// The hash of the skill's files, or `None` if they did not load.
    pub hash: Option<String>,

    /// Whether an irreversible step may have been sent.
    pub committed: bool,

    /// Whether the run failed to remove what it had created.
    #[serde(default)]
    pub cleanup_failed: bool,
}

impl From<&Run> for LastRun {
    fn from(run: &Run) -> Self {
        Self {
            id: run.run.clone(),
            at: run.started_at,
            cause: run.cause,
            message: run.message.clone(),
            hash: run.hash.clone(),
            committed: run.committed,
            cleanup_failed: run.warnings.contains(&Warning::Cleanup),
        }
    }
}

/// A period during which a user has stopped a skill's checks.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Pause {
    pub since: Time,

    /// When the pause ends, or `None` if it lasts until `resume`.
    pub until: Option<Time>,
}

impl Pause {
    fn ends_after(self, time: Time) -> bool {
        self.until.is_none_or(|until| until > time)
    }
}

/// The state of a skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schemars(rename = "State")]
pub enum HealthState {
    Draft,
    New,
    Up,
    Down,

    /// The skill had no pass or fail for two slots, or its files do not load.
    Stale,

    Paused,
}

impl HealthState {
    /// Returns the state's name as it is written in JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Health {
    /// Updates the health with a finished run.
    pub fn record_run(&mut self, run: &Run, timetable: &Timetable) {
        // This must come first, because it accounts for the time since the previous run.
        self.daily_uptime = self.daily_uptime_until(run.started_at, timetable);

        if run.verdict != Verdict::Error {
            self.record_pass_or_fail(run);
        }

        if run.verdict.passed() {
            self.runs_since_pass = 0;
        } else {
            self.runs_since_pass = self.runs_since_pass.saturating_add(1);
        }

        // A request for a check that arrived during this run is not answered by it.
        let run_duration = Duration::from_millis(run.duration_ms);
        if let Some(requested_at) = self.check_requested_at
            && clock::is_due(requested_at, run.started_at, run_duration)
        {
            self.check_requested_at = None;
        }

        self.first_run_at.get_or_insert(run.started_at);
        self.last_run = Some(LastRun::from(run));
    }

    fn record_pass_or_fail(&mut self, run: &Run) {
        let up = run.verdict.passed();
        let since = match self.last_known {
            Some(previous) if previous.up == up => previous.since,
            _ => run.started_at,
        };
        self.last_known = Some(KnownStatus {
            up,
            since,
            at: run.started_at,
        });

        let result = RecentResult {
            verdict: run.verdict,
            warnings: run.warnings.clone(),
        };
        self.recent.insert(0, result);
        self.recent.truncate(MAX_RECENT_RESULTS);
    }

    /// Returns how many of the latest checks in a row have found the guide to be out of date.
    pub fn stale_guide_checks(&self) -> usize {
        let latest_first = self.recent.iter();
        latest_first
            .take_while(|result| result.has(Warning::StaleGuide))
            .count()
    }

    /// Returns how many of the latest results are passes, ignoring errors.
    pub fn passes_in_a_row(&self) -> usize {
        self.recent
            .iter()
            .take_while(|result| result.verdict.passed())
            .count()
    }

    /// Returns the pause that is in effect now.
    pub fn active_pause(&self, now: Time) -> Option<Pause> {
        self.pause
            .filter(|pause| pause.since <= now && pause.ends_after(now))
    }

    /// Returns whether the skill is paused or in a quiet window.
    ///
    /// Such a skill gets no run, no repair, and no message except for a recovery.
    pub fn is_paused_or_quiet(&self, timetable: &Timetable, now: Time) -> bool {
        self.active_pause(now).is_some() || timetable.is_quiet(now)
    }

    /// Returns the skill's state, and when it entered that state.
    pub fn state(&self, timetable: &Timetable, now: Time) -> (HealthState, Option<Time>) {
        if let Some(pause) = self.active_pause(now) {
            return (HealthState::Paused, Some(pause.since));
        }

        if let Some(stale_at) = self.goes_stale_at(timetable)
            && stale_at < now
        {
            return (HealthState::Stale, Some(stale_at));
        }

        match self.last_known {
            Some(status) if status.up => (HealthState::Up, Some(status.since)),
            Some(status) => (HealthState::Down, Some(status.since)),
            None => (HealthState::New, None),
        }
    }

    /// Returns the second slot after the last pass or fail, or after the end of the last pause.
    fn goes_stale_at(&self, timetable: &Timetable) -> Option<Time> {
        let mut counted_from = match self.last_known {
            Some(status) => status.at,
            None => self.first_run_at?,
        };
        if let Some(resumed_at) = self.pause.and_then(|pause| pause.until) {
            counted_from = counted_from.max(resumed_at);
        }

        timetable.slots_after(counted_from).nth(1)
    }

    /// Returns the skill's uptime over the last 30 days, or since its first run.
    pub fn uptime(&self, timetable: &Timetable, now: Time) -> Uptime {
        self.daily_uptime_until(now, timetable)
            .total(self.first_run_at, now)
    }

    /// Returns the stored uptime, plus the time from the last run until `now`.
    fn daily_uptime_until(&self, now: Time, timetable: &Timetable) -> DailyUptime {
        let mut daily_uptime = self.daily_uptime.clone();

        if let Some(result) = self.last_result() {
            daily_uptime.add_result(result, timetable, now);
        }
        daily_uptime.drop_old_days(now);
        daily_uptime
    }

    /// Returns the pass or fail of the last run, or `None` if that run was an error.
    fn last_result(&self) -> Option<LastResult> {
        let last_run = self.last_run.as_ref()?;
        let status = self.last_known.filter(|status| status.at == last_run.at)?;
        let later_pause = self.pause.filter(|pause| pause.ends_after(status.at));

        Some(LastResult {
            up: status.up,
            at: status.at,
            paused_at: later_pause.map(|pause| pause.since),
        })
    }
}
