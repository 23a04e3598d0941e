//! All the state of a context, and the updates that touch several of its parts.

use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::input::DragData;
use tokio::time::Instant;
use url::Url;

use super::dialogs::DialogPolicy;
use super::downloads::Downloads;
use super::exchange::Exchange;
use super::interception::{Interception, OutgoingRequest};
use super::notices::Notices;
use super::recent::push_recent;
use super::tabs::{DocumentRequest, LoadState, Tabs};
use super::targets::Targets;
use super::traffic::{Replaced, Traffic};
use crate::browser::cdp::connection::Session;
use crate::browser::cdp::events::{FrameInfo, RequestFailed, RequestSent, ResourceType};

const MAX_FETCHES: usize = 100;

/// Everything about a context that changes while it runs.
#[derive(Default)]
pub struct ContextState {
    /// How long any one call to the browser may take.
    pub call_timeout: Duration,

    pub targets: Targets,
    pub tabs: Tabs,
    pub traffic: Traffic,
    pub notices: Notices,
    pub dialogs: DialogPolicy,
    pub interception: Interception,
    pub downloads: Downloads,

    /// The latest fetches, oldest first.
    pub fetches: Vec<Fetch>,

    /// The file dialog that the page has opened, until it is given a file.
    pub file_chooser: Option<FileChooser>,

    /// The data of a native drag that the page has started, until it is dropped.
    pub drag_data: Option<DragData>,

    /// What a person has done in the window, until a watcher takes it.
    pub user_reports: Vec<UserReport>,
}

/// A fetch whose response body the browser may still hold.
#[derive(Clone)]
pub struct Fetch {
    pub session: Session,
    pub request_id: String,

    /// The request's index in the traffic.
    pub index: usize,

    pub request_body: Option<String>,

    /// Whether the response has been checked for tokens and for a reported failure.
    pub was_scanned: bool,
}

/// An open file dialog.
pub struct FileChooser {
    pub session: Session,

    /// The backend node id of the file input.
    pub node_id: i64,
}

/// Something that a person did in the window.
pub enum UserReport {
    /// An action, as JSON from `injected/watch.js`.
    FromPage(String),

    AcceptedDialog,
}

impl ContextState {
    /// Returns the request that brought the current tab's document.
    pub fn current_document(&self) -> Option<&Exchange> {
        let index = self.tabs.current()?.document_index?;
        Some(&self.traffic.exchanges[index])
    }

    /// Describes, for the gate, a request with no body that the current page is about to send.
    pub fn outgoing_request<'a>(
        &'a self,
        method: &'a str,
        url: &'a Url,
        kind: ResourceType,
    ) -> OutgoingRequest<'a> {
        let after_navigation = self
            .current_document()
            .is_some_and(|document| document.action == self.traffic.action);

        OutgoingRequest {
            after_navigation,
            is_to_new_record: self.traffic.has_created(url),
            accepted_question: self.dialogs.accepted_question.as_deref(),
            ..OutgoingRequest::new(method, url, kind)
        }
    }

    /// Forgets a tab or frame that has closed, and returns whether it was this context's.
    pub fn on_detached(&mut self, session_id: &str) -> bool {
        self.tabs.remove(session_id);
        self.targets.remove_session(session_id)
    }

    pub fn on_request(&mut self, session: &Session, sent: &RequestSent) {
        let is_document = sent.kind == Some(ResourceType::Document);
        let navigating_tab = match &sent.frame_id {
            Some(frame_id) if is_document => self.tabs.by_top_frame(frame_id),
            _ => None,
        };

        let is_page = navigating_tab.is_some();
        self.traffic.on_request(sent, is_page);
        let index = self.traffic.index_of_open(&sent.request_id);

        if let Some(tab) = navigating_tab {
            tab.next_document = index.map(|index| DocumentRequest {
                request_id: sent.request_id.clone(),
                index,
            });
        }
        if is_document {
            self.tabs.stop_expecting_navigation();
        }

        if sent.kind == Some(ResourceType::Fetch)
            && let Some(index) = index
        {
            let fetch = Fetch {
                session: session.clone(),
                request_id: sent.request_id.clone(),
                index,
                request_body: sent.request.post_data.clone(),
                was_scanned: false,
            };
            push_recent(&mut self.fetches, fetch, MAX_FETCHES);
        }
    }

    pub fn on_request_failed(&mut self, failed: &RequestFailed) {
        self.traffic.on_failure(failed);

        // A canceled navigation leaves the old page in place. Any other failure brings an error
        // page, which arrives as a navigation.
        if failed.was_canceled() {
            self.tabs.cancel_navigation(&failed.request_id);
        }
    }

    pub fn on_frame_navigated(&mut self, frame: &FrameInfo) {
        self.targets.worlds.remove(&frame.id);
        self.targets.frame_ids.insert(frame.id.clone());

        let Some(tab) = self.tabs.by_top_frame(&frame.id) else {
            self.traffic
                .on_document_replaced(Replaced::Frame { id: &frame.id }, &frame.loader_id);
            return;
        };

        // A navigation's request has the same id as its loader.
        let request = tab
            .next_document
            .take_if(|next| next.request_id == frame.loader_id);
        tab.document_index = request.map(|request| request.index);
        tab.url = frame.full_url();
        tab.load_state = LoadState::Parsing(Instant::now());

        if tab.document_index.is_some() {
            self.tabs.stop_expecting_navigation();
        }

        let tab_ids = self.tabs.all().iter().map(|tab| tab.id.clone());
        let other_tabs: Vec<String> = tab_ids.filter(|id| *id != frame.id).collect();
        let replaced = Replaced::WholeTab {
            other_tabs: &other_tabs,
        };
        self.traffic
            .on_document_replaced(replaced, &frame.loader_id);
    }

    pub fn on_navigated_within_document(&mut self, frame_id: &str, url: &str) {
        self.tabs.stop_expecting_navigation();
        if let Some(tab) = self.tabs.by_top_frame(frame_id) {
            tab.url = url.to_owned();
        }
    }

    pub fn on_frame_stopped_loading(&mut self, frame_id: &str) {
        let Some(tab) = self.tabs.by_top_frame(frame_id) else {
            return;
        };

        // A tab that the page opened can load before its set-up has taken effect. This event is
        // then the only sign that its navigation is over.
        let settled_request = tab.next_document.take_if(|next| {
            let exchange = &self.traffic.exchanges[next.index];
            exchange.status.is_some() || exchange.failure.is_some()
        });
        if let Some(request) = settled_request {
            tab.url = self.traffic.exchanges[request.index].url.to_string();
            tab.document_index = Some(request.index);
            self.traffic.on_finished(&request.request_id);
            self.targets.worlds.remove(frame_id);
        }

        if tab.load_state != LoadState::Leaving {
            tab.load_state = LoadState::Done;
        }
    }

    /// Sets the load state of the tab that has this session, if it is a tab's.
    pub fn set_load_state(&mut self, session: &Session, load_state: LoadState) {
        if let Some(tab) = self.tabs.by_session(session) {
            tab.load_state = load_state;
        }
    }

    pub fn on_crashed(&mut self, session: &Session) {
        if let Some(tab) = self.tabs.by_session(session) {
            tab.has_crashed = true;
        }
    }
}
