//! Takes jobs from the queue, and checks their skills with this machine's browser, settings and secrets.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use graphile_worker::{
    IntoTaskHandlerResult, LocalQueueConfig, TaskHandler, WorkerContext, WorkerOptions,
    WorkerRecoveryConfig,
};
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::chores::log;
use super::queue::{self, Job, Queue};
use super::reconciler::lane;
use super::station::{DRAIN, DaemonState, Role};
use crate::clock;
use crate::pipeline::{ConcurrencyLimiter, Error, Pipeline};
use crate::secret::scrub;
use crate::store::StoreError;

const HEARTBEAT: Duration = Duration::from_secs(2);
/// The jobs of a worker that is silent for this long go to others. If it was only slow, their claims see to that.
const PRESUMED_DEAD: Duration = Duration::from_secs(10);
const PRESENCE: Duration = Duration::from_secs(10);
/// How long a busy worker may sit on the one job that it has fetched ahead.
const FETCHED_AHEAD: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Worker {
    pipeline: watch::Receiver<Pipeline>,
    location: Option<String>,
    turnstile: Arc<ConcurrencyLimiter>,
    errands: TaskTracker,
    /// In a `serve`, it is the leader's to give.
    pulse: Option<watch::Sender<Instant>>,
}

impl Worker {
    pub fn new(station: &DaemonState, role: &Role) -> Self {
        Self {
            pipeline: station.pipeline.clone(),
            location: role.location.clone(),
            turnstile: Arc::new(ConcurrencyLimiter::new(
                &station.current().workspace.settings,
            )),
            errands: station.errands.clone(),
            pulse: role.never_leads.then(|| station.pulse.clone()),
        }
    }

    /// The queue's runner ends when PostgreSQL goes away, so it is started again.
    pub async fn work(self, stopping: CancellationToken) {
        while !stopping.is_cancelled() {
            self.run_queue(&stopping)
                .await
                .unwrap_or_else(|error| tracing::warn!("cannot take jobs: {error}"));
            stopping
                .run_until_cancelled(tokio::time::sleep(HEARTBEAT))
                .await;
        }
    }

    async fn run_queue(&self, stopping: &CancellationToken) -> Result<(), StoreError> {
        let pipeline = self.pipeline.borrow().clone();
        let recovery = WorkerRecoveryConfig::default()
            .heartbeat_interval(HEARTBEAT)
            .sweep_interval(HEARTBEAT)
            .sweep_threshold(PRESUMED_DEAD)
            .recovery_delay(Duration::ZERO);
        let options = WorkerOptions::default()
            .pg_pool(Queue::open(&pipeline.store).await?.pool)
            .schema(queue::SCHEMA)
            .define_job::<Job>()
            .add_extension(self.clone())
            .concurrency(pipeline.workspace.settings.caps()[0])
            .job_flag_allowlist(self.location.as_deref())
            // Without a local queue, it takes one job for each notification, and then waits for the next poll.
            .local_queue(
                LocalQueueConfig::default()
                    .with_size(1)
                    .with_ttl(FETCHED_AHEAD),
            )
            .worker_recovery(recovery)
            .listen_os_shutdown_signals(false)
            .shutdown_signal(stopping.clone().cancelled_owned())
            .shutdown_grace_period(DRAIN - Duration::from_secs(1))
            .shutdown_interrupted_job_retry_delay(Duration::ZERO);
        let runner = options.init().await.map_err(queue::failed)?;
        let be_present = || async {
            pipeline
                .note_presence(self.location.as_deref(), clock::now())
                .await?;
            self.pulse
                .iter()
                .for_each(|pulse| _ = pulse.send_replace(Instant::now()));
            Ok(())
        };
        tokio::select! {
            ended = runner.run() => ended.map_err(queue::failed),
            () = lane("reach the store", PRESENCE, be_present) => Ok(()),
        }
    }

    async fn serve(
        self,
        Job {
            skill,
            claim,
            location,
            parcel,
        }: Job,
    ) -> Result<(), Error> {
        let own = self.pipeline.borrow().clone();
        own.workspace.state.check_room()?;
        let (workspace, _files) = own.workspace.unpack(&parcel).map_err(StoreError::from)?;
        let pipeline = own.with_skills(workspace);
        let _ticket = self.turnstile.enter(&pipeline.host_of(&skill)).await;
        pipeline
            .serve_claim(&skill, &claim, location.as_deref())
            .await?
            .iter()
            .for_each(log);
        Ok(())
    }
}

impl TaskHandler for Job {
    /// It has the version of the payload, so that a worker is given only jobs that it can read.
    const IDENTIFIER: &'static str = "check-1";

    /// After an error, the queue hands the job out again.
    async fn run(self, context: WorkerContext) -> impl IntoTaskHandlerResult {
        let (worker, skill) = (
            context.get_ext::<Worker>().expect("it was added"),
            self.skill.clone(),
        );
        // A runner that ends drops its jobs, and a check must not be cut off half-way for that.
        let served = worker
            .errands
            .spawn(Box::pin(worker.clone().serve(self)))
            .await;
        let served = served
            .map_err(|panic| scrub(panic.to_string()))?
            .map_err(|error| scrub(error.to_string()));
        served.inspect_err(|error| tracing::error!(skill, "{error}"))
    }
}

impl fmt::Debug for Worker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Worker")
    }
}
