//! All the daemon's work but checks. Each kind has its own lane, so a slow repair or a dead server delays no other.

use std::collections::HashSet;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::time::{Instant, sleep};
use tokio_util::task::TaskTracker;

use super::chores::{beat, update_checkout};
use super::pace::{GLANCE, doze, rest_after};
use super::station::DaemonState;
use crate::clock;
use crate::pipeline::{Error, Pipeline};

const SURVEY: Duration = Duration::from_secs(5);
const BACKUP: Duration = Duration::from_secs(10);
pub const FETCH: Duration = Duration::from_secs(60);
pub const PRUNE: Duration = Duration::from_mins(10);

/// Sends go on when this is dropped, so that they can be drained.
pub async fn reconcile(station: &DaemonState) {
    let (current, started) = (|| station.current(), clock::now());
    let awake = || async {
        doze(&current().store).await;
        current()
    };
    let survey = || async {
        let (pipeline, began) = (current(), Instant::now());
        pipeline.publish_gauges().await?;
        pipeline.notice_concerns(started, clock::now()).await?;
        pipeline.notice_disk().await?;
        sleep(rest_after(began, 20)).await;
        Ok(())
    };
    let take_in_edits = || async {
        let mut mistakes = station.mistakes.clone();
        loop {
            let broken = mistakes.borrow_and_update().clone();
            current().notice_files(&broken).await?;
            current().retry_now().await?;
            let _ = mistakes.changed().await;
        }
    };
    tokio::join!(
        lane("repair", GLANCE, || async {
            awake().await.repair_next().await.map(drop)
        }),
        lane("learn", FETCH, || async {
            current()
                .promote_next()
                .await
                .and(current().answer_reviews().await)
        }),
        lane("learn a new skill", GLANCE, || async {
            awake().await.learn_requested().await.map(drop)
        }),
        lane("propose", GLANCE, || async {
            awake().await.propose_all(false).await.map(drop)
        }),
        lane("write messages", GLANCE, || async {
            awake().await.write_letters(clock::now(), false).await
        }),
        deliver(current, &station.errands),
        lane("take in edits", GLANCE, take_in_edits),
        lane("survey the skills", SURVEY, survey),
        lane("update the checkout", FETCH, || async {
            update_checkout(&current()).await.map(drop)
        }),
        lane("prune", PRUNE, || async {
            current().prune(clock::now()).await
        }),
        lane("back up the store", BACKUP, || async {
            Ok(current().back_up_if_due().await?)
        }),
        lane("send the heartbeat", GLANCE, || async {
            station.round_ended.notified().await;
            beat(&current()).await
        }),
    );
}

/// An error that repeats is logged once.
pub async fn lane<F: Future<Output = Result<(), Error>>>(
    name: &str,
    pause: Duration,
    work: impl Fn() -> F,
) {
    let mut last = None;
    loop {
        let error = work().await.err().map(|error| error.to_string());
        if let Some(error) = error.as_ref().filter(|_| error != last) {
            tracing::error!("cannot {name}: {error}");
        }
        last = error;
        sleep(pause).await;
    }
}

/// Each channel goes at its own pace.
async fn deliver(current: impl Fn() -> Pipeline, sends: &TaskTracker) {
    let (mut busy, mut under_way, mut glances) = (
        HashSet::new(),
        FuturesUnordered::new(),
        tokio::time::interval(GLANCE),
    );
    glances.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            Some(Ok(name)) = under_way.next() => drop(busy.remove::<String>(&name)),
            () = async { glances.tick().await; doze(&current().store).await } => {
                let due = current().channels_due(false).await.unwrap_or_default();
                under_way.extend(due.into_iter().filter(|name| busy.insert(name.clone())).map(|name| sends.spawn(deliver_to(current(), name))));
            }
        }
    }
}

async fn deliver_to(pipeline: Pipeline, channel: String) -> String {
    match pipeline.deliver(&channel, false).await {
        Ok(delivered) => pipeline.warn_if_nobody_was_told(&delivered),
        Err(error) => {
            tracing::error!(channel, "cannot send: {error}");
            sleep(FETCH).await;
        }
    }
    channel
}
