//! The work that follows from incidents. Each kind has its own lane, so a slow repair or a dead server delays no other.

use std::time::Duration;

use tokio::sync::watch;

use super::update_checkout;
use crate::pipeline::{Error, Pipeline};

const GLANCE: Duration = Duration::from_secs(1);
const FETCH_EVERY: Duration = Duration::from_secs(60);

pub async fn reconcile(pipeline: watch::Receiver<Pipeline>) {
    let current = || pipeline.borrow().clone();
    let checkout = async {
        let mut last = None;
        loop {
            last = Some(update_checkout(&current(), last.as_ref()).await);
            tokio::time::sleep(FETCH_EVERY).await;
        }
    };
    tokio::join!(
        lane("repair", GLANCE, || async { current().repair_next().await.map(drop) }),
        lane("learn", FETCH_EVERY, || async {
            current().promote_next().await.and(current().heed_requests().await)
        }),
        lane("propose", GLANCE, || async { current().propose_all(false).await.map(drop) }),
        lane("tell", GLANCE, || async { current().tell(false).await.map(drop) }),
        checkout,
    );
}

/// An error that repeats is logged once.
async fn lane<F: Future<Output = Result<(), Error>>>(name: &str, pause: Duration, work: impl Fn() -> F) {
    let mut last = None;
    loop {
        let error = work().await.err().map(|error| error.to_string());
        if let Some(error) = error.as_ref().filter(|_| error != last) {
            tracing::error!("cannot {name}: {error}");
        }
        last = error;
        tokio::time::sleep(pause).await;
    }
}
