//! The limits on a model's use: `budget:` in `healing/policy.yaml`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::settings::Dollars;
use crate::clock::Period;
use crate::diagnostic::Located;

// In both default limits, the tokens cost about as much as the dollars at the price of a mid-sized
// model.
const DEFAULT_JOB_LIMIT: Amount = Amount {
    usd: 5.0,
    tokens: 2_000_000,
};
const DEFAULT_DAY_LIMIT: Amount = Amount {
    usd: 25.0,
    tokens: 10_000_000,
};
const DEFAULT_REPAIRS_PER_SKILL_AND_DAY: u32 = 3;

/// Limits on one job: a repair, a `learn`, an `optimize`, an `ask` or a run in agent mode. A repair
/// by search spends only time.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// How many attempts the doer may make.
    pub iterations: usize,

    /// How many replies the model may give in one attempt.
    pub turns: usize,

    /// How long the whole job may take, including its proof. By default 10m.
    pub time: Period,

    /// How many dollars one job may cost. By default 5. It needs the model's `price`.
    pub usd: Option<Located<Dollars>>,

    /// How many times a day a model may repair each skill.
    pub repairs_per_day: u32,

    /// How many dollars the whole workspace may spend in a day. By default 25. It needs the model's
    /// `price`.
    pub usd_per_day: Option<Located<Dollars>>,

    /// How many input and output tokens one job may use. By default 2000000 for a model with no
    /// `price`, and otherwise unlimited.
    pub tokens: Option<u64>,

    /// How many tokens the whole workspace may use in a day. By default 10000000 for a model with
    /// no `price`, and otherwise unlimited.
    pub tokens_per_day: Option<u64>,
}

/// Whether the cost of a job can be counted in dollars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pricing {
    /// Every model has a `price`.
    Known,

    /// Some model has no `price`, so the default limits in tokens apply.
    Unknown,
}

/// A charge or a limit, in dollars and in tokens.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Amount {
    pub usd: f64,

    /// This is negative in a refund, when a call used fewer tokens than were reserved for it.
    pub tokens: i64,
}

impl Budget {
    pub(super) fn job_limit(&self, pricing: Pricing) -> Amount {
        limit(self.usd.as_ref(), self.tokens, DEFAULT_JOB_LIMIT, pricing)
    }

    pub(super) fn day_limit(&self, pricing: Pricing) -> Amount {
        let usd = self.usd_per_day.as_ref();
        limit(usd, self.tokens_per_day, DEFAULT_DAY_LIMIT, pricing)
    }
}

/// Combines the limits that the user set with their defaults.
fn limit(
    usd: Option<&Located<Dollars>>,
    tokens: Option<u64>,
    default: Amount,
    pricing: Pricing,
) -> Amount {
    let usd = usd.map_or(default.usd, |usd| usd.value.0);
    let tokens = match (tokens, pricing) {
        (Some(tokens), _) => tokens.try_into().unwrap_or(i64::MAX),
        (None, Pricing::Known) => i64::MAX,
        (None, Pricing::Unknown) => default.tokens,
    };
    Amount { usd, tokens }
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            iterations: 5,
            turns: 30,
            time: Period::seconds(600),
            repairs_per_day: DEFAULT_REPAIRS_PER_SKILL_AND_DAY,

            // `None` is not unlimited. It stands for `DEFAULT_JOB_LIMIT` or `DEFAULT_DAY_LIMIT`.
            usd: None,
            usd_per_day: None,
            tokens: None,
            tokens_per_day: None,
        }
    }
}
