//! How often the daemon repeats its work, so that it stays light with many skills or none.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::services::ServiceError;
use crate::store::Store;

/// How often an active daemon looks for work.
pub const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// Even a store that has not changed is read this often.
pub const MAX_IDLE_INTERVAL: Duration = Duration::from_secs(10);

/// It is shorter than the silence after which a daemon counts as stuck, and its gauges as gone.
const MAX_COOL_DOWN: Duration = Duration::from_secs(20);

/// An idle daemon waits for the time since the store's last change, divided by this.
const IDLE_DIVISOR: u32 = 10;

/// Returns how long to wait after work that began at `started`, so that the work takes one part in
/// `parts` of the time.
pub fn cool_down(started: Instant, parts: u32) -> Duration {
    (started.elapsed() * (parts - 1)).min(MAX_COOL_DOWN)
}

/// Extends a wait of [`POLL_INTERVAL`], by more the longer the store has not changed.
///
/// Work that falls due in an unchanged store was scheduled by its last commit. So the work is late
/// by at most a tenth of its own delay.
pub async fn wait_while_idle(store: &Store) {
    let started = Instant::now();
    loop {
        let idle_interval = (store.last_change().elapsed() / IDLE_DIVISOR).min(MAX_IDLE_INTERVAL);
        if started.elapsed() + POLL_INTERVAL >= idle_interval {
            return;
        }
        sleep(POLL_INTERVAL).await;
    }
}

/// Repeats `work` for ever, with `interval` between one time and the next.
///
/// An error is logged as "cannot `description`", and only once while it stays the same.
pub async fn repeat<F>(description: &str, interval: Duration, work: impl Fn() -> F)
where
    F: Future<Output = Result<(), ServiceError>>,
{
    let mut last_error = None;
    loop {
        let error = work().await.err().map(|error| error.to_string());
        if error != last_error
            && let Some(error) = &error
        {
            tracing::error!("cannot {description}: {error}");
        }

        last_error = error;
        sleep(interval).await;
    }
}
