//! One change to a step, as a reviewer sees it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::secret::PlainData;

/// A step that a repair changed, added, removed or moved.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StepChange {
    pub before: Option<String>,
    pub after: Option<String>,

    /// What changed on the site.
    pub why: String,

    /// What shows that the new step does what the old one did. It quotes no page.
    #[serde(default)]
    pub witness: Option<String>,
}

impl PlainData for StepChange {}
