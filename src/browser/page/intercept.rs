//! Requests that are held on their way out: to be refused, to get extra headers, or to sign in to a proxy.

use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::fetch::{
    AuthChallengeResponse, AuthChallengeResponseResponse, ContinueRequestParams,
    ContinueWithAuthParams, EnableParams, FailRequestParams, FulfillRequestParams, HeaderEntry,
};
use chromiumoxide::cdp::browser_protocol::network::{ErrorReason, SetBypassServiceWorkerParams};
use percent_encoding::percent_decode_str;
use url::Url;

use super::Kind;
use super::connection::Session;
use super::context::{Context, Inner, State};
use super::events::{AuthRequired, Paused};

/// Says whether a request may go.
pub type Gate = Arc<dyn Fn(&Outgoing) -> bool + Send + Sync>;

pub struct Outgoing<'a> {
    pub method: &'a str,
    pub url: &'a Url,
    pub kind: Kind,
    /// It is for the document of a tab, not of a frame.
    pub is_page: bool,
    /// The address of the page that it comes from.
    pub from: &'a str,
    /// The page has been replaced since the last action, so this is the new page's own doing.
    pub after_navigation: bool,
    /// It is about a record that the same action has made.
    pub is_to_new_record: bool,
}

/// Holds every request of a tab or frame from now on.
pub(super) fn enable(session: &Session) {
    session.post(&EnableParams {
        patterns: None,
        handle_auth_requests: Some(true),
    });
    session.post(&SetBypassServiceWorkerParams::new(true));
}

impl Context {
    /// Sets the gate that requests must pass. The first one starts the interception, if the options have not.
    pub fn set_gate(&self, gate: Option<Gate>) {
        let mut state = self.0.state();
        if gate.is_some() && !state.intercepts {
            state.intercepts = true;
            state.sessions.values().for_each(enable);
        }
        state.gate = gate;
    }
}

impl Inner {
    pub(super) fn rule_on(&self, state: &mut State, session: &Session, paused: &Paused) {
        let (id, request) = (paused.request_id.clone(), &paused.request);
        if state.blank {
            let html = vec![HeaderEntry::new("Content-Type", "text/html")];
            let page = FulfillRequestParams::builder()
                .request_id(id)
                .response_code(200)
                .response_headers(html);
            return page
                .body(String::from("PHA+"))
                .build()
                .iter()
                .for_each(|page| session.post(page));
        }
        let Ok(url) = Url::parse(&request.url) else {
            return session.post(&ContinueRequestParams::new(id));
        };
        if paused.response_status_code.is_some() || paused.response_error_reason.is_some() {
            state.traffic.note_creation(&url, paused);
            return session.post(&ContinueRequestParams::new(id));
        }
        let tab = state.tabs.open.last();
        let document = tab
            .and_then(|tab| tab.document)
            .map(|at| &state.traffic.exchanges[at]);
        let outgoing = Outgoing {
            method: &request.method,
            url: &url,
            kind: paused.resource_type,
            is_page: paused.resource_type == Kind::Document
                && state
                    .tabs
                    .open
                    .iter()
                    .any(|tab| Some(&tab.id) == paused.frame_id.as_ref()),
            from: tab.map_or("", |tab| &tab.url),
            after_navigation: document
                .is_some_and(|document| document.action == state.traffic.action),
            is_to_new_record: state.traffic.has_just_created(&url),
        };
        if state.gate.as_ref().is_some_and(|gate| !gate(&outgoing)) {
            return session.post(&FailRequestParams::new(id, ErrorReason::Aborted));
        }
        let extra = &self.options.headers;
        let headers = (!extra.is_empty()
            && self
                .options
                .is_own
                .as_ref()
                .is_some_and(|is_own| is_own(&url)))
        .then(|| {
            let kept = request.headers.iter().filter(|(name, _)| {
                !extra
                    .iter()
                    .any(|(ours, _)| ours.eq_ignore_ascii_case(name))
            });
            kept.chain(extra.iter().map(|(name, value)| (name, value)))
                .map(|(name, value)| HeaderEntry::new(name, value))
                .collect()
        });
        // The page's next request can overtake the news of this one's answer, so the answer is held too.
        let intercept_response = (state.gate.is_some() && request.method == "POST").then_some(true);
        session.post(&ContinueRequestParams {
            headers,
            intercept_response,
            ..ContinueRequestParams::new(id)
        });
    }

    /// The proxy's credentials go to the proxy alone, and only once for a request.
    pub(super) fn authenticate(
        &self,
        state: &mut State,
        session: &Session,
        required: &AuthRequired,
    ) {
        let is_proxy = required.auth_challenge.source.as_deref() == Some("Proxy");
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let response = match &self.options.proxy {
            Some(proxy) if is_proxy && state.authenticated.insert(required.request_id.clone()) => {
                AuthChallengeResponse {
                    response: AuthChallengeResponseResponse::ProvideCredentials,
                    username: Some(decoded(proxy.username())),
                    password: proxy.password().map(decoded),
                }
            }
            _ => AuthChallengeResponse::new(AuthChallengeResponseResponse::CancelAuth),
        };
        session.post(&ContinueWithAuthParams::new(
            required.request_id.clone(),
            response,
        ));
    }
}
