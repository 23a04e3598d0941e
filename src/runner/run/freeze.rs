//! Notices that our own process stood still, as when it is stopped or its machine sleeps.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant, SystemTime};

const TICK_INTERVAL: Duration = Duration::from_millis(200);

/// A busy machine delays a thread by far less than this.
const MIN_FREEZE: Duration = Duration::from_secs(2);

/// Measures the gaps between the ticks of a thread that does nothing else.
pub struct FreezeDetector {
    stop: mpsc::Sender<()>,
    longest_gap: JoinHandle<Duration>,
}

impl FreezeDetector {
    pub fn start() -> Self {
        let (stop, stopped) = mpsc::channel();

        // The first tick is taken here, so that a freeze before the thread starts counts too.
        let first_tick = Tick::now();
        let longest_gap = thread::spawn(move || measure_longest_gap(first_tick, &stopped));
        Self { stop, longest_gap }
    }

    /// Returns the length of the longest freeze since the start, if there was one.
    pub fn finish(self) -> Option<Duration> {
        drop(self.stop);
        let longest_gap = self.longest_gap.join().ok()?;
        if longest_gap < MIN_FREEZE {
            return None;
        }
        Some(longest_gap)
    }
}

/// Ticks until the sender of `stopped` is dropped, and returns the longest gap between two ticks.
fn measure_longest_gap(mut last_tick: Tick, stopped: &mpsc::Receiver<()>) -> Duration {
    let mut longest = Duration::ZERO;
    loop {
        let is_stopped = stopped.recv_timeout(TICK_INTERVAL) != Err(RecvTimeoutError::Timeout);
        longest = longest.max(last_tick.elapsed());
        last_tick = Tick::now();
        if is_stopped {
            return longest;
        }
    }
}

/// A moment on both clocks. The monotonic clock does not count the time that a machine sleeps.
struct Tick {
    monotonic: Instant,
    wall: SystemTime,
}

impl Tick {
    fn now() -> Self {
        Self {
            monotonic: Instant::now(),
            wall: SystemTime::now(),
        }
    }

    fn elapsed(&self) -> Duration {
        self.monotonic
            .elapsed()
            .max(self.wall.elapsed().unwrap_or_default())
    }
}
