//! Where a skill is checked from, and how many of those places must fail before it is down.

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Diagnostic, Located, Source};

/// With no locations, one check on any worker decides.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LocationQuorum {
    pub locations: Vec<String>,
    pub quorum: usize,
}

impl LocationQuorum {
    pub(super) fn parse(
        locations: &[Located<String>],
        quorum: Option<&Located<usize>>,
        source: &std::sync::Arc<Source>,
    ) -> Result<Self, Diagnostic> {
        let mut names: Vec<String> = Vec::new();
        for name in locations {
            if name.is_empty() || names.contains(&name.value) {
                return Err(source
                    .at(&name.span)
                    .error("each location needs a name of its own")
                    .help("write [eu, us]"));
            }
            names.push(name.value.clone());
        }
        if let Some(quorum) = quorum.filter(|quorum| !(1..=names.len()).contains(&quorum.value)) {
            let error = source
                .at(&quorum.span)
                .error(format!("{} locations are listed", names.len()));
            return Err(
                error.help("list them in `locations`, and say here how many must fail, from 1 up")
            );
        }
        Ok(Self {
            quorum: quorum.map_or(names.len() / 2 + 1, |quorum| quorum.value),
            locations: names,
        })
    }

    /// For a check that must not be done twice.
    pub fn first_alone(mut self) -> Self {
        self.locations.truncate(1);
        Self { quorum: 1, ..self }
    }
}
