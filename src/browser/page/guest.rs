//! Joins a browser that a Playwright test drives, as a second client.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::context::BrowserContext;
use super::handle::{ElementHandle, Frame};
use super::options::ContextOptions;
use super::shared::SharedContext;
use super::state::context_state::ContextState;
use crate::browser::cdp::browser::Browser;
use crate::browser::error::BrowserError;
use crate::outcome::random_id;

const ATTACH_TIMEOUT: Duration = Duration::from_secs(10);
const EVENT_NAME_LENGTH: usize = 16;

/// An element that a locator of Playwright's matches.
pub struct MarkedElement {
    pub handle: ElementHandle,
    pub is_visible: bool,
}

/// Collects the elements that get an event of this name.
pub struct MarkListener {
    pub event: String,
    frames: Vec<Frame>,
}

impl MarkListener {
    pub async fn take(self) -> Result<Vec<MarkedElement>, BrowserError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Mark {
            id: u32,
            is_visible: bool,
        }

        let mut elements = Vec::new();
        for frame in &self.frames {
            let marks: Vec<Mark> = frame.call("takeMarks", json!([])).await?;
            elements.extend(marks.iter().map(|mark| MarkedElement {
                handle: frame.handle(mark.id),
                is_visible: mark.is_visible,
            }));
        }
        Ok(elements)
    }
}

impl BrowserContext {
    /// Joins the browser behind a relay's socket. Every tab of that browser counts as the context's.
    pub async fn join(socket: &Path, options: ContextOptions) -> Result<Self, BrowserError> {
        let browser = Arc::new(Browser::join(socket).await?);
        let options = ContextOptions {
            is_guest: true,
            ..options
        };
        let shared = Arc::new(SharedContext::new(
            browser,
            String::new(),
            options,
            ATTACH_TIMEOUT,
        ));

        // The tabs that are open already are reported at once, so the listener comes first.
        let session = &shared.browser.session;
        let listener = Arc::downgrade(&shared);
        session.add_listener(listener);
        session.watch_new_targets(shared.options.pauses_new_targets());
        Ok(Self { shared })
    }

    /// Makes the tab with this id the current one. It may have been opened only just now.
    pub async fn select_tab(&self, id: &str) -> Result<(), BrowserError> {
        let select = |state: &mut ContextState| state.tabs.select(id).then_some(());
        self.shared.wait_for(ATTACH_TIMEOUT, select).await
    }

    /// Starts to listen for marks in each frame of the current tab.
    pub async fn listen_for_marks(&self) -> Result<MarkListener, BrowserError> {
        let listener = MarkListener {
            event: random_id(EVENT_NAME_LENGTH),
            frames: self.frames().await?,
        };
        for frame in &listener.frames {
            frame.run("expectMarks", json!([listener.event])).await?;
        }
        Ok(listener)
    }
}
