//! The requests of a context: which are still open, which failed, and which action started each.

use std::collections::HashMap;
use std::time::Duration;

use chrono::DateTime;
use tokio::time::Instant;
use url::{Position, Url};

use super::exchange::{Exchange, Payload, SocketMessage, action_headers, harmless_headers};
use super::recent::push_recent;
use crate::browser::cdp::events::{
    RequestFailed, RequestPaused, RequestSent, ResourceType, Response, WebSocketFrame,
};
use crate::http::is_web;
use crate::secret::remember_tokens_in_message;

/// Past this many requests, only those for a tab's document are recorded.
const MAX_EXCHANGES: usize = 5000;

const MAX_SOCKET_MESSAGES: usize = 200;

/// A request counts as caused by an action if it starts this soon after a fetch or a script of
/// that action has ended.
const FOLLOW_UP_WINDOW: Duration = Duration::from_millis(30);

const TEXT_OPCODE: u8 = 1;

const STATUS_CREATED: u16 = 201;

/// The log of a context's network activity.
#[derive(Default)]
pub struct Traffic {
    /// The requests in the order that they were sent. None is ever removed, so indices stay valid.
    pub exchanges: Vec<Exchange>,

    /// The latest WebSocket messages, oldest first.
    pub socket_messages: Vec<SocketMessage>,

    /// Whether the page has started a worker. A worker's requests are not recorded.
    pub has_workers: bool,

    /// Whether each exchange keeps its headers, for a trace.
    pub keeps_headers: bool,

    /// The number of the latest action.
    pub action: usize,

    /// Whether that action is still under way.
    pub is_acting: bool,

    /// The requests that have not ended, by request id.
    open: HashMap<String, OpenRequest>,

    /// When a fetch or a script that an action caused last ended.
    last_caused_end: Option<Instant>,

    /// The addresses of the records that the server says that it has created.
    created_records: Vec<Url>,
}

struct OpenRequest {
    /// The request's index in `exchanges`.
    index: usize,

    frame_id: Option<String>,

    /// Identifies the document that sent the request.
    loader_id: String,
}

/// The part of a tab that has a new document.
#[derive(Clone, Copy)]
pub enum Replaced<'a> {
    /// One tab, and so none of the frames with these ids, which are the other tabs'.
    WholeTab {
        other_tabs: &'a [String],
    },
    Frame {
        id: &'a str,
    },
}

impl Traffic {
    /// Records a request. `is_page` says that it is for the document of a tab.
    pub fn on_request(&mut self, sent: &RequestSent, is_page: bool) {
        // A redirect ends the request that had the same id, and inherits its cause.
        let mut inherited_cause = None;
        if let Some(redirect) = &sent.redirect_response {
            self.on_response(&sent.request_id, redirect);
            inherited_cause = self
                .end(&sent.request_id)
                .map(|exchange| exchange.caused_by_action);
        }

        let Some(url) = Url::parse(&sent.request.url).ok().filter(is_web) else {
            return;
        };
        remember_tokens_in_message(&url, header_pairs(&sent.request.headers));

        // A worker's script has no loader, and its end is reported to the worker alone.
        if sent.loader_id.is_empty() {
            return;
        }
        if self.exchanges.len() >= MAX_EXCHANGES && !is_page {
            return;
        }

        let open = OpenRequest {
            index: self.exchanges.len(),
            frame_id: sent.frame_id.clone(),
            loader_id: sent.loader_id.clone(),
        };
        self.open.insert(sent.request_id.clone(), open);

        let is_follow_up = self
            .last_caused_end
            .is_some_and(|end| end.elapsed() < FOLLOW_UP_WINDOW);
        let kind = sent.kind.unwrap_or(ResourceType::Other);
        let mut exchange = Exchange::new(&sent.request.method, url, kind, self.action);
        exchange.is_page = is_page;
        exchange.caused_by_action =
            inherited_cause.unwrap_or(self.is_acting || is_follow_up || is_page);
        exchange.payload = Payload::from_request(&sent.request);
        exchange.action_headers = action_headers(&sent.request);
        if self.keeps_headers {
            exchange.request_headers = harmless_headers(header_pairs(&sent.request.headers));
        }
        self.exchanges.push(exchange);
    }

    pub fn on_socket_message(&mut self, frame: &WebSocketFrame) {
        let payload = match frame.opcode {
            TEXT_OPCODE => Payload::from_text(&frame.payload_data),
            _ => Payload::Unknown,
        };
        let message = SocketMessage {
            action: self.action,
            payload,
        };
        push_recent(&mut self.socket_messages, message, MAX_SOCKET_MESSAGES);
    }

    pub fn on_response(&mut self, request_id: &str, response: &Response) {
        let Some(index) = self.index_of_open(request_id) else {
            return;
        };
        let exchange = &mut self.exchanges[index];
        exchange.record_response(response.status, response.headers.keys().map(String::as_str));
        remember_tokens_in_message(&exchange.url, header_pairs(&response.headers));

        // An application's server often answers with its front page for a file that it no longer has.
        let is_html = header_pairs(&response.headers).any(|(name, value)| {
            name.eq_ignore_ascii_case("content-type") && value.starts_with("text/html")
        });
        let is_script_file =
            exchange.kind == ResourceType::Script && exchange.url.path().ends_with("js");
        if is_html && is_script_file && exchange.was_accepted() {
            exchange.failure = Some("a web page came in place of the script".into());
        }

        if self.keeps_headers {
            exchange.response_headers = harmless_headers(header_pairs(&response.headers));
        }

        let certificate = response.security_details.as_ref();
        exchange.certificate_expires =
            certificate.and_then(|details| DateTime::from_timestamp(details.valid_to as i64, 0));
    }

    pub fn on_data(&mut self, request_id: &str) {
        if let Some(index) = self.index_of_open(request_id) {
            self.exchanges[index].last_activity = Instant::now();
        }
    }

    pub fn on_finished(&mut self, request_id: &str) {
        self.end(request_id);
    }

    pub fn on_failure(&mut self, failed: &RequestFailed) {
        let Some(exchange) = self.end(&failed.request_id) else {
            return;
        };
        if !failed.was_canceled() {
            exchange.failure = Some(failed.error_text.clone());
        }
    }

    /// Ends the open requests of replaced documents, because the browser reports no more of them.
    pub fn on_document_replaced(&mut self, replaced: Replaced, new_loader_id: &str) {
        self.open.retain(|_, open| {
            let exchange = &mut self.exchanges[open.index];
            let is_affected = match replaced {
                Replaced::WholeTab { other_tabs } => {
                    let frame_id = open.frame_id.as_ref();
                    !exchange.is_page && !frame_id.is_some_and(|id| other_tabs.contains(id))
                }
                Replaced::Frame { id } => open.frame_id.as_deref() == Some(id),
            };
            if is_affected && open.loader_id != new_loader_id {
                exchange.mark_ended();
            }
            !exchange.ended
        });
    }

    /// Remembers the record that a 201 response names in its `Location` header.
    pub fn note_created_record(&mut self, request_url: &Url, response: &RequestPaused) {
        if response.response_status_code != Some(STATUS_CREATED) {
            return;
        }

        let mut headers = response.response_headers.iter().flatten();
        let location = headers.find(|header| header.name.eq_ignore_ascii_case("location"));
        if let Some(location) = location
            && let Ok(url) = request_url.join(&location.value)
        {
            self.created_records.push(url);
        }
    }

    /// Returns whether the page has created the record at `url`, whatever its query.
    pub fn has_created(&self, url: &Url) -> bool {
        let is_record =
            |created: &Url| created[..Position::AfterPath] == url[..Position::AfterPath];
        self.created_records.iter().any(is_record)
    }

    /// Returns the index in `exchanges` of a request that has not ended.
    pub fn index_of_open(&self, request_id: &str) -> Option<usize> {
        self.open.get(request_id).map(|open| open.index)
    }

    /// Marks a request as ended, and returns it if it was open.
    fn end(&mut self, request_id: &str) -> Option<&mut Exchange> {
        let open = self.open.remove(request_id)?;
        let exchange = &mut self.exchanges[open.index];
        exchange.mark_ended();

        if exchange.caused_by_action
            && matches!(exchange.kind, ResourceType::Fetch | ResourceType::Script)
        {
            self.last_caused_end = Some(Instant::now());
        }
        Some(exchange)
    }
}

fn header_pairs(headers: &HashMap<String, String>) -> impl Iterator<Item = (&str, &str)> {
    headers
        .iter()
        .map(|(name, value)| (name.as_str(), value.as_str()))
}
