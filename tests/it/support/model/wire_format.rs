//! What differs between the providers' HTTP APIs.

use serde_json::{Value, json};

/// The signature of the thinking block in each of Anthropic's responses.
pub const THINKING_SIGNATURE: &str = "bound-to-the-chat-so-far";

const INPUT_TOKENS: u32 = 1000;
const OUTPUT_TOKENS: u32 = 100;

#[derive(Clone, Copy, Debug, Default)]
#[allow(dead_code, reason = "only the tables use every format")]
pub enum WireFormat {
    Anthropic,
    #[default]
    Openai,
    Responses,
    Gemini,
    Ollama,
}

pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub arguments: Value,
}

impl WireFormat {
    /// Returns the `provider` that selects this format in `healing/policy.yaml`.
    pub(super) fn provider(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
            Self::Openai => "openai",
            Self::Responses => "openai_responses",
            Self::Gemini => "gemini",
            Self::Ollama => "ollama",
        }
    }

    pub(super) fn model_name(self) -> &'static str {
        match self {
            Self::Openai | Self::Responses => "scripted-max",
            Self::Anthropic | Self::Gemini | Self::Ollama => "scripted",
        }
    }

    pub(super) fn path(self) -> &'static str {
        match self {
            Self::Anthropic => "/messages",
            Self::Openai => "/chat/completions",
            Self::Responses => "/responses",
            Self::Gemini => "/models/scripted:generateContent",
            Self::Ollama => "/api/chat",
        }
    }

    /// Returns the name of the header that carries the API key.
    pub(super) fn key_header(self) -> &'static str {
        match self {
            Self::Anthropic => "x-api-key",
            Self::Gemini => "x-goog-api-key",
            Self::Openai | Self::Responses | Self::Ollama => "authorization",
        }
    }

    /// Returns the body of a successful response.
    pub(super) fn response(self, text: &str, calls: &[ToolCall]) -> Value {
        match self {
            Self::Anthropic => anthropic_response(text, calls),
            Self::Openai => openai_response(text, calls),
            Self::Responses => responses_api_response(text, calls),
            Self::Gemini => gemini_response(text, calls),
            Self::Ollama => ollama_response(text, calls),
        }
    }
}

fn anthropic_response(text: &str, calls: &[ToolCall]) -> Value {
    let mut content = vec![
        json!({"type": "thinking", "thinking": "Well.", "signature": THINKING_SIGNATURE}),
        json!({"type": "text", "text": text}),
    ];
    for ToolCall {
        id,
        name,
        arguments,
    } in calls
    {
        content.push(json!({"type": "tool_use", "id": id, "name": name, "input": arguments}));
    }

    json!({
        "role": "assistant",
        "content": content,
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    })
}

fn openai_response(text: &str, calls: &[ToolCall]) -> Value {
    let mut tool_calls = Vec::new();
    for call in calls {
        tool_calls.push(json!({
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": call.arguments.to_string()},
        }));
    }

    json!({
        "choices": [{"message": {"role": "assistant", "content": text, "tool_calls": tool_calls}}],
        "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS},
    })
}

fn responses_api_response(text: &str, calls: &[ToolCall]) -> Value {
    let mut output = vec![json!({
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": text}],
    })];
    for call in calls {
        output.push(json!({
            "type": "function_call",
            "call_id": call.id,
            "name": call.name,
            "arguments": call.arguments.to_string(),
        }));
    }

    json!({
        "id": "reply",
        "status": "completed",
        "model": "scripted",
        "output": output,
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    })
}

fn gemini_response(text: &str, calls: &[ToolCall]) -> Value {
    let mut parts = vec![json!({"text": text})];
    for call in calls {
        parts.push(json!({"functionCall": {"name": call.name, "args": call.arguments}}));
    }

    json!({
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": INPUT_TOKENS,
            "candidatesTokenCount": OUTPUT_TOKENS,
            "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    })
}

fn ollama_response(text: &str, calls: &[ToolCall]) -> Value {
    let mut tool_calls = Vec::new();
    for call in calls {
        tool_calls.push(json!({"function": {"name": call.name, "arguments": call.arguments}}));
    }

    json!({
        "message": {"role": "assistant", "content": text, "tool_calls": tool_calls},
        "done": true,
        "prompt_eval_count": INPUT_TOKENS,
        "eval_count": OUTPUT_TOKENS,
    })
}
