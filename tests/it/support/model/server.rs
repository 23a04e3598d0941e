//! The scripted model's HTTP server.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::script::{Role, Script, Turn, fill_in_refs};
use super::wire_format::{THINKING_SIGNATURE, ToolCall, WireFormat};
use crate::support::http::serve;

/// The only API key that the server accepts.
pub const KEY: &str = "a-model-key-for-tests";

const BYTES_PER_TOKEN: u64 = 4;

pub struct Model {
    url: String,
    state: Arc<Mutex<ModelState>>,
    _server: Runtime,
}

struct ModelState {
    format: WireFormat,
    script: Script,
    requests: Vec<String>,
}

impl Model {
    pub fn new(format: WireFormat, script: Script) -> Self {
        let state = Arc::new(Mutex::new(ModelState {
            format,
            script,
            requests: Vec::new(),
        }));
        let (url, server) = serve(
            Router::new()
                .fallback(respond)
                .with_state(Arc::clone(&state)),
        );
        Self {
            url,
            state,
            _server: server,
        }
    }

    /// Starts a model in the default wire format, with a script in YAML.
    pub fn scripted(script: &str) -> Self {
        Self::new(
            WireFormat::default(),
            serde_saphyr::from_str(script).unwrap(),
        )
    }

    /// Returns the line of `healing/policy.yaml` that uses this model.
    ///
    /// Each call costs $0.10, and reserves a little more from the budget.
    pub fn policy(&self) -> String {
        let format = self.state.lock().format;
        let provider = format.provider();
        let name = format.model_name();
        let url = &self.url;
        let rest =
            "key: '{{ secret.MODEL_KEY }}', max_tokens: 120, price: {input: 0, output: 1000}";
        format!("model: {{provider: {provider}, name: {name}, base_url: '{url}', {rest}}}\n")
    }

    /// Returns each request so far: a line with its role, such as `doer`, and then all its text.
    pub fn requests(&self) -> Vec<String> {
        self.state.lock().requests.clone()
    }
}

async fn respond(
    State(state): State<Arc<Mutex<ModelState>>>,
    uri: Uri,
    headers: HeaderMap,
    Json(request): Json<Value>,
) -> Response {
    let format = state.lock().format;
    let prompt = all_strings(&request);

    let key = headers.get(format.key_header());
    let has_key = key.is_some_and(|key| key.to_str().unwrap().ends_with(KEY));
    if uri.path() != format.path() || !has_key {
        return StatusCode::UNAUTHORIZED.into_response();
    }
    if is_bad_request(format, &request, &prompt) {
        return StatusCode::BAD_REQUEST.into_response();
    }

    let role = Role::from_tools(&all_strings(&request["tools"]));
    let turn = {
        let mut state = state.lock();
        state.requests.push(format!("{role}\n{prompt}"));
        state.script.next_turn(role)
    };
    response_for(turn, format, &prompt).await
}

/// Returns whether a real provider would refuse or mishandle this request.
fn is_bad_request(format: WireFormat, request: &Value, prompt: &str) -> bool {
    let names_another_model = request
        .get("model")
        .is_some_and(|name| name != format.model_name());
    let has_unsupported_field = request.get("prompt_cache_retention").is_some();

    // Our chats are not append-only, so no thinking block of Anthropic's could be valid in one.
    let repeats_thinking = prompt.contains(THINKING_SIGNATURE);

    // Ollama would silently drop the start of a prompt that is longer than its context.
    let context_tokens = request["options"]["num_ctx"].as_u64().unwrap_or_default();
    let prompt_tokens = prompt.len() as u64 / BYTES_PER_TOKEN;
    let overflows_context = matches!(format, WireFormat::Ollama) && context_tokens < prompt_tokens;

    names_another_model || has_unsupported_field || repeats_thinking || overflows_context
}

async fn response_for(turn: Turn, format: WireFormat, prompt: &str) -> Response {
    match turn {
        Turn::Text(text) => Json(format.response(&text, &[])).into_response(),
        Turn::ToolCalls(scripted_calls) => {
            let mut calls = Vec::new();
            for (name, mut arguments) in scripted_calls.into_iter().flatten() {
                fill_in_refs(&mut arguments, prompt);
                let id = format!("call{}", calls.len());
                calls.push(ToolCall {
                    id,
                    name,
                    arguments,
                });
            }
            Json(format.response("Next.", &calls)).into_response()
        }
        Turn::CutOff { cut_off } => {
            let mut body = WireFormat::Openai.response(&cut_off, &[]);
            body["choices"][0]["finish_reason"] = "length".into();
            Json(body).into_response()
        }
        Turn::Error {
            status,
            error,
            retry_after,
            delay_ms,
        } => {
            tokio::time::sleep(Duration::from_millis(delay_ms)).await;

            let mut headers = HeaderMap::new();
            if let Some(wait) = retry_after {
                headers.insert("retry-after", wait.parse().unwrap());
            }
            let status = StatusCode::from_u16(status).unwrap();
            (status, headers, Json(json!({"error": error}))).into_response()
        }
    }
}

/// Returns every string in a JSON value, each followed by a newline. Keys are left out.
fn all_strings(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(all_strings).collect(),
        Value::Object(fields) => fields.values().map(all_strings).collect(),
        _ => String::new(),
    }
}
