//! The jobs, in graphile_worker's tables. The queue carries work and decides nothing.

use std::time::Duration;

use graphile_worker::{JobKeyMode, JobSpec, WorkerUtils};
use serde::{Deserialize, Serialize};
use sqlx::PgPool;

use crate::store::{Store, StoreError};
use crate::workspace::SkillBundle;

pub const SCHEMA: &str = "skillkeeper_queue";

/// One location's part of a claim.
#[derive(Serialize, Deserialize)]
pub struct Job {
    pub skill: String,
    pub claim: String,
    pub location: Option<String>,
    pub parcel: SkillBundle,
}

pub struct Queue {
    pub pool: PgPool,
    jobs: WorkerUtils,
}

impl Queue {
    /// Makes its tables, or brings them up to date.
    pub async fn open(store: &Store) -> Result<Self, StoreError> {
        let pool = store
            .postgres()
            .ok_or_else(|| failed("it needs PostgreSQL"))?
            .pool()
            .await?
            .clone();
        let _lock = store
            .lock("queue", Duration::from_secs(60))
            .await?
            .ok_or(StoreError::Busy)?;
        let jobs = WorkerUtils::new(pool.clone(), SCHEMA);
        // It may meet the very restart that the store has just waited out.
        if jobs.migrate().await.is_err() {
            store.has_daemon().await?;
            jobs.migrate().await.map_err(failed)?;
        }
        Ok(Self { pool, jobs })
    }

    /// One that is there already is left as it is.
    pub async fn add(&self, job: Job) -> Result<(), StoreError> {
        let spec = JobSpec {
            job_key: Some(key(&job.skill, &job.claim, job.location.as_deref())),
            job_key_mode: Some(JobKeyMode::UnsafeDedupe),
            flags: job.location.clone().map(|location| vec![location]),
            ..JobSpec::default()
        };
        self.jobs.add_job(job, spec).await.map(drop).map_err(failed)
    }

    pub async fn remove(
        &self,
        skill: &str,
        claim: &str,
        location: Option<&str>,
    ) -> Result<(), StoreError> {
        self.jobs
            .remove_job(&key(skill, claim, location))
            .await
            .map_err(failed)
    }
}

fn key(skill: &str, claim: &str, location: Option<&str>) -> String {
    format!("{claim} {} {skill}", location.unwrap_or_default())
}

pub fn failed(error: impl std::fmt::Display) -> StoreError {
    StoreError::Failed(format!("the queue: {error}"))
}
