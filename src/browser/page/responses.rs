//! Reads the JSON responses to the page's fetches.
//!
//! The browser drops a response's body when its page is left, so it must be read before that.

use chromiumoxide::cdp::browser_protocol::network::GetResponseBodyParams;
use futures::future::join_all;
use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::context::BrowserContext;
use super::shared::SharedContext;
use super::state::context_state::{ContextState, Fetch};
use super::state::exchange::Exchange;
use crate::diagnostic::text_of;
use crate::http::reports_failure_of;
use crate::secret::remember_tokens_in_json;

const MAX_LATEST_CALLS: usize = 10;

/// A fetch of the page's that was answered with JSON.
pub struct JsonCall {
    pub method: String,
    pub url: Url,

    /// The body of the request.
    pub body: Option<String>,

    pub response: Value,
}

impl BrowserContext {
    /// Scans the JSON responses to the `wanted` fetches for tokens, and notes in the traffic which
    /// of them report a failure. Each response is scanned once.
    pub async fn scan_responses(&self, wanted: impl Fn(&Exchange) -> bool) {
        let fetches = claim_unscanned(&mut self.shared.state(), &wanted);
        let responses = join_all(fetches.iter().map(|fetch| read_json(&self.shared, fetch))).await;

        for (fetch, response) in fetches.iter().zip(responses) {
            let Some(response) = response else {
                continue;
            };
            remember_tokens_in_json("", &response);

            let exchange = &mut self.shared.state().traffic.exchanges[fetch.index];
            exchange.reports_failure = reports_failure_of(&exchange.method, &response);
            if exchange.method == "POST" {
                exchange.new_ids = ids_in(&response);
            }
        }
    }

    /// Returns the last few fetches that have ended with a JSON response, oldest first.
    pub async fn latest_json_calls(&self) -> Vec<JsonCall> {
        let latest = latest_ended(&self.shared.state());
        self.read_calls(latest).await
    }

    /// Returns the fetches that have ended with a JSON response since this was last called.
    pub async fn take_json_calls(&self) -> Vec<JsonCall> {
        let ended = take_ended(&mut self.shared.state());
        self.read_calls(ended).await
    }

    async fn read_calls(&self, ended: Vec<(Fetch, Exchange)>) -> Vec<JsonCall> {
        let mut calls = Vec::new();
        for (fetch, exchange) in ended {
            let Some(response) = read_json(&self.shared, &fetch).await else {
                continue;
            };
            remember_tokens_in_json("", &response);
            calls.push(JsonCall {
                method: exchange.method,
                url: exchange.url,
                body: fetch.request_body,
                response,
            });
        }
        calls
    }
}

/// Returns the `wanted` fetches that have ended and have not been scanned, and marks them scanned.
fn claim_unscanned(state: &mut ContextState, wanted: impl Fn(&Exchange) -> bool) -> Vec<Fetch> {
    let mut claimed = Vec::new();
    for fetch in &mut state.fetches {
        let exchange = &state.traffic.exchanges[fetch.index];
        if exchange.ended && !fetch.was_scanned && wanted(exchange) {
            fetch.was_scanned = true;
            claimed.push(fetch.clone());
        }
    }
    claimed
}

/// Returns the last few fetches that have ended, each with its entry in the traffic.
fn latest_ended(state: &ContextState) -> Vec<(Fetch, Exchange)> {
    let exchanges = &state.traffic.exchanges;
    let ended = state
        .fetches
        .iter()
        .filter(|fetch| exchanges[fetch.index].ended);
    ended
        .tail(MAX_LATEST_CALLS)
        .map(|fetch| (fetch.clone(), exchanges[fetch.index].clone()))
        .collect()
}

/// Returns the values of the `id` fields of a response. Lists are left out, as they hold what a
/// search found.
fn ids_in(response: &Value) -> Vec<String> {
    let mut ids = Vec::new();
    for (name, value) in response.as_object().into_iter().flatten() {
        if matches!(name.as_str(), "id" | "_id" | "uuid" | "pk") {
            ids.push(text_of(value));
        } else {
            ids.extend(ids_in(value));
        }
    }
    ids
}

/// Removes the fetches that have ended, and returns each with its entry in the traffic.
fn take_ended(state: &mut ContextState) -> Vec<(Fetch, Exchange)> {
    let exchanges = &state.traffic.exchanges;

    let mut ended = Vec::new();
    for fetch in state
        .fetches
        .extract_if(.., |fetch| exchanges[fetch.index].ended)
    {
        let exchange = exchanges[fetch.index].clone();
        ended.push((fetch, exchange));
    }
    ended
}

/// Returns the response to a fetch, if it is JSON and the browser still has it.
async fn read_json(context: &SharedContext, fetch: &Fetch) -> Option<Value> {
    #[derive(Deserialize)]
    struct ResponseBody {
        body: String,
    }

    let command = GetResponseBodyParams::new(fetch.request_id.clone());
    let response: ResponseBody = context.call(&fetch.session, &command).await.ok()?;
    serde_json::from_str(&response.body).ok()
}
