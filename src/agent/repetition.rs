//! Ends an attempt in which the model keeps doing the same thing.

use std::collections::HashMap;

use super::attempt::Ending;
use crate::diagnostic::quoted;

// An attempt ends on reaching one of these counts. The messages below spell them out.
const MAX_REPLIES_WITHOUT_CALLS: usize = 2;
const MAX_IDENTICAL_FAILURES: usize = 2;
const MAX_CALLS_ON_UNCHANGED_PAGE: usize = 3;

/// Counts repeated events. Each method fails with [`Ending::Repeating`] at its limit.
#[derive(Default)]
pub(super) struct RepetitionDetector {
    /// The counts, by the event's description and, where it matters, the hash of its page.
    counts: HashMap<(String, Option<u64>), usize>,
}

impl RepetitionDetector {
    pub fn note_reply_without_calls(&mut self) -> Result<(), Ending> {
        let description = "it called no tool, twice".to_owned();
        self.count(description, None, MAX_REPLIES_WITHOUT_CALLS)
    }

    /// Counts a call that worked. `page_hash` identifies the page as it was before the call.
    pub fn note_success(&mut self, call: &str, page_hash: u64) -> Result<(), Ending> {
        let description = format!("{} three times on an unchanged page", quoted(call));
        self.count(description, Some(page_hash), MAX_CALLS_ON_UNCHANGED_PAGE)
    }

    pub fn note_failure(&mut self, call: &str, error: &str) -> Result<(), Ending> {
        let description = format!("{} failed twice: {}", quoted(call), quoted(error));
        self.count(description, None, MAX_IDENTICAL_FAILURES)
    }

    fn count(
        &mut self,
        description: String,
        page_hash: Option<u64>,
        limit: usize,
    ) -> Result<(), Ending> {
        let count = self
            .counts
            .entry((description.clone(), page_hash))
            .or_default();
        *count += 1;
        if *count >= limit {
            return Err(Ending::Repeating(description));
        }
        Ok(())
    }
}
