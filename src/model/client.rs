//! Calls to one model: metered, with a timeout, and retried where a retry can help.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use genai::adapter::AdapterKind;
use genai::chat::{StopReason, Usage};
use url::Url;

use super::api_key::ApiKey;
use super::backends::{Completion, HostedBackend, OllamaBackend};
use super::budget::Amount;
use super::chat::{Chat, Reply};
use super::error::ModelError;
use super::meter::Meter;
use super::settings::{ModelSettings, Price, Provider, TokenCounts};
use super::tools;
use crate::clock::{Period, format_elapsed};
use crate::diagnostic::Diagnostic;
use crate::http::is_web;
use crate::outcome::Spend;
use crate::secret::scrub;
use crate::template::Scope;

const DEFAULT_MAX_TOKENS: u32 = 4096;
const DEFAULT_TIMEOUT: Period = Period::seconds(120);

/// The delays between tries, where the server asks for none: 0.5, 1 and 2 seconds.
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(500))
    .with_factor(2.0)
    .with_max_times(3);

/// A language model that is ready to be called.
#[derive(Clone)]
pub struct Model {
    pub name: String,
    provider: Provider,
    backend: Backend,
    price: Option<Price>,
    timeout: Period,
    max_tokens: u32,
}

#[derive(Clone)]
enum Backend {
    Hosted(Box<HostedBackend>),
    Ollama(OllamaBackend),
}

impl Model {
    /// Resolves and validates a model's settings. It makes no call.
    pub fn new(settings: &ModelSettings, scope: &Scope) -> Result<Self, Diagnostic> {
        let name = scope.text(&settings.name)?;
        let base_url = resolve_base_url(settings, scope)?;
        let key = resolve_key(settings, scope, &name)?;
        let max_tokens = settings.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS);

        // OpenAI's newer models take tools only through the Responses API, which few compatible
        // servers have.
        let mut provider = settings.provider;
        if provider == Provider::Openai && base_url == provider.default_base_url() {
            provider = Provider::OpenaiResponses;
        }

        Ok(Self {
            backend: Backend::new(provider, &name, base_url, key, max_tokens)?,
            name,
            provider,
            price: settings.price,
            timeout: settings.timeout.unwrap_or(DEFAULT_TIMEOUT),
            max_tokens,
        })
    }

    /// Makes one small call to see that the model works. It offers a tool, because a server may
    /// refuse only the requests that have tools.
    pub async fn check_connection(&self, meter: &Meter) -> Result<(), ModelError> {
        let mut chat = Chat::new(scrub("This is a test."), vec![tools::built_in("finish")]);
        chat.add_user_message(scrub("Call `finish`."));
        self.reply(&mut chat, meter).await?;
        Ok(())
    }

    /// Gets the model's next reply, and adds it to the chat.
    ///
    /// An unreachable server is retried with back-off, and an invalid first reply is retried at
    /// once. No retry is made if the wait for it would use up the job's time.
    pub async fn reply(&self, chat: &mut Chat, meter: &Meter) -> Result<Reply, ModelError> {
        let mut backoff = BACKOFF.build();
        let mut is_first_try = true;
        loop {
            let error = match self.call_once(chat, meter).await {
                Ok(completion) => return Ok(chat.add_reply(completion.content)),
                Err(error) => error,
            };

            // Sending the request again without its screenshot does not count as a retry.
            if may_reject_images(&error) && chat.remove_screenshot() {
                continue;
            }

            let Some(default_delay) = backoff.next() else {
                return Err(error);
            };
            let delay = match &error {
                ModelError::Unreachable { retry_after, .. } => retry_after.unwrap_or(default_delay),
                ModelError::InvalidReply(_) if is_first_try => Duration::ZERO,
                _ => return Err(error),
            };
            if delay >= meter.time_left() {
                return Err(error);
            }

            tracing::debug!("{error}; trying again in {}", format_elapsed(delay));
            tokio::time::sleep(delay).await;
            is_first_try = false;
        }
    }

    /// Makes one metered call.
    ///
    /// The most that the call could cost is reserved first. That stays charged if the provider may
    /// have done the work without reporting its usage.
    async fn call_once(&self, chat: &Chat, meter: &Meter) -> Result<Completion, ModelError> {
        let max_tokens = TokenCounts {
            input: chat.max_input_tokens(),
            output: self.max_tokens.into(),
            ..TokenCounts::default()
        };
        let max_usd = self.cost(max_tokens);
        let reserved = Amount {
            usd: max_usd.unwrap_or(0.0),
            tokens: (max_tokens.input + max_tokens.output).cast_signed(),
        };
        meter.reserve(reserved).await?;

        let timeout = self.timeout.0.min(meter.time_left());
        let outcome = tokio::time::timeout(timeout, self.send(chat, max_tokens.input)).await;
        let spend = match &outcome {
            Ok(Ok(completion)) if completion.usage.prompt_tokens.is_some() => {
                self.reported_spend(&completion.usage)
            }
            // A reply without usage, an unreadable reply or a timeout may well have been billed.
            Ok(Ok(_) | Err(ModelError::InvalidReply(_))) | Err(_) => Spend {
                calls: 1,
                usd: max_usd,
                ..Spend::default()
            },
            Ok(Err(_)) => Spend::default(),
        };
        let result = outcome.unwrap_or_else(|_| Err(self.timeout_error(meter)));

        meter.settle(reserved, &spend).await?;
        self.record_metrics(&spend);

        let completion = result?;
        self.ensure_complete(&completion)?;
        Ok(completion)
    }

    async fn send(&self, chat: &Chat, max_input_tokens: u64) -> Result<Completion, ModelError> {
        let request = chat.request(self.provider);
        match &self.backend {
            Backend::Hosted(backend) => backend.complete(request).await,
            Backend::Ollama(backend) => backend.complete(request, max_input_tokens).await,
        }
    }

    /// Returns the error for a call that ran out of the job's time, or else of its own.
    fn timeout_error(&self, meter: &Meter) -> ModelError {
        if let Err(over_budget) = meter.check_time() {
            return over_budget;
        }
        ModelError::Unreachable {
            why: format!("it did not answer within {}", self.timeout),
            retry_after: None,
        }
    }

    /// Rejects a reply that was cut off or withheld, which servers report as a success.
    fn ensure_complete(&self, completion: &Completion) -> Result<(), ModelError> {
        let problem = match &completion.stop_reason {
            Some(StopReason::MaxTokens(_)) => format!(
                "one was cut off; raise `max_tokens` from {}, or the model's context length",
                self.max_tokens
            ),
            Some(StopReason::ContentFilter(reason)) => format!("it declined to answer ({reason})"),
            _ => return Ok(()),
        };
        Err(ModelError::InvalidReply(problem))
    }

    /// Returns the cost in dollars, if the model has a price.
    fn cost(&self, tokens: TokenCounts) -> Option<f64> {
        self.price.map(|price| price.cost(tokens))
    }

    fn reported_spend(&self, usage: &Usage) -> Spend {
        let count = |tokens: Option<i32>| u64::from(tokens.unwrap_or(0).unsigned_abs());
        let details = usage.prompt_tokens_details.clone().unwrap_or_default();
        let tokens = TokenCounts {
            input: count(usage.prompt_tokens),
            cache_reads: count(details.cached_tokens),
            cache_writes: count(details.cache_creation_tokens),
            output: count(usage.completion_tokens),
        };

        Spend {
            calls: 1,
            input_tokens: tokens.input,
            cached_tokens: tokens.cache_reads,
            output_tokens: tokens.output,
            usd: self.cost(tokens),
        }
    }

    fn record_metrics(&self, spend: &Spend) {
        tracing::debug!("{}: {spend}", self.name);
        metrics::counter!("skillkeeper_model_calls_total", "model" => self.name.clone())
            .increment(spend.calls);

        for (kind, tokens) in [
            ("input", spend.input_tokens),
            ("output", spend.output_tokens),
        ] {
            let labels = [("model", self.name.clone()), ("kind", kind.to_owned())];
            metrics::counter!("skillkeeper_model_tokens_total", &labels).increment(tokens);
        }
    }
}

impl Backend {
    fn new(
        provider: Provider,
        model: &str,
        base_url: String,
        key: Option<ApiKey>,
        max_tokens: u32,
    ) -> Result<Self, Diagnostic> {
        let adapter = match provider {
            Provider::Anthropic => AdapterKind::Anthropic,
            Provider::Openai => AdapterKind::OpenAI,
            Provider::OpenaiResponses => AdapterKind::OpenAIResp,
            Provider::Gemini => AdapterKind::Gemini,
            Provider::Ollama => {
                let client = reqwest::Client::builder()
                    .build()
                    .map_err(|error| Diagnostic::new(error.to_string()))?;
                return Ok(Self::Ollama(OllamaBackend {
                    client,
                    base_url,
                    key,
                    model: model.to_owned(),
                    max_tokens,
                }));
            }
        };

        let backend = HostedBackend::new(adapter, model, &base_url, key.as_ref(), max_tokens)?;
        Ok(Self::Hosted(Box::new(backend)))
    }
}

/// Returns whether an error could mean that the model does not take images.
///
/// Such a model refuses the whole request, and each server reports that in its own way.
fn may_reject_images(error: &ModelError) -> bool {
    match error {
        ModelError::Refused(_) => true,
        ModelError::Unreachable { retry_after, .. } => retry_after.is_none(),
        _ => false,
    }
}

/// Returns the URL of the model's server, with one final slash.
fn resolve_base_url(settings: &ModelSettings, scope: &Scope) -> Result<String, Diagnostic> {
    let default = settings.provider.default_base_url();
    let configured = match &settings.base_url {
        Some(template) => scope.text(template)?,
        None => default.to_owned(),
    };
    let base_url = format!("{}/", configured.trim_end_matches('/'));

    if !Url::parse(&base_url).is_ok_and(|url| is_web(&url)) {
        let title = format!("the model's `base_url`, {base_url}, is not a web address");
        return Err(Diagnostic::new(title).help(format!("write it as in {default}")));
    }
    Ok(base_url)
}

/// Returns the API key. Only Ollama and a server at a custom `base_url` can do without one.
fn resolve_key(
    settings: &ModelSettings,
    scope: &Scope,
    model: &str,
) -> Result<Option<ApiKey>, Diagnostic> {
    if let Some(template) = &settings.key {
        return Ok(Some(ApiKey::new(scope.text(template)?.trim())));
    }

    if settings.base_url.is_none() && settings.provider != Provider::Ollama {
        let error = Diagnostic::new(format!("the model {model} has no `key`"));
        return Err(error.help("add `key: \"{{ secret.MODEL_KEY }}\"` in healing/policy.yaml"));
    }
    Ok(None)
}
