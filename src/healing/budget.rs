//! `budget:` in `healing/policy.yaml`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::clock::Period;

/// Limits on a repair. Search spends only time. The other keys bound a model, and are accepted so that a policy can hold them.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// For one repair, with its proof. By default 10m.
    time: Option<Period>,
    iterations: Option<u32>,
    turns: Option<u32>,
    usd: Option<f64>,
    repairs_per_day: Option<u32>,
    usd_per_day: Option<f64>,
}

impl Budget {
    pub fn time(&self) -> Period {
        self.time.unwrap_or(Period::seconds(600))
    }
}
