//! What the parts of one daemon process share.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, watch};
use tokio::time::Instant;
use tokio_util::task::TaskTracker;

use crate::diagnostic::Diagnostic;
use crate::services::Services;

/// How long runs and sends may go on after a request to stop. One that is cut off is done again.
pub const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(10);

/// A daemon that is never idle still ends a round, and sends its heartbeat, this often.
pub const MAX_ROUND_DURATION: Duration = Duration::from_secs(60);

/// After the clock is set back, the scheduler is silent until it has caught up. So a wait for its
/// tick has this limit of its own.
const TICK_TIMEOUT: Duration = Duration::from_secs(2);

/// What a process does on a shared store. On a store of its own, it does everything.
#[derive(Clone, Default)]
pub struct Role {
    /// It only runs checks, as `worker` does.
    pub never_leads: bool,

    /// It leaves all checks to workers.
    pub never_works: bool,

    pub location: Option<String>,
}

/// The state of one daemon process.
pub struct DaemonState {
    /// The services over the latest good version of the files.
    pub services: watch::Receiver<Services>,

    /// The mistakes in the files whose last good version is in use.
    pub mistakes: watch::Receiver<Vec<Diagnostic>>,

    /// Notified every second.
    pub tick: Arc<Notify>,

    /// When the store last answered, which `/healthz` reports on.
    pub store_answered_at: watch::Sender<Instant>,

    /// Notified when the checks that were due have been run, and the heartbeat is to be sent.
    pub round_ended: Notify,

    /// The work that a shutdown waits for.
    pub in_flight: TaskTracker,
}

impl DaemonState {
    /// Returns the services over the files as they are now.
    pub fn services(&self) -> Services {
        self.services.borrow().clone()
    }

    /// Waits for the scheduler's next tick.
    pub async fn next_tick(&self) {
        let _ = tokio::time::timeout(TICK_TIMEOUT, self.tick.notified()).await;
    }

    pub fn note_store_answered(&self) {
        self.store_answered_at.send_replace(Instant::now());
    }
}
