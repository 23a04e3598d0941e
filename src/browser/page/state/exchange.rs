//! One HTTP request with its response, and one WebSocket message.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use tokio::time::Instant;
use url::Url;

use crate::browser::cdp::events::{Request, ResourceType};
use crate::clock::Time;
use crate::http::FIRST_ERROR_STATUS;
use crate::http::is_write;
use crate::secret::MASK;

/// A larger body is not kept.
const MAX_PAYLOAD_BYTES: usize = 64 << 10;

/// Chromium never finishes a body that the page does not read. A fetch that has its status and is
/// then silent for this long counts as over.
const UNREAD_BODY_TIMEOUT: Duration = Duration::from_millis(250);

/// A request that stays open for longer than this may be a long poll.
const LONG_REQUEST: Duration = Duration::from_millis(900);

/// The response headers with which bot protection services mark a challenge.
const CHALLENGE_HEADERS: [&str; 3] = ["cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated"];

/// The request headers that say which action is meant.
const ACTION_HEADERS: [&str; 6] = [
    "next-action",
    "soapaction",
    "x-amz-target",
    "x-http-method",
    "x-http-method-override",
    "x-method-override",
];

/// The headers whose values a trace keeps. Any other might hold a credential.
const HARMLESS_HEADERS: [&str; 14] = [
    "accept",
    "accept-language",
    "age",
    "cache-control",
    "content-encoding",
    "content-length",
    "content-type",
    "date",
    "last-modified",
    "origin",
    "retry-after",
    "server",
    "user-agent",
    "vary",
];

/// The body of a request or of a WebSocket message.
#[derive(Clone, Debug, Default)]
pub enum Payload {
    #[default]
    Empty,

    Text(Arc<str>),

    /// A body that is too large to keep, or that the browser does not show, as with a file.
    Unknown,
}

impl Payload {
    /// Returns the payload for a body whose text is known.
    pub fn from_text(text: &str) -> Self {
        match text.len() {
            0 => Self::Empty,
            1..=MAX_PAYLOAD_BYTES => Self::Text(text.into()),
            _ => Self::Unknown,
        }
    }

    pub(in crate::browser) fn from_request(request: &Request) -> Self {
        match &request.post_data {
            Some(text) => Self::from_text(text),
            None if request.has_post_data == Some(true) => Self::Unknown,
            None => Self::Empty,
        }
    }
}

/// A message that the page sent over a WebSocket.
#[derive(Clone, Debug)]
pub struct SocketMessage {
    /// How many actions had begun before the message was sent.
    pub action: usize,

    pub payload: Payload,
}

/// A request, and what is known so far of its response.
#[derive(Clone, Debug)]
pub struct Exchange {
    pub method: String,
    pub url: Url,
    pub payload: Payload,

    /// The headers that say which action is meant, with their names in lower case.
    pub action_headers: Vec<(String, String)>,

    /// The [harmless](harmless_headers) headers, if they were kept for a trace.
    pub request_headers: Vec<(String, String)>,
    pub response_headers: Vec<(String, String)>,

    pub kind: ResourceType,

    /// Whether the request is for the document of a tab, as opposed to that of a frame.
    pub is_page: bool,

    /// How many actions had begun before the request was sent.
    pub action: usize,

    /// Whether the action started the request, as opposed to a timer in the page.
    pub caused_by_action: bool,

    pub status: Option<u16>,

    /// The network error, such as `net::ERR_CONNECTION_REFUSED`. A request that the page canceled
    /// has none.
    pub failure: Option<String>,

    /// Whether the response is a challenge from a bot protection service.
    pub is_challenge: bool,

    /// Whether the JSON in the response reports a failure, whatever the status.
    pub reports_failure: bool,

    /// The ids in the JSON response to a POST, which are those of the record that it made.
    pub new_ids: Vec<String>,

    pub certificate_expires: Option<Time>,

    /// Whether the request has finished, failed or been cut off.
    pub ended: bool,

    pub started: Instant,

    /// When the browser last reported anything about the request.
    pub last_activity: Instant,
}

impl Exchange {
    /// Returns a request that the action numbered `action` has just sent.
    pub fn new(method: &str, url: Url, kind: ResourceType, action: usize) -> Self {
        let now = Instant::now();
        Self {
            method: method.to_owned(),
            url,
            payload: Payload::Empty,
            action_headers: Vec::new(),
            request_headers: Vec::new(),
            response_headers: Vec::new(),
            new_ids: Vec::new(),
            kind,
            is_page: false,
            action,
            caused_by_action: true,
            status: None,
            failure: None,
            is_challenge: false,
            reports_failure: false,
            certificate_expires: None,
            ended: false,
            started: now,
            last_activity: now,
        }
    }

    /// Returns whether more of the response is still expected.
    pub fn is_pending(&self) -> bool {
        let has_unread_body = self.kind == ResourceType::Fetch
            && self.status.is_some()
            && self.last_activity.elapsed() > UNREAD_BODY_TIMEOUT;
        !self.ended && !has_unread_body
    }

    /// Returns whether the request has stayed open for long without completing, as a long poll
    /// does. A quick request that a navigation cut off does not count.
    pub fn is_long_running(&self) -> bool {
        if self.is_pending() {
            return self.started.elapsed() > LONG_REQUEST;
        }
        self.status.is_none() && self.last_activity - self.started > LONG_REQUEST
    }

    /// Returns whether the method is one that may change something on the server.
    pub fn is_write(&self) -> bool {
        is_write(&self.method)
    }

    /// Returns whether the server responded with a success or a redirect.
    pub fn was_accepted(&self) -> bool {
        self.status
            .is_some_and(|status| status < FIRST_ERROR_STATUS)
            && !self.reports_failure
    }

    /// Returns whether the request met a network error or got an error status.
    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
            || self
                .status
                .is_some_and(|status| status >= FIRST_ERROR_STATUS)
    }

    /// Records the status and the headers of the response.
    pub fn record_response<'a>(
        &mut self,
        status: u16,
        mut header_names: impl Iterator<Item = &'a str>,
    ) {
        self.status = Some(status);
        self.is_challenge = header_names.any(is_challenge_header);
        self.last_activity = Instant::now();
    }

    pub(super) fn mark_ended(&mut self) {
        self.ended = true;
        self.last_activity = Instant::now();
    }
}

/// Returns those of a request's headers that say which action is meant.
pub(in crate::browser) fn action_headers(request: &Request) -> Vec<(String, String)> {
    let headers = request.headers.iter();
    headers
        .map(|(name, value)| (name.to_lowercase(), value.clone()))
        .filter(|(name, _)| ACTION_HEADERS.contains(&name.as_str()))
        .sorted()
        .collect()
}

/// Returns the name of each header, and its value only if that cannot be a credential.
pub fn harmless_headers<'a>(
    headers: impl Iterator<Item = (&'a str, &'a str)>,
) -> Vec<(String, String)> {
    let mut harmless = Vec::new();
    for (name, value) in headers {
        let name = name.to_lowercase();
        let value = if HARMLESS_HEADERS.contains(&name.as_str()) {
            value
        } else {
            MASK
        };
        harmless.push((name, value.to_owned()));
    }
    harmless.sort();
    harmless
}

fn is_challenge_header(name: &str) -> bool {
    CHALLENGE_HEADERS
        .iter()
        .any(|known| name.eq_ignore_ascii_case(known))
}
