//! Writes an execution's requests in the HTTP Archive format, which browsers' tools can open.
//!
//! It has no bodies and no cookies, and only those headers' values that cannot be credentials.

use serde_json::{Value, json};

use crate::browser::Exchange;
use crate::clock;
use crate::secret::scrub_also;

/// The format's value for a size that is not known.
const UNKNOWN: i64 = -1;

/// Returns the text of a `.har` file, without any secret or any of `cookies`.
pub fn har_of(exchanges: &[Exchange], cookies: &[String]) -> String {
    let entries: Vec<Value> = exchanges
        .iter()
        .map(|exchange| entry(exchange, cookies))
        .collect();
    let creator = json!({"name": "skillkeeper", "version": env!("CARGO_PKG_VERSION")});
    format!(
        "{:#}",
        json!({"log": {"version": "1.2", "creator": creator, "entries": entries}})
    )
}

fn entry(exchange: &Exchange, cookies: &[String]) -> Value {
    let hide = |text: &str| scrub_also(text, cookies).into_inner();
    let headers = |headers: &[(String, String)]| -> Vec<Value> {
        let pairs = headers.iter();
        pairs
            .map(|(name, value)| json!({"name": hide(name), "value": hide(value)}))
            .collect()
    };
    let content_type = exchange
        .response_headers
        .iter()
        .find(|(name, _)| name == "content-type");

    let milliseconds = clock::millis(exchange.last_activity - exchange.started);
    json!({
        "startedDateTime": clock::now() - exchange.started.elapsed(),
        "time": milliseconds,
        "request": {
            "method": exchange.method,
            "url": hide(exchange.url.as_str()),
            "httpVersion": "",
            "cookies": [],
            "headers": headers(&exchange.request_headers),
            "queryString": [],
            "headersSize": UNKNOWN,
            "bodySize": UNKNOWN,
        },
        "response": {
            "status": exchange.status.unwrap_or(0),
            "statusText": "",
            "httpVersion": "",
            "cookies": [],
            "headers": headers(&exchange.response_headers),
            "content": {"size": 0, "mimeType": content_type.map(|(_, value)| hide(value)).unwrap_or_default()},
            "redirectURL": "",
            "headersSize": UNKNOWN,
            "bodySize": UNKNOWN,
            "_error": exchange.failure.as_deref().map(hide),
        },
        "cache": {},
        "timings": {"send": 0, "wait": milliseconds, "receive": 0},
    })
}
