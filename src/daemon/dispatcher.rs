//! Wakes with the clock, and starts what is due. It alone knows what is running.
//!
//! tokio-cron-scheduler is only the clock. It freezes a zone's offset and can drop jobs that fall
//! due together, so slots are worked out by `schedules`, and served slots are kept in the store.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, watch};
use tokio::task::{Id, JoinError, JoinSet};
use tokio::time::Instant;
use tokio_cron_scheduler::{Job, JobScheduler, JobSchedulerError};
use tokio_util::task::TaskTracker;

use super::chores::serve_slot;
use super::reconciler::reconcile;
use crate::pipeline::{Error, Pipeline, Turnstile};
use crate::{clock, web};

/// How long runs and sends may go on after a request to stop. One that is cut off is due again at the next start.
const DRAIN: Duration = Duration::from_secs(10);
/// How long a skill rests when it is on hold, or when its run could not be recorded.
const REST: Duration = Duration::from_secs(30);
const BROWSER_IDLE: Duration = Duration::from_secs(20);
/// A daemon that is never idle ends a round this often.
const LONGEST_ROUND: Duration = Duration::from_secs(60);

/// Whether a run was recorded.
type Served = Result<bool, Error>;

struct Dispatcher {
    pipeline: watch::Sender<Pipeline>,
    files: u64,
    turnstile: Turnstile,
    /// Due at the last tick, and not yet started. Each has its host.
    waiting: Vec<(String, String)>,
    runs: JoinSet<Served>,
    running: HashMap<Id, String>,
    resting: HashMap<String, Instant>,
    last_busy: Instant,
    round_began: Instant,
}

pub async fn serve(pipeline: Pipeline, door: web::Door, stop: impl Future<Output = ()>) -> io::Result<()> {
    let (pulse, pulses) = watch::channel(Instant::now());

    let (tick, mut clock) = start_clock().await.map_err(io::Error::other)?;
    let (turnstile, round_ended) = (Turnstile::new(&pipeline.workspace.settings), Notify::new());
    let errands = TaskTracker::new();
    let (pipeline, current) = watch::channel(pipeline);
    let web = web::serve(door, current.clone(), pulses, errands.clone())?;
    let mut dispatcher = Dispatcher {
        pipeline,
        files: 0,
        turnstile,
        waiting: Vec::new(),
        runs: JoinSet::new(),
        running: HashMap::new(),
        resting: HashMap::new(),
        last_busy: Instant::now(),
        round_began: Instant::now(),
    };
    let dispatch = async {
        loop {
            tokio::select! {
                () = tick.notified() => if dispatcher.look_ahead().await {
                    pulse.send_replace(Instant::now());
                },
                Some(ended) = dispatcher.runs.join_next_with_id() => if dispatcher.take_in(ended) {
                    round_ended.notify_one();
                },
            }
            dispatcher.start_waiting();
        }
    };
    tokio::select! {
        () = stop => tracing::info!("stopping"),
        served = web => served?,
        () = dispatch => {}
        () = reconcile(current, &round_ended, &errands) => {}
    }
    let _ = clock.shutdown().await;
    errands.close();
    let drained = async {
        while dispatcher.runs.join_next().await.is_some() {}
        errands.wait().await;
    };
    let _ = tokio::time::timeout(DRAIN, drained).await;
    dispatcher.runs.shutdown().await;
    Ok(())
}

async fn start_clock() -> Result<(Arc<Notify>, JobScheduler), JobSchedulerError> {
    let (tick, clock) = (Arc::new(Notify::new()), JobScheduler::new().await?);
    let ticker = Arc::clone(&tick);
    clock.add(Job::new("* * * * * *", move |_, _| ticker.notify_one())?).await?;
    clock.start().await?;
    tick.notify_one();
    Ok((tick, clock))
}

impl Dispatcher {
    /// Finds what is due, and says whether it could.
    async fn look_ahead(&mut self) -> bool {
        self.reload().await;
        let pipeline = self.pipeline.borrow().clone();
        if pipeline.rig.browsers.is_in_use() {
            self.last_busy = Instant::now();
        } else if self.last_busy.elapsed() > BROWSER_IDLE {
            pipeline.rig.browsers.close().await;
        }
        self.resting.retain(|_, until| *until > Instant::now());
        let due = match pipeline.due(clock::now()).await {
            Ok(due) => due,
            Err(error) => {
                tracing::error!("{error}");
                pipeline.sound_alarm(&error).await;
                return false;
            }
        };
        let is_free = |id: &String| {
            !self.resting.contains_key(id) && !self.running.values().any(|running| running == id)
        };
        self.waiting = due.into_iter().filter(is_free).map(|id| (pipeline.host_of(&id), id)).collect();
        true
    }

    fn start_waiting(&mut self) {
        let pipeline = self.pipeline.borrow().clone();
        self.waiting.retain(|(host, id)| {
            let Some(ticket) = (!self.turnstile.is_full()).then(|| self.turnstile.try_enter(host)).flatten()
            else {
                return true;
            };
            let (pipeline, skill) = (pipeline.clone(), id.clone());
            let task = self.runs.spawn(async move {
                let (_ticket, confirm_after) = (ticket, pipeline.workspace.settings.confirm_after().0);
                Ok(serve_slot(&pipeline, &skill, confirm_after).await?.is_some())
            });
            self.running.insert(task.id(), id.clone());
            false
        });
    }

    /// Says whether a round of checks has ended with this run.
    fn take_in(&mut self, ended: Result<(Id, Served), JoinError>) -> bool {
        let (task, served) = match ended {
            Ok((task, served)) => (task, served.map_err(|error| error.to_string())),
            Err(panic) => (panic.id(), Err(panic.to_string())),
        };
        self.last_busy = Instant::now();
        if let Some(skill) = self.running.remove(&task).filter(|_| served != Ok(true)) {
            served.as_ref().err().into_iter().for_each(|error| tracing::error!(skill, "{error}"));
            self.resting.insert(skill, Instant::now() + REST);
        }
        let is_idle = self.running.is_empty() && self.waiting.is_empty();
        let has_ended = served.is_ok() && (is_idle || self.round_began.elapsed() > LONGEST_ROUND);
        if has_ended {
            self.round_began = Instant::now();
        }
        has_ended
    }

    async fn reload(&mut self) {
        let pipeline = self.pipeline.borrow().clone();
        let files = pipeline.workspace.fingerprint();
        if std::mem::replace(&mut self.files, files) == files {
            return;
        }
        let (newer, broken) = pipeline.reloaded();
        newer.notice_files(&broken).await.unwrap_or_else(|error| tracing::error!("{error}"));
        if !self.turnstile.fits(&newer.workspace.settings) {
            self.turnstile = Turnstile::new(&newer.workspace.settings);
        }
        self.pipeline.send_replace(newer);
        self.resting.clear();
    }
}
