//! The record of a model's attempts at a skill.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spend::Spend;
use crate::clock;
use crate::secret::PlainData;

/// All attempts that a model made to repair, learn or optimise a skill, and their cost.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Study {
    /// The folder that holds every turn and snapshot.
    pub evidence: String,

    pub iterations: Vec<Iteration>,
    pub spend: Spend,
}

impl PlainData for Study {}

/// One attempt by a model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Iteration {
    /// The attempt's number, counted from 1.
    pub number: usize,

    /// The teacher's hypothesis, which this attempt tested.
    pub hypothesis: Option<String>,

    /// Whether the contract held. For a route, the replay must have passed too.
    pub passed: bool,

    /// The attempt's score, which is at most 100.
    pub score: i32,

    pub turns: usize,
    pub duration_ms: u64,
    pub spend: Spend,

    /// How the attempt ended, in one sentence.
    pub outcome: String,

    /// Whether the teacher's edit was undone because this attempt ranked below an earlier one.
    pub reverted: bool,
}

impl Iteration {
    /// Returns a table row: the number, whether it passed, the score, turns, time and cost.
    pub fn table_row(&self) -> [String; 6] {
        let passed = if self.passed { "yes" } else { "no" };
        [
            self.number.to_string(),
            passed.to_owned(),
            self.score.to_string(),
            self.turns.to_string(),
            clock::format_elapsed(Duration::from_millis(self.duration_ms)),
            self.spend.cost(),
        ]
    }
}
