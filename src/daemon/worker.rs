//! Takes jobs from the queue, and checks their skills with this machine's browser, settings and secrets.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use graphile_worker::{
    IntoTaskHandlerResult, LocalQueueConfig, TaskHandler, WorkerContext, WorkerOptions, WorkerRecoveryConfig,
};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::chores::log;
use super::queue::{self, Job, Queue};
use super::reconciler::lane;
use super::station::{DRAIN, Role, Station};
use crate::clock;
use crate::pipeline::{Error, Pipeline, Turnstile};
use crate::secret::scrub;
use crate::store::StoreError;

const HEARTBEAT: Duration = Duration::from_secs(2);
/// The jobs of a worker that is silent for this long go to others. If it was only slow, their claims see to that.
const PRESUMED_DEAD: Duration = Duration::from_secs(10);
const PRESENCE: Duration = Duration::from_secs(10);
/// How long a busy worker may sit on the one job that it has fetched ahead.
const FETCHED_AHEAD: Duration = Duration::from_secs(2);

#[derive(Clone)]
struct Bench {
    pipeline: watch::Receiver<Pipeline>,
    turnstile: Arc<Turnstile>,
}

/// The queue's runner ends when PostgreSQL goes away, so it is started again.
pub async fn work(
    pipeline: watch::Receiver<Pipeline>,
    location: Option<String>,
    stopping: CancellationToken,
) {
    let run = || async { Ok(run_queue(&pipeline, location.as_deref(), &stopping).await?) };
    while !stopping.is_cancelled() {
        run().await.unwrap_or_else(|error: Error| tracing::warn!("cannot take jobs: {error}"));
        stopping.run_until_cancelled(tokio::time::sleep(HEARTBEAT)).await;
    }
}

pub async fn be_present(station: &Station, role: &Role) {
    let note = || async {
        station.current().note_presence(role.location.as_deref(), clock::now()).await?;
        if role.never_leads {
            station.is_alive();
        }
        Ok(())
    };
    lane("reach the store", PRESENCE, note).await
}

async fn run_queue(
    pipeline: &watch::Receiver<Pipeline>,
    location: Option<&str>,
    stopping: &CancellationToken,
) -> Result<(), StoreError> {
    let current = pipeline.borrow().clone();
    let settings = &current.workspace.settings;
    let recovery = WorkerRecoveryConfig::default()
        .heartbeat_interval(HEARTBEAT)
        .sweep_interval(HEARTBEAT)
        .sweep_threshold(PRESUMED_DEAD)
        .recovery_delay(Duration::ZERO);
    let options = WorkerOptions::default()
        .pg_pool(Queue::open(&current.store).await?.pool)
        .schema(queue::SCHEMA)
        .define_job::<Job>()
        .add_extension(Bench { pipeline: pipeline.clone(), turnstile: Arc::new(Turnstile::new(settings)) })
        .concurrency(settings.caps()[0])
        .job_flag_allowlist(location)
        // Without a local queue, it takes one job for each notification, and then waits for the next poll.
        .local_queue(LocalQueueConfig::default().with_size(1).with_ttl(FETCHED_AHEAD))
        .worker_recovery(recovery)
        .listen_os_shutdown_signals(false)
        .shutdown_signal(stopping.clone().cancelled_owned())
        .shutdown_grace_period(DRAIN - Duration::from_secs(1))
        .shutdown_interrupted_job_retry_delay(Duration::ZERO);
    options.init().await.map_err(queue::failed)?.run().await.map_err(queue::failed)
}

impl TaskHandler for Job {
    /// It has the version of the payload, so that a worker is given only jobs that it can read.
    const IDENTIFIER: &'static str = "check-1";

    /// After an error, the queue hands the job out again.
    async fn run(self, context: WorkerContext) -> impl IntoTaskHandlerResult {
        let bench = context.get_ext::<Bench>().expect("the worker was given one").clone();
        let served =
            Box::pin(bench.serve(&self)).await.map_err(|error| scrub(error.to_string()).into_inner());
        served.inspect_err(|error| tracing::error!(skill = self.skill, "{error}"))
    }
}

impl Bench {
    async fn serve(&self, Job { skill, claim, location, parcel }: &Job) -> Result<(), Error> {
        let own = self.pipeline.borrow().clone();
        own.workspace.state.check_room()?;
        let (workspace, _files) = own.workspace.unpack(parcel).map_err(StoreError::from)?;
        let pipeline = own.with_skills(workspace);
        let _ticket = self.turnstile.enter(&pipeline.host_of(skill)).await;
        pipeline.serve_claim(skill, claim, location.as_deref()).await?.iter().for_each(log);
        Ok(())
    }
}

impl fmt::Debug for Bench {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Bench")
    }
}
