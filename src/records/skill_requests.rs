//! New skills that people have asked the daemon to learn.

use serde::{Deserialize, Serialize};

use crate::skills::ContractDraft;
use crate::store::Record;

/// A request for a new skill, kept under that skill's id.
#[derive(Serialize, Deserialize)]
pub struct SkillRequest {
    #[serde(rename = "sketch")]
    pub contract_draft: ContractDraft,

    /// Whether a model has been set to work on it.
    pub has_begun: bool,

    /// Whether that work has ended. Its result is the improvement of the same id.
    #[serde(default)]
    pub has_ended: bool,
}

impl Record for SkillRequest {
    const KIND: &'static str = "skill-request";
    const IS_SHARED: bool = true;
}
