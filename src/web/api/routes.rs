//! The API's routes, each with what the OpenAPI document says about it.

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use aide::openapi::{OpenApi, SecurityScheme};
use aide::transform::{TransformOpenApi, TransformOperation};
use axum::routing::{get, post};
use axum::{Json, Router};
use schemars::JsonSchema;

use super::skill_requests::{self, AcceptedRequest};
use super::{actions, evidence, reads};
use crate::outcome::Run;
use crate::records::{IncidentSummary, RepairRecord};
use crate::services::queries::Status;
use crate::web::problem::Problem;
use crate::web::state::AppState;

pub fn routes() -> Router<AppState> {
    let mut document = OpenApi::default();
    let documented_routes = skill_routes()
        .merge(action_routes())
        .merge(workspace_routes())
        .finish_api_with(&mut document, describe_api);

    documented_routes
        .route("/api/v1/openapi.json", get(Json(document)))
        .route("/demo/{button}", post(actions::press_demo_button))
}

/// Returns the routes that list, add and read skills.
fn skill_routes() -> ApiRouter<AppState> {
    let skills = get_with(reads::list_skills, |operation| {
        returns_page_of::<Status>(operation)
            .id("listSkills")
            .summary("Lists the status of each skill")
    })
    .post_with(skill_requests::request_skill, |operation| {
        operation
            .id("requestSkill")
            .summary("Has a model learn a new skill, and propose it")
            .response::<202, Json<AcceptedRequest>>()
    });
    let skill = get_with(reads::get_skill, |operation| {
        operation
            .id("getSkill")
            .summary("Returns a skill, with its files")
    });
    let runs = get_with(reads::list_runs_of_skill, |operation| {
        returns_page_of::<Run>(operation)
            .id("listRunsOfSkill")
            .summary("Lists a skill's checks, newest first")
    });
    let incidents = get_with(reads::list_incidents, |operation| {
        returns_page_of::<IncidentSummary>(operation)
            .id("listIncidents")
            .summary("Lists a skill's incidents, newest first")
    });
    let repairs = get_with(reads::list_repairs, |operation| {
        returns_page_of::<RepairRecord>(operation)
            .id("listRepairs")
            .summary("Lists the searches for a change to a skill, newest first")
    });
    let repair = get_with(reads::get_repair, |operation| {
        operation
            .id("getRepair")
            .summary("Returns one search for a change, with its diff and proof")
    });

    ApiRouter::new()
        .api_route("/api/v1/skills", skills)
        .api_route("/api/v1/skills/{id}", skill)
        .api_route("/api/v1/skills/{id}/runs", runs)
        .api_route("/api/v1/skills/{id}/incidents", incidents)
        .api_route("/api/v1/skills/{id}/repairs", repairs)
        .api_route("/api/v1/skills/{id}/repairs/{repair}", repair)
}

/// Returns the routes that act on one skill.
fn action_routes() -> ApiRouter<AppState> {
    let run = post_with(actions::run_skill, |operation| {
        operation
            .id("runSkill")
            .summary("Does a skill's job once. If that fails, the skill is checked and repaired.")
    });
    let check = post_with(actions::check_skill, |operation| {
        may_conflict(operation)
            .id("checkSkill")
            .summary("Checks a skill now, and records the run")
    });
    let heal = post_with(actions::heal_skill, |operation| {
        may_conflict(operation)
            .id("healSkill")
            .summary("Checks a skill now, and starts a new search for a repair if it fails")
    });
    let pause = post_with(actions::pause_skill, |operation| {
        operation
            .id("pauseSkill")
            .summary("Stops a skill's checks, repairs and alerts")
    });
    let resume = post_with(actions::resume_skill, |operation| {
        operation
            .id("resumeSkill")
            .summary("Ends a skill's pause, and any hold on its credentials")
    });

    ApiRouter::new()
        .api_route("/api/v1/skills/{id}/run", run)
        .api_route("/api/v1/skills/{id}/check", check)
        .api_route("/api/v1/skills/{id}/heal", heal)
        .api_route("/api/v1/skills/{id}/pause", pause)
        .api_route("/api/v1/skills/{id}/resume", resume)
}

/// Returns the routes that belong to no single skill.
fn workspace_routes() -> ApiRouter<AppState> {
    let runs = get_with(reads::list_runs, |operation| {
        returns_page_of::<Run>(operation)
            .id("listRuns")
            .summary("Lists all checks, newest first")
    });
    let run = get_with(reads::get_run, |operation| {
        operation
            .id("getRun")
            .summary("Returns a run, with its steps and the names of its files")
    });
    let file = get_with(evidence::get_file, |operation| {
        operation
            .id("getFile")
            .summary("Returns an evidence file of a run or a repair")
            .response::<200, Vec<u8>>()
    });
    let download = get_with(evidence::get_download, |operation| {
        operation
            .id("getDownload")
            .summary("Returns a file that a job downloaded for its caller")
            .response::<200, Vec<u8>>()
    });
    let workspace = get_with(reads::get_workspace, |operation| {
        operation
            .id("getWorkspace")
            .summary("Returns the workspace's own problems, and the requested skills")
    });
    let retry = post_with(skill_requests::retry_request, |operation| {
        operation
            .id("retryRequest")
            .summary("Has a model learn a requested skill again")
    });
    let dismiss = post_with(skill_requests::dismiss_request, |operation| {
        operation
            .id("dismissRequest")
            .summary("Forgets a requested skill, and withdraws its proposal")
    });

    ApiRouter::new()
        .api_route("/api/v1/requests/{id}/retry", retry)
        .api_route("/api/v1/requests/{id}/dismiss", dismiss)
        .api_route("/api/v1/runs", runs)
        .api_route("/api/v1/runs/{run}", run)
        .api_route("/api/v1/evidence/{folder}/{name}", file)
        .api_route("/api/v1/downloads/{folder}/{name}", download)
        .api_route("/api/v1/workspace", workspace)
}

/// Documents what all routes have in common: the bearer token, and the form of an error.
fn describe_api(api: TransformOpenApi) -> TransformOpenApi {
    let bearer_token = SecurityScheme::Http {
        scheme: "bearer".into(),
        bearer_format: None,
        description: Some("`skillkeeper token` prints it.".into()),
        extensions: Default::default(),
    };

    api.title("skillkeeper")
        .version(env!("CARGO_PKG_VERSION"))
        .security_scheme("token", bearer_token)
        .security_requirement("token")
        .default_response_with::<Json<Problem>, _>(|response| {
            response.description("Why the request was not served")
        })
}

/// Documents the 409 of an operation that may refuse to start a run.
fn may_conflict(operation: TransformOperation) -> TransformOperation {
    operation.response_with::<409, Json<Problem>, _>(|response| {
        response.description("No run was started")
    })
}

/// Documents that an operation returns one page of a list of `T`.
fn returns_page_of<T: JsonSchema>(operation: TransformOperation) -> TransformOperation {
    let description = "A page. If there is another, the `Link` header has it as `rel=\"next\"`.";
    operation.response_with::<200, Json<Vec<T>>, _>(|response| response.description(description))
}
