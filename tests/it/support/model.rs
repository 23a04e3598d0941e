//! A model server that replies from a script, in each provider's wire format.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

pub const KEY: &str = "a-model-key-for-tests";
const THOUGHT: &str = "bound-to-the-chat-so-far";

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

/// Each part's replies, in order. With none left the doer gives up, the teacher stops and the reviewer approves.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Script {
    doer: VecDeque<Turn>,
    teacher: VecDeque<Turn>,
    reviewer: VecDeque<Turn>,
}

#[derive(Clone, Deserialize)]
#[serde(untagged)]
enum Turn {
    Words(String),
    /// An argument such as `@button "Go"` becomes the ref of the last line in the request that has that text.
    Calls(Vec<BTreeMap<String, Value>>),
    CutOff {
        cut_off: String,
    },
    Trouble {
        status: u16,
        #[serde(default)]
        error: Value,
        retry_after: Option<String>,
        #[serde(default)]
        delay_ms: u64,
    },
}

struct Shared {
    wire: WireFormat,
    script: Script,
    heard: Vec<String>,
}

pub struct Model {
    url: String,
    shared: Arc<Mutex<Shared>>,
    _server: tokio::runtime::Runtime,
}

impl Model {
    pub fn new(wire: WireFormat, script: Script) -> Self {
        let shared = Arc::new(Mutex::new(Shared {
            wire,
            script,
            heard: Vec::new(),
        }));
        let (url, server) = super::serve(
            Router::new()
                .fallback(answer)
                .with_state(Arc::clone(&shared)),
        );
        Self {
            url,
            shared,
            _server: server,
        }
    }

    pub fn scripted(script: &str) -> Self {
        Self::new(
            WireFormat::default(),
            serde_saphyr::from_str(script).unwrap(),
        )
    }

    /// Each call costs $0.10, and sets aside a little more.
    pub fn policy(&self) -> String {
        let (provider, name) = self.shared.lock().unwrap().wire.names();
        let rest =
            "key: '{{ secret.MODEL_KEY }}', max_tokens: 120, price: {input: 0, output: 1000}";
        format!(
            "model: {{provider: {provider}, name: {name}, base_url: '{}', {rest}}}\n",
            self.url
        )
    }

    /// Each request as the part that it was for, and then all the text in it.
    pub fn requests(&self) -> Vec<String> {
        self.shared.lock().unwrap().heard.clone()
    }
}

async fn answer(
    State(shared): State<Arc<Mutex<Shared>>>,
    uri: Uri,
    headers: HeaderMap,
    Json(request): Json<Value>,
) -> Response {
    let (wire, text) = (shared.lock().unwrap().wire, text_in(&request));
    let (path, header) = wire.door();
    if uri.path() != path
        || !headers
            .get(header)
            .is_some_and(|key| key.to_str().unwrap().ends_with(KEY))
    {
        return StatusCode::UNAUTHORIZED.into_response();
    }
    // As the providers do. Our chats are not append-only, so no thinking block of Anthropic's could be valid.
    let is_misnamed = request
        .get("model")
        .is_some_and(|name| name != wire.names().1);
    if is_misnamed || text.contains(THOUGHT) || request.get("prompt_cache_retention").is_some() {
        return StatusCode::BAD_REQUEST.into_response();
    }
    // Ollama would silently drop the start of a prompt that is longer than its context.
    let context = request["options"]["num_ctx"].as_u64().unwrap_or_default();
    if matches!(wire, WireFormat::Ollama) && context < text.len() as u64 / 4 {
        return StatusCode::BAD_REQUEST.into_response();
    }
    let turn = shared.lock().unwrap().next(&request, &text);
    match turn {
        Turn::CutOff { cut_off } => {
            let mut reply = WireFormat::Openai.reply(&cut_off, Vec::new());
            reply["choices"][0]["finish_reason"] = "length".into();
            Json(reply).into_response()
        }
        Turn::Words(words) => Json(wire.reply(&words, Vec::new())).into_response(),
        Turn::Calls(calls) => {
            let calls = calls
                .into_iter()
                .flatten()
                .map(|(tool, arguments)| (tool, with_refs(arguments, &text)));
            Json(wire.reply("Next.", calls.collect())).into_response()
        }
        Turn::Trouble {
            status,
            error,
            retry_after,
            delay_ms,
        } => {
            tokio::time::sleep(Duration::from_millis(delay_ms)).await;
            let headers = HeaderMap::from_iter(
                retry_after.map(|wait| ("retry-after".parse().unwrap(), wait.parse().unwrap())),
            );
            (
                StatusCode::from_u16(status).unwrap(),
                headers,
                Json(json!({"error": error})),
            )
                .into_response()
        }
    }
}

impl Shared {
    fn next(&mut self, request: &Value, text: &str) -> Turn {
        let ending = |tool: &str| {
            Turn::Calls(vec![
                [(tool.to_owned(), json!({"reason": "The script is over"}))].into(),
            ])
        };
        let (part, turns, last) = match text_in(&request["tools"]) {
            tools if tools.lines().any(|tool| tool == "verdict") => {
                let approval = json!({"decision": "approve", "reason": "It is ordinary"});
                (
                    "reviewer",
                    &mut self.script.reviewer,
                    Turn::Calls(vec![[("verdict".to_owned(), approval)].into()]),
                )
            }
            tools if tools.lines().any(|tool| tool == "revise") => {
                ("teacher", &mut self.script.teacher, ending("stop"))
            }
            _ => ("doer", &mut self.script.doer, ending("give_up")),
        };
        self.heard.push(format!("{part}\n{text}"));
        turns.pop_front().unwrap_or(last)
    }
}

impl WireFormat {
    /// Of the provider, and of the model.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Anthropic => ("anthropic", "scripted"),
            Self::Openai => ("openai", "scripted-max"),
            Self::Responses => ("openai_responses", "scripted-max"),
            Self::Gemini => ("gemini", "scripted"),
            Self::Ollama => ("ollama", "scripted"),
        }
    }

    /// The path of a call, and the header with the key.
    fn door(self) -> (&'static str, &'static str) {
        match self {
            Self::Anthropic => ("/messages", "x-api-key"),
            Self::Openai => ("/chat/completions", "authorization"),
            Self::Responses => ("/responses", "authorization"),
            Self::Gemini => ("/models/scripted:generateContent", "x-goog-api-key"),
            Self::Ollama => ("/api/chat", "authorization"),
        }
    }

    fn reply(self, words: &str, calls: Vec<(String, Value)>) -> Value {
        let each = |shape: fn(String, &str, &Value) -> Value| -> Vec<Value> {
            calls
                .iter()
                .enumerate()
                .map(|(at, (tool, arguments))| shape(format!("call{at}"), tool, arguments))
                .collect()
        };
        match self {
            Self::Anthropic => {
                let calls = each(
                    |id, name, input| json!({"type": "tool_use", "id": id, "name": name, "input": input}),
                );
                let thinking =
                    json!({"type": "thinking", "thinking": "Well.", "signature": THOUGHT});
                let content = [
                    vec![thinking, json!({"type": "text", "text": words})],
                    calls,
                ]
                .concat();
                json!({"role": "assistant", "content": content, "usage": {"input_tokens": 1000, "output_tokens": 100}})
            }
            Self::Openai => {
                let calls = each(
                    |id, name, arguments| json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments.to_string()}}),
                );
                let message = json!({"role": "assistant", "content": words, "tool_calls": calls});
                json!({"choices": [{"message": message}], "usage": {"prompt_tokens": 1000, "completion_tokens": 100}})
            }
            Self::Responses => {
                let calls = each(
                    |id, name, arguments| json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()}),
                );
                let said = json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": words}]});
                let (output, usage) = (
                    [vec![said], calls].concat(),
                    json!({"input_tokens": 1000, "output_tokens": 100}),
                );
                json!({"id": "reply", "status": "completed", "model": "scripted", "output": output, "usage": usage})
            }
            Self::Gemini => {
                let calls =
                    each(|_, name, args| json!({"functionCall": {"name": name, "args": args}}));
                let parts = [vec![json!({"text": words})], calls].concat();
                let usage = json!({"promptTokenCount": 1000, "candidatesTokenCount": 100, "totalTokenCount": 1100});
                json!({"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}], "usageMetadata": usage})
            }
            Self::Ollama => {
                let calls = each(
                    |_, name, arguments| json!({"function": {"name": name, "arguments": arguments}}),
                );
                let message = json!({"role": "assistant", "content": words, "tool_calls": calls});
                json!({"message": message, "done": true, "prompt_eval_count": 1000, "eval_count": 100})
            }
        }
    }
}

fn text_in(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(text_in).collect(),
        Value::Object(fields) => fields.values().map(text_in).collect(),
        _ => String::new(),
    }
}

fn with_refs(mut arguments: Value, request: &str) -> Value {
    for value in arguments
        .as_object_mut()
        .into_iter()
        .flat_map(|fields| fields.values_mut())
    {
        if let Some(words) = value.as_str().and_then(|text| text.strip_prefix('@')) {
            let line = request
                .lines()
                .rfind(|line| line.contains(words) && line.contains("[ref="));
            let found = line.and_then(|line| line.split_once("[ref=")?.1.split_once(']'));
            *value = found
                .map_or(format!("{words} is not in the snapshot"), |(name, _)| {
                    name.to_owned()
                })
                .into();
        }
    }
    arguments
}
