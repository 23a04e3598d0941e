//! A first route or a better one. Unlike a repair, it belongs to no incident, and a pass does not withdraw it.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::{Health, ProposalState};
use crate::clock::Time;
use crate::outcome::{Repair, RepairOutcome};
use crate::store::Record;

/// A model that found no route is not paid to look again sooner, unless the skill changes.
const LEARN_AGAIN: TimeDelta = TimeDelta::days(7);
const PASSES: usize = 2;

/// Kept under the skill's id.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Improvement {
    /// Of the skill's files at the time.
    pub hash: String,
    pub at: Time,
    pub result: RepairOutcome,
    pub offer: Option<ProposalState>,
}

impl Record for Improvement {
    const KIND: &'static str = "improvement";
}

impl Improvement {
    /// Whether a skill in agent mode has earned a search for its route.
    pub fn is_owed(earlier: Option<&Self>, health: &Health, hash: &str, now: Time) -> bool {
        let has_lapsed =
            |earlier: &Self| earlier.result.repair().is_none() && now - earlier.at > LEARN_AGAIN;
        health.passes_in_a_row() >= PASSES
            && earlier.is_none_or(|earlier| earlier.hash != hash || has_lapsed(earlier))
    }

    /// The change, if it is time to propose it.
    pub fn to_propose(&self, now: Time, eager: bool) -> Option<&Repair> {
        self.result.repair().filter(|_| {
            self.offer
                .as_ref()
                .is_none_or(|offer| offer.may_be_retried(now, eager))
        })
    }
}
