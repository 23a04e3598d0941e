//! Wakes with the clock, and starts what is due. It alone knows what is running.
//!
//! tokio-cron-scheduler is only the clock. It freezes a zone's offset and can drop jobs that fall
//! due together, so slots are worked out by `schedules`, and served slots are kept in the store.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::sync::{Notify, watch};
use tokio::task::{Id, JoinSet};
use tokio::time::Instant;
use tokio_cron_scheduler::{Job, JobScheduler};

use super::reconciler::reconcile;
use super::serve_slot;
use crate::pipeline::{Error, Pipeline};
use crate::{clock, web};

/// How long runs may go on after a request to stop. One that is cut off is due again at the next start.
const DRAIN: Duration = Duration::from_secs(10);
/// How long a skill rests when it is on hold, or when its run could not be recorded.
const REST: Duration = Duration::from_secs(30);
const BROWSER_IDLE: Duration = Duration::from_secs(20);

struct Dispatcher {
    pipeline: watch::Sender<Pipeline>,
    files: u64,
    /// Each says whether it recorded a run.
    runs: JoinSet<Result<bool, Error>>,
    running: HashMap<Id, String>,
    resting: HashMap<String, Instant>,
    last_busy: Instant,
}

pub async fn serve(
    pipeline: Pipeline,
    listener: TcpListener,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    let (pulse, pulses) = watch::channel(Instant::now());
    let web = web::serve(listener, web::start_metrics()?, pulses);
    let (tick, mut clock) = start_clock().await.map_err(io::Error::other)?;
    let (pipeline, current) = watch::channel(pipeline);
    let mut dispatcher = Dispatcher {
        pipeline,
        files: 0,
        runs: JoinSet::new(),
        running: HashMap::new(),
        resting: HashMap::new(),
        last_busy: Instant::now(),
    };
    let dispatch = async {
        loop {
            dispatcher.dispatch().await;
            pulse.send_replace(Instant::now());
            dispatcher.until_next(&tick).await;
        }
    };
    tokio::select! {
        () = stop => tracing::info!("stopping"),
        served = web => served?,
        () = dispatch => {}
        () = reconcile(current) => {}
    }
    let _ = clock.shutdown().await;
    let _ = tokio::time::timeout(DRAIN, async { while dispatcher.runs.join_next().await.is_some() {} }).await;
    dispatcher.runs.shutdown().await;
    Ok(())
}

async fn start_clock() -> Result<(Arc<Notify>, JobScheduler), tokio_cron_scheduler::JobSchedulerError> {
    let (tick, clock) = (Arc::new(Notify::new()), JobScheduler::new().await?);
    let ticker = Arc::clone(&tick);
    clock.add(Job::new("* * * * * *", move |_, _| ticker.notify_one())?).await?;
    clock.start().await?;
    Ok((tick, clock))
}

impl Dispatcher {
    async fn dispatch(&mut self) {
        self.reload();
        let pipeline = self.pipeline.borrow().clone();
        let settings = &pipeline.workspace.settings;
        self.resting.retain(|_, until| *until > Instant::now());
        let due = pipeline
            .due(clock::now())
            .await
            .inspect_err(|error| tracing::error!("{error}"))
            .unwrap_or_default();
        for id in due {
            if self.runs.len() < settings.concurrency()
                && !self.resting.contains_key(&id)
                && !self.running.values().any(|running| *running == id)
            {
                let (pipeline, skill, confirm_after) =
                    (pipeline.clone(), id.clone(), settings.confirm_after().0);
                let task = self
                    .runs
                    .spawn(async move { Ok(serve_slot(&pipeline, &skill, confirm_after).await?.is_some()) });
                self.running.insert(task.id(), id);
            }
        }
        if pipeline.rig.browsers.is_in_use() {
            self.last_busy = Instant::now();
        } else if self.last_busy.elapsed() > BROWSER_IDLE {
            pipeline.rig.browsers.close().await;
        }
    }

    /// Returns at the next tick, or when a run ends and frees its place.
    async fn until_next(&mut self, tick: &Notify) {
        let ended = tokio::select! {
            () = tick.notified() => return,
            Some(ended) = self.runs.join_next_with_id() => ended,
        };
        let (task, recorded) = match ended {
            Ok((task, recorded)) => (task, recorded.map_err(|error| error.to_string())),
            Err(panic) => (panic.id(), Err(panic.to_string())),
        };
        self.last_busy = Instant::now();
        if let Some(id) = self.running.remove(&task).filter(|_| recorded != Ok(true)) {
            recorded.err().into_iter().for_each(|error| tracing::error!("{id}: {error}"));
            self.resting.insert(id, Instant::now() + REST);
        }
    }

    fn reload(&mut self) {
        let pipeline = self.pipeline.borrow().clone();
        let files = pipeline.workspace.fingerprint();
        if std::mem::replace(&mut self.files, files) == files {
            return;
        }
        let (workspace, mut broken) = pipeline.workspace.reloaded();
        match pipeline.over(workspace) {
            Ok(newer) => drop(self.pipeline.send_replace(newer)),
            Err(error) => broken.push(error),
        }
        self.resting.clear();
        broken.iter().for_each(|error| tracing::error!("{error}"));
    }
}
