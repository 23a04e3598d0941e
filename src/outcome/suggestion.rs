//! What a search hands over when the evidence is not enough for a repair.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::step_change::StepChange;
use crate::secret::PlainData;

/// What a person could start from. None of it has been proven, and it is never applied.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Suggestion {
    /// The changes that held, up to the place where the search stopped.
    pub edits: Vec<StepChange>,

    /// The step at which it stopped. There is none if the route ended and the contract failed.
    pub step: Option<String>,

    /// The elements that come nearest to that step's own, the likeliest first.
    pub candidates: Vec<SuggestedElement>,

    /// The text on the page that is closest to a `see` that no longer holds.
    pub closest_text: Option<String>,

    /// How many changes were refused at that place, by the kind of reason.
    pub refusals: BTreeMap<String, usize>,

    /// The id of the evidence folder that has the pictures.
    pub evidence: Option<String>,
}

impl PlainData for Suggestion {}

impl Suggestion {
    /// Returns whether it has more to say than where the search stopped.
    pub fn has_leads(&self) -> bool {
        !self.edits.is_empty() || !self.candidates.is_empty() || self.closest_text.is_some()
    }
}

/// An element that may be the one that a step has lost.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SuggestedElement {
    /// Its role and its name.
    pub element: String,

    /// Why it was not accepted, if it was tried.
    pub objection: Option<String>,

    /// The name of a screenshot in which it is marked.
    pub picture: Option<String>,
}

/// A screenshot that a repair or a suggestion names.
#[derive(Clone, Debug)]
pub struct Picture {
    pub name: String,
    pub png: Vec<u8>,
}
