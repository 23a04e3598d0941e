//! Quiet windows. During one, a skill does not run, sends no alert, and is not counted as up.
//!
//! `Timetable::slots_after` leaves out the slots that fall in one.

use std::ops::Range;
use std::time::Duration;

use super::cadence::Cadence;
use crate::clock::Time;

/// A repeating series of quiet windows.
#[derive(Clone, Debug)]
pub(super) struct QuietWindows {
    pub starts: Cadence,
    pub length: Duration,
}

impl QuietWindows {
    /// Returns the first window that has not ended by `time`.
    pub fn next_window(&self, time: Time) -> Option<Range<Time>> {
        let start = self.starts.next_after(time - self.length)?;
        Some(start..start + self.length)
    }
}
