//! Caps how many skills run at once, in all and on each host.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use futures::Stream;
use futures::stream::FuturesUnordered;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Pipeline;
use crate::workspace::Settings;

pub struct ConcurrencyLimiter {
    caps: [usize; 2],
    all: Arc<Semaphore>,
    hosts: Mutex<HashMap<String, Arc<Semaphore>>>,
}

/// Held for as long as a skill runs.
pub type Ticket = [OwnedSemaphorePermit; 2];

impl ConcurrencyLimiter {
    pub fn new(settings: &Settings) -> Self {
        Self {
            caps: settings.caps(),
            all: Arc::new(Semaphore::new(settings.caps()[0])),
            hosts: Mutex::default(),
        }
    }

    pub fn fits(&self, settings: &Settings) -> bool {
        self.caps == settings.caps()
    }

    pub fn is_full(&self) -> bool {
        self.all.available_permits() == 0
    }

    pub fn try_enter(&self, host: &str) -> Option<Ticket> {
        Some([
            self.of(host).try_acquire_owned().ok()?,
            Arc::clone(&self.all).try_acquire_owned().ok()?,
        ])
    }

    /// The host comes first, so that those who wait for a busy one keep no other waiting.
    pub async fn enter(&self, host: &str) -> Option<Ticket> {
        Some([
            self.of(host).acquire_owned().await.ok()?,
            Arc::clone(&self.all).acquire_owned().await.ok()?,
        ])
    }

    fn of(&self, host: &str) -> Arc<Semaphore> {
        let mut hosts = self.hosts.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(
            hosts
                .entry(host.to_owned())
                .or_insert_with(|| Arc::new(Semaphore::new(self.caps[1]))),
        )
    }
}

impl Pipeline {
    /// Does `work` for each skill, as many at once as the settings allow, and gives the results as they come.
    pub fn side_by_side<'a, F: Future + 'a>(
        &'a self,
        ids: &'a [String],
        work: impl Fn(&'a str) -> F + Copy + 'a,
    ) -> impl Stream<Item = F::Output> + 'a {
        let turnstile = Arc::new(ConcurrencyLimiter::new(&self.workspace.settings));
        let in_turn = ids.iter().map(|id| {
            let turnstile = Arc::clone(&turnstile);
            async move {
                let _ticket = turnstile.enter(&self.host_of(id)).await;
                // A run's future is large, and most of these are only waiting.
                Box::pin(work(id)).await
            }
        });
        in_turn.collect::<FuturesUnordered<_>>()
    }
}
