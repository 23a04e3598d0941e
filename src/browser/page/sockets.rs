//! Puts the page's WebSocket messages through the gate, with the help of `sockets/hold.js`.

use chromiumoxide::cdp::browser_protocol::page::AddScriptToEvaluateOnNewDocumentParams;
use chromiumoxide::cdp::js_protocol::runtime::{
    AddBindingParams, EnableParams, EvaluateParams, ExecutionContextId,
};
use serde::Deserialize;
use url::Url;

use super::state::context_state::ContextState;
use super::state::exchange::Payload;
use super::state::interception::OutgoingRequest;
use crate::browser::cdp::connection::Session;
use crate::browser::cdp::events::{BindingCalled, ResourceType};
use crate::http::SOCKET_METHOD;

const SCRIPT: &str = include_str!("../sockets/hold.js");

/// The function through which the script asks for a decision.
pub const HOLD_BINDING: &str = "skillkeeperHoldMessage";

/// A message that waits in the page.
#[derive(Deserialize)]
struct HeldMessage {
    url: Url,

    /// A binary message has no text.
    text: Option<String>,
}

/// Holds the messages of each document that a tab or a frame will load.
pub fn hold_in_documents(session: &Session) {
    session.send(&AddBindingParams::new(HOLD_BINDING));
    session.send(&AddScriptToEvaluateOnNewDocumentParams::new(SCRIPT));
}

/// Holds the messages of a worker, which must not have started yet.
pub fn hold_in_worker(session: &Session) {
    session.send(&EnableParams::default());
    session.send(&AddBindingParams::new(HOLD_BINDING));
    session.send(&EvaluateParams::new(SCRIPT));
}

/// Tells the script whether to send the message that it has asked about.
pub fn on_message_held(state: &ContextState, session: &Session, call: &BindingCalled) {
    let may_send = match serde_json::from_str(&call.payload) {
        Ok(message) => passes_gate(state, &message),
        Err(_) => false,
    };
    session.send(&EvaluateParams {
        context_id: Some(ExecutionContextId::new(call.execution_context_id)),
        ..EvaluateParams::new(format!("skillkeeperDecideOnMessage({may_send})"))
    });
}

fn passes_gate(state: &ContextState, message: &HeldMessage) -> bool {
    let Some(gate) = &state.interception.gate else {
        return true;
    };
    let payload = match &message.text {
        Some(text) => Payload::from_text(text),
        None => Payload::Unknown,
    };
    gate(&OutgoingRequest {
        payload,
        ..state.outgoing_request(SOCKET_METHOD, &message.url, ResourceType::Fetch)
    })
}
