//! Claims: the slots that workers are serving, on a store that several machines share.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::clock::Time;
use crate::runner::FinishedRun;
use crate::schedules::LocationQuorum;
use crate::store::Record;

/// One due check that the leader has handed to workers.
///
/// It is kept under the skill's id, so a skill has at most one.
#[derive(Clone, Serialize, Deserialize)]
pub struct Claim {
    pub id: String,

    /// When the claim was made. It serves every slot up to this time.
    pub at: Time,

    pub slot: Option<Time>,

    /// The hash of the skill's files.
    pub hash: Option<String>,

    #[serde(rename = "panel")]
    pub quorum: LocationQuorum,

    /// The results so far, by [`Self::result_key`].
    pub results: BTreeMap<String, FinishedRun>,

    /// When a check that takes an irreversible step began. No second check may begin after it.
    #[serde(rename = "begun")]
    pub irreversible_begun_at: Option<Time>,
}

impl Record for Claim {
    const KIND: &'static str = "claim";
}

impl Claim {
    /// Returns the key of a location's result. A claim with no locations has the empty key.
    pub fn result_key(location: Option<&str>) -> &str {
        location.unwrap_or_default()
    }

    /// Returns the locations that have not reported yet. `None` stands for any location.
    pub fn awaited_locations(&self) -> Vec<Option<&str>> {
        let mut locations: Vec<_> = self
            .quorum
            .locations
            .iter()
            .map(|name| Some(name.as_str()))
            .collect();
        if locations.is_empty() {
            locations.push(None);
        }

        locations.retain(|location| !self.results.contains_key(Self::result_key(*location)));
        locations
    }
}
