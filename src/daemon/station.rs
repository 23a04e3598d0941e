//! One long-lived process, from its start to its drain.
//!
//! tokio-cron-scheduler is only the clock. It freezes a zone's offset and can drop jobs that fall
//! due together, so slots are worked out by `schedules`, and served slots are kept in the store.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures::future::OptionFuture;
use tokio::sync::{Notify, watch};
use tokio::time::Instant;
use tokio_cron_scheduler::{Job, JobScheduler, JobSchedulerError};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::dispatcher::Dispatcher;
use super::reconciler::reconcile;
use super::worker::Worker;
use super::{leader, upkeep};
use crate::diagnostic::Diagnostic;
use crate::pipeline::Pipeline;
use crate::web;

/// How long runs and sends may go on after a request to stop. One that is cut off is done again.
pub const DRAIN: Duration = Duration::from_secs(10);
/// A daemon that is never idle ends a round this often.
pub const LONGEST_ROUND: Duration = Duration::from_secs(60);

const LONGEST_TICK: Duration = Duration::from_secs(2);

/// What a process does on a store that is shared. On its own store, it does everything.
#[derive(Clone, Default)]
pub struct Role {
    pub never_leads: bool,
    pub never_works: bool,
    pub location: Option<String>,
}

/// What the parts of one process share.
pub struct DaemonState {
    pub pipeline: watch::Receiver<Pipeline>,
    /// What is wrong with the files whose last good version is in use.
    pub mistakes: watch::Receiver<Vec<Diagnostic>>,
    /// Every second.
    tick: Arc<Notify>,
    /// When the store last answered.
    pub pulse: watch::Sender<Instant>,
    /// The heartbeat is owed.
    pub round_ended: Notify,
    /// Work that is waited for at the end.
    pub errands: TaskTracker,
}

impl DaemonState {
    /// Over the files as they are now.
    pub fn current(&self) -> Pipeline {
        self.pipeline.borrow().clone()
    }

    /// Returns at the scheduler's next tick.
    ///
    /// After the clock is set back, the scheduler is silent until it has caught up, so the wait has a limit of its own.
    pub async fn next_tick(&self) {
        let _ = tokio::time::timeout(LONGEST_TICK, self.tick.notified()).await;
    }

    pub fn note_pulse(&self) {
        self.pulse.send_replace(Instant::now());
    }
}

pub async fn serve(
    pipeline: Pipeline,
    role: Role,
    binding: Option<web::Binding>,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    let (is_shared, browsers) = (
        pipeline.store.postgres().is_some(),
        Arc::clone(&pipeline.run_context.browsers),
    );
    let (tick, mut clock) = start_clock().await.map_err(io::Error::other)?;
    let (newest, mistakes) = (watch::Sender::new(pipeline), watch::Sender::new(Vec::new()));
    let station = DaemonState {
        pipeline: newest.subscribe(),
        mistakes: mistakes.subscribe(),
        tick,
        pulse: watch::Sender::new(Instant::now()),
        round_ended: Notify::new(),
        errands: TaskTracker::new(),
    };
    let web = binding.map(|binding| {
        web::serve(
            binding,
            newest.subscribe(),
            station.pulse.subscribe(),
            station.errands.clone(),
        )
    });
    let (web, stopping) = (
        OptionFuture::from(web.transpose()?),
        CancellationToken::new(),
    );
    if is_shared && !role.never_works {
        station
            .errands
            .spawn(Worker::new(&station, &role).work(stopping.clone()));
    }
    let mut dispatcher = Dispatcher::new(&station);
    let duty = async {
        match (is_shared, role.never_leads) {
            (false, _) => drop(tokio::join!(
                dispatcher.dispatch(),
                Box::pin(reconcile(&station))
            )),
            (true, false) => leader::take_turns(&station).await,
            (true, true) => upkeep::sweep(&station).await,
        }
    };
    tokio::select! {
        () = stop => tracing::info!("stopping"),
        Some(served) = web => served?,
        () = duty => {}
        () = upkeep::follow_files(&newest, &mistakes, !role.never_leads) => {}
        () = upkeep::close_when_idle(&browsers) => {}
    }
    stopping.cancel();
    let _ = clock.shutdown().await;
    station.errands.close();
    let _ = tokio::join!(
        dispatcher.drain(),
        tokio::time::timeout(DRAIN, station.errands.wait())
    );
    Ok(())
}

async fn start_clock() -> Result<(Arc<Notify>, JobScheduler), JobSchedulerError> {
    let (tick, clock) = (Arc::new(Notify::new()), JobScheduler::new().await?);
    let ticker = Arc::clone(&tick);
    clock
        .add(Job::new("* * * * * *", move |_, _| ticker.notify_one())?)
        .await?;
    clock.start().await?;
    tick.notify_one();
    Ok((tick, clock))
}
