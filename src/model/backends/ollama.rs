//! Ollama's `/api/chat`.
//!
//! `genai` cannot send `num_ctx`. Without it Ollama keeps about 4,096 tokens, and silently drops
//! the rest of a prompt.

use genai::chat::{
    BinarySource, ChatMessage, ChatRequest, ChatRole, ContentPart, MessageContent, StopReason,
    Tool, ToolCall, Usage,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::completion::Completion;
use crate::diagnostic::root_cause;
use crate::model::api_key::ApiKey;
use crate::model::error::ModelError;
use crate::outcome::random_id;

/// The context length grows in steps of this many tokens, because Ollama reloads the model
/// whenever the length changes.
const CONTEXT_STEP: u64 = 16_384;

/// A client for one model on an Ollama server.
#[derive(Clone)]
pub struct OllamaBackend {
    pub client: reqwest::Client,

    /// The server's URL, with a final slash.
    pub base_url: String,

    pub key: Option<ApiKey>,
    pub model: String,
    pub max_tokens: u32,
}

#[derive(Deserialize)]
struct Response {
    message: Message,
    done_reason: Option<String>,
    prompt_eval_count: Option<i32>,
    eval_count: Option<i32>,
}

#[derive(Deserialize)]
struct Message {
    content: Option<String>,
    tool_calls: Option<Vec<FunctionCall>>,
}

#[derive(Deserialize)]
struct FunctionCall {
    function: Function,
}

#[derive(Deserialize)]
struct Function {
    name: String,
    #[serde(default)]
    arguments: Value,
}

impl OllamaBackend {
    /// Sends one request. `prompt_tokens` is an upper bound on its length.
    pub async fn complete(
        &self,
        request: ChatRequest,
        prompt_tokens: u64,
    ) -> Result<Completion, ModelError> {
        let mut http_request = self
            .client
            .post(format!("{}api/chat", self.base_url))
            .json(&self.request_body(request, prompt_tokens));
        if let Some(key) = &self.key {
            http_request = http_request.bearer_auth(key.expose());
        }
        let http_response = http_request.send().await.map_err(network_error)?;

        let status = http_response.status();
        let headers = http_response.headers().clone();
        let body = http_response.text().await.map_err(network_error)?;
        if !status.is_success() {
            return Err(ModelError::from_response(status.as_u16(), &body, &headers));
        }

        let response: Response = serde_json::from_str(&body).map_err(|_| {
            ModelError::InvalidReply("the server's reply is not Ollama's; check `base_url`".into())
        })?;
        Ok(response.into())
    }

    fn request_body(&self, request: ChatRequest, prompt_tokens: u64) -> Value {
        let needed_tokens = prompt_tokens + u64::from(self.max_tokens);
        let context_length = needed_tokens.next_multiple_of(CONTEXT_STEP);
        let tools: Vec<Value> = request.tools.iter().flatten().map(encode_tool).collect();
        let messages: Vec<Value> = request.messages.iter().flat_map(encode_message).collect();

        json!({
            "model": self.model,
            "stream": false,
            "options": {"num_ctx": context_length, "num_predict": self.max_tokens},
            "tools": tools,
            "messages": messages,
        })
    }
}

fn network_error(error: reqwest::Error) -> ModelError {
    ModelError::Unreachable {
        why: root_cause(&error),
        retry_after: None,
    }
}

fn encode_tool(tool: &Tool) -> Value {
    json!({
        "type": "function",
        "function": {
            "name": tool.name.to_string(),
            "description": tool.description,
            "parameters": tool.schema,
        },
    })
}

/// Converts a message to Ollama's format, where each tool result is a message of its own.
fn encode_message(message: &ChatMessage) -> Vec<Value> {
    let role = match message.role {
        ChatRole::System => "system",
        ChatRole::User => "user",
        ChatRole::Assistant => "assistant",
        ChatRole::Tool => {
            let results = message.content.tool_responses();
            return results
                .iter()
                .map(|result| json!({"role": "tool", "content": result.content}))
                .collect();
        }
    };

    let mut images = Vec::new();
    let mut calls = Vec::new();
    for part in message.content.parts() {
        match part {
            ContentPart::Binary(image) => {
                if let BinarySource::Base64(data) = &image.source {
                    images.push(data.to_string());
                }
            }
            ContentPart::ToolCall(call) => {
                calls.push(
                    json!({"function": {"name": call.fn_name, "arguments": call.fn_arguments}}),
                );
            }
            _ => {}
        }
    }

    let content = message.content.joined_texts().unwrap_or_default();
    vec![json!({"role": role, "content": content, "images": images, "tool_calls": calls})]
}

impl From<Response> for Completion {
    fn from(response: Response) -> Self {
        let mut content = MessageContent::from_text(response.message.content.unwrap_or_default());
        for FunctionCall { function } in response.message.tool_calls.unwrap_or_default() {
            content.push(ToolCall {
                call_id: random_id(8),
                fn_name: function.name,
                fn_arguments: function.arguments,
                thought_signatures: None,
            });
        }

        let usage = Usage {
            prompt_tokens: response.prompt_eval_count,
            completion_tokens: response.eval_count,
            ..Usage::default()
        };
        Self {
            content,
            stop_reason: response.done_reason.map(StopReason::from),
            usage,
        }
    }
}
