//! The one browser that a process shares: started on first use, and replaced when it dies.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::Instant;

use super::cdp::browser::Browser;
use super::error::BrowserError;
use super::settings::Settings;

/// Keeps at most one browser running, and lends it to every context.
#[derive(Default)]
pub struct BrowserPool {
    current: Mutex<Option<PooledBrowser>>,
}

struct PooledBrowser {
    browser: Arc<Browser>,
    settings: Settings,
    last_used: Instant,
}

impl BrowserPool {
    /// Returns the running browser, or a new one if that has other settings or does not respond.
    pub(super) async fn get(&self, settings: &Settings) -> Result<Arc<Browser>, BrowserError> {
        let mut current = self.current.lock().await;
        if let Some(pooled) = current.as_mut()
            && pooled.settings == *settings
            && pooled.browser.is_responsive().await
        {
            pooled.last_used = Instant::now();
            return Ok(Arc::clone(&pooled.browser));
        }

        if let Some(pooled) = current.take() {
            pooled.close().await;
        }

        let browser = Browser::start(settings)
            .await
            .map_err(BrowserError::Start)?;
        let browser = Arc::new(browser);
        *current = Some(PooledBrowser {
            browser: Arc::clone(&browser),
            settings: settings.clone(),
            last_used: Instant::now(),
        });
        Ok(browser)
    }

    /// Starts the browser without waiting for it. If that fails, the first use tries again and
    /// reports why.
    pub fn start_in_background(self: &Arc<Self>, settings: &Settings) {
        let pool = Arc::clone(self);
        let settings = settings.clone();
        tokio::spawn(async move {
            let _ = pool.get(&settings).await;
        });
    }

    /// Starts the browser if necessary, and returns its product name and where it runs from.
    pub async fn describe(&self, settings: &Settings) -> Result<String, BrowserError> {
        let browser = self.get(settings).await?;
        let location = match &browser.process {
            Some(process) => process.program.display().to_string(),
            None => "remote".to_owned(),
        };
        Ok(format!("{} ({location})", browser.product))
    }

    /// Closes the browser if it has been idle for longer than `limit`, and returns whether it did.
    ///
    /// Idle time counts from when the browser was last asked for, or last found in use here.
    pub async fn close_if_idle_for(&self, limit: Duration) -> bool {
        let mut current = self.current.lock().await;
        if let Some(pooled) = current.as_mut()
            && pooled.is_in_use()
        {
            pooled.last_used = Instant::now();
        }

        let Some(idle) = current.take_if(|pooled| pooled.last_used.elapsed() > limit) else {
            return false;
        };
        idle.close().await;
        true
    }

    /// Closes the browser. The next use starts another.
    pub async fn close(&self) {
        let mut current = self.current.lock().await;
        if let Some(pooled) = current.take() {
            pooled.close().await;
        }
    }
}

impl PooledBrowser {
    fn is_in_use(&self) -> bool {
        Arc::strong_count(&self.browser) > 1
    }

    /// Ends the browser's process. A browser that a run still holds ends when that run drops it.
    async fn close(self) {
        let process = Arc::into_inner(self.browser).and_then(|browser| browser.process);
        if let Some(process) = process {
            process.kill().await;
        }
    }
}
