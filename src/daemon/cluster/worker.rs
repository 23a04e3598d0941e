//! Takes jobs from the queue, and checks their skills with this machine's browser, settings and
//! secrets.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use graphile_worker::{
    IntoTaskHandlerResult, LocalQueueConfig, TaskHandler, WorkerContext, WorkerOptions,
    WorkerRecoveryConfig,
};
use tokio::sync::watch;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::claims::Claims;
use super::queue::{Job, Queue, SCHEMA, queue_error};
use crate::clock;
use crate::daemon::pacing::repeat;
use crate::daemon::slot::log_check;
use crate::daemon::state::{DaemonState, Role, SHUTDOWN_TIMEOUT};
use crate::diagnostic::Diagnostic;
use crate::secret::scrub;
use crate::services::{ConcurrencyLimiter, ServiceError, Services};
use crate::store::StoreError;

/// How often a worker shows the queue that it is alive.
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(2);

/// The jobs of a worker that is silent for this long go to others.
///
/// If the worker was only slow, the claims keep a check from being recorded twice.
const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(10);

/// How often a worker shows the leader that its location is live.
const PRESENCE_INTERVAL: Duration = Duration::from_secs(10);

/// How long a busy worker may keep the one job that it has fetched ahead.
const PREFETCH_LIFETIME: Duration = Duration::from_secs(2);

const RESTART_DELAY: Duration = Duration::from_secs(2);

/// The queue stops this much before the process does, so that it can give its jobs back.
const SHUTDOWN_MARGIN: Duration = Duration::from_secs(1);

/// Runs the checks that the leader has queued for one location.
#[derive(Clone)]
pub struct Worker {
    services: watch::Receiver<Services>,
    location: Option<String>,
    limiter: Arc<ConcurrencyLimiter>,
    in_flight: TaskTracker,

    /// Where to note that the store answers. In a `serve`, the leader notes that instead.
    store_answered_at: Option<watch::Sender<Instant>>,
}

impl Worker {
    pub fn new(state: &DaemonState, role: &Role) -> Self {
        let limits = state.services().workspace().settings.concurrency_limits();
        Self {
            services: state.services.clone(),
            location: role.location.clone(),
            limiter: Arc::new(ConcurrencyLimiter::new(limits)),
            in_flight: state.in_flight.clone(),
            store_answered_at: role.never_leads.then(|| state.store_answered_at.clone()),
        }
    }

    /// Takes jobs until `stopping` is cancelled.
    pub async fn work(self, stopping: CancellationToken) {
        // The queue's runner ends when PostgreSQL goes away, so it is started again.
        while !stopping.is_cancelled() {
            if let Err(error) = self.run_queue(&stopping).await {
                tracing::warn!("cannot take jobs: {error}");
            }
            stopping.run_until_cancelled(sleep(RESTART_DELAY)).await;
        }
    }

    async fn run_queue(&self, stopping: &CancellationToken) -> Result<(), StoreError> {
        let services = self.services.borrow().clone();
        let queue = Queue::open(services.store()).await?;

        let recovery = WorkerRecoveryConfig::default()
            .heartbeat_interval(HEARTBEAT_INTERVAL)
            .sweep_interval(HEARTBEAT_INTERVAL)
            .sweep_threshold(HEARTBEAT_TIMEOUT)
            .recovery_delay(Duration::ZERO);
        // Without a local queue, the runner takes one job for each notification, and then waits
        // for its next poll.
        let local_queue = LocalQueueConfig::default()
            .with_size(1)
            .with_ttl(PREFETCH_LIFETIME);

        let options = WorkerOptions::default()
            .pg_pool(queue.pool)
            .schema(SCHEMA)
            .define_job::<Job>()
            .add_extension(self.clone())
            .concurrency(services.workspace().settings.concurrency_limits().total)
            .job_flag_allowlist(self.location.as_deref())
            .local_queue(local_queue)
            .worker_recovery(recovery)
            .listen_os_shutdown_signals(false)
            .shutdown_signal(stopping.clone().cancelled_owned())
            .shutdown_grace_period(SHUTDOWN_TIMEOUT - SHUTDOWN_MARGIN)
            .shutdown_interrupted_job_retry_delay(Duration::ZERO);
        let runner = options.init().await.map_err(queue_error)?;

        tokio::select! {
            ended = runner.run() => ended.map_err(queue_error),
            () = repeat("reach the store", PRESENCE_INTERVAL, || self.report_presence(&services)) => Ok(()),
        }
    }

    async fn report_presence(&self, services: &Services) -> Result<(), ServiceError> {
        services
            .records()
            .presence()
            .report(self.location.as_deref(), clock::now())
            .await?;
        if let Some(store_answered_at) = &self.store_answered_at {
            store_answered_at.send_replace(Instant::now());
        }
        Ok(())
    }

    async fn run_job(self, job: Job) -> Result<(), ServiceError> {
        let local = self
            .services
            .borrow()
            .in_environment(job.environment.as_deref());
        let Some(local) = local else {
            let name = job.environment.unwrap_or_default();
            let error = Diagnostic::new(format!("this worker has no environment `{name}`"));
            return Err(error
                .help("give it the `environments` of the leader's skillkeeper.yaml")
                .into());
        };
        local.workspace().state.ensure_free_space()?;

        let (workspace, _temporary_folder) = local
            .workspace()
            .unpack(&job.bundle)
            .map_err(StoreError::from)?;
        let services = local.with_skills(workspace);
        let _permit = self
            .limiter
            .acquire(&services.workspace().host_of(&job.skill))
            .await;

        let claims = Claims::new(&services);
        if let Some(run) = claims
            .serve(&job.skill, &job.claim, job.location.as_deref())
            .await?
        {
            log_check(&run);
        }
        Ok(())
    }
}

impl TaskHandler for Job {
    const IDENTIFIER: &'static str = Job::TYPE;

    /// Runs a job. After an error, the queue hands the job out again.
    async fn run(self, context: WorkerContext) -> impl IntoTaskHandlerResult {
        let worker = context
            .get_ext::<Worker>()
            .expect("the worker is an extension of its runner");
        let skill = self.skill.clone();

        // A runner that ends drops its jobs. The check has its own task, so that it is not cut off.
        let check = worker
            .in_flight
            .spawn(Box::pin(worker.clone().run_job(self)));
        match check.await {
            Ok(Ok(())) => Ok(()),
            Ok(Err(error)) => {
                let message = scrub(error.to_string());
                tracing::error!(skill, "{message}");
                Err(message)
            }
            Err(panic) => Err(scrub(panic.to_string())),
        }
    }
}

impl fmt::Debug for Worker {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Worker")
    }
}
