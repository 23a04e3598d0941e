//! Tracks the search for a skill's first route, or for a better one.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::proposal_state::ProposalState;
use super::skill_health::Health;
use crate::clock::{Backoff, Time};
use crate::outcome::{Repair, RepairOutcome};
use crate::store::Record;

/// After a model found no route, it is not paid to look again sooner, unless the skill changes.
const RELEARN_AFTER: TimeDelta = TimeDelta::days(7);

/// A skill must pass this many times in a row before its route is learned.
const MIN_CONSECUTIVE_PASSES: usize = 2;

/// The latest attempt to learn or optimise a skill's route, stored under the skill's id.
///
/// Unlike a repair, an improvement belongs to no incident, and a pass does not withdraw it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Improvement {
    /// The hash of the skill's files at the time of the attempt.
    pub hash: String,

    pub at: Time,
    pub result: RepairOutcome,

    #[serde(rename = "offer")]
    pub proposal_state: Option<ProposalState>,
}

impl Record for Improvement {
    const KIND: &'static str = "improvement";
}

impl Improvement {
    /// Returns whether it is time to learn a route for a skill in agent mode.
    pub fn is_learning_due(
        previous: Option<&Self>,
        health: &Health,
        hash: &str,
        now: Time,
    ) -> bool {
        if health.passes_in_a_row() < MIN_CONSECUTIVE_PASSES {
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
