//! Logs how a search for a change is going.

use crate::outcome::{Aim, Iteration, RepairOutcome};
use crate::repair::Watcher;

/// Writes progress to the log, for a search that nobody is watching.
pub(super) struct ProgressLog<'a> {
    pub skill: &'a str,
}

impl Watcher for ProgressLog<'_> {
    fn progress(&self, line: &str) {
        tracing::debug!("{}: {line}", self.skill);
    }

    fn iteration(&self, iteration: &Iteration) {
        let Iteration {
            number,
            outcome,
            spend,
            ..
        } = iteration;
        tracing::info!("{}: iteration {number}: {outcome} ({spend})", self.skill);
    }
}

impl ProgressLog<'_> {
    /// Logs how the search ended.
    pub fn outcome(&self, outcome: &RepairOutcome, aim: Aim) {
        let name = outcome.name(aim).replace('_', " ");
        match outcome.reason() {
            Some(reason) => tracing::info!("{}: {name}: {reason}", self.skill),
            None => tracing::info!("{}: {name}", self.skill),
        }
    }
}
