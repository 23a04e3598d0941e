//! A proven repair, and what became of an attempt at one.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Aim, Cause, Change, Study};
use crate::diagnostic::{Diagnostic, counted};
use crate::secret::{Plain, Scrubbed, scrub};

/// A proven change to a skill's files. What `learn` and `optimize` find takes this shape too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repair {
    pub aim: Aim,
    /// Whose route changed. For a break in a `use`d route, that is not the skill that failed.
    pub skill: String,
    pub changes: Vec<Change>,
    pub steps: Scrubbed<Vec<StepChange>>,
    pub proof: Scrubbed<Proof>,
    /// One that search found has none.
    pub study: Option<Scrubbed<Study>>,
}

impl Repair {
    pub fn by(&self) -> &'static str {
        if self.study.is_some() || self.proof.was_submitted {
            "model"
        } else {
            "search"
        }
    }

    /// Whether the files are still as it found them.
    pub fn fits(&self, root: &Path) -> bool {
        self.changes.iter().all(|change| change.fits(root))
    }

    pub fn apply(&self, root: &Path) -> Result<(), Diagnostic> {
        if let Some(change) = self.changes.iter().find(|change| !change.fits(root)) {
            let error = Diagnostic::new(format!(
                "{} was edited meanwhile, so nothing was written",
                change.path
            ));
            return Err(error.help("run the command again"));
        }
        self.changes.iter().try_for_each(|change| {
            change
                .write(root)
                .map_err(|error| Diagnostic::new(format!("cannot write {}: {error}", change.path)))
        })
    }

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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StepChange {
    pub before: Option<String>,
    pub after: Option<String>,
    /// What changed on the site.
    pub why: String,
}

impl Plain for StepChange {}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Proof {
    /// Trials of the new route, each in a fresh context. All of them passed.
    pub passed: usize,
    pub cases: usize,
    /// Trials of the old route, between and after those. All of them failed.
    pub old_failures: usize,
    pub readings: Vec<Reading>,
    /// The trials were a model's attempts with a changed text, and not replays of a route.
    pub of_text: bool,
    /// The route came from an agent outside, over MCP.
    pub was_submitted: bool,
    pub gains: Vec<Gain>,
    /// Other skills that use the changed route, and passed with it.
    pub also_proven: Vec<String>,
    /// What a reviewer should know, such as what was not proven.
    pub caveats: Vec<String>,
}

impl Plain for Proof {}

impl Proof {
    /// What its trials showed, a sentence each.
    pub fn sentences(&self) -> Vec<String> {
        let Self {
            passed,
            old_failures,
            ..
        } = self;
        let cases = counted(self.cases, "case");
        let [new, old] = match self.of_text {
            true => [
                format!("With the new text, a model passed {passed} attempts over {cases}."),
                "With the old text, it failed.".into(),
            ],
            false => [
                format!(
                    "The new route passed {passed} of {passed} trials over {cases}, each in a fresh context."
                ),
                format!(
                    "The old route failed {old_failures} of {old_failures} trials, between and after those."
                ),
            ],
        };
        [new]
            .into_iter()
            .chain((*old_failures > 0).then_some(old))
            .collect()
    }
}

/// What was measured of the old way and the new, such as the median time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Gain {
    pub what: String,
    pub before: String,
    pub after: String,
}

/// One output of the contract's own case, at the last pass and with the repair.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Reading {
    pub output: String,
    pub before: Option<String>,
    pub after: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Proposal {
    pub kind: ProposalKind,
    pub location: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProposalKind {
    PullRequest,
    Patch,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RepairOutcome {
    Healthy,
    Repaired(Box<Repair>),
    /// A repair was looked for. The text says what was tried and which rule stopped it.
    NotRepaired(Scrubbed),
    NotAttempted(Scrubbed),
}

#[derive(Clone, Debug)]
pub struct RepairReport {
    pub result: RepairOutcome,
    pub trials: usize,
    /// If a model took part.
    pub study: Option<Scrubbed<Study>>,
    /// What cut it short, if that says nothing of the route: the model, the browser, a bot wall.
    pub cause: Option<Cause>,
    /// A trial may have taken an irreversible step.
    pub committed: bool,
}

impl From<RepairOutcome> for RepairReport {
    fn from(result: RepairOutcome) -> Self {
        Self {
            result,
            trials: 0,
            study: None,
            cause: None,
            committed: false,
        }
    }
}

impl RepairOutcome {
    pub fn name(&self, aim: Aim) -> &'static str {
        match (self, aim) {
            (Self::Healthy, _) => "healthy",
            (Self::Repaired(_), Aim::Repair) => "repaired",
            (Self::Repaired(_), Aim::Learn) => "learned",
            (Self::Repaired(_), Aim::Optimize(_)) => "improved",
            (Self::NotRepaired(_), Aim::Repair) => "not_repaired",
            (Self::NotRepaired(_), _) => "unchanged",
            (Self::NotAttempted(_), _) => "not_attempted",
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
