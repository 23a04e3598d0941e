//! The APIs of Anthropic, OpenAI and Gemini, through the `genai` crate.

use genai::adapter::AdapterKind;
use genai::chat::{ChatOptions, ChatRequest, ReasoningEffort};
use genai::resolver::{AuthData, Endpoint};
use genai::{Client, ModelIden, ServiceTarget};

use super::completion::Completion;
use crate::diagnostic::Diagnostic;
use crate::model::api_key::ApiKey;
use crate::model::error::ModelError;

/// A client for one model of a provider that `genai` supports.
#[derive(Clone)]
pub struct HostedBackend {
    client: Client,
    target: ServiceTarget,
    options: ChatOptions,
}

impl HostedBackend {
    pub fn new(
        adapter: AdapterKind,
        model: &str,
        base_url: &str,
        key: Option<&ApiKey>,
        max_tokens: u32,
    ) -> Result<Self, Diagnostic> {
        let mut options = ChatOptions::default().with_max_tokens(max_tokens);

        // `genai` would cut a suffix such as `-max` off the name, and send it as a reasoning
        // effort. It is given the name without the suffix, and the body restores the full name.
        let mut name_for_genai = model;
        if matches!(adapter, AdapterKind::OpenAI | AdapterKind::OpenAIResp)
            && let (Some(_effort), stem) = ReasoningEffort::from_model_name(model)
        {
            options = options.with_extra_body(serde_json::json!({"model": model}));
            name_for_genai = stem;
        }

        // Without a cache key, `genai` turns off the caching of OpenAI's newer models.
        if adapter == AdapterKind::OpenAIResp {
            options = options.with_prompt_cache_key("skillkeeper");
        }

        let target = ServiceTarget {
            endpoint: Endpoint::from_owned(base_url),
            auth: AuthData::from_single(key.map_or("none", ApiKey::expose)),
            model: ModelIden::new(adapter, name_for_genai),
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

    pub async fn complete(&self, request: ChatRequest) -> Result<Completion, ModelError> {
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
