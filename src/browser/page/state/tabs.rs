//! The tabs of a context, and how far each has loaded.

use std::time::Duration;

use serde::Deserialize;
use tokio::time::Instant;

use super::connection::Session;

/// A navigation that the page asked for may never start: a `mailto:` link, say, or a refused tab.
const NEVER_STARTED: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loading {
    /// Another document is on its way. Until it comes, the page answers no call.
    Leaving,
    Parsing(Instant),
    /// Parsed, with images and the like still to come.
    Parsed(Instant),
    Done,
}

pub struct Tab {
    pub session: Session,
    /// Also the id of its top frame.
    pub id: String,
    pub url: String,
    pub crashed: bool,
    /// Positions in the traffic.
    pub document: Option<usize>,
    pub next_document: Option<(String, usize)>,
    pub progress: Loading,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct History {
    pub current_index: usize,
    pub entries: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub id: i64,
    pub url: String,
    /// Before any redirect.
    #[serde(rename = "userTypedURL")]
    pub asked_for: String,
    pub transition_type: String,
}

#[derive(Default)]
pub struct Tabs {
    /// The route is in the last. When that closes, it is back in the one before.
    pub open: Vec<Tab>,
    /// When the page asked for a navigation or a tab that has not started yet.
    pub promised: Option<Instant>,
}

impl Tabs {
    pub fn add(&mut self, session: Session, id: &str, url: &str) {
        if !self.open.is_empty() {
            self.promised = Some(Instant::now());
        }
        let (id, url) = (id.to_owned(), url.to_owned());
        self.open.push(Tab {
            session,
            id,
            url,
            crashed: false,
            document: None,
            next_document: None,
            progress: Loading::Done,
        });
    }

    pub fn of_frame(&mut self, frame: &str) -> Option<&mut Tab> {
        self.open.iter_mut().find(|tab| tab.id == frame)
    }

    pub fn of_session(&mut self, session: &Session) -> Option<&mut Tab> {
        self.open
            .iter_mut()
            .find(|tab| tab.session.id == session.id)
    }

    pub fn loading(&self) -> Loading {
        let promised = self
            .promised
            .is_some_and(|since| since.elapsed() < NEVER_STARTED);
        match self.open.last() {
            Some(tab) if !promised && tab.next_document.is_none() => tab.progress,
            None if !promised => Loading::Done,
            _ => Loading::Leaving,
        }
    }
}
