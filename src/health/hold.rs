//! Holds on credentials that a site has refused. Trying them again could lock the account.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use crate::clock::Time;
use crate::store::Record;

const HOLD_DURATION: TimeDelta = TimeDelta::days(1);

/// A record that a site refused a secret.
///
/// It is stored twice: under the site's host and the secret's name, and under the host and the
/// secret's fingerprint.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hold {
    /// A fingerprint of the value that was refused.
    #[serde(rename = "stamp")]
    pub fingerprint: String,

    pub since: Time,
}

impl Record for Hold {
    const KIND: &'static str = "hold";
    const IS_SHARED: bool = true;
}

impl Hold {
    /// Returns whether the secret must not be used yet. A new value, or a day, ends the hold.
    pub fn applies(&self, current_fingerprint: &str, now: Time) -> bool {
        self.fingerprint == current_fingerprint && now - self.since < HOLD_DURATION
    }
}
