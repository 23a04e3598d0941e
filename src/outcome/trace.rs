//! The step-by-step record of a run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::diagnostic::Diagnostic;
use crate::secret::PlainData;

/// The details of a run that `show` prints.
///
/// A trace covers the attempt that failed, or else the contract's own case.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// The failure, as the terminal shows it.
    pub report: Option<Diagnostic>,

    pub steps: Vec<TracedStep>,
    pub page: Option<String>,
    pub console_errors: Vec<String>,
    pub failed_requests: Vec<String>,

    /// The names of the files in the evidence folder.
    pub files: Vec<String>,

    /// Identifies the failure. It stays the same while the skill fails in the same way on the same
    /// page.
    pub signature: String,

    /// Whether a step of the cleanup failed because it no longer fits the page.
    #[serde(default)]
    pub cleanup_drifted: bool,

    /// The first case that showed the guide to be out of date.
    #[serde(default)]
    pub stale_case: Option<usize>,
}

impl PlainData for Trace {}

/// One step of a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TracedStep {
    pub number: usize,
    pub text: String,
    pub duration_ms: u64,

    /// Why the step was not completed, such as `skipped` or `failed`.
    pub remark: Option<String>,

    #[serde(flatten)]
    pub details: StepDetails,
}

/// What the trace of a failure has of one step.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StepDetails {
    /// The evidence file with the picture of the page after the step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub picture: Option<String>,

    /// The evidence file with the outline of that page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<String>,

    /// The calls that followed the step, and any other request that failed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requests: Vec<String>,

    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub console: Vec<String>,
}
