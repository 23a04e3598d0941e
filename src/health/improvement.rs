//! Tracks the search for a skill's first route, for a better one, or for a cleanup that works.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::proposal_state::ProposalState;
use super::skill_health::Health;
use crate::clock::{Backoff, Time};
use crate::outcome::{Repair, RepairOutcome};
use crate::store::Record;

/// After a model found no route, it is not paid to look again sooner, unless the skill changes.
const RELEARN_AFTER: TimeDelta = TimeDelta::days(7);

/// The same, after the old guide has turned out to work well at a second attempt.
const RECONFIRM_AFTER: TimeDelta = TimeDelta::hours(20);

/// A skill must pass this many times in a row before its route is learned.
const MIN_CONSECUTIVE_PASSES: usize = 2;

/// The latest attempt to learn or optimise a skill's route, or to repair its cleanup or its guide. It is stored
/// under the skill's id.
///
/// Unlike a repair, an improvement belongs to no incident, and a pass does not withdraw it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Improvement {
    /// The hash of the skill's files at the time of the attempt.
    pub hash: String,

    pub at: Time,
    pub result: RepairOutcome,

    /// Whether the attempt was to repair a guide that is out of date.
    #[serde(default)]
    pub is_for_guide: bool,

    #[serde(rename = "offer")]
    pub proposal_state: Option<ProposalState>,
}

impl Record for Improvement {
    const KIND: &'static str = "improvement";
    const IS_SHARED: bool = true;
}

impl Improvement {
    /// Returns whether it is time to learn a route for a skill in agent mode.
    pub fn is_learning_due(
        previous: Option<&Self>,
        health: &Health,
        hash: &str,
        now: Time,
    ) -> bool {
        if health.passes_in_a_row() < MIN_CONSECUTIVE_PASSES || health.stale_guide_checks() > 0 {
            return false;
        }
        let Some(previous) = previous else {
            return true;
        };
        if previous.hash != hash {
            return true;
        }

        let found_nothing = previous.result.repair().is_none();
        found_nothing && now - previous.at > RELEARN_AFTER
    }

    /// Returns whether it is time to repair the cleanup of a skill whose route passes.
    ///
    /// An attempt that fails may leave a record on the site, so it is not repeated soon.
    pub fn is_cleanup_repair_due(
        previous: Option<&Self>,
        health: &Health,
        hash: &str,
        now: Time,
    ) -> bool {
        let has_failed = health
            .last_run
            .as_ref()
            .is_some_and(|last| last.cleanup_failed && last.hash.as_deref() == Some(hash));
        let was_attempted = previous.is_some_and(|previous| {
            let is_recent = now - previous.at <= RELEARN_AFTER;
            previous.hash == hash && (is_recent || previous.result.repair().is_some())
        });
        has_failed && !was_attempted
    }

    /// Returns whether it is time to repair a guide that the latest check found to be out of date.
    pub fn is_guide_repair_due(
        previous: Option<&Self>,
        health: &Health,
        hash: &str,
        now: Time,
    ) -> bool {
        let Some(last) = &health.last_run else {
            return false;
        };
        if health.stale_guide_checks() == 0 || last.hash.as_deref() != Some(hash) {
            return false;
        }

        let Some(previous) =
            previous.filter(|previous| previous.is_for_guide && previous.hash == hash)
        else {
            return true;
        };
        let wait = match previous.result {
            RepairOutcome::Repaired(_) => return false,
            RepairOutcome::Healthy => RECONFIRM_AFTER,
            _ => RELEARN_AFTER,
        };
        last.at > previous.at && now - previous.at > wait
    }

    /// Returns the change if it has not been proposed yet, or if a retry is due.
    pub fn change_to_propose(&self, now: Time, backoff: Backoff) -> Option<&Repair> {
        if let Some(state) = &self.proposal_state
            && !state.is_retry_due(now, backoff)
        {
            return None;
        }
        self.result.repair()
    }
}
