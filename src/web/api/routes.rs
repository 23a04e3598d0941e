//! Each route, with what the OpenAPI document says of it.

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use aide::openapi::{OpenApi, SecurityScheme};
use aide::transform::{TransformOpenApi, TransformOperation};
use axum::routing::{get, post};
use axum::{Json, Router};
use schemars::JsonSchema;

use super::{actions, reads};
use crate::outcome::Run;
use crate::pipeline::{IncidentSummary, RepairRecord, Status};
use crate::web::app::AppState;
use crate::web::evidence;
use crate::web::problem::Problem;

pub fn routes() -> Router<AppState> {
    let skills = get_with(
        reads::skills,
        list::<Status>("listSkills", "How each skill stands"),
    );
    let routes = ApiRouter::new()
        .api_route(
            "/api/v1/skills",
            skills.post_with(actions::request_skill, |operation| {
                about(
                    "requestSkill",
                    "Has a model learn a new skill, and propose it",
                )(operation)
                .response::<202, Json<actions::Requested>>()
            }),
        )
        .api_route(
            "/api/v1/skills/{id}",
            get_with(reads::skill, about("getSkill", "A skill, with its files")),
        )
        .api_route(
            "/api/v1/skills/{id}/runs",
            get_with(
                reads::runs_of,
                list::<Run>("listRunsOfSkill", "Its checks, newest first"),
            ),
        )
        .api_route(
            "/api/v1/skills/{id}/incidents",
            get_with(
                reads::incidents,
                list::<IncidentSummary>("listIncidents", "Its incidents, newest first"),
            ),
        )
        .api_route(
            "/api/v1/skills/{id}/repairs",
            get_with(
                reads::repairs,
                list::<RepairRecord>("listRepairs", "Searches for a change to it, newest first"),
            ),
        )
        .api_route(
            "/api/v1/skills/{id}/repairs/{repair}",
            get_with(
                reads::repair,
                about("getRepair", "One such search, with its diff and proof"),
            ),
        )
        .api_route(
            "/api/v1/skills/{id}/run",
            post_with(
                actions::run,
                about(
                    "runSkill",
                    "Does the job once. If it fails, the skill is checked and repaired.",
                ),
            ),
        )
        .api_route(
            "/api/v1/skills/{id}/check",
            post_with(
                actions::check,
                unless_running("checkSkill", "Checks it now, and records the run"),
            ),
        )
        .api_route(
            "/api/v1/skills/{id}/heal",
            post_with(
                actions::heal,
                unless_running(
                    "healSkill",
                    "Checks it now, and if it fails has a repair looked for afresh",
                ),
            ),
        )
        .api_route(
            "/api/v1/skills/{id}/pause",
            post_with(
                actions::pause,
                about("pauseSkill", "Stops its checks, repairs and alerts"),
            ),
        )
        .api_route(
            "/api/v1/skills/{id}/resume",
            post_with(
                actions::resume,
                about("resumeSkill", "Ends a pause, and a hold on its credentials"),
            ),
        )
        .api_route(
            "/api/v1/runs",
            get_with(
                reads::runs,
                list::<Run>("listRuns", "All checks, newest first"),
            ),
        )
        .api_route(
            "/api/v1/runs/{run}",
            get_with(
                reads::run,
                about("getRun", "A run, with its steps and the names of its files"),
            ),
        )
        .api_route(
            "/api/v1/evidence/{folder}/{name}",
            get_with(evidence::file, |operation| {
                about("getFile", "A file of a run or a repair")(operation)
                    .response::<200, Vec<u8>>()
            }),
        )
        .api_route(
            "/api/v1/workspace",
            get_with(
                reads::workspace,
                about(
                    "getWorkspace",
                    "Its own troubles, and the skills that were asked for",
                ),
            ),
        );
    let mut document = OpenApi::default();
    let routes = routes.finish_api_with(&mut document, describe);
    routes
        .route("/api/v1/openapi.json", get(Json(document)))
        .route("/demo/{lever}", post(actions::pull))
}

fn describe(api: TransformOpenApi) -> TransformOpenApi {
    let description = Some("`skillkeeper token` prints it.".into());
    let token = SecurityScheme::Http {
        scheme: "bearer".into(),
        bearer_format: None,
        description,
        extensions: Default::default(),
    };
    let api = api
        .title("skillkeeper")
        .version(env!("CARGO_PKG_VERSION"))
        .security_scheme("token", token)
        .security_requirement("token");
    api.default_response_with::<Json<Problem>, _>(|response| {
        response.description("Why the request was not served")
    })
}

fn about(
    id: &'static str,
    summary: &'static str,
) -> impl Fn(TransformOperation) -> TransformOperation {
    move |operation| operation.id(id).summary(summary)
}

fn unless_running(
    id: &'static str,
    summary: &'static str,
) -> impl Fn(TransformOperation) -> TransformOperation {
    move |operation| {
        about(id, summary)(operation).response_with::<409, Json<Problem>, _>(|response| {
            response.description("No run was started")
        })
    }
}

fn list<T: JsonSchema>(
    id: &'static str,
    summary: &'static str,
) -> impl Fn(TransformOperation) -> TransformOperation {
    let paged = "A page. If there is another, the `Link` header has it as `rel=\"next\"`.";
    move |operation| {
        about(id, summary)(operation)
            .response_with::<200, Json<Vec<T>>, _>(|response| response.description(paged))
    }
}
