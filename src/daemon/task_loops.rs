//! Repeats the daemon's tasks. Each has its own loop, so a slow repair or a dead mail server
//! delays no other.

use std::collections::HashSet;
use std::time::Duration;

use futures::StreamExt;
use futures::future::join_all;
use futures::stream::FuturesUnordered;
use strum::IntoEnumIterator;
use tokio::time::{Instant, MissedTickBehavior, interval, sleep};

use super::pacing::{POLL_INTERVAL, cool_down, repeat, wait_while_idle};
use super::repairs::repair_for_ever;
use super::state::DaemonState;
use super::tasks::{Mode, Task};
use crate::clock::{self, Backoff};
use crate::services::{ServiceError, Services};

/// Monitoring reads every skill's health, and gets one part in this many of the time.
const MONITOR_TIME_SHARE: u32 = 20;

/// How long a channel is left alone after an error of ours, such as a missing secret.
const DELIVERY_ERROR_DELAY: Duration = Duration::from_secs(60);

/// Runs every task for ever. Sends go on when this is dropped, so that a shutdown can wait for them.
pub async fn run_tasks(state: &DaemonState) {
    let mode = Mode::Daemon {
        started_at: clock::now(),
    };
    let task_loops = Task::iter().map(|task| {
        repeat(task.description(), task.interval(), move || {
            run_when_ready(state, task, mode)
        })
    });

    tokio::join!(
        join_all(task_loops),
        repair_for_ever(state),
        deliver_messages(state),
        repeat("apply edits", POLL_INTERVAL, || apply_edits(state)),
    );
}

async fn run_when_ready(state: &DaemonState, task: Task, mode: Mode) -> Result<(), ServiceError> {
    if task == Task::Heartbeat {
        state.round_ended.notified().await;
    } else if task.interval() == POLL_INTERVAL {
        wait_while_idle(state.services().store()).await;
    }

    let started = Instant::now();
    task.run(&state.services(), mode).await?;

    if task == Task::Monitor {
        sleep(cool_down(started, MONITOR_TIME_SHARE)).await;
    }
    Ok(())
}

/// After each reload of the files, reports their mistakes and retries what had been refused.
async fn apply_edits(state: &DaemonState) -> Result<(), ServiceError> {
    let mut mistakes = state.mistakes.clone();
    loop {
        let current_mistakes = mistakes.borrow_and_update().clone();
        let services = state.services();
        services
            .notices()
            .update_for_files(&current_mistakes)
            .await?;
        services.delivery().retry_now().await?;
        services.proposals().retry_now().await?;

        let _ = mistakes.changed().await;
    }
}

/// Delivers the outbox, with one task for each channel that has a message due.
async fn deliver_messages(state: &DaemonState) {
    let mut busy_channels = HashSet::<String>::new();
    let mut deliveries = FuturesUnordered::new();
    let mut polls = interval(POLL_INTERVAL);
    polls.set_missed_tick_behavior(MissedTickBehavior::Delay);

    loop {
        let next_poll = async {
            polls.tick().await;
            wait_while_idle(state.services().store()).await;
        };

        tokio::select! {
            Some(Ok(channel)) = deliveries.next() => {
                busy_channels.remove::<String>(&channel);
            }
            () = next_poll => {
                let services = state.services();
                let due = services.delivery().due_channels(Backoff::Respect).await;
                for channel in due.unwrap_or_default() {
                    if busy_channels.insert(channel.clone()) {
                        let delivery = deliver_to(state.services(), channel);
                        deliveries.push(state.in_flight.spawn(delivery));
                    }
                }
            }
        }
    }
}

/// Delivers one channel's messages, and returns the channel's name when it is free again.
async fn deliver_to(services: Services, channel: String) -> String {
    match services
        .delivery()
        .deliver(&channel, Backoff::Respect)
        .await
    {
        Ok(delivered) => services.channels().warn_if_nobody_received(&delivered),
        Err(error) => {
            tracing::error!(channel, "cannot send: {error}");
            sleep(DELIVERY_ERROR_DELAY).await;
        }
    }
    channel
}
