//! What an attempt is asked to do.

use std::path::PathBuf;

use crate::runner::baseline::CaseRecording;
use crate::runner::baseline::snapshots::SnapshotPolicy;
use crate::runner::execution::Execution;
use crate::runner::fault::Fault;
use crate::runner::run_context::RunContext;
use crate::skills::Case;

/// A model that chooses the steps: all of them in agent mode, or the rest of a route that broke.
#[async_trait::async_trait]
pub trait Driver: Sync {
    /// Does the job within the model's own budget, and has the contract judged.
    ///
    /// The route's steps before the index `first_step` have been taken. Irreversible steps are
    /// taken only if `commit` is set.
    async fn drive(
        &self,
        execution: &mut Execution<'_>,
        case: &Case,
        commit: bool,
        first_step: usize,
    ) -> Result<(), Fault>;
}

/// What to attempt, and how.
pub struct AttemptOptions<'a> {
    pub case: &'a Case,

    pub baseline: Option<&'a CaseRecording>,

    pub snapshots: SnapshotPolicy,

    /// Whether to take irreversible steps.
    pub commit: bool,

    pub driver: Option<&'a dyn Driver>,

    /// A check removes what it made. A job that a caller asked for does not.
    pub is_check: bool,

    /// Whether this attempt is to confirm the failure of an earlier one.
    pub is_second: bool,

    /// Whether another check has just missed an element that the route needs.
    pub expects_drift: bool,

    pub run_id: &'a str,

    /// Keeps the evidence files of different cases and attempts apart.
    pub file_prefix: String,
}

impl AttemptOptions<'_> {
    /// Returns the folder for the attempt's evidence, and the prefix of the files' names.
    pub fn evidence_destination(&self, run_context: &RunContext) -> (PathBuf, String) {
        let folder = run_context.state.evidence_folder(self.run_id);
        (folder, self.file_prefix.clone())
    }
}
