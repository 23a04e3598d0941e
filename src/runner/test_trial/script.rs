//! The calls that a test made when it last passed, and how far a trial has come among them.

use crate::playwright::RecordedCall;

/// What a call of a trial is in the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recognition {
    /// The step with this index among the calls.
    Step(usize),

    /// A call that is no step, such as an assertion that something is gone.
    Other(usize),

    Unknown,
}

pub struct Script {
    calls: Vec<RecordedCall>,

    /// The index of the first call that the trial has not passed.
    cursor: usize,
}

impl Script {
    pub fn new(calls: &[RecordedCall]) -> Self {
        Self {
            calls: calls.to_vec(),
            cursor: 0,
        }
    }

    /// Returns the index among the calls of the old step `origin`.
    pub fn index_of(&self, origin: usize) -> Option<usize> {
        let steps = self
            .calls
            .iter()
            .enumerate()
            .filter(|(_, call)| call.is_step);
        steps.map(|(index, _)| index).nth(origin)
    }

    pub fn call(&self, index: usize) -> &RecordedCall {
        &self.calls[index]
    }

    /// Finds a call among those that are still to come.
    pub fn recognise(&self, call: &RecordedCall) -> Recognition {
        let mut ahead = self.calls.iter().enumerate().skip(self.cursor);
        match ahead.find(|(_, recorded)| recorded.key == call.key) {
            Some((index, recorded)) if recorded.is_step => Recognition::Step(index),
            Some((index, _)) => Recognition::Other(index),
            None => Recognition::Unknown,
        }
    }

    /// Returns whether a call's source is new, as that of an edit is.
    pub fn is_new(&self, call: &RecordedCall) -> bool {
        self.calls.iter().all(|recorded| recorded.key != call.key)
    }

    pub fn has_passed(&self, index: usize) -> bool {
        index < self.cursor
    }

    pub fn has_calls_ahead(&self) -> bool {
        self.cursor < self.calls.len()
    }

    pub fn pass(&mut self, index: usize) {
        self.cursor = self.cursor.max(index + 1);
    }

    /// Returns the longest that the test took by itself between two of the calls still to come.
    pub fn longest_gap_ms(&self) -> u64 {
        let ahead = self.calls.iter().skip(self.cursor);
        ahead.map(|call| call.gap_ms).max().unwrap_or_default()
    }
}
