//! What each tool does. Its answer is the JSON that the command of the same job prints.

use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::Mutex;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::Grant;
use super::tools::{Check, Failure, Search, Submission, Work};
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::outcome::{Aim, RepairOutcome, Verdict};
use crate::pipeline::{
    ChangeAnswer, Delivery, Error, Fallback, JobMode, Pipeline, RunDetail, find_run, history,
    inputs_as_text,
};
use crate::secret::scrub;
use crate::skills::Skill;

/// One call's view of the workspace.
pub struct Session<'a> {
    pub pipeline: Pipeline,
    /// By skill, the latest of this client's own runs that failed. The history has only checks.
    failed_runs: &'a Mutex<HashMap<String, String>>,
    pub grant: &'a Grant,
    pub allowed: Vec<String>,
}

impl<'a> Session<'a> {
    pub fn new(
        pipeline: Pipeline,
        grant: &'a Grant,
        failed_runs: &'a Mutex<HashMap<String, String>>,
    ) -> Self {
        // A word whose skill has gone takes nothing from the others, and never widens the list.
        let select = |words: &[String]| pipeline.workspace.select(words).unwrap_or_default();
        let mut allowed = if grant.skills.is_empty() {
            select(&[])
        } else {
            grant.skills.chunks(1).flat_map(select).collect()
        };
        allowed.sort();
        allowed.dedup();
        Self {
            pipeline,
            failed_runs,
            grant,
            allowed,
        }
    }

    pub async fn call(
        &self,
        work: Work,
        arguments: JsonObject,
        cancel: &CancellationToken,
    ) -> Result<CallToolResult, Error> {
        let pipeline = &self.pipeline;
        match work {
            Work::List => {
                let mut found = pipeline
                    .list(&parse::<Search>(arguments)?.words, clock::now())
                    .await?;
                found.retain(|listed| self.allowed.contains(&listed.status.skill));
                Ok(answer(json!({"skills": found}), true))
            }
            Work::Check => {
                let Check { skill } = parse(arguments)?;
                let checked = pipeline
                    .check_or_preview(self.allow(&skill)?, self.grant.may_commit)
                    .await?;
                Ok(answer(json!(checked.run), true))
            }
            Work::ReadFailure => self.read_failure(parse(arguments)?).await,
            Work::Submit => self.submit(parse(arguments)?, cancel).await,
            Work::Run { skill, commit } => {
                let inputs = inputs_as_text(arguments)?;
                let mode = if commit {
                    JobMode::Commit
                } else {
                    JobMode::Preview
                };
                let result = pipeline
                    .job(&skill, inputs.clone(), mode, Fallback::None)
                    .await?;
                let run = &result.checked.run;
                if run.verdict == Verdict::Fail {
                    self.failed_runs.lock().await.insert(skill, run.run.clone());
                }
                Ok(answer(
                    json!(pipeline.answer(&result, inputs)),
                    run.verdict.passed(),
                ))
            }
        }
    }

    async fn read_failure(&self, Failure { skill, run }: Failure) -> Result<CallToolResult, Error> {
        let (id, store) = (self.allow(&skill)?, &self.pipeline.store);
        let checked = history(store, Some(id), None, 1)
            .await?
            .pop()
            .filter(|run| run.cause.is_some());
        // Ids sort by time.
        let latest = checked
            .map(|run| run.run)
            .max(self.failed_runs.lock().await.get(id).cloned());
        let found = find_run(store, &run.or(latest).unwrap_or_default()).await?;
        let checked = found
            .filter(|checked| checked.run.skill == id && checked.run.cause.is_some())
            .ok_or_else(|| {
                Diagnostic::new(format!("no such failure of {id} is on record"))
                    .help("`check_skill` checks it now")
            })?;
        let named = |end| {
            checked
                .trace
                .files
                .iter()
                .find(|name| name.ends_with(end))
                .map_or("", String::as_str)
        };
        let outline = self
            .pipeline
            .evidence(&checked.run.run, named("page.txt"))
            .await;
        let picture = self
            .pipeline
            .evidence(&checked.run.run, named("failure.png"))
            .await;
        let files = self.pipeline.workspace.skill(id).map(|skill| &skill.files);
        let mut result = answer(
            json!({
                "goal": files.map(|files| scrub(&files.contract.goal)),
                "contract": files.and_then(|files| Some(scrub(&files.contract_source.as_ref()?.text))),
                "route": files.and_then(|files| Some(scrub(&files.route.as_ref()?.source.text))),
                "outline": outline.map(|text| scrub(String::from_utf8_lossy(&text))),
                "failure": RunDetail::from(checked),
            }),
            true,
        );
        result.content.extend(
            picture.map(|png| ContentBlock::image(BASE64_STANDARD.encode(png), "image/png")),
        );
        Ok(result)
    }

    async fn submit(
        &self,
        Submission { skill, route }: Submission,
        cancel: &CancellationToken,
    ) -> Result<CallToolResult, Error> {
        let (id, started) = (self.allow(&skill)?, Instant::now());
        let may_change =
            |owner: &str| self.grant.skills.is_empty() || self.allowed.iter().any(|id| id == owner);
        let (checked, healing) = self
            .pipeline
            .submit(id, &route, self.grant.may_commit, &may_change)
            .await?;
        // The trials are let end, so that they clean up.
        if cancel.is_cancelled() {
            return Err(Diagnostic::new("the call was cancelled, so nothing was written").into());
        }
        // No trial shows what an irreversible step would now do, so a person reads that change first.
        let is_unproven = !self.grant.may_commit
            && self
                .pipeline
                .workspace
                .skill(id)
                .is_some_and(Skill::can_commit);
        let Delivery { apply, propose } = self.grant.delivery;
        let delivery = Delivery {
            apply: apply && !is_unproven,
            propose: propose || (apply && is_unproven),
        };
        let delivered = self
            .pipeline
            .hand_over(id, Aim::Repair, &healing, Some(&checked), delivery)
            .await?;
        let delivered = ChangeAnswer {
            duration_ms: clock::millis(started.elapsed()),
            ..delivered
        };
        let (mut fields, is_proven) = (json!(delivered), healing.result.repair().is_some());
        fields["applied"] = (is_proven && delivery.apply).into();
        if healing.result == RepairOutcome::Healthy {
            fields["reason"] = "the route passes as it is, so yours was not tried".into();
        }
        Ok(answer(fields, is_proven))
    }

    fn allow<'b>(&self, id: &'b str) -> Result<&'b str, Diagnostic> {
        let unknown = || {
            Diagnostic::new(format!("no skill `{id}` is offered here"))
                .suggest(id, self.allowed.iter().map(String::as_str))
        };
        self.allowed
            .iter()
            .any(|allowed| allowed == id)
            .then_some(id)
            .ok_or_else(unknown)
    }
}

fn parse<T: DeserializeOwned>(arguments: JsonObject) -> Result<T, Diagnostic> {
    serde_json::from_value(arguments.into())
        .map_err(|error| Diagnostic::new(format!("the arguments do not fit: {error}")))
}

fn answer(fields: Value, went_well: bool) -> CallToolResult {
    if went_well {
        CallToolResult::structured(fields)
    } else {
        CallToolResult::structured_error(fields)
    }
}
