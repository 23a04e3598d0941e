//! What a model was set to do, each attempt that it made, and what that cost.

use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::clock::brief;
use crate::diagnostic::counted;
use crate::secret::Plain;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Aim {
    #[default]
    Repair,
    Learn,
    Optimize(Objective),
}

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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Study {
    /// The folder with every turn and snapshot.
    pub evidence: String,
    pub iterations: Vec<Iteration>,
    pub spend: Spend,
}

impl Plain for Study {}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Iteration {
    /// From 1.
    pub number: usize,
    /// The teacher's, which this attempt put to the test.
    pub hypothesis: Option<String>,
    /// The contract held, and for a route its replay passed too.
    pub passed: bool,
    /// Up to 100.
    pub score: i32,
    pub turns: usize,
    pub duration_ms: u64,
    pub spend: Spend,
    /// What came of it, in a sentence.
    pub outcome: String,
    /// It ranked below an earlier one, so the teacher's edit was taken back.
    pub reverted: bool,
}

impl Iteration {
    /// For a table: its number, whether it passed, its score, turns, time and cost.
    pub fn cells(&self) -> [String; 6] {
        let (passed, time) = (
            if self.passed { "yes" } else { "no" },
            brief(Duration::from_millis(self.duration_ms)),
        );
        [
            self.number.to_string(),
            passed.into(),
            self.score.to_string(),
            self.turns.to_string(),
            time,
            self.spend.cost(),
        ]
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Spend {
    pub calls: u64,
    /// With those that were cached.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub output_tokens: u64,
    /// Unknown if any call was to a model with no price.
    pub usd: Option<f64>,
}

impl Spend {
    pub fn add(&mut self, other: &Self) {
        self.usd = match (self.calls, other.calls) {
            (_, 0) => self.usd,
            (0, _) => other.usd,
            _ => self.usd.zip(other.usd).map(|(own, other)| own + other),
        };
        self.calls += other.calls;
        self.input_tokens += other.input_tokens;
        self.cached_tokens += other.cached_tokens;
        self.output_tokens += other.output_tokens;
    }

    pub fn since(&self, earlier: &Self) -> Self {
        Self {
            calls: self.calls - earlier.calls,
            input_tokens: self.input_tokens - earlier.input_tokens,
            cached_tokens: self.cached_tokens - earlier.cached_tokens,
            output_tokens: self.output_tokens - earlier.output_tokens,
            usd: self.usd.map(|usd| usd - earlier.usd.unwrap_or(0.0)),
        }
    }

    pub fn cost(&self) -> String {
        match self.usd {
            Some(usd) => format!("${usd:.*}", if usd < 1.0 { 3 } else { 2 }),
            None => "unknown".into(),
        }
    }
}

impl fmt::Display for Spend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            calls,
            input_tokens,
            output_tokens,
            ..
        } = self;
        let calls = counted(calls, "call");
        write!(
            f,
            "{calls}, {input_tokens} tokens in and {output_tokens} out, cost {}",
            self.cost()
        )
    }
}
