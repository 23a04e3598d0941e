//! `model:` and `teacher:` in `healing/policy.yaml`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::clock::Period;
use crate::diagnostic::Located;
use crate::template::Template;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelSettings {
    pub provider: Provider,
    /// As the provider spells it.
    pub name: Located<Template>,
    /// For a compatible server or a gateway, such as `http://127.0.0.1:8080/v1/`.
    pub base_url: Option<Located<Template>>,
    /// Such as `{{ secret.ANTHROPIC_API_KEY }}`.
    pub key: Option<Located<Template>>,
    /// Without it, cost is unknown, and a job is limited in tokens.
    pub price: Option<Price>,
    /// For one call. By default 2m.
    pub timeout: Option<Period>,
    /// For one reply. By default 4096.
    pub max_tokens: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Provider {
    #[serde(alias = "Anthropic")]
    Anthropic,
    /// OpenAI itself, or with `base_url` any server that has its Chat Completions.
    #[serde(alias = "OpenAI")]
    Openai,
    /// Any server that has OpenAI's Responses.
    OpenaiResponses,
    #[serde(alias = "Gemini")]
    Gemini,
    #[serde(alias = "Ollama")]
    Ollama,
}

/// Dollars for a million tokens.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: Dollars,
    pub output: Dollars,
    /// For input that the provider had cached. By default the same as `input`.
    pub cached: Option<Dollars>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
pub struct Dollars(pub f64);

impl TryFrom<f64> for Dollars {
    type Error = String;

    fn try_from(amount: f64) -> Result<Self, String> {
        let is_amount = amount.is_finite() && amount >= 0.0;
        is_amount
            .then_some(Self(amount))
            .ok_or_else(|| format!("`{amount}` is not an amount: write it as in 2.50"))
    }
}

impl ModelSettings {
    pub fn templates(&self) -> impl Iterator<Item = &Located<Template>> {
        [&self.name]
            .into_iter()
            .chain(&self.base_url)
            .chain(&self.key)
    }
}

impl Provider {
    pub(super) fn usual_address(self) -> &'static str {
        match self {
            Self::Anthropic => "https://api.anthropic.com/v1/",
            Self::Openai | Self::OpenaiResponses => "https://api.openai.com/v1/",
            Self::Gemini => "https://generativelanguage.googleapis.com/v1beta/",
            Self::Ollama => "http://localhost:11434/",
        }
    }
}

impl Price {
    /// Anthropic's surcharge for a write to its cache. It is taken for any provider that reports such writes.
    const CACHE_WRITE: f64 = 0.25;

    /// `input` includes what was read from the cache and what was written to it.
    pub(super) fn of(self, input: u64, cached: u64, written: u64, output: u64) -> f64 {
        let fresh = input.saturating_sub(cached) as f64 + Self::CACHE_WRITE * written as f64;
        let cached = cached as f64 * self.cached.unwrap_or(self.input).0;
        (fresh * self.input.0 + cached + output as f64 * self.output.0) / 1e6
    }
}
