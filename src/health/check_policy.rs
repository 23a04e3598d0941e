//! Decides when a skill is checked next.

use std::time::Duration;

use super::skill_health::Health;
use crate::clock::{CLOCK_TOLERANCE, Time};
use crate::outcome::Cause;
use crate::schedules::Timetable;

/// The wait between rechecks stops doubling here, unless `recheck_after` itself is longer.
const MAX_RECHECK_DELAY: Duration = Duration::from_hours(2);

/// What a skill's files and the settings say about when it may be checked.
pub struct CheckPolicy<'a> {
    pub timetable: Timetable<'a>,

    /// The hash of the skill's files, or `None` if they do not load.
    pub hash: Option<&'a str>,

    /// Whether a check may take an irreversible step.
    pub may_commit: bool,

    /// Whether a check calls a model, and so costs money.
    pub calls_model: bool,

    /// The wait before a skill that did not pass is checked again. It doubles each time.
    ///
    /// It comes from the setting `recheck_after`, whose default is in `workspace/settings.rs`.
    pub recheck_after: Duration,
}

impl CheckPolicy<'_> {
    fn recheck_delay(&self, runs_since_pass: u32) -> Duration {
        let factor = 2u32.saturating_pow(runs_since_pass.saturating_sub(1));
        let limit = MAX_RECHECK_DELAY.max(self.recheck_after);
        self.recheck_after.saturating_mul(factor).min(limit)
    }
}

impl Health {
    /// Returns when the skill should be checked next. For a skill that is due, that is `now`.
    pub fn next_run(&self, policy: &CheckPolicy, now: Time) -> Option<Time> {
        let next_slot = policy.timetable.next_slot(self.slot_served_at, now);
        let early_run = self.early_run(policy, now);
        let earliest = [next_slot, early_run].into_iter().flatten().min()?;

        let not_before = match self.active_pause(now) {
            // A pause without an end has no next run.
            Some(pause) => pause.until?,
            None => now,
        };
        policy.timetable.outside_quiet(earliest.max(not_before))
    }

    /// Returns the slot that a check would serve now, or `None` between slots.
    pub fn slot_due(&self, timetable: &Timetable, now: Time) -> Option<Time> {
        timetable
            .next_slot(self.slot_served_at, now)
            .filter(|slot| *slot <= now)
    }

    /// Returns when to check the skill without waiting for its next slot.
    ///
    /// That happens when a caller saw the skill fail, and for as long as it does not pass.
    fn early_run(&self, policy: &CheckPolicy, now: Time) -> Option<Time> {
        let is_broken = policy.hash.is_none();
        let is_requested = self.check_requested_at.is_some();

        // Broken files are reported by a run. That run touches no site, so it need not wait.
        let Some(last_run) = &self.last_run else {
            return (is_broken || is_requested).then_some(now);
        };
        if is_broken && last_run.hash.is_some() {
            return Some(now);
        }

        // An extra run could repeat an irreversible step, or get the account locked.
        if last_run.committed || last_run.cause.is_some_and(Cause::risks_lockout) {
            return None;
        }

        // Each extra run would leave more data behind on the site.
        let files_changed = last_run.hash.as_deref() != policy.hash;
        if last_run.cleanup_failed && !files_changed {
            return None;
        }

        if is_requested {
            return Some(now);
        }
        if self.runs_since_pass == 0 || policy.may_commit {
            return None;
        }

        // The edit may have fixed the skill. That is worth a check even if it calls a model.
        if files_changed {
            return Some(now);
        }
        if policy.calls_model {
            return None;
        }

        let clock_was_set_back = last_run.at > now + CLOCK_TOLERANCE;
        if clock_was_set_back {
            return Some(now);
        }
        Some(last_run.at + policy.recheck_delay(self.runs_since_pass))
    }
}
