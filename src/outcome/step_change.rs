//! One change to a step, as a reviewer sees it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::secret::PlainData;

/// A step that a repair changed, added, removed or moved.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StepChange {
    pub before: Option<String>,
    pub after: Option<String>,

    /// What changed on the site.
    pub why: String,

    /// What shows that the new step does what the old one did. It quotes no page.
    #[serde(default)]
    pub witness: Option<String>,

    /// The position of the old step that was replaced, counted from 0 among all steps of a run.
    #[serde(default)]
    pub position: Option<usize>,

    /// The file in the proof's evidence that shows the element as it was in a check that passed.
    #[serde(default)]
    pub old_picture: Option<String>,

    /// The file that shows the element which the new step uses.
    #[serde(default)]
    pub new_picture: Option<String>,
}

impl PlainData for StepChange {}
