//! The gate that outgoing requests must pass, and the other settings of request interception.

use std::collections::HashSet;
use std::sync::Arc;

use url::Url;

use crate::browser::cdp::events::ResourceType;

/// Returns whether a request may be sent. It runs while the context is locked, so it must not call
/// the context.
pub type Gate = Arc<dyn Fn(&OutgoingRequest) -> bool + Send + Sync>;

/// A request that has not been sent yet, as a [`Gate`] sees it.
pub struct OutgoingRequest<'a> {
    pub method: &'a str,
    pub url: &'a Url,
    pub kind: ResourceType,

    /// Whether the request is for the document of a tab, as opposed to that of a frame.
    pub is_page: bool,

    /// The URL of the page that the request comes from.
    pub page_url: &'a str,

    /// Whether the page has been replaced since the last action began. If so, the new page sends
    /// this request by itself.
    pub after_navigation: bool,

    /// Whether the request is for a record that the same action has created.
    pub is_to_new_record: bool,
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
