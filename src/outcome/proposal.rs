//! A repair that was put up for review.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A pull request or a patch file that holds a change for review.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Proposal {
    pub kind: ProposalKind,

    /// The pull request's URL, or the patch file's path.
    pub location: String,
}

/// The form that a proposal takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProposalKind {
    PullRequest,
    Patch,
}
