//! Calls to one model: metered, with a deadline, and tried again where that can help.

use std::time::Duration;

use genai::adapter::AdapterKind;
use genai::chat::{ChatOptions, ChatRequest, MessageContent, ReasoningEffort, StopReason, Usage};
use genai::resolver::{AuthData, Endpoint};
use genai::{Client, ModelIden, ServiceTarget};
use url::Url;

use super::budget::Amount;
use super::ollama::Ollama;
use super::settings::{Price, Provider};
use super::{Chat, Meter, ModelError, ModelSettings, Reply, tools};
use crate::clock::{Period, brief};
use crate::diagnostic::Diagnostic;
use crate::http::is_web;
use crate::outcome::Spend;
use crate::secret::{Secret, scrub};
use crate::template::Scope;

const TRIES: u32 = 4;
const FIRST_WAIT: Duration = Duration::from_millis(500);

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
    Genai(Box<Genai>),
    Ollama(Ollama),
}

#[derive(Clone)]
struct Genai {
    client: Client,
    target: ServiceTarget,
    options: ChatOptions,
}

/// What a server answered to one call.
pub(super) struct Completion {
    pub content: MessageContent,
    pub stop_reason: Option<StopReason>,
    pub usage: Usage,
}

impl Model {
    pub fn new(settings: &ModelSettings, scope: &Scope) -> Result<Self, Diagnostic> {
        let ModelSettings {
            provider, price, ..
        } = *settings;
        let (name, max_tokens) = (
            scope.text(&settings.name)?,
            settings.max_tokens.unwrap_or(4096),
        );
        let address = settings
            .base_url
            .as_ref()
            .map(|url| scope.text(url))
            .transpose()?;
        let address = format!(
            "{}/",
            address
                .as_deref()
                .unwrap_or(provider.usual_address())
                .trim_end_matches('/')
        );
        if !Url::parse(&address).is_ok_and(|url| is_web(&url)) {
            let error = Diagnostic::new(format!(
                "the model's `base_url`, {address}, is not a web address"
            ));
            return Err(error.help(format!("write it as in {}", provider.usual_address())));
        }
        let key = settings
            .key
            .as_ref()
            .map(|key| scope.text(key))
            .transpose()?
            .map(|key| Secret::new(key.trim()));
        if key.is_none() && settings.base_url.is_none() && provider != Provider::Ollama {
            let error = Diagnostic::new(format!("the model {name} has no `key`"));
            return Err(error.help("add `key: \"{{ secret.MODEL_KEY }}\"` in healing/policy.yaml"));
        }
        // OpenAI's newer models take tools only through Responses, which few compatible servers have.
        let provider = match provider {
            Provider::Openai if address == provider.usual_address() => Provider::OpenaiResponses,
            other => other,
        };
        let timeout = settings.timeout.unwrap_or(Period::seconds(120));
        let genai = |kind| {
            Genai::new(kind, &name, &address, key.as_ref(), max_tokens)
                .map(Box::new)
                .map(Backend::Genai)
        };
        let backend = match provider {
            Provider::Anthropic => genai(AdapterKind::Anthropic)?,
            Provider::Openai => genai(AdapterKind::OpenAI)?,
            Provider::OpenaiResponses => genai(AdapterKind::OpenAIResp)?,
            Provider::Gemini => genai(AdapterKind::Gemini)?,
            Provider::Ollama => {
                let client = reqwest::Client::builder()
                    .build()
                    .map_err(|error| Diagnostic::new(error.to_string()))?;
                Backend::Ollama(Ollama {
                    client,
                    base_url: address,
                    key,
                    model: name.clone(),
                    max_tokens,
                })
            }
        };
        Ok(Self {
            name,
            provider,
            backend,
            price,
            timeout,
            max_tokens,
        })
    }

    /// One small call, with a tool on offer, as a server may refuse those.
    pub async fn examine(&self, meter: &Meter) -> Result<(), ModelError> {
        let mut chat = Chat::new(scrub("This is a test."), vec![tools::named("finish")]);
        chat.say(scrub("Call `finish`."));
        self.reply(&mut chat, meter).await.map(drop)
    }

    /// The reply joins the chat.
    pub async fn reply(&self, chat: &mut Chat, meter: &Meter) -> Result<Reply, ModelError> {
        let mut tries = 1;
        loop {
            let error = match self.call(chat, meter).await {
                Ok(response) => return Ok(chat.hear(response.content)),
                Err(error) => error,
            };
            let wait = match &error {
                // A model that cannot see refuses the whole request, and each server in its own way.
                ModelError::Refused(_)
                | ModelError::Unreachable {
                    retry_after: None, ..
                } if chat.drop_picture() => {
                    continue;
                }
                ModelError::Unreachable { retry_after, .. } if tries < TRIES => {
                    retry_after.unwrap_or(FIRST_WAIT * 2u32.pow(tries - 1))
                }
                ModelError::Nonsense(_) if tries == 1 => Duration::ZERO,
                _ => return Err(error),
            };
            if wait >= meter.time_left() {
                return Err(error);
            }
            tracing::debug!("{error}; trying again in {}", brief(wait));
            tokio::time::sleep(wait).await;
            tries += 1;
        }
    }

    /// The most that a call could cost is set aside first. It stays charged if the provider may have done the work.
    async fn call(&self, chat: &Chat, meter: &Meter) -> Result<Completion, ModelError> {
        let input = chat.most_tokens();
        let output = u64::from(self.max_tokens);
        let most = Amount {
            usd: self
                .price
                .map_or(0.0, |price| price.of(input, 0, 0, output)),
            tokens: (input + output).cast_signed(),
        };
        meter.set_aside(most).await?;
        let unmeasured = Spend {
            calls: 1,
            usd: self.price.map(|_| most.usd),
            ..Spend::default()
        };
        let call = async {
            match &self.backend {
                Backend::Genai(genai) => genai.complete(chat.request(self.provider)).await,
                Backend::Ollama(ollama) => {
                    ollama.complete(chat.request(self.provider), input).await
                }
            }
        };
        let (spend, result) =
            match tokio::time::timeout(self.timeout.0.min(meter.time_left()), call).await {
                Ok(Ok(response)) if response.usage.prompt_tokens.is_none() => {
                    (unmeasured, Ok(response))
                }
                Ok(Ok(response)) => (self.spend(&response.usage), Ok(response)),
                Ok(Err(error)) => match error {
                    error @ ModelError::Nonsense(_) => (unmeasured, Err(error)),
                    error => (Spend::default(), Err(error)),
                },
                Err(_) => {
                    let why = format!("it did not answer within {}", self.timeout);
                    (
                        unmeasured,
                        meter.check_time().and(Err(ModelError::Unreachable {
                            why,
                            retry_after: None,
                        })),
                    )
                }
            };
        meter.settle(most, &spend).await?;
        self.count(&spend);
        result.and_then(|response| self.whole(response))
    }

    /// A reply that was cut off or withheld comes as a success.
    fn whole(&self, response: Completion) -> Result<Completion, ModelError> {
        match &response.stop_reason {
            Some(StopReason::MaxTokens(_)) => Err(ModelError::Nonsense(format!(
                "one was cut off; raise `max_tokens` from {}, or the model's context length",
                self.max_tokens
            ))),
            Some(StopReason::ContentFilter(why)) => Err(ModelError::Nonsense(format!(
                "it declined to answer ({why})"
            ))),
            _ => Ok(response),
        }
    }

    fn spend(&self, usage: &Usage) -> Spend {
        let count = |tokens: Option<i32>| tokens.map_or(0, |tokens| tokens.unsigned_abs().into());
        let details = usage.prompt_tokens_details.clone().unwrap_or_default();
        let [input, cached, written, output] = [
            usage.prompt_tokens,
            details.cached_tokens,
            details.cache_creation_tokens,
            usage.completion_tokens,
        ]
        .map(count);
        let usd = self
            .price
            .map(|price| price.of(input, cached, written, output));
        Spend {
            calls: 1,
            input_tokens: input,
            cached_tokens: cached,
            output_tokens: output,
            usd,
        }
    }

    fn count(&self, spend: &Spend) {
        tracing::debug!("{}: {spend}", self.name);
        metrics::counter!("skillkeeper_model_calls_total", "model" => self.name.clone())
            .increment(spend.calls);
        for (kind, tokens) in [
            ("input", spend.input_tokens),
            ("output", spend.output_tokens),
        ] {
            metrics::counter!("skillkeeper_model_tokens_total", "model" => self.name.clone(), "kind" => kind)
                .increment(tokens);
        }
    }
}

impl Genai {
    fn new(
        kind: AdapterKind,
        name: &str,
        address: &str,
        key: Option<&Secret>,
        max_tokens: u32,
    ) -> Result<Self, Diagnostic> {
        let mut options = ChatOptions::default().with_max_tokens(max_tokens);
        // The crate would cut an ending such as `-max` off the name, and send it as an effort.
        let stem = match (kind, ReasoningEffort::from_model_name(name)) {
            (AdapterKind::OpenAI | AdapterKind::OpenAIResp, (Some(_), stem)) => {
                options = options.with_extra_body(serde_json::json!({"model": name}));
                stem
            }
            _ => name,
        };
        // Without a key, the crate turns off the caching of OpenAI's newer models.
        if kind == AdapterKind::OpenAIResp {
            options = options.with_prompt_cache_key("skillkeeper");
        }

        let target = ServiceTarget {
            endpoint: Endpoint::from_owned(address),
            auth: AuthData::from_single(key.map_or("none", Secret::expose)),
            model: ModelIden::new(kind, stem),
        };
        let client = Client::builder()
            .build()
            .map_err(|error| Diagnostic::new(error.to_string()))?;
        Ok(Self {
            client,
            target,
            options,
        })
    }

    async fn complete(&self, request: ChatRequest) -> Result<Completion, ModelError> {
        let response = self
            .client
            .exec_chat(self.target.clone(), request, Some(&self.options))
            .await?;
        Ok(Completion {
            content: response.content,
            stop_reason: response.stop_reason,
            usage: response.usage,
        })
    }
}
