//! The handlers of the API's `GET` routes.

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::Uri;
use axum::response::{IntoResponse, Response};

use super::path_parameters::{RepairPath, RunPath, SkillPath};
use crate::clock;
use crate::records::RepairRecord;
use crate::responses::{RunDetail, SkillDetail};
use crate::services::queries::Housekeeping;
use crate::web::environment::InEnvironment;
use crate::web::listing::{Pagination, SkillFilter};
use crate::web::problem::Problem;

pub async fn list_skills(
    InEnvironment(app): InEnvironment,
    uri: Uri,
    Query(filter): Query<SkillFilter>,
    Query(pagination): Query<Pagination>,
) -> Result<Response, Problem> {
    let statuses = app.services().status().all(clock::now()).await?;
    let page = pagination.page_of_skills(&uri, &statuses, &filter);
    Ok(page.into_response())
}

pub async fn get_skill(
    InEnvironment(app): InEnvironment,
    Path(SkillPath { id }): Path<SkillPath>,
) -> Result<Json<SkillDetail>, Problem> {
    let services = app.require_skill(&id)?;
    let status = services.status().of(&id, clock::now()).await?;
    Ok(Json(SkillDetail::new(services.workspace(), status)))
}

pub async fn list_runs(
    InEnvironment(app): InEnvironment,
    uri: Uri,
    Query(pagination): Query<Pagination>,
) -> Result<Response, Problem> {
    let services = app.services();
    let runs = services
        .records()
        .runs()
        .history(None, pagination.cursor(), pagination.fetch_limit())
        .await?;

    let page = pagination.page(&uri, runs, |run| &run.run);
    Ok(page.into_response())
}

pub async fn list_runs_of_skill(
    InEnvironment(app): InEnvironment,
    uri: Uri,
    Path(SkillPath { id }): Path<SkillPath>,
    Query(pagination): Query<Pagination>,
) -> Result<Response, Problem> {
    let services = app.require_skill(&id)?;
    let runs = services
        .records()
        .runs()
        .history(Some(&id), pagination.cursor(), pagination.fetch_limit())
        .await?;

    let page = pagination.page(&uri, runs, |run| &run.run);
    Ok(page.into_response())
}

pub async fn get_run(
    InEnvironment(app): InEnvironment,
    Path(RunPath { run: id }): Path<RunPath>,
) -> Result<Json<RunDetail>, Problem> {
    let services = app.services();
    let Some(mut record) = services.environments().find_run(&id).await? else {
        return Err(Problem::not_found("run", &id));
    };

    let files = &record.trace.files;
    services.evidence().add_links(&mut record.run, files).await;
    Ok(Json(RunDetail::from(record)))
}

pub async fn list_incidents(
    InEnvironment(app): InEnvironment,
    uri: Uri,
    Path(SkillPath { id }): Path<SkillPath>,
    Query(pagination): Query<Pagination>,
) -> Result<Response, Problem> {
    let services = app.require_skill(&id)?;
    let incidents = services
        .records()
        .incidents()
        .history(&id, pagination.cursor(), pagination.fetch_limit())
        .await?;

    let page = pagination.page(&uri, incidents, |incident| &incident.id);
    Ok(page.into_response())
}

pub async fn list_repairs(
    InEnvironment(app): InEnvironment,
    uri: Uri,
    Path(SkillPath { id }): Path<SkillPath>,
    Query(pagination): Query<Pagination>,
) -> Result<Response, Problem> {
    let services = app.require_skill(&id)?;
    let repairs = services
        .records()
        .repairs()
        .history(&id, pagination.cursor(), pagination.fetch_limit())
        .await?;

    let page = pagination.page(&uri, repairs, |repair| &repair.id);
    Ok(page.into_response())
}

pub async fn get_repair(
    InEnvironment(app): InEnvironment,
    Path(RepairPath { id, repair }): Path<RepairPath>,
) -> Result<Json<RepairRecord>, Problem> {
    let services = app.services();
    let Some(record) = services.records().repairs().find(&id, &repair).await? else {
        return Err(Problem::not_found("repair", &repair));
    };
    Ok(Json(record))
}

pub async fn get_workspace(
    InEnvironment(app): InEnvironment,
) -> Result<Json<Housekeeping>, Problem> {
    let housekeeping = app.services().housekeeping().get().await?;
    Ok(Json(housekeeping))
}
