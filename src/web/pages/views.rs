//! The values of each page.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;

use axum::extract::{FromRequestParts, Path, Query, State};
use axum::http::request::Parts;
use axum::http::{Uri, header};
use axum::response::{Html, IntoResponse};
use serde_json::{Value, json};

use super::render::render;
use crate::clock;
use crate::health::State as Standing;
use crate::pipeline::{Pipeline, RunDetail, Status, find_run, history};
use crate::web::app::AppState;
use crate::web::listing::{Filter, Paging};
use crate::web::problem::Problem;
use crate::web::tokens::Right;

const STRIP: usize = 30;
const MOST_CONCERNS: usize = 4;
const MOST_EVENTS: usize = 10;

type View = Result<Html<String>, Problem>;

/// What every page has around it.
pub struct Frame {
    app: AppState,
    uri: Uri,
    right: Option<Right>,
}

impl FromRequestParts<AppState> for Frame {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, app: &AppState) -> Result<Self, Infallible> {
        Ok(Self {
            app: app.clone(),
            uri: parts.uri.clone(),
            right: parts.extensions.get().copied(),
        })
    }
}

impl Frame {
    async fn around(&self, template: &str, mut values: Value) -> View {
        let pipeline = self.app.pipeline();
        values["frame"] = json!({
            "workspace": pipeline.workspace.root.file_name().map(|name| name.to_string_lossy()),
            "may_act": self.right == Some(Right::Act),
        });
        if let Some(stage) = &self.app.stage {
            values["stage"] =
                json!({"address": stage.address(), "levers": stage.levers(&pipeline).await?});
        }
        render(template, &values).map(Html)
    }
}

pub async fn overview(
    frame: Frame,
    Query(filter): Query<Filter>,
    Query(paging): Query<Paging>,
) -> View {
    let pipeline = frame.app.pipeline();
    let all = pipeline.status(clock::now()).await?;
    let mut concerns: Vec<&Status> = all
        .iter()
        .filter(|status| status.needs_a_person())
        .collect();
    concerns.sort_by_key(|status| {
        (
            status.state != Standing::Down,
            status.proposal.is_none(),
            status.since,
        )
    });
    let mut counts = BTreeMap::<&str, usize>::new();
    all.iter()
        .for_each(|status| *counts.entry(status.state.name()).or_default() += 1);
    let (page, mut strips) = (paging.of_skills(&frame.uri, &all, &filter), Vec::new());
    for status in &page.items {
        let runs = history(&pipeline.store, Some(&status.skill), None, STRIP).await?;
        strips.push(Vec::from_iter(runs.iter().rev().map(
            |run| json!({"verdict": run.verdict, "duration_ms": run.duration_ms}),
        )));
    }
    let values = json!({
        "total": all.len(), "counts": counts, "concerns": concerns[..concerns.len().min(MOST_CONCERNS)], "concern_count": concerns.len(),
        "housekeeping": pipeline.housekeeping().await?, "filter": filter, "tags": tags_of(&all),
        "page": page, "after": paging.after, "strips": strips,
    });
    frame.around("overview.html", values).await
}

pub async fn catalogue(
    frame: Frame,
    Query(filter): Query<Filter>,
    Query(paging): Query<Paging>,
) -> View {
    let pipeline = frame.app.pipeline();
    let all = pipeline.status(clock::now()).await?;
    let page = paging.of_skills(&frame.uri, &all, &filter);
    let files: Vec<_> = page
        .items
        .iter()
        .map(|status| pipeline.files_of(&status.skill))
        .collect();
    let values = json!({
        "page": page, "after": paging.after, "files": files, "filter": filter, "tags": tags_of(&all),
        "housekeeping": pipeline.housekeeping().await?, "has_model": pipeline.workspace.has_model(),
    });
    frame.around("catalogue.html", values).await
}

pub async fn skill(frame: Frame, Path(id): Path<String>, Query(paging): Query<Paging>) -> View {
    let pipeline = frame.app.pipeline_with(&id)?;
    let runs = history(
        &pipeline.store,
        Some(&id),
        paging.after.as_deref(),
        paging.wanted(),
    )
    .await?;
    let values = json!({
        "skill": pipeline.detail_of(&id, clock::now()).await?,
        "page": paging.page(&frame.uri, runs, |run| &run.run),
        "after": paging.after,
        "incidents": pipeline.incidents_of(&id, None, MOST_EVENTS).await?,
        "repairs": pipeline.repairs_of(&id, None, MOST_EVENTS).await?,
    });
    frame.around("skill.html", values).await
}

pub async fn run(frame: Frame, Path(id): Path<String>) -> View {
    let pipeline = frame.app.pipeline();
    let checked = find_run(&pipeline.store, &id)
        .await?
        .ok_or_else(|| Problem::absent("run", &id))?;
    let last_good = pipeline.last_good_picture(&checked).await?;
    let mut run = RunDetail::from(checked);
    run.files = pipeline.surviving_evidence(&run.run, run.files).await;
    let turns = match run.files.iter().find(|name| name.ends_with("turns.json")) {
        Some(name) => json_in(&pipeline, &id, name).await,
        None => Value::Null,
    };
    frame
        .around(
            "run.html",
            json!({"run": run, "last_good": last_good, "turns": turns}),
        )
        .await
}

pub async fn repair(frame: Frame, Path((id, repair)): Path<(String, String)>) -> View {
    let pipeline = frame.app.pipeline();
    let repair = pipeline
        .find_repair(&id, &repair)
        .await?
        .ok_or_else(|| Problem::absent("repair", &repair))?;
    let mut attempts = Vec::new();
    for iteration in repair.study.iter().flat_map(|study| &study.iterations) {
        attempts.push(
            json_in(
                &pipeline,
                &repair.id,
                &format!("iteration-{}.json", iteration.number),
            )
            .await["turns"]
                .take(),
        );
    }
    let proven = repair.proof.as_ref().map(|proof| proof.sentences());
    let spend = repair.study.as_ref().map(|study| study.spend.to_string());
    frame
        .around(
            "repair.html",
            json!({"repair": repair, "proven": proven, "spend": spend, "attempts": attempts}),
        )
        .await
}

/// Other sites may show it.
pub async fn badge(
    State(app): State<AppState>,
    Path(id): Path<String>,
) -> Result<impl IntoResponse, Problem> {
    let status = app.pipeline_with(&id)?.status_of(&id, clock::now()).await?;
    let headers = [
        (header::CONTENT_TYPE.as_str(), "image/svg+xml"),
        ("cross-origin-resource-policy", "cross-origin"),
    ];
    Ok((
        headers,
        render("badge.svg", &json!({"skill": id, "state": status.state}))?,
    ))
}

fn tags_of(all: &[Status]) -> BTreeSet<&String> {
    all.iter().flat_map(|status| &status.tags).collect()
}

async fn json_in(pipeline: &Pipeline, folder: &str, name: &str) -> Value {
    serde_json::from_slice(&pipeline.evidence(folder, name).await.unwrap_or_default())
        .unwrap_or_default()
}
