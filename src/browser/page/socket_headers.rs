//! Adds the extra headers to the handshakes of the site's WebSockets, with `sockets/headers.js`.

use chromiumoxide::cdp::browser_protocol::network::{Headers, SetExtraHttpHeadersParams};
use chromiumoxide::cdp::browser_protocol::page::AddScriptToEvaluateOnNewDocumentParams;
use chromiumoxide::cdp::js_protocol::debugger::{EnableParams, ResumeParams};
use chromiumoxide::cdp::js_protocol::runtime::AddBindingParams;
use serde_json::Value;
use url::Url;

use super::options::ContextOptions;
use crate::browser::cdp::connection::Session;

const SCRIPT: &str = include_str!("../sockets/headers.js");

/// The function through which the script names the socket that is about to open.
pub const BINDING: &str = "skillkeeperOpensSocket";

/// Pauses each document of a tab or a frame whenever it opens a socket.
pub fn enable(session: &Session) {
    session.send(&EnableParams::default());
    session.send(&AddBindingParams::new(BINDING));
    session.send(&AddScriptToEvaluateOnNewDocumentParams::new(SCRIPT));
}

/// Turns the headers on if `address` is the site's, and off for any other text.
pub fn on_announced(options: &ContextOptions, session: &Session, address: &str) {
    let mut headers = serde_json::Map::new();
    if Url::parse(address).is_ok_and(|url| url.has_host() && options.adds_headers_to(&url)) {
        for (name, value) in &options.headers {
            headers.insert(name.clone(), Value::from(value.as_str()));
        }
    }
    session.send(&SetExtraHttpHeadersParams::new(Headers::new(headers)));
}

/// Lets the page go on, whether it was our script that paused it or the site's own.
pub fn on_paused(session: &Session) {
    session.send(&ResumeParams::default());
}
