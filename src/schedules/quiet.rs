//! Maintenance windows: no run, no alert, and not counted as up.

use std::ops::Range;
use std::time::Duration;

use super::cadence::Cadence;
use crate::clock::Time;

#[derive(Clone, Debug)]
pub struct Quiet {
    pub starts: Cadence,
    pub length: Duration,
}

impl Quiet {
    /// The first window that has not ended by `time`.
    pub fn next_window(&self, time: Time) -> Option<Range<Time>> {
        self.starts
            .next_after(time - self.length)
            .map(|start| start..start + self.length)
    }
}
