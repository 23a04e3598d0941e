//! The handlers of the `POST` routes that act on a skill, and of the demo's buttons.
//!
//! A caller may leave out a body in which every field has its default.

use axum::Json;
use axum::extract::Path;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::path_parameters::SkillPath;
use crate::clock::{self, Period};
use crate::diagnostic::Scalar;
use crate::outcome::Run;
use crate::responses::{JobResponse, inputs_as_text};
use crate::secret::Scrubbed;
use crate::services::Services;
use crate::services::checks::{Fallback, JobMode, SkillLock, Trigger};
use crate::services::queries::Status;
use crate::web::environment::InEnvironment;
use crate::web::problem::Problem;

/// How to do a skill's job.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Job {
    /// Values that replace the contract's inputs of the same names.
    #[schemars(with = "IndexMap<String, Scalar>")]
    inputs: IndexMap<String, Value>,

    /// Whether to take irreversible steps, which needs every input to be given. Otherwise the run
    /// stops before the first such step.
    commit: bool,

    fallback: Option<Fallback>,
}

/// How long to pause a skill.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pause {
    /// By default the pause lasts until the skill is resumed.
    #[serde(rename = "for")]
    duration: Option<Period>,
}

/// The check that comes before a repair.
#[derive(Serialize, JsonSchema)]
pub struct HealResponse {
    #[serde(flatten)]
    run: Run,

    /// Whether the check has failed, and a repair is being looked for.
    is_repairing: bool,

    /// Why none is, although the check has failed.
    reason: Option<Scrubbed>,
}

pub async fn run_skill(
    InEnvironment(app): InEnvironment,
    Path(SkillPath { id }): Path<SkillPath>,
    body: Option<Json<Job>>,
) -> Result<Json<JobResponse>, Problem> {
    let services = app.require_skill(&id)?;

    let Json(job) = body.unwrap_or_default();
    let inputs = inputs_as_text(job.inputs)?;
    let fallback = job.fallback.unwrap_or(Fallback::None);
    let mode = if job.commit {
        JobMode::Commit
    } else {
        JobMode::Run
    };

    let run = async move {
        let jobs = services.jobs();
        let result = jobs.run(&id, inputs.clone(), mode, fallback).await?;
        Ok(JobResponse::new(services.workspace(), &result, inputs))
    };
    let response = app.run_queue.run_to_completion(run).await?;
    Ok(Json(response))
}

pub async fn check_skill(
    InEnvironment(app): InEnvironment,
    Path(SkillPath { id }): Path<SkillPath>,
) -> Result<Json<Run>, Problem> {
    let services = app.require_skill(&id)?;
    let lock = lock_unless_running(&services, &id).await?;

    let check = async move {
        let checks = services.checks();
        checks.check_locked(&id, Trigger::Manual, lock).await
    };
    let record = app.run_queue.run_to_completion(check).await?;
    Ok(Json(record.run))
}

pub async fn heal_skill(
    InEnvironment(app): InEnvironment,
    Path(SkillPath { id }): Path<SkillPath>,
) -> Result<Json<HealResponse>, Problem> {
    let services = app.require_skill(&id)?;
    if !services.scheduling().may_visit(&id, clock::now()).await? {
        return Err(Problem::conflict(
            "it is paused, on hold or in a quiet window, so nothing is repaired",
        ));
    }
    let lock = lock_unless_running(&services, &id).await?;

    let check = async move { services.repairs().check_and_request_repair(&id, lock).await };
    let (run, reason) = app.run_queue.run_to_completion(check).await?;
    let is_repairing = reason.is_none() && !run.verdict.passed();
    Ok(Json(HealResponse {
        run,
        is_repairing,
        reason,
    }))
}

/// Takes a skill's lock without waiting for it.
///
/// A second click must not queue a second run, which might order or send something again.
async fn lock_unless_running(services: &Services, id: &str) -> Result<SkillLock, Problem> {
    let lock = services.skill_locks().try_acquire(id).await?;
    lock.ok_or_else(|| Problem::conflict("it is running already, so no second run was started"))
}

pub async fn pause_skill(
    InEnvironment(app): InEnvironment,
    Path(SkillPath { id }): Path<SkillPath>,
    body: Option<Json<Pause>>,
) -> Result<Json<Status>, Problem> {
    let services = app.require_skill(&id)?;
    let Json(pause) = body.unwrap_or_default();
    let now = clock::now();
    let until = pause.duration.map(|duration| now + duration.0);

    services.scheduling().pause(&id, now, until).await?;
    let status = services.status().of(&id, now).await?;
    Ok(Json(status))
}

pub async fn resume_skill(
    InEnvironment(app): InEnvironment,
    Path(SkillPath { id }): Path<SkillPath>,
) -> Result<Json<Status>, Problem> {
    let services = app.require_skill(&id)?;
    let now = clock::now();

    services.scheduling().resume(vec![id.clone()], now).await?;
    let status = services.status().of(&id, now).await?;
    Ok(Json(status))
}

pub async fn press_demo_button(
    InEnvironment(app): InEnvironment,
    Path(name): Path<String>,
) -> Result<Json<Value>, Problem> {
    let Some(demo) = &app.demo else {
        return Err(Problem::not_found("lever", &name));
    };
    demo.press(&name, &app.services()).await?;
    Ok(Json(json!({"lever": name})))
}
