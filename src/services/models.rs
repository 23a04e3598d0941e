//! Sets up the jobs that use a language model.

use super::environments::Environment;
use crate::agent::{AgentContext, Approvals};
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::outcome::new_run_id;
use crate::store::Store;
use crate::workspace::Workspace;

/// Builds an [`AgentContext`] for each job, with its own budget and evidence folder.
#[derive(Clone, Copy)]
pub struct Models<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) store: &'a Store,
    pub(super) approvals: &'a Approvals,
}

impl<'a> Models<'a> {
    pub(super) fn in_environment(self, environment: Environment<'a>) -> Self {
        Self {
            workspace: environment.workspace,
            ..self
        }
    }

    /// Returns the context for a job that is not part of a run.
    pub fn new_context(&self) -> Result<AgentContext, Diagnostic> {
        self.context_for_run(&new_run_id(clock::now()))
    }

    /// Returns the context for a job that writes to the evidence folder of a run.
    pub(super) fn context_for_run(&self, run_id: &str) -> Result<AgentContext, Diagnostic> {
        let folder = self.workspace.state.evidence_folder(run_id);
        self.workspace
            .agent_context(self.store, self.approvals, folder)
    }
}
