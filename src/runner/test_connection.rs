//! The connection to a Playwright test that is observed.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;

use super::fault::Fault;
use super::query::to_query;
use crate::browser::{BrowserContext, BrowserError, ElementHandle, MarkedElement};
use crate::locator::syntax::Target;
use crate::outcome::Cause;
use crate::playwright::{Command, Connection, Done, TestMessage, render_links};
use crate::template::Scope;

/// How long Playwright may take to say what a locator matches.
const FIND_TIMEOUT: Duration = Duration::from_secs(20);

/// Commands a test that is waiting, and finds elements with Playwright's own engine.
pub struct TestConnection {
    connection: tokio::sync::Mutex<Connection>,

    /// A message that came in place of an answer, because the test ran out of time meanwhile.
    interruption: Mutex<Option<TestMessage>>,

    /// Whether the test waits for a command, and owes no answer.
    is_waiting: AtomicBool,

    /// Chromium's id for the page of the test's latest call.
    tab: Mutex<Option<String>>,
}

impl TestConnection {
    pub fn new(connection: Connection) -> Self {
        Self {
            connection: connection.into(),
            interruption: Mutex::default(),
            is_waiting: AtomicBool::new(false),
            tab: Mutex::default(),
        }
    }

    /// Waits until the test makes a call or closes a page. Returns `None` if it has gone.
    pub async fn next_message(&self) -> Option<TestMessage> {
        let mut message = self.interruption.lock().take();

        // An answer that was given up on may still come.
        while matches!(message, None | Some(TestMessage::Done(_))) {
            message = Some(self.connection.lock().await.receive().await?);
        }
        if let Some(TestMessage::Call(call)) = &message
            && call.tab.is_some()
        {
            self.tab.lock().clone_from(&call.tab);
        }
        self.is_waiting.store(true, Ordering::Relaxed);
        message
    }

    /// Sends a command that lets the test go on.
    pub async fn release(&self, command: &Command) {
        self.is_waiting.store(false, Ordering::Relaxed);
        self.connection.lock().await.send(command).await;
    }

    /// Sends any other command, and waits for its answer.
    pub async fn ask(&self, command: &Command) -> Result<Done, Fault> {
        if !self.is_waiting.swap(false, Ordering::Relaxed) {
            return Err(Fault::Hung);
        }

        let mut connection = self.connection.lock().await;
        connection.send(command).await;
        match connection.receive().await {
            Some(TestMessage::Done(done)) => {
                self.is_waiting.store(true, Ordering::Relaxed);
                Ok(done)
            }
            Some(message) => {
                *self.interruption.lock() = Some(message);
                Err(Fault::RunTimedOut)
            }
            None => Err(Fault::Internal(
                Cause::Browser,
                "the test has gone".to_owned(),
            )),
        }
    }

    pub async fn ask_within(&self, command: &Command, timeout: Duration) -> Result<Done, Fault> {
        let answer = tokio::time::timeout(timeout, self.ask(command)).await;
        answer.unwrap_or(Err(Fault::Hung))
    }

    /// Makes the page of the test's latest call the current one.
    pub async fn select_tab(&self, page: &BrowserContext) -> Result<(), BrowserError> {
        let tab = self.tab.lock().clone();
        page.select_tab(&tab.ok_or(BrowserError::Stale)?).await
    }

    /// Returns what a locator matches, hidden elements too. With no `links`, it is the call's own.
    pub async fn find(
        &self,
        page: &BrowserContext,
        links: Option<Value>,
    ) -> Result<Vec<MarkedElement>, Fault> {
        self.select_tab(page).await?;
        let listener = page.listen_for_marks().await?;
        let event = listener.event.clone();

        // Playwright fails this if the page is leaving, or if it cannot read the selector.
        let done = self
            .ask_within(&Command::Find { links, event }, FIND_TIMEOUT)
            .await?;
        match done.error {
            Some(_) => Err(Fault::Missing),
            None => Ok(listener.take().await?),
        }
    }

    /// Returns what Playwright matches for a target. A hidden element counts only beside a visible
    /// one, where it makes the locator ambiguous.
    pub async fn find_target(
        &self,
        page: &BrowserContext,
        target: &Target,
        scope: &Scope,
    ) -> Result<Vec<ElementHandle>, Fault> {
        let links = render_links(target, scope).ok_or(Fault::Missing)?;

        // A test that hangs cannot be asked. Playwright sees the target in the trial that uses it.
        if !self.is_waiting.load(Ordering::Relaxed) {
            return Ok(page.find(&to_query(target, scope)?).await?);
        }
        Ok(if_any_is_visible(self.find(page, Some(links)).await?))
    }
}

/// Returns the handles of all the matches, or none if all are hidden.
pub fn if_any_is_visible(matches: Vec<MarkedElement>) -> Vec<ElementHandle> {
    if !matches.iter().any(|element| element.is_visible) {
        return Vec::new();
    }
    matches.into_iter().map(|element| element.handle).collect()
}
