//! What the API shows.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::Uri;
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::clock;
use crate::pipeline::{Housekeeping, RepairRecord, RunDetail, SkillDetail, find_run, history};
use crate::web::listing::{Filter, Named, Paging};
use crate::web::portal::Portal;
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
    State(portal): State<Portal>,
    uri: Uri,
    Query(filter): Query<Filter>,
    Query(paging): Query<Paging>,
) -> List {
    Ok(paging.of_skills(&uri, &portal.pipeline().status(clock::now()).await?, &filter).into_response())
}

pub async fn skill(
    State(portal): State<Portal>,
    Path(Named { id }): Path<Named>,
) -> Result<Json<SkillDetail>, Problem> {
    Ok(Json(portal.pipeline_with(&id)?.detail_of(&id, clock::now()).await?))
}

pub async fn runs(State(portal): State<Portal>, uri: Uri, Query(paging): Query<Paging>) -> List {
    let runs = history(&portal.pipeline().store, None, paging.after.as_deref(), paging.wanted()).await?;
    Ok(paging.page(&uri, runs, |run| &run.run).into_response())
}

pub async fn runs_of(
    State(portal): State<Portal>,
    uri: Uri,
    Path(Named { id }): Path<Named>,
    Query(paging): Query<Paging>,
) -> List {
    let runs =
        history(&portal.pipeline_with(&id)?.store, Some(&id), paging.after.as_deref(), paging.wanted())
            .await?;
    Ok(paging.page(&uri, runs, |run| &run.run).into_response())
}

pub async fn run(
    State(portal): State<Portal>,
    Path(RunName { run }): Path<RunName>,
) -> Result<Json<RunDetail>, Problem> {
    let pipeline = portal.pipeline();
    let checked = find_run(&pipeline.store, &run).await?.ok_or_else(|| Problem::absent("run", &run))?;
    Ok(Json(pipeline.with_links(checked).await.into()))
}

pub async fn incidents(
    State(portal): State<Portal>,
    uri: Uri,
    Path(Named { id }): Path<Named>,
    Query(paging): Query<Paging>,
) -> List {
    let incidents =
        portal.pipeline_with(&id)?.incidents_of(&id, paging.after.as_deref(), paging.wanted()).await?;
    Ok(paging.page(&uri, incidents, |incident| &incident.id).into_response())
}

pub async fn repairs(
    State(portal): State<Portal>,
    uri: Uri,
    Path(Named { id }): Path<Named>,
    Query(paging): Query<Paging>,
) -> List {
    let repairs =
        portal.pipeline_with(&id)?.repairs_of(&id, paging.after.as_deref(), paging.wanted()).await?;
    Ok(paging.page(&uri, repairs, |repair| &repair.id).into_response())
}

pub async fn repair(
    State(portal): State<Portal>,
    Path(RepairName { id, repair }): Path<RepairName>,
) -> Result<Json<RepairRecord>, Problem> {
    portal
        .pipeline()
        .find_repair(&id, &repair)
        .await?
        .map(Json)
        .ok_or_else(|| Problem::absent("repair", &repair))
}

pub async fn workspace(State(portal): State<Portal>) -> Result<Json<Housekeeping>, Problem> {
    Ok(Json(portal.pipeline().housekeeping().await?))
}
