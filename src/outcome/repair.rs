//! A proven repair, and the result of an attempt to find one.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::change::FileChange;
use super::proof::Proof;
use super::step_change::StepChange;
use super::study::Study;
use super::suggestion::{Picture, Suggestion};
use super::verdict::Cause;
use crate::diagnostic::Diagnostic;
use crate::secret::{Scrubbed, scrub};

/// How many bytes of the patch's SHA-256 identify a repair.
const DIGEST_BYTES: usize = 8;

/// The purpose of a change: to repair a skill, to learn its first route, or to optimise it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Aim {
    #[default]
    Repair,
    Learn,
    Optimize(Objective),
}

/// What an optimisation tries to improve.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum Objective {
    /// A median time at least 20% lower
    Latency,

    /// Fewer steps, or in agent mode fewer turns
    Turns,

    /// More passes in 10 trials, or else sturdier targets
    Reliability,
}

/// A proven change to a skill's files. `learn` and `optimize` produce this type too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repair {
    pub aim: Aim,

    /// The skill whose route changed. If a `use`d route broke, this is not the skill that failed.
    pub skill: String,

    pub changes: Vec<FileChange>,

    /// The same changes step by step, for a reviewer.
    pub steps: Scrubbed<Vec<StepChange>>,

    pub proof: Scrubbed<Proof>,

    /// What the model did, or `None` if no model of ours took part.
    pub study: Option<Scrubbed<Study>>,
}

impl Repair {
    /// Returns what found the repair: `model` or `search`.
    pub fn found_by(&self) -> &'static str {
        if self.study.is_some() || self.proof.was_submitted {
            "model"
        } else {
            "search"
        }
    }

    /// Returns whether the trials have run all that is changed.
    pub fn is_proven(&self) -> bool {
        self.proof.unrun_scripts.is_empty()
    }

    /// Returns whether the files on disk are still those that were repaired.
    pub fn still_applies(&self, root: &Path) -> bool {
        self.changes.iter().all(|change| change.still_applies(root))
    }

    /// Returns whether the files on disk have the repaired text.
    pub fn is_applied(&self, root: &Path) -> bool {
        self.changes.iter().all(|change| change.is_applied(root))
    }

    /// Returns whether both make the same changes to the same steps, in whichever files.
    pub fn changes_same_steps_as(&self, other: &Self) -> bool {
        let own = self.steps.iter().map(|step| (&step.before, &step.after));
        let others = other.steps.iter().map(|step| (&step.before, &step.after));
        !self.steps.is_empty() && own.eq(others)
    }

    /// Writes the changes to the workspace. Writes nothing if any of the files has been edited.
    pub fn apply(&self, root: &Path) -> Result<(), Diagnostic> {
        FileChange::apply_all(&self.changes, root)
    }

    /// Returns the exact patch, for `git apply`. Use [`Self::diff`] to show it.
    pub fn patch(&self) -> String {
        self.changes.iter().map(FileChange::diff).collect()
    }

    /// Returns the patch with secrets scrubbed, for display.
    pub fn diff(&self) -> Scrubbed {
        scrub(self.patch())
    }

    /// Returns a hash of the patch, which is the same whenever and wherever the patch was found.
    pub fn digest(&self) -> String {
        let hash = Sha256::digest(self.patch());
        hex::encode(&hash[..DIGEST_BYTES])
    }
}

/// How an attempt to repair, learn or optimise ended. This is the part that is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RepairOutcome {
    /// The skill passes, so there is nothing to repair.
    Healthy,

    Repaired(Box<Repair>),

    /// No repair was found. The text says what was tried, and which rule rejected it.
    NotRepaired(Scrubbed),

    /// No repair was looked for. The text says why.
    NotAttempted(Scrubbed),
}

impl RepairOutcome {
    /// Returns the word for this outcome in JSON output, which depends on the attempt's aim.
    pub fn name(&self, aim: Aim) -> &'static str {
        match (self, aim) {
            (Self::Healthy, _) => "healthy",
            (Self::Repaired(repair), _) if !repair.is_proven() => "needs_review",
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

    /// Returns the reason why no repair was found or attempted.
    pub fn reason(&self) -> Option<&Scrubbed> {
        match self {
            Self::NotRepaired(reason) | Self::NotAttempted(reason) => Some(reason),
            _ => None,
        }
    }
}

/// A [`RepairOutcome`], with what the attempt cost and which side effects it had.
#[derive(Clone, Debug)]
pub struct RepairReport {
    pub result: RepairOutcome,

    /// The number of trials that were run.
    pub trials: usize,

    /// What the model did, if one took part.
    pub study: Option<Scrubbed<Study>>,

    /// What interrupted the attempt, if that says nothing about the route: for example the model,
    /// the browser or bot protection.
    pub cause: Option<Cause>,

    /// Whether a trial may have taken an irreversible step.
    pub committed: bool,

    /// What was found, if that is not enough for a repair.
    pub suggestion: Option<Scrubbed<Suggestion>>,

    /// The pictures that the repair or the suggestion names, until they are saved.
    pub pictures: Vec<Picture>,
}

impl From<RepairOutcome> for RepairReport {
    fn from(result: RepairOutcome) -> Self {
        Self {
            result,
            trials: 0,
            study: None,
            cause: None,
            committed: false,
            suggestion: None,
            pictures: Vec::new(),
        }
    }
}
