//! The latest attempt to repair an incident, and how long its result stays valid.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use crate::clock::Time;
use crate::outcome::{RepairOutcome, RepairReport, Suggestion};
use crate::secret::Scrubbed;

/// A failure that looks the same may hide a further change to the site, so the repair is attempted
/// again after this long.
const RETRY_AFTER: TimeDelta = TimeDelta::hours(20);

/// The wait after an attempt that an outage, or an error on our side, interrupted. It doubles with
/// each further interruption.
const RETRY_AFTER_INTERRUPTION: TimeDelta = TimeDelta::minutes(10);

/// This many doublings already exceed [`RETRY_AFTER`]. The limit prevents an overflow.
const MAX_DOUBLINGS: u32 = 10;

/// One attempt to repair an incident.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RepairAttempt {
    /// The signature of the failure that the attempt was for.
    pub signature: String,

    pub at: Time,
    pub result: RepairOutcome,

    /// What the attempt found, if that was not enough for a repair.
    #[serde(default)]
    pub suggestion: Option<Scrubbed<Suggestion>>,

    /// How many attempts in a row were interrupted, including this one.
    pub interruptions: u32,

    /// The repair of another skill that this one repeats, and is proposed together with.
    #[serde(default)]
    pub origin: Option<FixOrigin>,

    /// A fingerprint of the settings of repairs. With others, an attempt that failed may succeed.
    #[serde(default)]
    pub settings: Option<String>,
}

/// A repair that was searched for once, and that several skills share.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FixOrigin {
    /// The digest of the repair that was found first.
    pub digest: String,

    /// The skill whose name the shared proposal has.
    pub proposed_skill: String,
}

impl RepairAttempt {
    pub(super) fn new(
        signature: &str,
        report: &RepairReport,
        previous: Option<&Self>,
        now: Time,
    ) -> Self {
        // A block or a refused login is no interruption, because an early retry risks a lockout.
        let was_interrupted = report.result.repair().is_none()
            && report.cause.is_some_and(|cause| !cause.risks_lockout());
        let interruptions = if was_interrupted {
            previous.map_or(0, |previous| previous.interruptions) + 1
        } else {
            0
        };

        Self {
            signature: signature.to_owned(),
            at: now,
            result: report.result.clone(),
            suggestion: report.suggestion.clone(),
            interruptions,
            origin: None,
            settings: None,
        }
    }

    /// Returns whether this attempt makes another unnecessary for a failure at `failed_at`.
    pub(super) fn covers(&self, signature: &str, failed_at: Time) -> bool {
        self.signature == signature && failed_at - self.at <= self.retry_delay()
    }

    /// Returns whether the attempt is too old for its proposal to be trusted.
    pub(super) fn is_stale(&self, now: Time) -> bool {
        now - self.at > RETRY_AFTER
    }

    fn retry_delay(&self) -> TimeDelta {
        if self.interruptions == 0 {
            return RETRY_AFTER;
        }

        let doublings = (self.interruptions - 1).min(MAX_DOUBLINGS);
        let delay = RETRY_AFTER_INTERRUPTION * (1 << doublings);
        delay.min(RETRY_AFTER)
    }
}
