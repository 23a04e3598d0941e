//! Where a skill is checked from, and how many of those locations must fail before it is down.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Diagnostic, Located, Source};

/// The locations that check a skill, and how many of them must agree on a failure.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LocationQuorum {
    /// If this is empty, one check on any worker decides.
    pub locations: Vec<String>,

    /// How many of the locations must fail.
    pub quorum: usize,
}

impl LocationQuorum {
    /// Validates a schedule's `locations` and `quorum`. The default quorum is more than half.
    pub(super) fn parse(
        locations: &[Located<String>],
        quorum: Option<&Located<usize>>,
        source: &Arc<Source>,
    ) -> Result<Self, Diagnostic> {
        let mut names: Vec<String> = Vec::new();
        for location in locations {
            if location.is_empty() || names.contains(&location.value) {
                return Err(source
                    .at(&location.span)
                    .error("each location needs a name of its own")
                    .help("write [eu, us]"));
            }
            names.push(location.value.clone());
        }

        let quorum = match quorum {
            None => names.len() / 2 + 1,
            Some(quorum) if (1..=names.len()).contains(&quorum.value) => quorum.value,
            Some(quorum) => {
                return Err(source
                    .at(&quorum.span)
                    .error(format!("{} locations are listed", names.len()))
                    .help("list them in `locations`, and say here how many must fail, from 1 up"));
            }
        };

        Ok(Self {
            locations: names,
            quorum,
        })
    }

    /// Keeps only the first location, for a check that must not be done twice.
    pub fn first_location_only(mut self) -> Self {
        self.locations.truncate(1);
        self.quorum = 1;
        self
    }
}
