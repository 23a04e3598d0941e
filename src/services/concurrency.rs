//! Limits how many skills run at once, in all and on each host.

use std::collections::HashMap;
use std::sync::Arc;

use futures::Stream;
use futures::stream::FuturesUnordered;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::workspace::{ConcurrencyLimits, Workspace};

/// Hands out one [`Permit`] for each run.
pub struct ConcurrencyLimiter {
    limits: ConcurrencyLimits,
    total: Arc<Semaphore>,
    by_host: Mutex<HashMap<String, Arc<Semaphore>>>,
}

/// The right to run one skill. It is given back when it is dropped.
pub struct Permit {
    _host: OwnedSemaphorePermit,
    _total: OwnedSemaphorePermit,
}

impl ConcurrencyLimiter {
    pub fn new(limits: ConcurrencyLimits) -> Self {
        Self {
            limits,
            total: Arc::new(Semaphore::new(limits.total)),
            by_host: Mutex::default(),
        }
    }

    pub fn limits(&self) -> ConcurrencyLimits {
        self.limits
    }

    pub fn is_full(&self) -> bool {
        self.total.available_permits() == 0
    }

    /// Returns a permit for a run on `host`, if one is free now.
    pub fn try_acquire(&self, host: &str) -> Option<Permit> {
        Some(Permit {
            _host: self.semaphore_of(host).try_acquire_owned().ok()?,
            _total: Arc::clone(&self.total).try_acquire_owned().ok()?,
        })
    }

    /// Waits for a permit for a run on `host`.
    pub async fn acquire(&self, host: &str) -> Permit {
        const OPEN: &str = "the semaphores are never closed";

        // The host comes first, so that runs which wait for a busy host hold up no other.
        Permit {
            _host: self.semaphore_of(host).acquire_owned().await.expect(OPEN),
            _total: Arc::clone(&self.total).acquire_owned().await.expect(OPEN),
        }
    }

    fn semaphore_of(&self, host: &str) -> Arc<Semaphore> {
        let mut by_host = self.by_host.lock();
        let semaphore = by_host
            .entry(host.to_owned())
            .or_insert_with(|| Arc::new(Semaphore::new(self.limits.per_host)));
        Arc::clone(semaphore)
    }
}

/// Does `work` for each skill, as many at once as the settings allow.
///
/// The results come in the order in which the work ends.
pub fn run_concurrently<'a, F: Future + 'a>(
    workspace: &'a Workspace,
    ids: &'a [String],
    work: impl Fn(&'a str) -> F + Copy + 'a,
) -> impl Stream<Item = F::Output> + 'a {
    let limiter = Arc::new(ConcurrencyLimiter::new(
        workspace.settings.concurrency_limits(),
    ));

    let runs = FuturesUnordered::new();
    for id in ids {
        let limiter = Arc::clone(&limiter);
        runs.push(async move {
            let mut _permit = None;
            if !workspace.runs_in_batches(id) {
                _permit = Some(limiter.acquire(&workspace.host_of(id)).await);
            }
            // A run's future is large, so it is allocated only once its turn has come.
            Box::pin(work(id)).await
        });
    }
    runs
}
