//! The one path from a skill to its owner, shared by the commands and the daemon:
//!
//! ```text
//! check ─ record ─ repair ─ propose ─ tell
//! ```
//!
//! Each stage reads what it owes from the store, so any of them can be run again at any time.

mod ask;
mod check;
mod commission;
mod heed;
mod holds;
mod improve;
mod propose;
mod record;
mod repair;
mod status;
mod tell;

use std::sync::Arc;

pub use check::{Checked, Fallback, Occasion};
pub use commission::Watcher;
pub use record::{find_run, history};
pub use repair::Means;
pub use status::Status;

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
    /// The same pipeline, with its browser, over newer files.
    pub fn over(&self, workspace: Workspace) -> Result<Self, Diagnostic> {
        let mut rig = workspace.rig(Arc::clone(&self.rig.browsers))?;
        (rig.browser.headed, rig.debug) = (self.rig.browser.headed, self.rig.debug);
        Ok(Self { workspace: Arc::new(workspace), rig, ..self.clone() })
    }
}
