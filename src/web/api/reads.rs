//! What the API shows.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::Uri;
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::clock;
use crate::pipeline::{Housekeeping, RepairRecord, RunDetail, SkillDetail, find_run, history};
use crate::web::app::AppState;
use crate::web::listing::{Filter, Named, Paging};
use crate::web::problem::Problem;

type List = Result<Response, Problem>;

#[derive(Deserialize, JsonSchema)]
pub struct RunName {
    run: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct RepairName {
    id: String,
    repair: String,
}

pub async fn skills(
    State(app): State<AppState>,
    uri: Uri,
    Query(filter): Query<Filter>,
    Query(paging): Query<Paging>,
) -> List {
    Ok(paging
        .of_skills(&uri, &app.pipeline().status(clock::now()).await?, &filter)
        .into_response())
}

pub async fn skill(
    State(app): State<AppState>,
    Path(Named { id }): Path<Named>,
) -> Result<Json<SkillDetail>, Problem> {
    Ok(Json(
        app.pipeline_with(&id)?.detail_of(&id, clock::now()).await?,
    ))
}

pub async fn runs(State(app): State<AppState>, uri: Uri, Query(paging): Query<Paging>) -> List {
    let runs = history(
        &app.pipeline().store,
        None,
        paging.after.as_deref(),
        paging.wanted(),
    )
    .await?;
    Ok(paging.page(&uri, runs, |run| &run.run).into_response())
}

pub async fn runs_of(
    State(app): State<AppState>,
    uri: Uri,
    Path(Named { id }): Path<Named>,
    Query(paging): Query<Paging>,
) -> List {
    let runs = history(
        &app.pipeline_with(&id)?.store,
        Some(&id),
        paging.after.as_deref(),
        paging.wanted(),
    )
    .await?;
    Ok(paging.page(&uri, runs, |run| &run.run).into_response())
}

pub async fn run(
    State(app): State<AppState>,
    Path(RunName { run }): Path<RunName>,
) -> Result<Json<RunDetail>, Problem> {
    let pipeline = app.pipeline();
    let checked = find_run(&pipeline.store, &run)
        .await?
        .ok_or_else(|| Problem::absent("run", &run))?;
    Ok(Json(pipeline.with_links(checked).await.into()))
}

pub async fn incidents(
    State(app): State<AppState>,
    uri: Uri,
    Path(Named { id }): Path<Named>,
    Query(paging): Query<Paging>,
) -> List {
    let incidents = app
        .pipeline_with(&id)?
        .incidents_of(&id, paging.after.as_deref(), paging.wanted())
        .await?;
    Ok(paging
        .page(&uri, incidents, |incident| &incident.id)
        .into_response())
}

pub async fn repairs(
    State(app): State<AppState>,
    uri: Uri,
    Path(Named { id }): Path<Named>,
    Query(paging): Query<Paging>,
) -> List {
    let repairs = app
        .pipeline_with(&id)?
        .repairs_of(&id, paging.after.as_deref(), paging.wanted())
        .await?;
    Ok(paging
        .page(&uri, repairs, |repair| &repair.id)
        .into_response())
}

pub async fn repair(
    State(app): State<AppState>,
    Path(RepairName { id, repair }): Path<RepairName>,
) -> Result<Json<RepairRecord>, Problem> {
    app.pipeline()
        .find_repair(&id, &repair)
        .await?
        .map(Json)
        .ok_or_else(|| Problem::absent("repair", &repair))
}

pub async fn workspace(State(app): State<AppState>) -> Result<Json<Housekeeping>, Problem> {
    Ok(Json(app.pipeline().housekeeping().await?))
}
