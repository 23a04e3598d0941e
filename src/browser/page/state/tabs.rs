//! The tabs of a context, and how far each has loaded.

use std::time::Duration;

use tokio::time::Instant;

use crate::browser::cdp::connection::Session;

/// How long we expect a requested navigation to start. Some never do, such as that of a `mailto:`
/// link or of a tab that was refused.
const NAVIGATION_START_TIMEOUT: Duration = Duration::from_secs(1);

/// How far a tab has loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoadState {
    /// Another document is on its way. Until it arrives, the page answers no call.
    Leaving,

    /// The document has been being parsed since this time.
    Parsing(Instant),

    /// The document was parsed at this time. Images and the like are still to come.
    Parsed(Instant),

    Done,
}

/// An open tab.
pub struct Tab {
    pub session: Session,

    /// The tab's target id, which is also the id of its top frame.
    pub id: String,

    pub url: String,
    pub has_crashed: bool,

    /// Whether steps stay out of the tab, as it is on another site or has only brought a file.
    pub is_passed_over: bool,

    pub load_state: LoadState,

    /// The index in the traffic of the request that brought the current document.
    pub document_index: Option<usize>,

    /// The request for the document that will replace the current one.
    pub next_document: Option<DocumentRequest>,
}

/// A request for a tab's document.
pub struct DocumentRequest {
    pub request_id: String,

    /// The request's index in the traffic.
    pub index: usize,
}

/// The open tabs, oldest first.
#[derive(Default)]
pub struct Tabs {
    open: Vec<Tab>,

    /// The URL that the last tab to close had.
    pub last_closed_url: String,

    /// When a navigation or a new tab was requested, if it has not started yet.
    navigation_expected_since: Option<Instant>,
}

impl Tabs {
    /// Adds a tab, which becomes the current one.
    pub fn add(&mut self, session: Session, id: &str, url: &str) {
        // Any tab but the first was opened by the page, and is about to load something.
        if !self.open.is_empty() {
            self.expect_navigation();
        }

        self.open.push(Tab {
            session,
            id: id.to_owned(),
            url: url.to_owned(),
            has_crashed: false,
            is_passed_over: false,
            load_state: LoadState::Done,
            document_index: None,
            next_document: None,
        });
    }

    /// Removes the tab that has this session, if there is one.
    pub fn remove(&mut self, session_id: &str) {
        let has_session = |tab: &mut Tab| tab.session.id.as_deref() == Some(session_id);
        for closed in self.open.extract_if(.., has_session) {
            self.last_closed_url = closed.url;
        }
    }

    /// Makes a tab count as the newest, and returns whether it is open.
    pub fn select(&mut self, id: &str) -> bool {
        self.open.sort_by_key(|tab| tab.id == id);
        self.is_top_frame(id)
    }

    pub fn all(&self) -> &[Tab] {
        &self.open
    }

    /// Returns the tab where all steps act: the newest that is not passed over, or else the oldest.
    pub fn current(&self) -> Option<&Tab> {
        self.open.get(self.current_index())
    }

    pub fn current_mut(&mut self) -> Option<&mut Tab> {
        let index = self.current_index();
        self.open.get_mut(index)
    }

    fn current_index(&self) -> usize {
        let newest = self.open.iter().rposition(|tab| !tab.is_passed_over);
        newest.unwrap_or(0)
    }

    pub fn is_top_frame(&self, frame_id: &str) -> bool {
        self.open.iter().any(|tab| tab.id == frame_id)
    }

    pub fn by_top_frame(&mut self, frame_id: &str) -> Option<&mut Tab> {
        self.open.iter_mut().find(|tab| tab.id == frame_id)
    }

    pub fn by_session(&mut self, session: &Session) -> Option<&mut Tab> {
        self.open
            .iter_mut()
            .find(|tab| tab.session.id == session.id)
    }

    /// Makes the current tab count as leaving for a while, although no request has been seen yet.
    pub fn expect_navigation(&mut self) {
        self.navigation_expected_since = Some(Instant::now());
    }

    pub fn stop_expecting_navigation(&mut self) {
        self.navigation_expected_since = None;
    }

    /// Forgets the navigation that this request was for, if it was for one.
    pub fn cancel_navigation(&mut self, request_id: &str) {
        for tab in &mut self.open {
            tab.next_document
                .take_if(|next| next.request_id == request_id);
        }
    }

    /// Returns how far the current tab has loaded.
    pub fn load_state(&self) -> LoadState {
        if let Some(since) = self.navigation_expected_since
            && since.elapsed() < NAVIGATION_START_TIMEOUT
        {
            return LoadState::Leaving;
        }

        match self.current() {
            Some(tab) if tab.next_document.is_some() => LoadState::Leaving,
            Some(tab) => tab.load_state,
            None => LoadState::Done,
        }
    }
}
