//! Keeps a daemon light: with many skills, and with nothing to do.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::store::Store;

pub const GLANCE: Duration = Duration::from_secs(1);
/// Even a store that has not changed is read this often.
pub const LONGEST_DOZE: Duration = Duration::from_secs(10);
/// Shorter than the silence after which a daemon counts as stuck, and its gauges as gone.
const LONGEST_REST: Duration = Duration::from_secs(20);

/// After work that began at `started`, and may have one part in `share` of the time.
pub fn rest_after(started: Instant, share: u32) -> Duration {
    (started.elapsed() * (share - 1)).min(LONGEST_REST)
}

/// Follows a pause. What falls due in a quiet store was put off by a commit, so it is late by a tenth of that wait at most.
pub async fn doze(store: &Store) {
    let began = Instant::now();
    while began.elapsed() + GLANCE < (store.last_change().elapsed() / 10).min(LONGEST_DOZE) {
        sleep(GLANCE).await;
    }
}
