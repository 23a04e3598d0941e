//! Time: the current instant, durations as people write them, time zones, and when to retry.

mod duration;
mod instant;
mod retry;
mod zone;

pub use duration::{Age, Period, format_elapsed, millis};
pub use instant::{CLOCK_TOLERANCE, Time, is_due, now};
pub use retry::{Backoff, MAX_BACKOFF, backoff_after, retry_after};
pub use zone::{EXAMPLE_ZONE, Zone, local_zone, today, unknown_local_zone};
