//! The `requests` tool, which shows the model the JSON calls that the site's pages have made.

use std::collections::HashSet;

use serde_json::Value;

use super::pointers::stable_pointer;
use super::session::BrowserSession;
use super::truncate::truncate;
use crate::agent::view::MAX_SNAPSHOT_CHARS;
use crate::browser::JsonCall;
use crate::diagnostic::text_of;
use crate::runner::json_pointer::descendants;
use crate::runner::{Site, without_credentials};

const MAX_REQUEST_BODY_CHARS: usize = 400;
const MAX_RESPONSE_CHARS: usize = 1200;
const MAX_LIST_ITEMS: usize = 3;
const MAX_POINTERS_PER_OUTPUT: usize = 6;

/// Lists the calls to the site itself, newest first. A repeated call is listed once.
pub(super) async fn list(session: &mut BrowserSession<'_, '_>) -> String {
    if let Some(page) = session.execution.page() {
        session.json_calls.extend(page.take_json_calls().await);
    }

    let site = &session.execution.site;
    let mut listed = HashSet::new();
    let mut text = String::new();
    for call in session.json_calls.iter().rev() {
        if !site.owns(&call.url) {
            continue;
        }
        let request = describe_request(call, site);
        if listed.insert(request.clone()) {
            text += &request;
            text += &describe_response(session, &call.response);
        }
    }

    if text.is_empty() {
        return "No page has made a JSON call.".into();
    }
    truncate(&text, MAX_SNAPSHOT_CHARS)
}

fn describe_request(call: &JsonCall, site: &Site) -> String {
    let mut text = format!("{} {}", call.method, site.relative_url(&call.url));
    if let Some(body) = &call.body {
        text += &format!("\n  body: {}", truncate(body, MAX_REQUEST_BODY_CHARS));
    }
    text
}

fn describe_response(session: &BrowserSession, response: &Value) -> String {
    let response = without_credentials(response);
    let excerpt = truncate(&shorten_lists(&response).to_string(), MAX_RESPONSE_CHARS);
    let mut text = format!("\n  reply: {excerpt}\n");

    // The excerpt may stop before the part that matters, so the outputs' values are pointed out.
    let leaves = descendants(&response);
    for (name, output) in &session.execution.scope.outputs {
        let matching = leaves
            .iter()
            .filter(|(_, leaf)| text_of(leaf) == text_of(output));
        for (pointer, _) in matching.take(MAX_POINTERS_PER_OUTPUT) {
            let pointer = stable_pointer(session, &response, pointer);
            text += &format!("  the value of `{name}` is at {pointer}\n");
        }
    }
    text
}

/// Keeps only the first items of every list, which are enough to show its shape.
fn shorten_lists(value: &Value) -> Value {
    match value {
        Value::Array(items) => {
            let mut kept: Vec<Value> = items
                .iter()
                .take(MAX_LIST_ITEMS)
                .map(shorten_lists)
                .collect();
            if items.len() > MAX_LIST_ITEMS {
                kept.push(format!("… {} more", items.len() - MAX_LIST_ITEMS).into());
            }
            Value::Array(kept)
        }
        Value::Object(fields) => {
            let fields = fields
                .iter()
                .map(|(key, field)| (key.clone(), shorten_lists(field)));
            Value::Object(fields.collect())
        }
        other => other.clone(),
    }
}
