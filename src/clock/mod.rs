//! Time: the current instant, durations as people write them, time zones, and when to retry.

mod duration;
mod instant;
mod retry;
mod zone;

pub use duration::{Age, Period, brief, millis};
pub use instant::{CLOCK_TOLERANCE, Time, has_come, now};
pub use retry::{Backoff, LONGEST_BACK_OFF, back_off, retry_after};
pub use zone::{EXAMPLE_ZONE, Zone, local_zone, today, unknown_local_zone};
