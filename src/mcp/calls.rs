//! What each tool does. Its result is the JSON that the matching command prints.

use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use parking_lot::Mutex;
use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use serde_json::json;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::arguments::{CheckSkillArgs, ListSkillsArgs, ReadFailureArgs, SubmitRouteArgs, parse};
use super::permissions::Permissions;
use super::tools::ToolAction;
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::outcome::evidence_files::{FAILURE_OUTLINE, FAILURE_SCREENSHOT};
use crate::outcome::{Aim, RepairOutcome, Verdict};
use crate::records::RunRecord;
use crate::responses::{ChangeResponse, JobResponse, RunDetail, inputs_as_text};
use crate::secret::scrub;
use crate::services::checks::{Fallback, JobMode};
use crate::services::queries::search_skills;
use crate::services::{ServiceError, Services};

/// The id of the client's latest failed job for each skill, by the skill's id.
///
/// The server remembers these itself, because the history in the store lists only checks.
pub type FailedJobs = Mutex<HashMap<String, String>>;

/// Carries out one call to a tool, on one snapshot of the workspace.
pub struct CallHandler<'a> {
    services: &'a Services,
    permissions: &'a Permissions,
    allowed_skills: Vec<String>,
    failed_jobs: &'a FailedJobs,
}

impl<'a> CallHandler<'a> {
    pub fn new(
        services: &'a Services,
        permissions: &'a Permissions,
        failed_jobs: &'a FailedJobs,
    ) -> Self {
        Self {
            services,
            permissions,
            allowed_skills: permissions.allowed_skills(services.workspace()),
            failed_jobs,
        }
    }

    pub async fn call(
        &self,
        action: ToolAction,
        arguments: JsonObject,
        cancellation: &CancellationToken,
    ) -> Result<CallToolResult, ServiceError> {
        match action {
            ToolAction::ListSkills => self.list_skills(parse(arguments)?).await,
            ToolAction::CheckSkill => self.check_skill(parse(arguments)?).await,
            ToolAction::ReadFailure => self.read_failure(parse(arguments)?).await,
            ToolAction::SubmitRoute => self.submit_route(parse(arguments)?, cancellation).await,
            ToolAction::RunSkill { id, mode } => self.run_skill(id, mode, arguments).await,
        }
    }

    async fn list_skills(&self, args: ListSkillsArgs) -> Result<CallToolResult, ServiceError> {
        let statuses = self.services.status().all(clock::now()).await?;
        let mut listings = search_skills(self.services.workspace(), statuses, &args.words);
        listings.retain(|listing| self.is_allowed(&listing.status.skill));
        Ok(CallToolResult::structured(json!({"skills": listings})))
    }

    async fn check_skill(&self, args: CheckSkillArgs) -> Result<CallToolResult, ServiceError> {
        self.ensure_allowed(&args.skill)?;

        let checks = self.services.checks();
        let commits = self.permissions.commits();
        let record = checks.check_or_preview(&args.skill, commits).await?;
        Ok(CallToolResult::structured(json!(record.run)))
    }

    async fn run_skill(
        &self,
        id: String,
        mode: JobMode,
        arguments: JsonObject,
    ) -> Result<CallToolResult, ServiceError> {
        let inputs = inputs_as_text(arguments)?;
        let jobs = self.services.jobs();
        let result = jobs.run(&id, inputs.clone(), mode, Fallback::None).await?;

        let run = &result.record.run;
        if run.verdict == Verdict::Fail {
            self.failed_jobs.lock().insert(id, run.run.clone());
        }

        let response = json!(JobResponse::new(self.services.workspace(), &result, inputs));
        if run.verdict.passed() {
            Ok(CallToolResult::structured(response))
        } else {
            Ok(CallToolResult::structured_error(response))
        }
    }

    async fn read_failure(&self, args: ReadFailureArgs) -> Result<CallToolResult, ServiceError> {
        let id = &args.skill;
        self.ensure_allowed(id)?;

        let record = self.find_failure(id, args.run).await?;
        let outline = self.read_evidence(&record, FAILURE_OUTLINE).await;
        let screenshot = self.read_evidence(&record, FAILURE_SCREENSHOT).await;

        let files = self
            .services
            .workspace()
            .skill(id)
            .map(|skill| &skill.files);
        let contract = files.and_then(|files| files.contract_source.as_ref());
        let route = files.and_then(|files| files.route.as_ref());
        let mut result = CallToolResult::structured(json!({
            "goal": files.map(|files| scrub(&files.contract.goal)),
            "contract": contract.map(|source| scrub(&source.text)),
            "route": route.map(|route| scrub(&route.source.text)),
            "outline": outline.map(|bytes| scrub(String::from_utf8_lossy(&bytes))),
            "failure": RunDetail::from(record),
        }));

        if let Some(png) = screenshot {
            let image = ContentBlock::image(BASE64_STANDARD.encode(png), "image/png");
            result.content.push(image);
        }
        Ok(result)
    }

    /// Returns the failed run of a skill that has this id, or by default its latest failure.
    async fn find_failure(
        &self,
        skill_id: &str,
        run_id: Option<String>,
    ) -> Result<RunRecord, ServiceError> {
        let latest_id = self.latest_failure_id(skill_id).await?;

        // The run must be this skill's, or its id would reveal a skill that is not offered.
        if let Some(run_id) = run_id.or(latest_id)
            && let Some(record) = self.services.records().runs().find(&run_id).await?
            && record.run.skill == skill_id
            && record.run.cause.is_some()
        {
            return Ok(record);
        }

        let error = Diagnostic::new(format!("no such failure of {skill_id} is on record"))
            .help("`check_skill` checks it now");
        Err(error.into())
    }

    /// Returns the later of the client's last failed job and, if it failed, the last check.
    async fn latest_failure_id(&self, skill_id: &str) -> Result<Option<String>, ServiceError> {
        let runs = self.services.records().runs();
        let last_check = runs.history(Some(skill_id), None, 1).await?.pop();

        let failed_check_id = last_check
            .filter(|run| run.cause.is_some())
            .map(|run| run.run);
        let failed_job_id = self.failed_jobs.lock().get(skill_id).cloned();

        // Run ids sort by time.
        Ok(failed_check_id.max(failed_job_id))
    }

    /// Reads the first of a run's evidence files whose name ends with `suffix`.
    async fn read_evidence(&self, record: &RunRecord, suffix: &str) -> Option<Vec<u8>> {
        let files = &record.trace.files;
        let name = files.iter().find(|name| name.ends_with(suffix))?;
        self.services.evidence().read(&record.run.run, name).await
    }

    async fn submit_route(
        &self,
        args: SubmitRouteArgs,
        cancellation: &CancellationToken,
    ) -> Result<CallToolResult, ServiceError> {
        let id = &args.skill;
        self.ensure_allowed(id)?;
        let started = Instant::now();

        // A route may belong to another skill than the one that failed.
        let may_change =
            |owner_id: &str| !self.permissions.restricts_skills() || self.is_allowed(owner_id);
        let (failure, report) = self
            .services
            .repairs()
            .prove_submitted_route(id, &args.route, self.permissions.commits(), &may_change)
            .await?;

        // A cancelled call's trials still run to their end, so that they clean up.
        if cancellation.is_cancelled() {
            return Err(Diagnostic::new("the call was cancelled, so nothing was written").into());
        }

        let skill = self.services.workspace().skill(id);
        let actions = self.permissions.change_actions_for(skill);
        let proposals = self.services.proposals();
        let proposal = proposals.act_on(&report, Some(&failure), actions).await?;

        let mut response = ChangeResponse::new(
            self.services.workspace(),
            id,
            Aim::Repair,
            &report,
            proposal.as_ref(),
        );
        response.duration_ms = clock::millis(started.elapsed());

        let is_proven = report.result.repair().is_some();
        let mut fields = json!(response);
        fields["applied"] = json!(is_proven && actions.apply);
        if report.result == RepairOutcome::Healthy {
            fields["reason"] = json!("the route passes as it is, so yours was not tried");
        }

        if is_proven {
            Ok(CallToolResult::structured(fields))
        } else {
            Ok(CallToolResult::structured_error(fields))
        }
    }

    fn is_allowed(&self, id: &str) -> bool {
        self.allowed_skills.iter().any(|allowed| allowed == id)
    }

    fn ensure_allowed(&self, id: &str) -> Result<(), Diagnostic> {
        if self.is_allowed(id) {
            return Ok(());
        }
        let allowed_ids = self.allowed_skills.iter().map(String::as_str);
        Err(Diagnostic::new(format!("no skill `{id}` is offered here")).suggest(id, allowed_ids))
    }
}
