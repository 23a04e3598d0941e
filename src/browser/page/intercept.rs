//! Decides on intercepted requests: blocks them, adds headers to them, or signs in to a proxy.

use std::collections::HashMap;

use chromiumoxide::cdp::browser_protocol::fetch::{
    AuthChallengeResponse, AuthChallengeResponseResponse, ContinueRequestParams,
    ContinueWithAuthParams, EnableParams, FailRequestParams, FulfillRequestParams, HeaderEntry,
};
use chromiumoxide::cdp::browser_protocol::network::{ErrorReason, SetBypassServiceWorkerParams};
use percent_encoding::percent_decode_str;
use url::Url;

use super::forward::forward;
use super::options::ContextOptions;
use super::state::context_state::ContextState;
use super::state::exchange::{Payload, action_headers};
use super::state::interception::{Interception, OutgoingRequest};
use crate::browser::cdp::connection::Session;
use crate::browser::cdp::events::{AuthRequired, RequestPaused, ResourceType};

/// `<p>` in Base64.
const BLANK_PAGE_BODY: &str = "PHA+";

const STATUS_OK: i64 = 200;

/// Makes the browser pause every later request of a tab or frame.
pub fn enable(session: &Session) {
    session.send(&EnableParams {
        patterns: None,
        handle_auth_requests: Some(true),
    });
    session.send(&SetBypassServiceWorkerParams::new(true));
}

/// Lets a paused request or response go on, blocks it, or answers it with a blank page.
pub fn on_paused(
    options: &ContextOptions,
    state: &mut ContextState,
    session: &Session,
    paused: &RequestPaused,
) {
    let request_id = paused.request_id.clone();
    if state.interception.serves_blank_pages {
        session.send(&blank_page(request_id));
        return;
    }

    let Ok(url) = Url::parse(&paused.request.url) else {
        session.send(&ContinueRequestParams::new(request_id));
        return;
    };

    if paused.is_response() {
        state.traffic.note_created_record(&url, paused);
        session.send(&ContinueRequestParams::new(request_id));
        return;
    }

    let gate = state.interception.gate.as_ref();
    if let Some(gate) = gate
        && !gate(&describe_for_gate(state, paused, &url))
    {
        session.send(&FailRequestParams::new(request_id, ErrorReason::Aborted));
        return;
    }

    if let Some(client) = options.certificate_client_for(&url) {
        let headers = merge_headers(&paused.request.headers, &options.headers);
        forward(client, session, paused, &headers);
        return;
    }

    let mut proceed = ContinueRequestParams::new(request_id);
    if options.adds_headers_to(&url) {
        proceed.headers = Some(merge_headers(&paused.request.headers, &options.headers));
    }

    // The gate must know of a record that this request creates. The page's next request can
    // overtake the event about the response, so the response is intercepted too.
    if gate.is_some() && paused.request.method == "POST" {
        proceed.intercept_response = Some(true);
    }
    session.send(&proceed);
}

/// Answers a challenge for credentials.
///
/// The proxy's credentials go to the proxy alone, and only once for each request.
pub fn on_auth_required(
    options: &ContextOptions,
    interception: &mut Interception,
    session: &Session,
    required: &AuthRequired,
) {
    let request_id = &required.request_id;
    let is_from_proxy = required.auth_challenge.source.as_deref() == Some("Proxy");

    let response = if let Some(proxy) = &options.proxy
        && is_from_proxy
        && !interception.authenticated_requests.contains(request_id)
    {
        interception
            .authenticated_requests
            .insert(request_id.clone());
        credentials_of(proxy)
    } else if options.is_guest {
        AuthChallengeResponse::new(AuthChallengeResponseResponse::Default)
    } else {
        AuthChallengeResponse::new(AuthChallengeResponseResponse::CancelAuth)
    };
    session.send(&ContinueWithAuthParams::new(request_id.clone(), response));
}

fn blank_page(request_id: String) -> FulfillRequestParams {
    FulfillRequestParams {
        response_headers: Some(vec![HeaderEntry::new("Content-Type", "text/html")]),
        body: Some(BLANK_PAGE_BODY.to_owned().into()),
        ..FulfillRequestParams::new(request_id, STATUS_OK)
    }
}

fn describe_for_gate<'a>(
    state: &'a ContextState,
    paused: &'a RequestPaused,
    url: &'a Url,
) -> OutgoingRequest<'a> {
    let is_for_top_frame = paused
        .frame_id
        .as_ref()
        .is_some_and(|id| state.tabs.is_top_frame(id));
    let request = &paused.request;

    OutgoingRequest {
        payload: Payload::from_request(request),
        action_headers: action_headers(request),
        is_page: paused.resource_type == ResourceType::Document && is_for_top_frame,
        ..state.outgoing_request(&request.method, url, paused.resource_type)
    }
}

/// Returns a request's headers with `extra` added, in place of any that have the same name.
fn merge_headers(
    original: &HashMap<String, String>,
    extra: &[(String, String)],
) -> Vec<HeaderEntry> {
    let mut headers = Vec::new();
    for (name, value) in original {
        let is_replaced = extra
            .iter()
            .any(|(extra_name, _)| extra_name.eq_ignore_ascii_case(name));
        if !is_replaced {
            headers.push(HeaderEntry::new(name, value));
        }
    }
    for (name, value) in extra {
        headers.push(HeaderEntry::new(name, value));
    }
    headers
}

fn credentials_of(proxy: &Url) -> AuthChallengeResponse {
    let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    AuthChallengeResponse {
        response: AuthChallengeResponseResponse::ProvideCredentials,
        username: Some(decode(proxy.username())),
        password: proxy.password().map(decode),
    }
}
