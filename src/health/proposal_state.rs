//! The state of an attempt to publish or withdraw a proposal, and when to retry it.

use serde::{Deserialize, Serialize};

use crate::clock::{self, Backoff, MAX_BACKOFF, Time};
use crate::outcome::Proposal;
use crate::secret::Scrubbed;

/// The result of the latest attempt to publish or withdraw a proposal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ProposalState {
    Open(Proposal),

    /// The pull request was merged, and the skill has not passed with it yet.
    Merged(Proposal),

    /// The change is not proposed, for a reason that only a person can remove.
    Declined(Scrubbed),

    /// The attempt failed, and will be retried.
    Failed {
        error: Scrubbed,

        /// The number of consecutive attempts that failed.
        tries: u32,

        /// When our own backoff ends.
        retry_at: Time,

        /// The server asked not to be called before this time.
        not_before: Option<Time>,
    },
}

impl ProposalState {
    /// Returns the state after a failed attempt. `previous` is the state before that attempt.
    pub fn failed(
        previous: Option<&Self>,
        error: Scrubbed,
        not_before: Option<Time>,
        now: Time,
    ) -> Self {
        let tries = match previous {
            Some(Self::Failed { tries, .. }) => tries + 1,
            _ => 1,
        };

        Self::Failed {
            error,
            tries,
            retry_at: now + clock::backoff_after(tries),
            not_before,
        }
    }

    /// Ends our own backoff. A wait that the server asked for still applies.
    pub fn end_backoff(&mut self, now: Time) {
        if let Self::Failed { retry_at, .. } = self {
            *retry_at = now;
        }
    }

    /// Returns whether the last attempt failed and it is time for the next one.
    pub fn is_retry_due(&self, now: Time, backoff: Backoff) -> bool {
        let Self::Failed {
            retry_at,
            not_before,
            ..
        } = self
        else {
            return false;
        };

        if not_before.is_some_and(|time| time > now) {
            return false;
        }
        backoff == Backoff::Skip || clock::is_due(*retry_at, now, MAX_BACKOFF)
    }

    /// Returns the proposal if it is open.
    pub fn proposal(&self) -> Option<&Proposal> {
        match self {
            Self::Open(proposal) => Some(proposal),
            Self::Merged(_) | Self::Declined(_) | Self::Failed { .. } => None,
        }
    }

    /// Returns the reason why no proposal is open.
    pub fn obstacle(&self) -> Option<&Scrubbed> {
        match self {
            Self::Open(_) | Self::Merged(_) => None,
            Self::Declined(reason) => Some(reason),
            Self::Failed { error, .. } => Some(error),
        }
    }

    pub fn is_declined(&self) -> bool {
        matches!(self, Self::Declined(_))
    }

    pub fn is_failed(&self) -> bool {
        matches!(self, Self::Failed { .. })
    }
}
