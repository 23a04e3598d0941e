//! The one path from a skill to its owner, shared by the commands and the daemon:
//!
//! ```text
//! check ─ record ─ repair ─ propose ─ tell
//! ```
//!
//! Each stage reads what it owes from the store, so any of them can be run again at any time.

mod alarm;
mod album;
mod answers;
mod ask;
mod backups;
mod check;
mod claims;
mod commission;
mod dashboard_session;
mod evidence;
mod gauges;
mod hand_over;
mod holds;
mod housekeeping;
mod improve;
mod incidents;
mod kinds;
mod listing;
mod notices;
mod past;
mod pause;
mod presence;
mod propose;
mod record;
mod rehearse;
mod repair;
mod requests;
mod retention;
mod retries;
mod reviews;
mod send;
mod status;
mod tell;
mod turnstile;

use std::sync::Arc;

use tokio::sync::Notify;

pub use alarm::end_alarm;
pub use answers::{JobAnswer, RunDetail, SkillDetail, inputs_as_text};
pub use backups::{latest_backup, write_backup};
pub use check::{Checked, Fallback, JobMode, JobResult, Occasion, SkillLock};
pub use claims::Claim;
pub use commission::Watcher;
pub use dashboard_session::DashboardSession;
pub use evidence::add_links;
pub use hand_over::{ChangeAnswer, Delivery};
pub use housekeeping::Housekeeping;
pub use kinds::check_record;
pub use listing::Listed;
pub use past::{IncidentSummary, RepairRecord};
pub use record::{back_up, find_run, history};
pub use rehearse::Rehearsal;
pub use repair::Means;
pub use status::Status;
pub use turnstile::ConcurrencyLimiter;

use self::holds::AcceptedCredentials;
use crate::agent::Approvals;
use crate::diagnostic::Diagnostic;
use crate::runner::{Fault, RunContext};
use crate::store::{Store, StoreError};
use crate::workspace::Workspace;

#[derive(Clone)]
pub struct Pipeline {
    pub workspace: Arc<Workspace>,
    pub store: Store,
    pub run_context: RunContext,
    pub approvals: Approvals,
    /// Notified when a call to GitHub is taking long.
    pub github_is_slow: Arc<Notify>,
    accepted_credentials: AcceptedCredentials,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Config(#[from] Diagnostic),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Config(error) => Self::Config(error),
            other => Self::Store(StoreError::Failed(other.to_string())),
        }
    }
}

impl From<&Diagnostic> for Error {
    fn from(error: &Diagnostic) -> Self {
        Self::Config(error.clone())
    }
}

impl Pipeline {
    pub fn new(workspace: Workspace, run_context: RunContext) -> Self {
        Self {
            workspace: Arc::new(workspace),
            store: run_context.store.clone(),
            run_context,
            approvals: Approvals::default(),
            github_is_slow: Arc::default(),
            accepted_credentials: AcceptedCredentials::default(),
        }
    }

    pub fn with_approvals(self, approvals: Approvals) -> Self {
        Self { approvals, ..self }
    }

    /// The same pipeline, for a daemon that holds the store.
    pub fn with_store(mut self, store: &Store) -> Self {
        (self.store, self.run_context.store) = (store.clone(), store.clone());
        self
    }

    /// The same pipeline, over the skills that a job has brought.
    pub fn with_skills(&self, workspace: Workspace) -> Self {
        let mut run_context = RunContext {
            vault: Arc::clone(&workspace.vault),
            ..self.run_context.clone()
        };
        run_context.browser.secret_names =
            workspace.vault.secret_names().map(String::from).collect();
        Self {
            workspace: Arc::new(workspace),
            run_context,
            ..self.clone()
        }
    }

    /// The same pipeline, with its browser, over the files as they are now. It also gives the mistakes that it passed over.
    /// Settings under which it could tell nobody are such a mistake, if it `tells`.
    pub fn reloaded(&self, tells: bool) -> (Self, Vec<Diagnostic>) {
        let (workspace, mut broken) = self.workspace.reloaded();
        let newer = workspace
            .run_context(Arc::clone(&self.run_context.browsers), self.store.clone())
            .and_then(|mut run_context| {
                (run_context.browser.headed, run_context.debug) =
                    (self.run_context.browser.headed, self.run_context.debug);
                let newer = Self {
                    workspace: Arc::new(workspace),
                    run_context,
                    ..self.clone()
                };
                if tells {
                    newer.check_channels().map(|()| newer)
                } else {
                    Ok(newer)
                }
            });
        let newer = newer.unwrap_or_else(|error| {
            broken.push(error);
            self.clone()
        });
        broken.iter().for_each(|error| tracing::error!("{error}"));
        (newer, broken)
    }
}

#[cfg(test)]
mod released;
#[cfg(test)]
mod simulation;
