//! Counts the calls, tokens and money spent on models.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::diagnostic::counted;

/// The calls, tokens and money spent on models.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Spend {
    pub calls: u64,

    /// All input tokens, including the cached ones.
    pub input_tokens: u64,

    pub cached_tokens: u64,
    pub output_tokens: u64,

    /// The cost in US dollars. It is unknown if any call went to a model that has no price.
    pub usd: Option<f64>,
}

impl Spend {
    pub fn add(&mut self, other: &Self) {
        // A side that made no calls has no price, but must not make the total unknown.
        self.usd = match (self.calls, other.calls) {
            (_, 0) => self.usd,
            (0, _) => other.usd,
            _ => self.usd.zip(other.usd).map(|(own, added)| own + added),
        };

        self.calls += other.calls;
        self.input_tokens += other.input_tokens;
        self.cached_tokens += other.cached_tokens;
        self.output_tokens += other.output_tokens;
    }

    /// Returns what was spent after `earlier`, which is an earlier value of the same total.
    pub fn since(&self, earlier: &Self) -> Self {
        Self {
            calls: self.calls - earlier.calls,
            input_tokens: self.input_tokens - earlier.input_tokens,
            cached_tokens: self.cached_tokens - earlier.cached_tokens,
            output_tokens: self.output_tokens - earlier.output_tokens,
            usd: self.usd.map(|usd| usd - earlier.usd.unwrap_or(0.0)),
        }
    }

    /// Formats the cost, as in `$0.030`, `$1.25` or `unknown`.
    pub fn cost(&self) -> String {
        match self.usd {
            Some(usd) if usd < 1.0 => format!("${usd:.3}"),
            Some(usd) => format!("${usd:.2}"),
            None => "unknown".to_owned(),
        }
    }
}

impl fmt::Display for Spend {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{}, {} tokens in and {} out, cost {}",
            counted(self.calls, "call"),
            self.input_tokens,
            self.output_tokens,
            self.cost()
        )
    }
}
