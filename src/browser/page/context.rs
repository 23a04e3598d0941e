//! Opens and closes a context, and reads what it has recorded.

use std::sync::Arc;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::page::GetFrameTreeParams;
use chromiumoxide::cdp::browser_protocol::target::{
    CreateTargetParams, DisposeBrowserContextParams,
};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use url::Url;

use super::handle::Frame;
use super::options::ContextOptions;
use super::shared::SharedContext;
use super::state::dialogs::{DialogAnswer, DialogPolicy};
use super::state::exchange::{Exchange, SocketMessage};
use super::state::interception::Gate;
use super::state::notices::Notices;
use super::state::tabs::LoadState;
use super::{frames, intercept, setup};
use crate::browser::error::BrowserError;
use crate::browser::pool::BrowserPool;
use crate::browser::settings::Settings;

const SETUP_TIMEOUT: Duration = Duration::from_secs(30);

// The bounds of the pause between two looks at a page.
const MIN_POLL_INTERVAL: Duration = Duration::from_millis(8);
const MAX_POLL_INTERVAL: Duration = Duration::from_millis(100);

/// A fresh browser profile with its tabs, in which one attempt runs. Dropping it closes the tabs.
///
/// Every method acts on the current tab, which is the newest one that is on the site.
pub struct BrowserContext {
    pub(super) shared: Arc<SharedContext>,
}

impl BrowserContext {
    /// Opens a context with one blank tab, and starts the browser if it is not running.
    pub async fn open(
        pool: &BrowserPool,
        settings: &Settings,
        options: ContextOptions,
    ) -> Result<Self, BrowserError> {
        let browser = pool.get(settings).await?;
        let id = setup::create_context(&browser, &options, SETUP_TIMEOUT).await?;

        // From here on, an error drops the context, which disposes of it in the browser.
        let context = Self {
            shared: Arc::new(SharedContext::new(browser, id, options, SETUP_TIMEOUT)),
        };
        let shared = &context.shared;
        let listener = Arc::downgrade(shared);
        shared.browser.session.add_listener(listener);
        setup::configure_downloads(shared);
        setup::configure_clipboard(shared);

        let first_tab = CreateTargetParams {
            browser_context_id: Some(shared.id.clone().into()),
            ..CreateTargetParams::new("about:blank")
        };
        shared.call_browser::<IgnoredAny>(&first_tab).await?;
        shared
            .wait_until(SETUP_TIMEOUT, |state| state.tabs.current().is_some())
            .await?;

        // Events are lost if the first navigation overtakes the tab's set-up, so wait for the
        // tab's process to answer something.
        shared.act_on_tab(&GetFrameTreeParams::default()).await?;
        Ok(context)
    }

    /// Sets how long any one call to the browser may take.
    pub fn set_call_timeout(&self, timeout: Duration) {
        self.shared.state().call_timeout = timeout;
    }

    /// Sets the gate that requests must pass. The first gate starts the interception of requests,
    /// unless the options already have.
    pub fn set_gate(&self, gate: Option<Gate>) {
        let mut state = self.shared.state();
        if gate.is_some() && !state.interception.is_enabled {
            state.interception.is_enabled = true;
            for session in state.targets.sessions.values() {
                intercept::enable(session);
            }
        }
        state.interception.gate = gate;
    }

    /// Starts an action. The requests from here until it ends count as caused by it.
    pub fn start_action(&self, number: usize, dialog_answer: DialogAnswer) {
        let mut state = self.shared.state();
        state.traffic.action = number;
        state.traffic.is_acting = true;
        state.dialogs = DialogPolicy {
            answer: dialog_answer,
            ..DialogPolicy::default()
        };
    }

    /// Ends the action that [`Self::start_action`] started.
    pub fn end_action(&self) {
        self.shared.state().traffic.is_acting = false;
    }

    /// Returns how far the current tab has loaded.
    pub fn load_state(&self) -> LoadState {
        self.shared.state().tabs.load_state()
    }

    /// Returns the current tab's URL, or `None` once the last tab has closed.
    pub fn url(&self) -> Option<Url> {
        let state = self.shared.state();
        let url = match state.tabs.current() {
            Some(tab) => &tab.url,
            // A test closes its tab as a matter of course, and that takes it nowhere.
            None if self.shared.options.is_guest => &state.tabs.last_closed_url,
            None => return None,
        };
        url.parse().ok()
    }

    /// Returns the request that brought the current page.
    pub fn document(&self) -> Option<Exchange> {
        self.shared.state().current_document().cloned()
    }

    /// Calls `read` with all requests so far. The context is locked meanwhile, so `read` must not
    /// call it.
    pub fn with_traffic<T>(&self, read: impl FnOnce(&[Exchange]) -> T) -> T {
        read(&self.shared.state().traffic.exchanges)
    }

    /// Returns the latest messages that the page sent over WebSockets, oldest first.
    pub fn socket_messages(&self) -> Vec<SocketMessage> {
        self.shared.state().traffic.socket_messages.clone()
    }

    /// Returns whether the page has started a worker, whose requests are not in the traffic.
    pub fn has_workers(&self) -> bool {
        self.shared.state().traffic.has_workers
    }

    /// Returns the latest console errors, uncaught exceptions and dismissed dialogs.
    pub fn notices(&self) -> Notices {
        self.shared.state().notices.clone()
    }

    /// Fails if the browser or the page's process has died.
    pub fn check_alive(&self) -> Result<(), BrowserError> {
        self.shared.check_alive()
    }

    /// Returns whether the browser itself responds, which tells a hung page from a hung browser.
    pub async fn is_browser_responsive(&self) -> bool {
        self.shared.browser.is_responsive().await
    }

    /// Waits for the browser's next event, but only briefly.
    pub async fn next_event(&self) {
        self.shared.next_event().await;
    }

    /// Waits until the page is worth another look, because something has loaded or its content has
    /// changed. The wait is always short.
    pub async fn next_change(&self) {
        let max_wait_ms = MAX_POLL_INTERVAL.as_millis() as u64;
        let event_or_mutation = async {
            tokio::select! {
                () = self.shared.changed.notified() => {}
                _ = self.call_top_frame::<IgnoredAny>("waitForChange", json!([max_wait_ms])) => {}
            }
        };

        let _ = tokio::join!(
            tokio::time::timeout(MAX_POLL_INTERVAL, event_or_mutation),
            tokio::time::sleep(MIN_POLL_INTERVAL),
        );
    }

    pub(super) async fn top_frame(&self) -> Result<Frame, BrowserError> {
        Frame::top(&self.shared).await
    }

    /// Calls a function of the page scripts in the current tab's own document.
    pub(super) async fn call_top_frame<T: DeserializeOwned>(
        &self,
        function: &str,
        arguments: Value,
    ) -> Result<T, BrowserError> {
        self.top_frame().await?.call(function, arguments).await
    }

    /// Returns the current tab's top frame, and then each visible frame in the order of the page.
    pub(super) async fn frames(&self) -> Result<Vec<Frame>, BrowserError> {
        frames::with_descendants(self.top_frame().await?).await
    }
}

impl Drop for BrowserContext {
    fn drop(&mut self) {
        if self.shared.options.is_guest {
            return;
        }
        let dispose = DisposeBrowserContextParams::new(self.shared.id.clone());
        self.shared.browser.session.send(&dispose);
    }
}
