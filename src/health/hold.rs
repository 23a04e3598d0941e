//! Credentials that a site has refused. Trying them again could lock the account.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use crate::clock::Time;
use crate::store::Record;

/// Kept under the site's host and the secret's name, and again under the host and the stamp.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hold {
    /// Of the secret's value when it was refused.
    pub stamp: String,
    pub since: Time,
}

impl Record for Hold {
    const KIND: &'static str = "hold";
}

impl Hold {
    pub fn applies(&self, stamp: &str, now: Time) -> bool {
        self.stamp == stamp && now - self.since < TimeDelta::days(1)
    }
}
