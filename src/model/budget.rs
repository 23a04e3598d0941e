//! `budget:` in `healing/policy.yaml`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::settings::Dollars;
use crate::clock::Period;
use crate::diagnostic::Located;

/// The default limits. The tokens cost about as much as the dollars, at the price of a mid-sized model.
const PER_JOB: Amount = Amount {
    usd: 5.0,
    tokens: 2_000_000,
};
const PER_DAY: Amount = Amount {
    usd: 25.0,
    tokens: 10_000_000,
};

/// Limits on one job: a repair, a `learn`, an `optimize`, an `ask` or a run in agent mode. Search spends only time.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// Attempts by the doer.
    pub iterations: usize,
    /// Replies of the model in one attempt.
    pub turns: usize,
    /// For the whole job, with its proof. By default 10m.
    pub time: Period,
    /// By default 5. It needs the model's `price`.
    pub usd: Option<Located<Dollars>>,
    /// Repairs by a model, for each skill.
    pub repairs_per_day: u32,
    /// For the whole workspace, by default 25. It needs the model's `price`.
    pub usd_per_day: Option<Located<Dollars>>,
    /// Tokens in and out. For a model with no `price` it is 2000000 by default, and otherwise there is no limit.
    pub tokens: Option<u64>,
    /// For the whole workspace. For a model with no `price` it is 10000000 by default.
    pub tokens_per_day: Option<u64>,
}

/// An amount that has been spent, or that may be.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Amount {
    pub usd: f64,
    /// It is negative when a call used fewer than were set aside for it.
    pub tokens: i64,
}

impl Budget {
    /// The limits for one job, and for one day.
    pub(super) fn limits(&self, has_prices: bool) -> (Amount, Amount) {
        let amount = |usd: &Option<Located<Dollars>>, tokens: Option<u64>, default: Amount| {
            let default_tokens = if has_prices { i64::MAX } else { default.tokens };
            Amount {
                usd: usd.as_ref().map_or(default.usd, |usd| usd.value.0),
                tokens: tokens.map_or(default_tokens, |tokens| {
                    tokens.try_into().unwrap_or(i64::MAX)
                }),
            }
        };
        (
            amount(&self.usd, self.tokens, PER_JOB),
            amount(&self.usd_per_day, self.tokens_per_day, PER_DAY),
        )
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            iterations: 5,
            turns: 30,
            time: Period::seconds(600),
            usd: None,
            repairs_per_day: 3,
            usd_per_day: None,
            tokens: None,
            tokens_per_day: None,
        }
    }
}
