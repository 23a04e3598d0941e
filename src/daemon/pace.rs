//! Keeps work that grows with the number of skills to a share of the time.

use std::time::Duration;

use tokio::time::Instant;

/// Shorter than the silence after which a daemon counts as stuck, and its gauges as gone.
const LONGEST_REST: Duration = Duration::from_secs(20);

/// After work that began at `started`, and may have one part in `share` of the time.
pub fn rest_after(started: Instant, share: u32) -> Duration {
    (started.elapsed() * (share - 1)).min(LONGEST_REST)
}
