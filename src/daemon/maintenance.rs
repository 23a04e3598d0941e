//! What each process does for its own machine, whether or not it leads.

use std::time::Duration;

use tokio::time::sleep;

use super::pacing::repeat;
use super::state::DaemonState;
use super::tasks::Task;
use crate::browser::BrowserPool;
use crate::clock;

const BROWSER_IDLE_TIMEOUT: Duration = Duration::from_secs(20);
const BROWSER_POLL_INTERVAL: Duration = Duration::from_secs(5);

/// Closes the browser whenever it has not been used for a while.
pub async fn close_idle_browser(browsers: &BrowserPool) {
    loop {
        sleep(BROWSER_POLL_INTERVAL).await;
        if browsers.close_if_idle_for(BROWSER_IDLE_TIMEOUT).await {
            release_free_memory();
        }
    }
}

/// Returns freed memory to the system. glibc would keep it for runs that may be a day away.
fn release_free_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it takes no pointer, and any thread may call it at any time.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Keeps removing old evidence on a machine that does not lead, and so does not prune the store.
pub async fn prune_local_files(state: &DaemonState) {
    let prune = || async {
        Ok(state
            .services()
            .retention()
            .prune_local_files(clock::now())
            .await?)
    };
    repeat("remove old evidence", Task::Prune.interval(), prune).await;
}
