//! The part of a context that its element handles and the connection's event loop share.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use chromiumoxide::Command;
use parking_lot::{Mutex, MutexGuard};
use serde::de::{DeserializeOwned, IgnoredAny};
use tokio::sync::Notify;
use tokio::time::Instant;

use super::options::ContextOptions;
use super::state::context_state::ContextState;
use super::world::World;
use crate::browser::cdp::browser::Browser;
use crate::browser::cdp::connection::Session;
use crate::browser::error::BrowserError;

/// The longest wait for an event, after which a waiter looks at the state anyway.
const MAX_EVENT_WAIT: Duration = Duration::from_millis(25);

/// A context's state, with the means to call its browser.
pub struct SharedContext {
    pub browser: Arc<Browser>,

    /// The browser's id for the context.
    pub id: String,

    pub options: ContextOptions,

    /// Notified after each event that belongs to the context.
    pub changed: Notify,

    state: Mutex<ContextState>,
}

/// The tab in which steps act.
pub struct CurrentTab {
    pub session: Session,

    /// The tab's target id, which is also the id of its top frame.
    pub id: String,
}

impl SharedContext {
    pub fn new(
        browser: Arc<Browser>,
        id: String,
        options: ContextOptions,
        call_timeout: Duration,
    ) -> Self {
        let mut state = ContextState {
            call_timeout,
            ..ContextState::default()
        };
        state.interception.is_enabled = options.needs_interception();
        state.traffic.keeps_headers = options.is_traced;

        Self {
            browser,
            id,
            options,
            changed: Notify::new(),
            state: Mutex::new(state),
        }
    }

    /// Locks the state. No event or response is delivered until the guard is dropped.
    pub fn state(&self) -> MutexGuard<'_, ContextState> {
        self.state.lock()
    }

    /// Returns whether a target of the browser context with this id is one of ours.
    pub fn owns(&self, context_id: Option<&String>) -> bool {
        self.options.is_guest || context_id == Some(&self.id)
    }

    pub fn call_timeout(&self) -> Duration {
        self.state().call_timeout
    }

    /// Returns the folder for the context's downloads. A remote browser has none that we can read.
    pub fn download_folder(&self) -> Option<PathBuf> {
        let process = self.browser.process.as_ref()?;
        Some(process.profile.path().join("downloads").join(&self.id))
    }

    /// Returns the current tab, or the reason why there is none to use.
    pub fn current_tab(&self) -> Result<CurrentTab, BrowserError> {
        if self.browser.session.is_disconnected() {
            return Err(BrowserError::Ended);
        }

        let state = self.state();
        let tab = state.tabs.current().ok_or(BrowserError::Stale)?;
        if tab.has_crashed {
            return Err(BrowserError::Crashed);
        }
        Ok(CurrentTab {
            session: tab.session.clone(),
            id: tab.id.clone(),
        })
    }

    /// Fails if the browser or the current tab's process has died. Having no tab is not an error.
    pub fn check_alive(&self) -> Result<(), BrowserError> {
        match self.current_tab() {
            Ok(_) | Err(BrowserError::Stale) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Sends a command to `session`, and waits for the response within the context's timeout.
    pub async fn call<T: DeserializeOwned>(
        &self,
        session: &Session,
        command: &impl Command,
    ) -> Result<T, BrowserError> {
        session.call(command, self.call_timeout()).await
    }

    /// Sends a command to the browser itself, and waits for the response.
    pub async fn call_browser<T: DeserializeOwned>(
        &self,
        command: &impl Command,
    ) -> Result<T, BrowserError> {
        self.call(&self.browser.session, command).await
    }

    /// Sends input or a navigation to the current tab, and waits until it has been handled.
    ///
    /// The tab may well close as a result, so that is not an error.
    pub async fn act_on_tab(&self, command: &impl Command) -> Result<(), BrowserError> {
        let tab = self.current_tab()?;
        let response = self.call::<IgnoredAny>(&tab.session, command).await;
        match response.map_err(BrowserError::stale_if_gone) {
            Ok(_) | Err(BrowserError::Stale) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Returns the isolated world in a frame's document, and creates it on first use.
    pub async fn world(
        &self,
        session: Session,
        frame_id: String,
    ) -> Result<Arc<World>, BrowserError> {
        if let Some(world) = self.state().targets.usable_world(&session, &frame_id) {
            return Ok(world);
        }

        let world = World::create(session, frame_id.clone(), self.call_timeout())
            .await
            .map_err(BrowserError::stale_if_gone)?;
        let world = Arc::new(world);
        self.state()
            .targets
            .worlds
            .insert(frame_id, Arc::clone(&world));
        Ok(world)
    }

    /// Waits for the context's next event, but only briefly.
    pub async fn next_event(&self) {
        let _ = tokio::time::timeout(MAX_EVENT_WAIT, self.changed.notified()).await;
    }

    /// Waits until `poll` finds a value in the state, and returns that value.
    pub async fn wait_for<T>(
        &self,
        timeout: Duration,
        poll: impl Fn(&mut ContextState) -> Option<T>,
    ) -> Result<T, BrowserError> {
        let deadline = Instant::now() + timeout;
        loop {
            self.check_alive()?;
            if let Some(value) = poll(&mut self.state()) {
                return Ok(value);
            }
            if Instant::now() > deadline {
                return Err(BrowserError::TimedOut);
            }
            self.next_event().await;
        }
    }

    /// Waits until `condition` holds for the state.
    pub async fn wait_until(
        &self,
        timeout: Duration,
        condition: impl Fn(&ContextState) -> bool,
    ) -> Result<(), BrowserError> {
        self.wait_for(timeout, |state| condition(state).then_some(()))
            .await
    }
}
