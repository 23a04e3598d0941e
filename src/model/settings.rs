//! Which model to call and what it costs: `model:` and `teacher:` in `healing/policy.yaml`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::clock::Period;
use crate::diagnostic::Located;
use crate::template::Template;

const TOKENS_PER_PRICE_UNIT: f64 = 1e6;

/// Anthropic's surcharge for a write to its cache, as a share of the input price. It is applied to
/// any provider that reports such writes.
const CACHE_WRITE_SURCHARGE: f64 = 0.25;

/// A language model, and how to reach it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelSettings {
    pub provider: Provider,

    /// The model's name, as the provider spells it.
    pub name: Located<Template>,

    /// The URL of a compatible server or a gateway, such as `http://127.0.0.1:8080/v1/`.
    pub base_url: Option<Located<Template>>,

    /// The API key, such as `{{ secret.ANTHROPIC_API_KEY }}`.
    pub key: Option<Located<Template>>,

    /// What the model costs. Without a price, a job is limited in tokens instead of dollars.
    pub price: Option<Price>,

    /// How long one call may take. By default 2m.
    pub timeout: Option<Period>,

    /// How many tokens one reply may have. By default 4096.
    pub max_tokens: Option<u32>,
}

/// The API that a model's server speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Provider {
    #[serde(alias = "Anthropic")]
    Anthropic,

    /// OpenAI itself or, with `base_url`, any server that has OpenAI's Chat Completions API.
    #[serde(alias = "OpenAI")]
    Openai,

    /// Any server that has OpenAI's Responses API.
    OpenaiResponses,

    #[serde(alias = "Gemini")]
    Gemini,

    #[serde(alias = "Ollama")]
    Ollama,
}

/// Prices in dollars for a million tokens.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: Dollars,
    pub output: Dollars,

    /// The price of input that the provider had cached. By default the same as `input`.
    pub cached: Option<Dollars>,
}

/// The tokens of one call, split by how they are priced.
#[derive(Clone, Copy, Default)]
pub(super) struct TokenCounts {
    /// All input, including what was read from the cache and what was written to it.
    pub input: u64,

    pub cache_reads: u64,
    pub cache_writes: u64,
    pub output: u64,
}

/// An amount in US dollars, such as 2.50.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
pub struct Dollars(pub f64);

/// A number that is negative or not finite, given as an amount of money.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not an amount: write it as in 2.50")]
pub struct InvalidAmount(f64);

impl TryFrom<f64> for Dollars {
    type Error = InvalidAmount;

    fn try_from(amount: f64) -> Result<Self, InvalidAmount> {
        if !amount.is_finite() || amount < 0.0 {
            return Err(InvalidAmount(amount));
        }
        Ok(Self(amount))
    }
}

impl ModelSettings {
    /// Returns the settings that may refer to secrets or environment variables.
    pub fn templates(&self) -> impl Iterator<Item = &Located<Template>> {
        [&self.name]
            .into_iter()
            .chain(&self.base_url)
            .chain(&self.key)
    }
}

impl Provider {
    pub(super) fn default_base_url(self) -> &'static str {
        match self {
            Self::Anthropic => "https://api.anthropic.com/v1/",
            Self::Openai | Self::OpenaiResponses => "https://api.openai.com/v1/",
            Self::Gemini => "https://generativelanguage.googleapis.com/v1beta/",
            Self::Ollama => "http://localhost:11434/",
        }
    }
}

impl Price {
    /// Returns what a call costs, in dollars.
    pub(super) fn cost(self, tokens: TokenCounts) -> f64 {
        let uncached = tokens.input.saturating_sub(tokens.cache_reads) as f64;
        let surcharge = CACHE_WRITE_SURCHARGE * tokens.cache_writes as f64;

        let input_cost = (uncached + surcharge) * self.input.0;
        let cached_cost = tokens.cache_reads as f64 * self.cached.unwrap_or(self.input).0;
        let output_cost = tokens.output as f64 * self.output.0;
        (input_cost + cached_cost + output_cost) / TOKENS_PER_PRICE_UNIT
    }
}
