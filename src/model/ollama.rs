//! Ollama's `/api/chat`.
//!
//! genai cannot send `num_ctx`. Without it Ollama keeps about 4,096 tokens, and silently drops the rest of a prompt.

use genai::chat::{
    BinarySource, ChatMessage, ChatRequest, ChatRole, ContentPart, MessageContent, StopReason,
    ToolCall, Usage,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::ModelError;
use super::client::Completion;
use super::error::answered;
use crate::diagnostic::root_cause;
use crate::outcome::random_id;
use crate::secret::Secret;

/// In tokens. Ollama loads the model again whenever the length changes, so it grows in steps of this size.
const CONTEXT_STEP: u64 = 16_384;

#[derive(Clone)]
pub struct Ollama {
    pub client: reqwest::Client,
    /// With a final slash.
    pub base_url: String,
    pub key: Option<Secret>,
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
    tool_calls: Option<Vec<Call>>,
}

#[derive(Deserialize)]
struct Call {
    function: Function,
}

#[derive(Deserialize)]
struct Function {
    name: String,
    #[serde(default)]
    arguments: Value,
}

impl Ollama {
    /// `prompt_tokens` is an upper bound of the request's length.
    pub async fn complete(
        &self,
        request: ChatRequest,
        prompt_tokens: u64,
    ) -> Result<Completion, ModelError> {
        let unreachable = |error: reqwest::Error| ModelError::Unreachable {
            why: root_cause(&error),
            retry_after: None,
        };
        let mut call = self
            .client
            .post(format!("{}api/chat", self.base_url))
            .json(&self.body(request, prompt_tokens));
        if let Some(key) = &self.key {
            call = call.bearer_auth(key.expose());
        }
        let reply = call.send().await.map_err(unreachable)?;

        let status = reply.status();
        let headers = reply.headers().clone();
        let text = reply.text().await.map_err(unreachable)?;
        if !status.is_success() {
            return Err(answered(status.as_u16(), &text, &headers));
        }
        let response: Response = serde_json::from_str(&text).map_err(|_| {
            ModelError::Nonsense("the server's reply is not Ollama's; check `base_url`".into())
        })?;
        Ok(response.into())
    }

    fn body(&self, request: ChatRequest, prompt_tokens: u64) -> Value {
        let context_length =
            (prompt_tokens + u64::from(self.max_tokens)).next_multiple_of(CONTEXT_STEP);
        let tools = request.tools.into_iter().flatten().map(|tool| {
            let function = json!({"name": tool.name.to_string(), "description": tool.description, "parameters": tool.schema});
            json!({"type": "function", "function": function})
        });
        json!({
            "model": self.model,
            "stream": false,
            "options": {"num_ctx": context_length, "num_predict": self.max_tokens},
            "tools": tools.collect::<Vec<_>>(),
            "messages": request.messages.iter().flat_map(messages_of).collect::<Vec<_>>(),
        })
    }
}

/// Ollama takes each tool's result as a message of its own.
fn messages_of(message: &ChatMessage) -> Vec<Value> {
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
            ContentPart::Binary(picture) => {
                if let BinarySource::Base64(data) = &picture.source {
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
        for Call { function } in response.message.tool_calls.unwrap_or_default() {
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
