//! The one path from a skill to its owner, shared by the commands and the daemon:
//!
//! ```text
//! check ─ record ─ repair ─ propose ─ tell
//! ```
//!
//! Each stage reads what it owes from the store, so any of them can be run again at any time.

mod album;
mod answers;
mod ask;
mod check;
mod commission;
mod delivery;
mod gauges;
mod heed;
mod holds;
mod housekeeping;
mod improve;
mod listing;
mod notices;
mod past;
mod pause;
mod propose;
mod record;
mod rehearse;
mod repair;
mod retention;
mod send;
mod status;
mod tell;
mod turnstile;
mod wishes;

use std::sync::Arc;

pub use answers::{JobAnswer, RunDetail, SkillDetail, inputs_as_text};
pub use check::{Checked, Fallback, Occasion};
pub use commission::Watcher;
pub use delivery::{ChangeAnswer, Delivery};
pub use housekeeping::Housekeeping;
pub use listing::Listed;
pub use past::{IncidentSummary, RepairRecord};
pub use record::{back_up, find_run, history};
pub use rehearse::Rehearsal;
pub use repair::Means;
pub use status::Status;
pub use turnstile::Turnstile;

use crate::agent::Approvals;
use crate::diagnostic::Diagnostic;
use crate::runner::Rig;
use crate::store::{Store, StoreError};
use crate::workspace::Workspace;

#[derive(Clone)]
pub struct Pipeline {
    pub workspace: Arc<Workspace>,
    pub store: Store,
    pub rig: Rig,
    pub approvals: Approvals,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Config(#[from] Diagnostic),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl From<&Diagnostic> for Error {
    fn from(error: &Diagnostic) -> Self {
        Self::Config(error.clone())
    }
}

impl Pipeline {
    /// The same pipeline, with its browser, over the files as they are now. It also gives the mistakes that it passed over.
    pub fn reloaded(&self) -> (Self, Vec<Diagnostic>) {
        let (workspace, mut broken) = self.workspace.reloaded();
        let newer = workspace.rig(Arc::clone(&self.rig.browsers)).and_then(|mut rig| {
            (rig.browser.headed, rig.debug) = (self.rig.browser.headed, self.rig.debug);
            let newer = Self { workspace: Arc::new(workspace), rig, ..self.clone() };
            newer.check_channels().map(|()| newer)
        });
        let newer = newer.unwrap_or_else(|error| {
            broken.push(error);
            self.clone()
        });
        (newer, broken)
    }
}

#[cfg(test)]
mod simulation;
