//! How long to wait before a failed call is retried.

use std::time::Duration;

use chrono::DateTime;

use super::instant::Time;

/// The longest wait between two attempts.
pub const MAX_BACKOFF: Duration = Duration::from_hours(1);

/// The wait after one failed attempt is twice this.
const BASE_BACKOFF_SECONDS: u64 = 5;

/// This many doublings already exceed the longest wait. The limit prevents an overflow.
const MAX_DOUBLINGS: u32 = 10;

/// Whether to wait out our own backoff before a retry.
///
/// A wait that a server asked for, with `Retry-After`, is always respected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backoff {
    Respect,
    Skip,
}

/// Returns the wait after this many failed attempts: 10 seconds, doubling up to an hour.
pub fn backoff_after(attempts: u32) -> Duration {
    let seconds = BASE_BACKOFF_SECONDS << attempts.min(MAX_DOUBLINGS);
    Duration::from_secs(seconds).min(MAX_BACKOFF)
}

/// Parses a `Retry-After` header, which holds either seconds or a date, into a wait.
pub fn retry_after(header: &str, now: Time) -> Option<Duration> {
    if let Ok(seconds) = header.trim().parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }

    let date = DateTime::parse_from_rfc2822(header).ok()?.to_utc();
    // A date in the past means no wait.
    Some((date - now).to_std().unwrap_or_default())
}
