//! The handlers of the pages. Each gathers the values for the template of the same name.

use std::collections::{BTreeMap, BTreeSet};

use axum::extract::{Path, Query, State};
use axum::http::Uri;
use axum::response::{Html, IntoResponse};
use serde_json::{Value, json};

use super::layout::Layout;
use super::render::render;
use crate::outcome::evidence_files::MODEL_TURNS;
use crate::records::RepairRecord;
use crate::responses::{RunDetail, SkillDetail, SkillFiles};
use crate::services::Services;
use crate::services::queries::Status;
use crate::store::StoreError;
use crate::web::listing::{Pagination, SkillFilter};
use crate::web::problem::Problem;
use crate::web::state::AppState;
use crate::{clock, health};

/// How many runs of each skill the overview shows. `recent_runs` in `graphs.html` has as many bars.
const MAX_RECENT_RUNS: usize = 30;

/// How many of the skills that need attention get a card in the overview.
const MAX_ATTENTION_CARDS: usize = 4;

/// How many incidents, and how many repairs, a skill's page lists.
const MAX_INCIDENTS_OR_REPAIRS: usize = 10;

type PageResult = Result<Html<String>, Problem>;

pub async fn overview(
    State(app): State<AppState>,
    layout: Layout,
    uri: Uri,
    Query(filter): Query<SkillFilter>,
    Query(pagination): Query<Pagination>,
) -> PageResult {
    let services = app.services();
    let statuses = services.status().all(clock::now()).await?;

    let mut attention_skills = skills_needing_attention(&statuses);
    let attention_count = attention_skills.len();
    attention_skills.truncate(MAX_ATTENTION_CARDS);

    let page = pagination.page_of_skills(&uri, &statuses, &filter);
    let mut recent_runs = Vec::new();
    for status in &page.items {
        recent_runs.push(recent_runs_of(&services, &status.skill).await?);
    }

    let housekeeping = services.housekeeping().get().await?;
    let values = json!({
        "skill_count": statuses.len(),
        "state_counts": count_by_state(&statuses),
        "attention_skills": attention_skills,
        "attention_count": attention_count,
        "housekeeping": housekeeping,
        "filter": filter,
        "tags": all_tags(&statuses),
        "page": page,
        "after": pagination.after,
        "recent_runs": recent_runs,
    });
    layout.render("overview.html", values).await
}

/// Returns the skills that need attention, most urgent first.
///
/// Those that are down come first, then those with a proposal to review, then the oldest.
fn skills_needing_attention(statuses: &[Status]) -> Vec<&Status> {
    let mut skills: Vec<&Status> = statuses
        .iter()
        .filter(|status| status.needs_attention())
        .collect();

    skills.sort_by_key(|status| {
        let is_down = status.state == health::HealthState::Down;
        let has_proposal = status.proposal.is_some();
        (!is_down, !has_proposal, status.since)
    });
    skills
}

fn count_by_state(statuses: &[Status]) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    for status in statuses {
        *counts.entry(status.state.name()).or_default() += 1;
    }
    counts
}

fn all_tags(statuses: &[Status]) -> BTreeSet<&String> {
    statuses.iter().flat_map(|status| &status.tags).collect()
}

/// Returns the verdict and duration of a skill's latest checks, oldest first.
async fn recent_runs_of(services: &Services, id: &str) -> Result<Vec<Value>, StoreError> {
    let runs = services.records().runs();
    let newest_first = runs.history(Some(id), None, MAX_RECENT_RUNS).await?;

    let summaries = newest_first
        .iter()
        .rev()
        .map(|run| json!({"verdict": run.verdict, "duration_ms": run.duration_ms}));
    Ok(summaries.collect())
}

pub async fn catalogue(
    State(app): State<AppState>,
    layout: Layout,
    uri: Uri,
    Query(filter): Query<SkillFilter>,
    Query(pagination): Query<Pagination>,
) -> PageResult {
    let services = app.services();
    let workspace = services.workspace();
    let statuses = services.status().all(clock::now()).await?;

    let page = pagination.page_of_skills(&uri, &statuses, &filter);
    let files: Vec<SkillFiles> = page
        .items
        .iter()
        .map(|status| SkillFiles::new(workspace, &status.skill))
        .collect();

    let housekeeping = services.housekeeping().get().await?;
    let values = json!({
        "page": page,
        "after": pagination.after,
        "files": files,
        "filter": filter,
        "tags": all_tags(&statuses),
        "housekeeping": housekeeping,
        "has_model": workspace.has_model(),
    });
    layout.render("catalogue.html", values).await
}

pub async fn skill(
    State(app): State<AppState>,
    layout: Layout,
    uri: Uri,
    Path(id): Path<String>,
    Query(pagination): Query<Pagination>,
) -> PageResult {
    let services = app.require_skill(&id)?;
    let records = services.records();

    let runs = records
        .runs()
        .history(Some(&id), pagination.cursor(), pagination.fetch_limit())
        .await?;
    let status = services.status().of(&id, clock::now()).await?;
    let incidents = records
        .incidents()
        .history(&id, None, MAX_INCIDENTS_OR_REPAIRS)
        .await?;
    let repairs = records
        .repairs()
        .history(&id, None, MAX_INCIDENTS_OR_REPAIRS)
        .await?;

    let values = json!({
        "skill": SkillDetail::new(services.workspace(), status),
        "page": pagination.page(&uri, runs, |run| &run.run),
        "after": pagination.after,
        "incidents": incidents,
        "repairs": repairs,
    });
    layout.render("skill.html", values).await
}

pub async fn run(
    State(app): State<AppState>,
    layout: Layout,
    Path(id): Path<String>,
) -> PageResult {
    let services = app.services();
    let records = services.records();
    let Some(record) = records.runs().find(&id).await? else {
        return Err(Problem::not_found("run", &id));
    };
    let reference_screenshot = records.reference_screenshots().matching(&record).await?;
    let reference_steps = records.reference_screenshots().for_steps(&record).await?;

    let mut detail = RunDetail::from(record);
    detail.files = services
        .evidence()
        .existing(&detail.run, detail.files)
        .await;

    let turns_file = detail.files.iter().find(|name| name.ends_with(MODEL_TURNS));
    let turns = match turns_file {
        Some(name) => read_json_evidence(&services, &id, name).await,
        None => Value::Null,
    };

    let values = json!({
        "run": detail,
        "reference_screenshot": reference_screenshot,
        "reference_steps": reference_steps,
        "turns": turns,
    });
    layout.render("run.html", values).await
}

pub async fn repair(
    State(app): State<AppState>,
    layout: Layout,
    Path((skill_id, repair_id)): Path<(String, String)>,
) -> PageResult {
    let services = app.services();
    let repairs = services.records().repairs();
    let Some(repair) = repairs.find(&skill_id, &repair_id).await? else {
        return Err(Problem::not_found("repair", &repair_id));
    };

    let turns_by_iteration = read_turns_by_iteration(&services, &repair).await;
    let proof_sentences = repair.proof.as_ref().map(|proof| proof.sentences());
    let total_spend = repair.study.as_ref().map(|study| study.spend.to_string());

    let values = json!({
        "repair": repair,
        "proof_sentences": proof_sentences,
        "total_spend": total_spend,
        "turns_by_iteration": turns_by_iteration,
    });
    layout.render("repair.html", values).await
}

/// Returns the model's turns in each iteration of a repair, with `null` where the file has gone.
async fn read_turns_by_iteration(services: &Services, repair: &RepairRecord) -> Vec<Value> {
    let Some(study) = &repair.study else {
        return Vec::new();
    };

    let mut turns = Vec::new();
    for iteration in &study.iterations {
        let file_name = format!("iteration-{}.json", iteration.number);
        let mut evidence = read_json_evidence(services, &repair.id, &file_name).await;
        turns.push(evidence["turns"].take());
    }
    turns
}

/// Reads an evidence file as JSON. A file that is missing or invalid gives `null`.
async fn read_json_evidence(services: &Services, folder: &str, name: &str) -> Value {
    let Some(content) = services.evidence().read(folder, name).await else {
        return Value::Null;
    };
    serde_json::from_slice(&content).unwrap_or_default()
}

/// Serves a skill's state as an image, which other sites may embed.
pub async fn badge(
    State(app): State<AppState>,
    Path(id): Path<String>,
) -> Result<impl IntoResponse, Problem> {
    let services = app.require_skill(&id)?;
    let status = services.status().of(&id, clock::now()).await?;
    let image = render("badge.svg", &json!({"skill": id, "state": status.state}))?;

    let headers = [
        ("content-type", "image/svg+xml"),
        ("cross-origin-resource-policy", "cross-origin"),
    ];
    Ok((headers, image))
}
