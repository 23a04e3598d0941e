//! The gate that outgoing requests must pass, and the other settings of request interception.

use std::collections::HashSet;
use std::sync::Arc;

use url::Url;

use super::exchange::Payload;
use crate::browser::cdp::events::ResourceType;

/// Returns whether a request may be sent. It runs while the context is locked, so it must not call
/// the context.
pub type Gate = Arc<dyn Fn(&OutgoingRequest) -> bool + Send + Sync>;

/// A request or a WebSocket message that has not been sent yet, as a [`Gate`] sees it.
pub struct OutgoingRequest<'a> {
    pub method: &'a str,
    pub url: &'a Url,
    pub kind: ResourceType,
    pub payload: Payload,

    /// The headers that say which action is meant, with their names in lower case.
    pub action_headers: Vec<(String, String)>,

    /// Whether the request is for the document of a tab, as opposed to that of a frame.
    pub is_page: bool,

    /// Whether the page has been replaced since the last action began. If so, the new page sends
    /// this request by itself.
    pub after_navigation: bool,

    /// Whether the request is for a record that the page has created.
    pub is_to_new_record: bool,

    /// The question of a dialog that the last action opened, and that was answered with yes.
    pub accepted_question: Option<&'a str>,
}

impl<'a> OutgoingRequest<'a> {
    /// Returns a request with no body, which comes from no page.
    pub fn new(method: &'a str, url: &'a Url, kind: ResourceType) -> Self {
        Self {
            method,
            url,
            kind,
            payload: Payload::Empty,
            action_headers: Vec::new(),
            is_page: false,
            after_navigation: false,
            is_to_new_record: false,
            accepted_question: None,
        }
    }
}

/// How a context treats requests on their way out.
#[derive(Default)]
pub struct Interception {
    /// Whether the browser pauses each request for our decision.
    pub is_enabled: bool,

    pub gate: Option<Gate>,

    /// Whether every request is answered with an empty page, and so never reaches the site.
    pub serves_blank_pages: bool,

    /// The ids of the requests for which the proxy's credentials have been given.
    pub authenticated_requests: HashSet<String>,
}
