//! What the API does. Each is a POST, and a body that says nothing may be left out.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use crate::clock::{self, Period};
use crate::diagnostic::{Diagnostic, Scalar};
use crate::http::is_web;
use crate::outcome::Run;
use crate::pipeline::{
    Fallback, JobAnswer, JobMode, Occasion, Pipeline, SkillLock, Status, inputs_as_text,
};
use crate::skills::Sketch;
use crate::template::Template;
use crate::web::app::AppState;
use crate::web::listing::Named;
use crate::web::problem::Problem;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Job {
    /// Replace the contract's inputs of the same names.
    #[schemars(with = "IndexMap<String, Scalar>")]
    inputs: IndexMap<String, Value>,
    /// Take irreversible steps, with every input given. Without this the run stops before the first.
    commit: bool,
    fallback: Option<Fallback>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pause {
    /// By default until it is resumed.
    #[serde(rename = "for")]
    length: Option<Period>,
}

/// All of it is taken as plain text, so that no request can name a secret or a variable.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SkillRequest {
    goal: String,
    site: String,
    /// By default it is made of the goal's first words.
    id: Option<String>,
    #[serde(default)]
    #[schemars(with = "IndexMap<String, Scalar>")]
    inputs: IndexMap<String, Value>,
    /// Text that the last page must show.
    see: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Requested {
    skill: String,
}

pub async fn run(
    State(app): State<AppState>,
    Path(Named { id }): Path<Named>,
    job: Option<Json<Job>>,
) -> Result<Json<JobAnswer>, Problem> {
    let (
        pipeline,
        Json(Job {
            inputs,
            commit,
            fallback,
        }),
    ) = (app.pipeline_with(&id)?, job.unwrap_or_default());
    let inputs = inputs_as_text(inputs)?;
    let job = async move {
        let mode = if commit {
            JobMode::Commit
        } else {
            JobMode::Run
        };
        let result = pipeline
            .job(
                &id,
                inputs.clone(),
                mode,
                fallback.unwrap_or(Fallback::None),
            )
            .await?;
        Ok(pipeline.answer(&result, inputs))
    };
    app.see_through(job).await.map(Json)
}

pub async fn check(
    State(app): State<AppState>,
    Path(Named { id }): Path<Named>,
) -> Result<Json<Run>, Problem> {
    let pipeline = app.pipeline_with(&id)?;
    let lock = lock_unless_running(&pipeline, &id).await?;
    app.see_through(async move {
        Ok(Json(
            pipeline.check_locked(&id, Occasion::Asked, lock).await?.run,
        ))
    })
    .await
}

pub async fn heal(
    State(app): State<AppState>,
    Path(Named { id }): Path<Named>,
) -> Result<Json<Run>, Problem> {
    let pipeline = app.pipeline_with(&id)?;
    if !pipeline.may_visit(&id, clock::now()).await? {
        return Err(Problem::new(
            StatusCode::CONFLICT,
            "it is paused, on hold or in a quiet window, so nothing is repaired",
        ));
    }
    let lock = lock_unless_running(&pipeline, &id).await?;
    app.see_through(async move { pipeline.heal_afresh(&id, lock).await.map(Json) })
        .await
}

/// A second click must not queue a second run, which might order or send once more.
async fn lock_unless_running(pipeline: &Pipeline, id: &str) -> Result<SkillLock, Problem> {
    let lock = pipeline.try_lock_skill(id).await?;
    lock.ok_or_else(|| {
        Problem::new(
            StatusCode::CONFLICT,
            "it is running already, so no second run was started",
        )
    })
}

pub async fn pause(
    State(app): State<AppState>,
    Path(Named { id }): Path<Named>,
    pause: Option<Json<Pause>>,
) -> Result<Json<Status>, Problem> {
    let (pipeline, now) = (app.pipeline_with(&id)?, clock::now());
    pipeline
        .pause(
            &id,
            now,
            pause
                .and_then(|pause| pause.length)
                .map(|length| now + length.0),
        )
        .await?;
    Ok(Json(pipeline.status_of(&id, now).await?))
}

pub async fn resume(
    State(app): State<AppState>,
    Path(Named { id }): Path<Named>,
) -> Result<Json<Status>, Problem> {
    let (pipeline, now) = (app.pipeline_with(&id)?, clock::now());
    pipeline.resume(vec![id.clone()], now).await?;
    Ok(Json(pipeline.status_of(&id, now).await?))
}

pub async fn request_skill(
    State(app): State<AppState>,
    Json(request): Json<SkillRequest>,
) -> Result<(StatusCode, Json<Requested>), Problem> {
    let site = Url::parse(request.site.trim()).ok().filter(is_web);
    let site =
        site.ok_or_else(|| Diagnostic::new("`site` is not a web address").help("write https://…"))?;
    let goal = request.goal.trim().to_lowercase();
    let words: Vec<&str> = goal
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(6)
        .collect();
    if words.is_empty() {
        return Err(Diagnostic::new("`goal` is empty")
            .help("say what the job is")
            .into());
    }
    let given = |text: Option<String>| {
        text.map(|text| text.trim().to_owned())
            .filter(|text| !text.is_empty())
    };
    let (skill, literal) = (
        given(request.id).unwrap_or_else(|| words.join("-")),
        |text: &str| Template::literal(text).to_string(),
    );
    let sketch = Sketch {
        goal: request.goal.trim().to_owned(),
        site: Some(literal(site.as_str())),
        inputs: inputs_as_text(request.inputs)?,
        see: given(request.see)
            .iter()
            .map(|text| literal(text))
            .collect(),
        ..Sketch::default()
    };
    app.pipeline().request_skill(&skill, sketch).await?;
    Ok((StatusCode::ACCEPTED, Json(Requested { skill })))
}

pub async fn pull(
    State(app): State<AppState>,
    Path(lever): Path<String>,
) -> Result<Json<Value>, Problem> {
    app.stage
        .as_ref()
        .ok_or_else(|| Problem::absent("lever", &lever))?
        .pull(&lever, &app.pipeline())
        .await?;
    Ok(Json(serde_json::json!({"lever": lever})))
}
