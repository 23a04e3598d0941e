//! A fresh profile with its tabs: what one attempt runs in. Dropping it closes them.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use chromiumoxide::Command;
use chromiumoxide::cdp::browser_protocol::input::DragData;
use chromiumoxide::cdp::browser_protocol::page::{
    GetFrameTreeParams, GetNavigationHistoryParams, NavigateParams, NavigateToHistoryEntryParams,
    ReloadParams,
};
use chromiumoxide::cdp::browser_protocol::target::{
    CreateBrowserContextParams, CreateTargetParams, DisposeBrowserContextParams,
};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::json;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};
use url::Url;

use super::capture::Download;
use super::connection::Session;
use super::interfaces::Fetched;
use super::pool::Browser;
use super::tabs::{History, Tabs};
use super::traffic::Traffic;
use super::watch::Report;
use super::world::World;
use super::{BrowserError, Browsers, Exchange, Gate, Loading, Settings, SocketMessage};

const SETUP: Duration = Duration::from_secs(30);
/// The bounds of a pause between two looks at a page.
const SHORTEST_PAUSE: Duration = Duration::from_millis(8);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

type UrlTest = Arc<dyn Fn(&Url) -> bool + Send + Sync>;

#[derive(Default)]
pub struct Options {
    /// With none, the window decides.
    pub viewport: Option<(u16, u16)>,
    pub locale: Option<String>,
    pub timezone: Option<String>,
    pub proxy: Option<Url>,
    /// Added to the requests for which `is_own` holds.
    pub headers: Vec<(String, String)>,
    pub is_own: Option<UrlTest>,
    /// Whether requests are held from the start, for a [`Gate`]. That costs time, so it is off by default.
    pub gated: bool,
    /// Whether large replies are kept too, for [`Context::json_calls`].
    pub keeps_replies: bool,
    /// A person is at the window, and answers its dialogs.
    pub attended: bool,
}

impl Options {
    fn intercepts(&self) -> bool {
        self.gated
            || !self.headers.is_empty()
            || self
                .proxy
                .as_ref()
                .is_some_and(|proxy| !proxy.username().is_empty())
    }
}

/// What the page has said, each with the number of actions before it.
#[derive(Clone, Debug, Default)]
pub struct Notices {
    pub console_errors: Vec<(usize, String)>,
    pub exceptions: Vec<(usize, String)>,
    /// Questions that were answered with no.
    pub dismissed: Vec<(usize, String)>,
}

pub struct Context(pub(super) Arc<Inner>);

pub(super) struct Inner {
    pub browser: Arc<Browser>,
    pub id: String,
    pub options: Options,
    pub changed: Notify,
    state: Mutex<State>,
}

#[derive(Default)]
pub(super) struct State {
    pub deadline: Duration,
    pub sessions: HashMap<String, Session>,
    pub frames: HashSet<String>,
    /// Frames in another process, which have sessions of their own.
    pub remote_frames: HashMap<String, Session>,
    pub worlds: HashMap<String, Arc<World>>,
    pub tabs: Tabs,
    pub traffic: Traffic,
    pub fetched: Vec<Fetched>,
    pub notices: Notices,
    pub accept_dialogs: bool,
    /// We are navigating away ourselves, so a page that asks whether to leave has its answer.
    pub is_leaving: bool,
    /// Requests are held on their way out.
    pub intercepts: bool,
    pub gate: Option<Gate>,
    /// Every request is answered with an empty page.
    pub blank: bool,
    pub authenticated: HashSet<String>,
    pub downloads: Vec<Download>,
    pub chooser: Option<(Session, i64)>,
    pub dragged: Option<DragData>,
    pub reports: Vec<Report>,
}

impl Inner {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn ask<T: DeserializeOwned>(
        &self,
        session: &Session,
        command: &impl Command,
    ) -> Result<T, BrowserError> {
        let deadline = self.state().deadline;
        session.call(command, deadline).await
    }

    /// The current tab's session and id.
    pub fn tab(&self) -> Result<(Session, String), BrowserError> {
        match self.state().tabs.open.last() {
            _ if self.browser.session.has_ended() => Err(BrowserError::Ended),
            Some(tab) if tab.crashed => Err(BrowserError::Crashed),
            Some(tab) => Ok((tab.session.clone(), tab.id.clone())),
            None => Err(BrowserError::Stale),
        }
    }

    /// Sends input or a navigation to the current tab, which may well close as a result.
    pub async fn tell(&self, command: &impl Command) -> Result<(), BrowserError> {
        match self
            .ask::<IgnoredAny>(&self.tab()?.0, command)
            .await
            .map_err(BrowserError::or_stale)
        {
            Ok(_) | Err(BrowserError::Stale) => Ok(()),
            Err(error) => Err(error),
        }
    }
}

impl Context {
    pub async fn open(
        browsers: &Browsers,
        settings: &Settings,
        options: Options,
    ) -> Result<Self, BrowserError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Created {
            browser_context_id: String,
        }
        let browser = browsers.get(settings).await?;
        let create = CreateBrowserContextParams {
            dispose_on_detach: Some(true),
            proxy_server: options.proxy.as_ref().map(|proxy| {
                format!(
                    "{}://{}",
                    proxy.scheme(),
                    &proxy[url::Position::BeforeHost..url::Position::AfterPort]
                )
            }),
            proxy_bypass_list: options.proxy.as_ref().map(|_| "<-loopback>".into()),
            ..Default::default()
        };
        let Created {
            browser_context_id: id,
        } = browser.session.call(&create, SETUP).await?;
        let tab = CreateTargetParams {
            browser_context_id: Some(id.clone().into()),
            ..CreateTargetParams::new("about:blank")
        };
        let state = Mutex::new(State {
            deadline: SETUP,
            intercepts: options.intercepts(),
            ..State::default()
        });
        let context = Self(Arc::new(Inner {
            browser,
            id,
            options,
            changed: Notify::new(),
            state,
        }));
        let session = &context.0.browser.session;
        session.listen(Arc::downgrade(&context.0) as _);
        context.receive_downloads();
        session.call::<IgnoredAny>(&tab, SETUP).await?;
        context
            .until(SETUP, |state| state.tabs.open.first().map(drop))
            .await?;
        // Events are lost if the first navigation overtakes the tab's set-up, so wait for its process to answer.
        context.0.tell(&GetFrameTreeParams::default()).await?;
        Ok(context)
    }

    /// How long any one call may take from now on.
    pub fn set_deadline(&self, deadline: Duration) {
        self.0.state().deadline = deadline;
    }

    /// Requests from here to [`Self::end_action`] are this action's.
    pub fn begin_action(&self, number: usize, accept_dialogs: bool) {
        let mut state = self.0.state();
        (state.traffic.action, state.traffic.acting) = (number, true);
        (state.accept_dialogs, state.is_leaving) = (accept_dialogs, false);
    }

    pub fn end_action(&self) {
        self.0.state().traffic.acting = false;
    }

    /// Starts a navigation. [`Self::loading`] follows it.
    pub async fn navigate(&self, url: &Url) -> Result<(), BrowserError> {
        self.0.state().is_leaving = true;
        self.0.tell(&NavigateParams::new(url.as_str())).await
    }

    /// Moves through the history, where 0 reloads. It says whether there was anywhere to go.
    pub async fn travel(&self, by: isize) -> Result<bool, BrowserError> {
        let history = self.history().await?;
        let entry = history
            .current_index
            .checked_add_signed(by)
            .and_then(|at| history.entries.get(at));
        let Some(entry) = entry.filter(|entry| entry.url != "about:blank") else {
            return Ok(false);
        };
        self.0.state().tabs.promised = Some(Instant::now());
        self.0.state().is_leaving = true;
        match by {
            0 => self.0.tell(&ReloadParams::default()).await?,
            _ => {
                self.0
                    .tell(&NavigateToHistoryEntryParams::new(entry.id))
                    .await?
            }
        }
        Ok(true)
    }

    pub(super) async fn history(&self) -> Result<History, BrowserError> {
        self.0
            .ask(&self.0.tab()?.0, &GetNavigationHistoryParams::default())
            .await
    }

    pub fn loading(&self) -> Loading {
        self.0.state().tabs.loading()
    }

    /// The current tab's address. There is none once the last tab has closed.
    pub fn url(&self) -> Option<Url> {
        self.0
            .state()
            .tabs
            .open
            .last()
            .and_then(|tab| tab.url.parse().ok())
    }

    /// The request that brought the current page.
    pub fn document(&self) -> Option<Exchange> {
        let state = self.0.state();
        Some(state.traffic.exchanges[state.tabs.open.last()?.document?].clone())
    }

    pub fn traffic<T>(&self, read: impl FnOnce(&[Exchange]) -> T) -> T {
        read(&self.0.state().traffic.exchanges)
    }

    pub fn socket_messages(&self) -> Vec<SocketMessage> {
        self.0.state().traffic.socket_messages.clone()
    }

    pub fn has_workers(&self) -> bool {
        self.0.state().traffic.has_workers
    }

    pub fn notices(&self) -> Notices {
        self.0.state().notices.clone()
    }

    /// Fails if the browser or the page's process has died.
    pub fn check_alive(&self) -> Result<(), BrowserError> {
        self.0.tab().map(drop).or_else(|error| {
            if matches!(error, BrowserError::Stale) {
                Ok(())
            } else {
                Err(error)
            }
        })
    }

    /// Tells a hung page from a hung browser.
    pub async fn browser_answers(&self) -> bool {
        self.0.browser.answers().await
    }

    /// Returns at the next event of the browser's.
    pub async fn next_event(&self) {
        let _ = timeout(LONGEST_PAUSE / 4, self.0.changed.notified()).await;
    }

    /// Returns when the page is worth another look: something has loaded, or its content has changed.
    pub async fn next_change(&self) {
        let in_page = async {
            let world = self.0.top_world().await?;
            world
                .call::<IgnoredAny>(
                    &self.0,
                    "changed",
                    json!([LONGEST_PAUSE.as_millis() as u64]),
                )
                .await
        };
        let either = async {
            tokio::select! {
                () = self.0.changed.notified() => {}
                _ = in_page => {}
            }
        };
        let _ = tokio::join!(timeout(LONGEST_PAUSE, either), sleep(SHORTEST_PAUSE));
    }

    pub(super) async fn until<T>(
        &self,
        limit: Duration,
        holds: impl Fn(&mut State) -> Option<T>,
    ) -> Result<T, BrowserError> {
        let deadline = Instant::now() + limit;
        loop {
            self.check_alive()?;
            if let Some(value) = holds(&mut self.0.state()) {
                return Ok(value);
            }
            if Instant::now() > deadline {
                return Err(BrowserError::TimedOut);
            }
            self.next_event().await;
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.0
            .browser
            .session
            .post(&DisposeBrowserContextParams::new(self.0.id.clone()));
    }
}
