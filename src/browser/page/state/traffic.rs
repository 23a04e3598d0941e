//! The requests of a context: which are still out, which failed, and which action began each.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use chrono::DateTime;
use serde::Deserialize;
use tokio::time::Instant;
use url::{Position, Url};

use super::events::{Failed, Paused, Request, Response, Sent};
use crate::clock::Time;
use crate::http::{is_web, is_write};
use crate::secret::remember_tokens_in_message;

const MOST_KEPT: usize = 5000;
/// In bytes. A larger body is not kept.
const MAX_PAYLOAD: usize = 64 << 10;
const MAX_SOCKET_MESSAGES: usize = 200;
/// A request that starts this soon after one of an action's has ended is the next link of its chain.
const CHAIN: Duration = Duration::from_millis(30);
/// Chromium never finishes a body that the page does not read.
const UNREAD: Duration = Duration::from_millis(250);
const LONG: Duration = Duration::from_millis(900);
/// Headers with which bot walls mark a challenge.
const CHALLENGE_HEADERS: [&str; 3] = ["cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Kind {
    Document,
    Script,
    #[serde(alias = "XHR")]
    Fetch,
    #[serde(alias = "Ping", alias = "CSPViolationReport")]
    Beacon,
    #[serde(other)]
    Other,
}

/// What a request or a WebSocket message carries beside its address.
#[derive(Clone, Debug, Default)]
pub enum Payload {
    #[default]
    Empty,
    Text(Arc<str>),
    /// A body that the browser does not show, such as one with a file, or that is too large to keep.
    Unknown,
}

impl Payload {
    pub fn of(text: &str) -> Self {
        match text.len() {
            0 => Self::Empty,
            1..=MAX_PAYLOAD => Self::Text(text.into()),
            _ => Self::Unknown,
        }
    }

    fn of_request(request: &Request) -> Self {
        match &request.post_data {
            Some(text) => Self::of(text),
            None if request.has_post_data == Some(true) => Self::Unknown,
            None => Self::Empty,
        }
    }
}

/// A message that the page sent over a WebSocket.
#[derive(Clone, Debug)]
pub struct SocketMessage {
    /// How many actions had begun before it.
    pub action: usize,
    pub payload: Payload,
}

#[derive(Clone, Debug)]
pub struct Exchange {
    pub method: String,
    pub url: Url,
    pub payload: Payload,
    pub kind: Kind,
    /// It is for the document of a tab, not of a frame.
    pub is_page: bool,
    /// How many actions had begun before it.
    pub action: usize,
    /// The action began it, and not a timer of the page's.
    pub caused: bool,
    pub status: Option<u16>,
    /// Such as `net::ERR_CONNECTION_REFUSED`. A request that the page gave up on has none.
    pub failure: Option<String>,
    pub is_challenge: bool,
    /// The JSON of its reply says that it failed, whatever the status.
    pub reports_failure: bool,
    pub certificate_expires: Option<Time>,
    pub ended: bool,
    pub started: Instant,
    pub last_heard: Instant,
}

impl Exchange {
    pub fn new(method: &str, url: Url, kind: Kind, action: usize) -> Self {
        let now = Instant::now();
        Self {
            method: method.to_owned(),
            url,
            payload: Payload::Empty,
            kind,
            is_page: false,
            action,
            caused: true,
            status: None,
            failure: None,
            is_challenge: false,
            reports_failure: false,
            certificate_expires: None,
            ended: false,
            started: now,
            last_heard: now,
        }
    }

    pub fn is_pending(&self) -> bool {
        let unread =
            self.kind == Kind::Fetch && self.status.is_some() && self.last_heard.elapsed() > UNREAD;
        !self.ended && !unread
    }

    /// It took long or is still out, as a long poll does. A quick request that a navigation cut off is not one.
    pub fn lingered(&self) -> bool {
        let until = if self.is_pending() {
            Instant::now()
        } else {
            self.last_heard
        };
        (self.is_pending() || self.status.is_none()) && until - self.started > LONG
    }

    pub fn is_write(&self) -> bool {
        is_write(&self.method)
    }

    /// Whether the server answered with a success or a redirect.
    pub fn was_accepted(&self) -> bool {
        self.status.is_some_and(|status| status < 400) && !self.reports_failure
    }

    pub fn went_wrong(&self) -> bool {
        self.failure.is_some() || self.status.is_some_and(|status| status >= 400)
    }

    pub fn answer<'a>(&mut self, status: u16, mut header_names: impl Iterator<Item = &'a str>) {
        self.status = Some(status);
        self.is_challenge = header_names.any(|name| {
            CHALLENGE_HEADERS
                .iter()
                .any(|known| name.eq_ignore_ascii_case(known))
        });
        self.last_heard = Instant::now();
    }
}

#[derive(Default)]
pub struct Traffic {
    pub exchanges: Vec<Exchange>,
    /// The latest ones, oldest first.
    pub socket_messages: Vec<SocketMessage>,
    /// The page has started a worker, whose requests are not among these.
    pub has_workers: bool,
    /// Requests that are out, by id.
    open: HashMap<String, Open>,
    pub action: usize,
    pub acting: bool,
    chain_ended: Option<Instant>,
    /// Records that were made, each with its action.
    created: Vec<(usize, Url)>,
}

struct Open {
    at: usize,
    frame: Option<String>,
    loader: String,
}

impl Traffic {
    pub fn sent(&mut self, sent: &Sent, is_page: bool) {
        let redirected = sent.redirect_response.as_ref().and_then(|response| {
            self.answered(&sent.request_id, response);
            self.end(&sent.request_id).map(|exchange| exchange.caused)
        });
        let Some(url) = Url::parse(&sent.request.url).ok().filter(is_web) else {
            return;
        };
        let headers = sent
            .request
            .headers
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()));
        remember_tokens_in_message(&url, headers);
        // A worker's script has no loader, and its end is told to the worker alone.
        if sent.loader_id.is_empty() || (self.exchanges.len() >= MOST_KEPT && !is_page) {
            return;
        }
        let chained = self
            .chain_ended
            .is_some_and(|ended| ended.elapsed() < CHAIN);
        let caused = redirected.unwrap_or(self.acting || chained || is_page);
        let exchange = Exchange::new(
            &sent.request.method,
            url,
            sent.r#type.unwrap_or(Kind::Other),
            self.action,
        );
        let open = Open {
            at: self.exchanges.len(),
            frame: sent.frame_id.clone(),
            loader: sent.loader_id.clone(),
        };
        self.open.insert(sent.request_id.clone(), open);
        self.exchanges.push(Exchange {
            is_page,
            caused,
            payload: Payload::of_request(&sent.request),
            ..exchange
        });
    }

    pub fn sent_over_socket(&mut self, text: &str) {
        if self.socket_messages.len() == MAX_SOCKET_MESSAGES {
            self.socket_messages.remove(0);
        }
        self.socket_messages.push(SocketMessage {
            action: self.action,
            payload: Payload::of(text),
        });
    }

    pub fn answered(&mut self, id: &str, response: &Response) {
        if let Some(exchange) = self.heard(id) {
            exchange.answer(response.status, response.headers.keys().map(String::as_str));
            let headers = response
                .headers
                .iter()
                .map(|(name, value)| (name.as_str(), value.as_str()));
            remember_tokens_in_message(&exchange.url, headers);

            let certificate = response.security_details.as_ref();
            exchange.certificate_expires =
                certificate.and_then(|it| DateTime::from_timestamp(it.valid_to as i64, 0));
        }
    }

    pub fn heard(&mut self, id: &str) -> Option<&mut Exchange> {
        let exchange = &mut self.exchanges[self.open.get(id)?.at];
        exchange.last_heard = Instant::now();
        Some(exchange)
    }

    pub fn failed(&mut self, failed: &Failed) {
        if let Some(exchange) = self
            .end(&failed.request_id)
            .filter(|_| failed.canceled != Some(true))
        {
            exchange.failure = Some(failed.error_text.clone());
        }
    }

    pub fn end(&mut self, id: &str) -> Option<&mut Exchange> {
        let exchange = &mut self.exchanges[self.open.remove(id)?.at];
        (exchange.ended, exchange.last_heard) = (true, Instant::now());
        if exchange.caused && matches!(exchange.kind, Kind::Fetch | Kind::Script) {
            self.chain_ended = Some(Instant::now());
        }
        Some(exchange)
    }

    /// Nothing more is heard of a document's requests once another has replaced it, in `frame` or else in the tab.
    pub fn replaced(&mut self, frame: Option<&str>, loader: &str) {
        self.open.retain(|_, open| {
            let exchange = &mut self.exchanges[open.at];
            let in_reach = frame.map_or(!exchange.is_page, |frame| {
                open.frame.as_deref() == Some(frame)
            });
            if in_reach && open.loader != loader {
                (exchange.ended, exchange.last_heard) = (true, Instant::now());
            }
            !exchange.ended
        });
    }

    /// A 201 names the record that it made in `Location`.
    pub fn note_creation(&mut self, url: &Url, answer: &Paused) {
        let mut headers = answer
            .response_headers
            .iter()
            .flatten()
            .filter(|_| answer.response_status_code == Some(201));
        let location = headers.find(|header| header.name.eq_ignore_ascii_case("location"));
        self.created.extend(
            location
                .and_then(|to| url.join(&to.value).ok())
                .map(|made| (self.action, made)),
        );
    }

    /// Whether the current action has made the record at this address.
    pub fn has_just_created(&self, url: &Url) -> bool {
        let mut own = self
            .created
            .iter()
            .rev()
            .take_while(|(action, _)| *action == self.action);
        own.any(|(_, made)| made[..Position::AfterPath] == url[..Position::AfterPath])
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.open.get(id).map(|open| open.at)
    }
}
