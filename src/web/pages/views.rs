//! The handlers of the pages. Each gathers the values for the template of the same name.

use std::collections::{BTreeMap, BTreeSet};

use axum::extract::{Path, Query};
use axum::http::Uri;
use axum::response::{Html, IntoResponse};
use serde_json::{Value, json};

use super::attention::group_by_cause;
use super::layout::Layout;
use super::render::render;
use crate::clock;
use crate::outcome::evidence_files::MODEL_TURNS;
use crate::outcome::{Cause, Run};
use crate::records::{Records, RepairRecord, RunRecord};
use crate::responses::{RunDetail, SkillDetail, SkillFiles};
use crate::secret::Scrubbed;
use crate::services::Services;
use crate::services::queries::Status;
use crate::store::StoreError;
use crate::web::environment::InEnvironment;
use crate::web::listing::{Pagination, SkillFilter};
use crate::web::problem::Problem;

/// How many runs of each skill the overview shows. `recent_runs` in `graphs.html` has as many bars.
const MAX_RECENT_RUNS: usize = 30;

/// How many causes get a card in the overview. The table below them has each skill's own.
const MAX_ATTENTION_CARDS: usize = 10;

/// The last good run is looked for among this many checks before a failure.
const MAX_RUNS_SEARCHED: usize = 500;

/// How many incidents, and how many repairs, a skill's page lists.
const MAX_INCIDENTS_OR_REPAIRS: usize = 10;

type PageResult = Result<Html<String>, Problem>;

pub async fn overview(
    InEnvironment(app): InEnvironment,
    layout: Layout,
    uri: Uri,
    Query(filter): Query<SkillFilter>,
    Query(pagination): Query<Pagination>,
) -> PageResult {
    let services = app.services();
    let statuses = services.status().all(clock::now()).await?;

    let needing_attention: Vec<&Status> = statuses
        .iter()
        .filter(|status| status.needs_attention())
        .collect();
    let mut groups = group_by_cause(statuses.iter().filter(|status| filter.matches(status)));
    let unlisted_count = groups.len().saturating_sub(MAX_ATTENTION_CARDS);
    groups.truncate(MAX_ATTENTION_CARDS);

    let page = pagination.page_of_skills(&uri, &statuses, &filter);
    let mut recent_runs = Vec::new();
    for status in &page.items {
        recent_runs.push(recent_runs_of(&services, &status.skill).await?);
    }

    let housekeeping = services.housekeeping().get().await?;
    let values = json!({
        "skill_count": statuses.len(),
        "state_counts": count_by_state(&statuses),
        "groups": groups,
        "unlisted_count": unlisted_count,
        "attention_count": needing_attention.len(),
        "repairing_count": needing_attention.iter().filter(|status| status.is_repairing).count(),
        "paused_down_count": statuses.iter().filter(|status| status.is_paused_while_down()).count(),
        "down_elsewhere": down_in_other_environments(&services).await?,
        "housekeeping": housekeeping,
        "filter": filter,
        "tags": all_tags(&statuses),
        "page": page,
        "after": pagination.after,
        "recent_runs": recent_runs,
    });
    layout.render("overview.html", values).await
}

/// Returns how many skills have an open incident in each other environment that has any.
async fn down_in_other_environments(
    services: &Services,
) -> Result<BTreeMap<String, usize>, StoreError> {
    let mut counts = BTreeMap::new();
    for other in services.of_all_environments() {
        let Some(name) = other
            .workspace()
            .environment()
            .filter(|name| services.workspace().environment() != Some(name))
        else {
            continue;
        };
        let incidents = other.incidents().active().await?;
        let count = incidents
            .iter()
            .filter(|stored| stored.value.is_open())
            .count();
        if count > 0 {
            counts.insert(name.to_owned(), count);
        }
    }
    Ok(counts)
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
    InEnvironment(app): InEnvironment,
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
    InEnvironment(app): InEnvironment,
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
    InEnvironment(app): InEnvironment,
    layout: Layout,
    Path(id): Path<String>,
) -> PageResult {
    let Some(record) = app.services().environments().find_run(&id).await? else {
        return Err(Problem::not_found("run", &id));
    };
    let layout = layout.in_environment(record.run.environment.clone())?;
    let services = app
        .in_environment(record.run.environment.clone())?
        .services();
    let records = services.records();

    let last_good_run = last_good_run_before(records, &record.run).await?;
    let repair = repair_of(records, &record.run).await?;
    let reference_screenshot = records.reference_screenshots().matching(&record).await?;
    let reference_steps = records.reference_screenshots().for_steps(&record).await?;

    // The advice to run `heal` is for a terminal. Here the daemon does that.
    let mut trace = record.trace.into_inner();
    if record.run.cause.is_some_and(Cause::is_repairable)
        && let Some(report) = &mut trace.report
    {
        report.notes.retain(|(heading, _)| heading != "next");
    }

    let mut detail = RunDetail::from(RunRecord {
        run: record.run,
        trace: Scrubbed::new(&trace),
    });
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
        "last_good_run": last_good_run,
        "repair": repair,
        "turns": turns,
    });
    layout.render("run.html", values).await
}

async fn last_good_run_before(
    records: Records<'_>,
    failure: &Run,
) -> Result<Option<Run>, StoreError> {
    if failure.verdict.passed() {
        return Ok(None);
    }
    let earlier = records
        .runs()
        .history(Some(&failure.skill), Some(&failure.run), MAX_RUNS_SEARCHED)
        .await?;
    Ok(earlier.into_iter().find(|run| run.verdict.passed()))
}

/// Returns the latest search for a repair of the incident that a run belongs to.
async fn repair_of(records: Records<'_>, run: &Run) -> Result<Option<RepairRecord>, StoreError> {
    let incidents = records
        .incidents()
        .history(&run.skill, None, MAX_INCIDENTS_OR_REPAIRS)
        .await?;
    let Some(incident) = incidents
        .iter()
        .find(|incident| incident.covers(run.started_at))
    else {
        return Ok(None);
    };
    let repairs = records
        .repairs()
        .history(&run.skill, None, MAX_INCIDENTS_OR_REPAIRS)
        .await?;
    Ok(repairs
        .into_iter()
        .find(|repair| incident.covers(repair.at)))
}

pub async fn repair(
    InEnvironment(app): InEnvironment,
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
    InEnvironment(app): InEnvironment,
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
