//! The queue of jobs, in graphile_worker's tables. It carries work, and decides nothing.

use std::fmt::Display;
use std::time::Duration;

use graphile_worker::{JobKeyMode, JobSpec, WorkerUtils};
use serde::{Deserialize, Serialize};
use sqlx::PgPool;

use crate::store::{Store, StoreError};
use crate::workspace::SkillBundle;

pub const SCHEMA: &str = "skillkeeper_queue";

/// How long to wait for another process that is migrating the queue's tables.
const MIGRATION_LOCK_TIMEOUT: Duration = Duration::from_secs(60);

/// One location's part of a claim.
#[derive(Serialize, Deserialize)]
pub struct Job {
    pub skill: String,

    /// The id of the claim.
    pub claim: String,

    pub location: Option<String>,

    /// The environment, unless it is the default one.
    #[serde(default)]
    pub environment: Option<String>,

    #[serde(rename = "parcel")]
    pub bundle: SkillBundle,
}

impl Job {
    /// The job's type in the queue. It ends in the version of the payload, so that a worker is
    /// given only jobs that it can read.
    pub const TYPE: &'static str = "check-1";
}

pub struct Queue {
    pub pool: PgPool,
    jobs: WorkerUtils,
}

impl Queue {
    /// Opens the queue, and creates or migrates its tables.
    pub async fn open(store: &Store) -> Result<Self, StoreError> {
        let postgres = store
            .postgres()
            .ok_or_else(|| queue_error("it needs PostgreSQL"))?;
        let pool = postgres.pool().await?.clone();
        let _lock = store
            .lock("queue", MIGRATION_LOCK_TIMEOUT)
            .await?
            .ok_or(StoreError::Busy)?;

        let jobs = WorkerUtils::new(pool.clone(), SCHEMA);
        if jobs.migrate().await.is_err() {
            // PostgreSQL may be restarting. Any call to the store waits that out.
            store.has_daemon().await?;
            jobs.migrate().await.map_err(queue_error)?;
        }
        Ok(Self { pool, jobs })
    }

    /// Adds a job, unless the queue has it already.
    pub async fn add(&self, job: Job) -> Result<(), StoreError> {
        let spec = JobSpec {
            job_key: Some(job_key(&job.skill, &job.claim, job.location.as_deref())),
            job_key_mode: Some(JobKeyMode::UnsafeDedupe),
            flags: job.location.clone().map(|location| vec![location]),
            ..JobSpec::default()
        };
        self.jobs.add_job(job, spec).await.map_err(queue_error)?;
        Ok(())
    }

    pub async fn remove(
        &self,
        skill: &str,
        claim_id: &str,
        location: Option<&str>,
    ) -> Result<(), StoreError> {
        let key = job_key(skill, claim_id, location);
        self.jobs.remove_job(&key).await.map_err(queue_error)
    }
}

fn job_key(skill: &str, claim_id: &str, location: Option<&str>) -> String {
    format!("{claim_id} {} {skill}", location.unwrap_or_default())
}

pub fn queue_error(error: impl Display) -> StoreError {
    StoreError::Failed(format!("the queue: {error}"))
}
