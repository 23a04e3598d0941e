//! Lets a person sign in at a browser window, and saves the result as a session.

use std::time::Duration;

use url::Url;

use super::sessions::Sessions;
use crate::browser::{BrowserContext, ContextOptions, Settings};
use crate::runner::fault::Fault;
use crate::runner::run_context::RunContext;

const POLL_INTERVAL: Duration = Duration::from_millis(300);

impl Sessions<'_> {
    /// Opens a window at `url`, and saves its session when `done` resolves or the window is closed.
    ///
    /// Returns the number of cookies that were saved.
    pub async fn record(
        run_context: &RunContext,
        name: &str,
        url: &Url,
        done: impl Future<Output = ()>,
    ) -> Result<usize, Fault> {
        let sessions = run_context.sessions();
        let mut state = sessions.load(name).await?.unwrap_or_default();

        let window = open_window(run_context).await?;
        window.restore_storage_state(&state).await?;
        window.navigate(url).await?;

        // A closed window has nothing left to read, so it is read while the person works.
        tokio::pin!(done);
        loop {
            let is_done = tokio::time::timeout(POLL_INTERVAL, &mut done).await.is_ok();
            let is_over = is_done || window.url().is_none() || window.check_alive().is_err();
            let _ = window.update_storage_state(&mut state).await;
            if is_over {
                break;
            }
        }

        sessions.save(name, &state).await?;
        Ok(state.cookies.len())
    }
}

async fn open_window(run_context: &RunContext) -> Result<BrowserContext, Fault> {
    let settings = Settings {
        headed: true,
        ..run_context.browser.clone()
    };
    let options = ContextOptions {
        proxy: run_context.proxy.clone(),
        attended: true,
        ..ContextOptions::default()
    };
    Ok(BrowserContext::open(&run_context.browsers, &settings, options).await?)
}
