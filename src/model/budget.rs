//! `budget:` in `healing/policy.yaml`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::settings::Dollars;
use crate::clock::Period;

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
    pub usd: Dollars,
    /// Repairs by a model, for each skill.
    pub repairs_per_day: u32,
    /// For the whole workspace, by default 25. It needs the model's `price`.
    pub usd_per_day: Dollars,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            iterations: 5,
            turns: 30,
            time: Period::seconds(600),
            usd: Dollars(5.0),
            repairs_per_day: 3,
            usd_per_day: Dollars(25.0),
        }
    }
}
