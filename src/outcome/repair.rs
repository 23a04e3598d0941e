//! A proven repair, and what became of an attempt at one.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Change;
use crate::secret::{Plain, Scrubbed, scrub};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repair {
    /// Whose route changed. For a break in a `use`d route, that is not the skill that failed.
    pub skill: String,
    pub changes: Vec<Change>,
    pub steps: Scrubbed<Vec<StepChange>>,
    pub proof: Scrubbed<Proof>,
}

impl Repair {
    pub fn patch(&self) -> String {
        self.changes.iter().map(Change::diff).collect()
    }

    /// The patch, fit to show.
    pub fn diff(&self) -> Scrubbed {
        scrub(self.patch())
    }

    /// The same for the same diff, whenever and wherever it was found.
    pub fn digest(&self) -> String {
        hex::encode(&Sha256::digest(self.patch())[..8])
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepChange {
    pub before: Option<String>,
    pub after: Option<String>,
    /// What changed on the site.
    pub why: String,
}

impl Plain for StepChange {}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proof {
    /// Trials of the new route, each in a fresh context. All of them passed.
    pub passed: usize,
    pub cases: usize,
    /// Trials of the old route, between and after those. All of them failed.
    pub old_failures: usize,
    pub readings: Vec<Reading>,
    /// Other skills that use the changed route, and passed with it.
    pub also_proven: Vec<String>,
    /// What a reviewer should know, such as what was not proven.
    pub caveats: Vec<String>,
}

impl Plain for Proof {}

/// One output of the contract's own case, at the last pass and with the repair.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reading {
    pub output: String,
    pub before: Option<String>,
    pub after: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proposal {
    pub kind: ProposalKind,
    pub location: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ProposalKind {
    PullRequest,
    Patch,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Healed {
    Healthy,
    Repaired(Box<Repair>),
    /// A repair was looked for. The text says what was tried and which rule stopped it.
    NotRepaired(Scrubbed),
    NotAttempted(Scrubbed),
}

#[derive(Clone, Debug)]
pub struct Healing {
    pub result: Healed,
    pub trials: usize,
}

impl Healed {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Healthy => "healthy",
            Self::Repaired(_) => "repaired",
            Self::NotRepaired(_) => "not_repaired",
            Self::NotAttempted(_) => "not_attempted",
        }
    }

    pub fn repair(&self) -> Option<&Repair> {
        match self {
            Self::Repaired(repair) => Some(repair),
            _ => None,
        }
    }

    pub fn reason(&self) -> Option<&Scrubbed> {
        match self {
            Self::NotRepaired(reason) | Self::NotAttempted(reason) => Some(reason),
            _ => None,
        }
    }
}
