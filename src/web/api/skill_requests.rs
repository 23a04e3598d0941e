//! The handlers that ask the daemon to learn a new skill, and that retry or dismiss such a request.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use indexmap::IndexMap;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::path_parameters::SkillPath;
use crate::diagnostic::{Diagnostic, Scalar};
use crate::http::is_web;
use crate::responses::inputs_as_text;
use crate::skills::ContractDraft;
use crate::template::Template;
use crate::web::problem::Problem;
use crate::web::state::AppState;

const MAX_WORDS_IN_DEFAULT_ID: usize = 6;

/// A skill to learn. Every field is plain text, so no request can name a secret or a variable.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SkillRequest {
    /// What the skill should do.
    goal: String,

    /// The URL of the site.
    site: String,

    /// The new skill's id. By default it is made of the goal's first words, and a number if those
    /// are taken.
    id: Option<String>,

    /// An example value for each of the skill's inputs.
    #[serde(default)]
    #[schemars(with = "IndexMap<String, Scalar>")]
    inputs: IndexMap<String, Value>,

    /// Text that the last page must show.
    see: Option<String>,
}

/// Names a request for a new skill.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Requested")]
pub struct AcceptedRequest {
    /// The new skill's id.
    skill: String,
}

pub async fn request_skill(
    State(app): State<AppState>,
    Json(request): Json<SkillRequest>,
) -> Result<(StatusCode, Json<AcceptedRequest>), Problem> {
    let site = parse_site(&request.site)?;
    let goal = request.goal.trim();

    // This also refuses an empty goal, so it is done even if the request has an id.
    let default_id = id_from_goal(goal)?;

    let expected_text = non_blank(request.see.as_deref()).map(escape_template);
    let contract_draft = ContractDraft {
        goal: goal.to_owned(),
        site: Some(escape_template(site.as_str())),
        inputs: inputs_as_text(request.inputs)?,
        see: expected_text.into_iter().collect(),
        ..ContractDraft::default()
    };

    let services = app.services();
    let requests = services.skill_requests();
    let skill = match non_blank(request.id.as_deref()) {
        Some(id) => id.to_owned(),
        None => requests.unused_id(&default_id, &contract_draft).await?,
    };
    requests.add(&skill, contract_draft).await?;
    Ok((StatusCode::ACCEPTED, Json(AcceptedRequest { skill })))
}

pub async fn retry_request(
    State(app): State<AppState>,
    Path(SkillPath { id }): Path<SkillPath>,
) -> Result<Json<AcceptedRequest>, Problem> {
    if !app.services().skill_requests().retry(&id).await? {
        return Err(Problem::not_found("request", &id));
    }
    Ok(Json(AcceptedRequest { skill: id }))
}

pub async fn dismiss_request(
    State(app): State<AppState>,
    Path(SkillPath { id }): Path<SkillPath>,
) -> Result<Json<AcceptedRequest>, Problem> {
    if !app.services().skill_requests().dismiss(&id).await? {
        return Err(Problem::not_found("request", &id));
    }
    Ok(Json(AcceptedRequest { skill: id }))
}

fn parse_site(site: &str) -> Result<Url, Diagnostic> {
    match Url::parse(site.trim()) {
        Ok(url) if is_web(&url) => Ok(url),
        _ => Err(Diagnostic::new("`site` is not a web address").help("write https://…")),
    }
}

/// Joins the first words of a goal with hyphens. A goal with no words is an error.
fn id_from_goal(goal: &str) -> Result<String, Diagnostic> {
    let id = goal
        .to_lowercase()
        .split(|character: char| !character.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(MAX_WORDS_IN_DEFAULT_ID)
        .join("-");

    if id.is_empty() {
        return Err(Diagnostic::new("`goal` is empty").help("say what the job is"));
    }
    Ok(id)
}

/// Returns the trimmed text of an optional field, unless it is blank.
fn non_blank(field: Option<&str>) -> Option<&str> {
    field.map(str::trim).filter(|text| !text.is_empty())
}

/// Returns the source of a template that gives exactly this text.
fn escape_template(text: &str) -> String {
    Template::literal(text).to_string()
}
