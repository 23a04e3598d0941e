//! Saves the session of an execution that ends before it can do so itself.
//!
//! That happens when the process is asked to stop, or when a caller cancels its job. A site that
//! has renewed a cookie may refuse the old one, so losing the new one would end the session.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;

use crate::browser::{BrowserContext, StorageState};
use crate::runner::fault::Fault;
use crate::runner::http::cookies::{self, ReceivedCookies};
use crate::runner::run_context::RunContext;
use crate::runner::site_client::SiteClient;

/// How long the exit of the process waits for the sessions to be saved.
const SAVE_TIMEOUT: Duration = Duration::from_secs(3);

/// The task of each [`SessionGuard`].
static GUARD_TASKS: LazyLock<TaskTracker> = LazyLock::new(TaskTracker::new);

/// Cancelled when the process is about to exit.
static EXITING: LazyLock<CancellationToken> = LazyLock::new(CancellationToken::new);

/// Saves the session of every execution that has not done so, and waits for that.
///
/// Call this once, before the browsers are closed and the process exits.
pub async fn save_interrupted_sessions() {
    EXITING.cancel();
    GUARD_TASKS.close();

    let saved = tokio::time::timeout(SAVE_TIMEOUT, GUARD_TASKS.wait()).await;
    if saved.is_err() {
        tracing::warn!("the session of an interrupted run was not saved in time");
    }
}

/// Saves an execution's session if it is dropped, or the process exits, before [`Self::disarm`].
pub struct SessionGuard {
    disarmed: CancellationToken,

    _interrupt_on_drop: DropGuard,
}

impl SessionGuard {
    /// Starts to guard the session called `name`, which `client` has loaded as `initial`.
    pub fn start(
        run_context: &RunContext,
        name: &str,
        initial: &StorageState,
        client: &SiteClient,
    ) -> Self {
        let session = OpenSession {
            run_context: run_context.clone(),
            name: name.to_owned(),
            initial: initial.clone(),
            page: client.page.clone(),
            received_cookies: Arc::clone(&client.http.received_cookies),
        };
        let disarmed = CancellationToken::new();
        let interrupted = EXITING.child_token();

        GUARD_TASKS.spawn(session.save_if_interrupted(interrupted.clone(), disarmed.clone()));
        Self {
            disarmed,
            _interrupt_on_drop: interrupted.drop_guard(),
        }
    }

    /// Notes that the execution has saved the session itself.
    pub fn disarm(&self) {
        self.disarmed.cancel();
    }
}

/// What is needed to save a session after its execution is gone.
struct OpenSession {
    run_context: RunContext,

    name: String,

    /// The session as it was loaded.
    initial: StorageState,

    /// Holding the page keeps its browser context open, and so keeps its cookies.
    page: Option<Arc<BrowserContext>>,

    received_cookies: ReceivedCookies,
}

impl OpenSession {
    async fn save_if_interrupted(
        self,
        interrupted: CancellationToken,
        disarmed: CancellationToken,
    ) {
        interrupted.cancelled().await;
        if disarmed.is_cancelled() {
            return;
        }

        if let Err(fault) = self.save().await {
            tracing::warn!("the session `{}` was not saved: {fault}", self.name);
        }
    }

    /// Saves the cookies first, because a page that hangs does not give its local storage.
    async fn save(&self) -> Result<(), Fault> {
        self.save_cookies().await?;

        // Reading local storage leaves the current page, so the execution must be gone.
        if let Some(page) = &self.page
            && Arc::strong_count(page) == 1
        {
            self.save_local_storage(page).await?;
        }
        Ok(())
    }

    async fn save_cookies(&self) -> Result<(), Fault> {
        let mut current = self.initial.clone();
        if let Some(page) = &self.page {
            current.cookies = page.cookies().await?;
        }
        let received = self.received_cookies.lock().clone();
        for cookie in received {
            cookies::store(&mut current.cookies, cookie);
        }
        self.save_changes(&current).await
    }

    async fn save_local_storage(&self, page: &BrowserContext) -> Result<(), Fault> {
        page.set_gate(None);
        let current = StorageState {
            origins: page.storage_state(&self.initial).await?.origins,
            ..self.initial.clone()
        };
        self.save_changes(&current).await
    }

    async fn save_changes(&self, current: &StorageState) -> Result<(), Fault> {
        if *current == self.initial || self.run_context.is_preview_deployment {
            return Ok(());
        }
        let sessions = self.run_context.sessions();
        sessions
            .save_changes(&self.name, &self.initial, current)
            .await
    }
}
