//! Repairs skills that have failed, where a repair is allowed.

use futures::FutureExt;

use super::engine::RepairEngine;
use super::not_attempted::NotAttempted;
use super::progress::ProgressLog;
use crate::diagnostic::Diagnostic;
use crate::health::Incident;
use crate::outcome::{Aim, Cause, RepairOutcome, RepairReport, Run, Warning};
use crate::records::{Records, RunRecord};
use crate::repair::{RepairRequest, SharedFix, Submission, Watcher};
use crate::secret::{Scrubbed, scrub};
use crate::services::checks::check::{Checks, Commits, Trigger};
use crate::services::checks::locks::SkillLock;
use crate::services::credentials::Credentials;
use crate::services::error::ServiceError;
use crate::services::models::Models;
use crate::skills::{Mode, Skill};
use crate::store::StoreError;
use crate::workspace::Workspace;

/// How a repair may be found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RepairMethod {
    Search,

    /// A model is asked too, if search fails and one is set.
    SearchThenModel,
}

/// Finds and proves repairs of failed checks. It changes no file.
#[derive(Clone, Copy)]
pub struct Repairs<'a> {
    pub(in crate::services) workspace: &'a Workspace,
    pub(in crate::services) records: Records<'a>,
    pub(in crate::services) credentials: Credentials<'a>,
    pub(in crate::services) checks: Checks<'a>,
    pub(in crate::services) models: Models<'a>,
    pub(in crate::services) engine: RepairEngine<'a>,
}

impl Repairs<'_> {
    /// Repairs the failure of `run`, which is the skill's latest check.
    pub async fn repair(
        &self,
        run: &Run,
        method: RepairMethod,
        watcher: &dyn Watcher,
    ) -> Result<RepairReport, ServiceError> {
        self.repair_run(run, method, None, watcher).await
    }

    /// Checks a skill and, if it fails, proves a route that somebody else wrote for it.
    ///
    /// `may_change` says of a skill's id whether the repair may change that skill's route.
    pub async fn prove_submitted_route(
        &self,
        id: &str,
        route: &str,
        commits: Commits,
        may_change: &(dyn Fn(&str) -> bool + Sync),
    ) -> Result<(RunRecord, RepairReport), ServiceError> {
        let skill = self.workspace.skills[id].as_ref()?;
        if skill.mode() != Mode::Route {
            let error = Diagnostic::new(format!("{id} has no route to repair"));
            return Err(error.help("write its route.yaml, and check it").into());
        }
        let candidate = skill.with_own_route(route, &self.workspace.skill_index)?;

        let check = self.checks.check_or_preview(id, commits).await?;
        if let Err(outcome) = self.repairable_skill(&check.run).await? {
            return Ok((check, outcome.into()));
        }

        let request = RepairRequest {
            may_commit: commits == Commits::Allowed,
            submission: Some(Submission {
                skill: &candidate,
                may_change,
            }),
            ..request_for(&check.run)
        };
        let report = self
            .engine
            .search(skill, request, &ProgressLog { skill: id })
            .await?;
        Ok((check, report))
    }

    /// Checks a skill. If it fails, the daemon repairs it again, whatever was tried before.
    ///
    /// Returns the check, and the reason if it has failed and no repair will be looked for.
    pub async fn check_and_request_repair(
        &self,
        id: &str,
        lock: SkillLock,
    ) -> Result<(Run, Option<Scrubbed>), ServiceError> {
        let check = self.checks.check_locked(id, Trigger::Manual, lock).await?;

        if let Some(open) = self.records.incidents().open_for(id).await? {
            // A repair is due whenever the failure differs from the one that was last tried.
            let forget_attempt = |incident: &mut Incident| {
                incident.tried_fixes.clear();
                if let Some(attempt) = &mut incident.last_attempt {
                    attempt.signature.clear();
                }
            };
            self.records
                .incidents()
                .modify(&open.id, forget_attempt)
                .await?;
        }

        let refusal = self.repairable_skill(&check.run).await?.err();
        let reason = refusal.and_then(|outcome| outcome.reason().cloned());
        Ok((check.run, reason))
    }

    /// Makes another skill's fix to the skill of an incident, and proves it.
    pub(super) async fn try_fix(
        &self,
        incident: &Incident,
        fix: &SharedFix,
        watcher: &dyn Watcher,
    ) -> Result<RepairReport, ServiceError> {
        let skill = match self.repairable_skill(&incident.run).await? {
            Ok(skill) if skill.mode() == Mode::Route => skill,
            Ok(_) => return Ok(NotAttempted::IsCommand.into()),
            Err(outcome) => return Ok(outcome.into()),
        };
        let request = RepairRequest {
            may_commit: !incident.has_committed,
            shared_fix: Some(fix),
            ..request_for(&incident.run)
        };

        // Several such trials run at once, and a password that is refused must be sent only once.
        let turn = self.credentials.wait_for_turn_of_trial(skill.id()).await?;
        if self.credentials.is_held(skill.id()).await? {
            return Ok(NotAttempted::CredentialsOnHold.into());
        }
        let report = self.search(skill, request, watcher).await?;
        if report.result.repair().is_some() {
            turn.end_with_pass();
        }
        Ok(report)
    }

    async fn search(
        &self,
        skill: &Skill,
        request: RepairRequest<'_>,
        watcher: &dyn Watcher,
    ) -> Result<RepairReport, ServiceError> {
        let report = self.engine.search(skill, request, watcher).boxed().await?;
        if report.cause == Some(Cause::Login) {
            self.credentials.hold(skill.id()).await?;
        }
        Ok(report)
    }

    pub(super) async fn repair_run(
        &self,
        run: &Run,
        method: RepairMethod,
        incident: Option<&Incident>,
        watcher: &dyn Watcher,
    ) -> Result<RepairReport, ServiceError> {
        let skill = match self.repairable_skill(run).await? {
            Ok(skill) => skill,
            Err(outcome) => return Ok(outcome.into()),
        };

        // A mistake in the model's settings must not cost a repair that search can find.
        let mut agent_context = None;
        let mut model_error = None;
        if method == RepairMethod::SearchThenModel && self.workspace.has_model() {
            match self.models.new_context() {
                Ok(context) => agent_context = Some(context),
                Err(error) => model_error = Some(error),
            }
        }

        let earlier = incident
            .and_then(Incident::repair)
            .filter(|repair| repair.still_applies(&self.workspace.root));
        let request = RepairRequest {
            case: self.case_to_repair(run).await?,
            may_commit: incident.is_none_or(|incident| !incident.has_committed),
            earlier,
            agent_context: agent_context.as_ref(),
            ..request_for(run)
        };
        let mut report = self.search(skill, request, watcher).await?;

        // A search that was interrupted, as by an outage, says nothing against a proven repair.
        if report.cause.is_some()
            && let Some(earlier) = earlier
        {
            report.result = RepairOutcome::Repaired(Box::new(earlier.clone()));
            report.suggestion = None;
        }

        if let RepairOutcome::NotRepaired(reason) = &mut report.result
            && let Some(error) = model_error
        {
            *reason = scrub(format!(
                "{}. No model was asked: {error}",
                reason.trim_end_matches('.')
            ));
        }
        Ok(report)
    }

    /// Returns the skill of a run if it has something to repair, and may be repaired. Otherwise
    /// returns the outcome to report.
    async fn repairable_skill(
        &self,
        run: &Run,
    ) -> Result<Result<&Skill, RepairOutcome>, StoreError> {
        // If a cleanup has never worked, or the site refuses it, each trial would leave a record.
        let has_failed_cleanup = run.warnings.contains(&Warning::Cleanup);
        let may_repair_cleanup = has_failed_cleanup
            && self.has_cleanup_drifted(run).await?
            && self.has_recorded_cleanup(&run.skill).await?;

        let cause = match run.cause {
            None | Some(Cause::Cleanup) if may_repair_cleanup => Cause::Drift,
            None if run.warnings.contains(&Warning::StaleGuide) => Cause::Drift,
            None => return Ok(Err(RepairOutcome::Healthy)),
            Some(cause) => cause,
        };
        let skill = self.skill_to_repair(run, cause, has_failed_cleanup && !may_repair_cleanup);
        Ok(skill.map_err(RepairOutcome::from))
    }

    fn skill_to_repair(
        &self,
        run: &Run,
        cause: Cause,
        is_cleanup_broken: bool,
    ) -> Result<&Skill, NotAttempted> {
        let skill = match self.workspace.skill(&run.skill) {
            Some(skill) if cause.is_repairable() => skill,
            _ => {
                let message = run.message.clone().unwrap_or_default();
                return Err(NotAttempted::CauseIsNotRepairable { cause, message });
            }
        };

        skill.ensure_repairable(run.committed)?;
        if is_cleanup_broken {
            return Err(NotAttempted::CleanupFailed);
        }
        if run.hash.as_ref() != Some(&skill.hash) {
            return Err(NotAttempted::FilesChanged);
        }
        Ok(skill)
    }

    /// Returns the case that failed, or else the one that showed the guide to be out of date.
    async fn case_to_repair(&self, run: &Run) -> Result<usize, StoreError> {
        if !run.warnings.contains(&Warning::StaleGuide) {
            return Ok(run.case.unwrap_or(0));
        }
        let record = self.records.runs().find(&run.run).await?;
        Ok(record
            .and_then(|record| record.trace.stale_case)
            .unwrap_or(0))
    }

    async fn has_cleanup_drifted(&self, run: &Run) -> Result<bool, StoreError> {
        let record = self.records.runs().find(&run.run).await?;
        Ok(record.is_some_and(|record| record.trace.cleanup_drifted))
    }

    async fn has_recorded_cleanup(&self, id: &str) -> Result<bool, StoreError> {
        let (Some(skill), Some(baseline)) = (
            self.workspace.skill(id),
            self.records.baselines().get(id).await?,
        ) else {
            return Ok(false);
        };
        Ok(baseline
            .cases
            .first()
            .is_some_and(|case| case.has_whole_cleanup_of(skill)))
    }
}

/// Returns the request to repair what has failed in a check.
fn request_for<'a>(run: &Run) -> RepairRequest<'a> {
    RepairRequest {
        case: run.case.unwrap_or(0),
        failed_step: run.step,
        has_passed: run.verdict.passed(),
        has_failed_cleanup: run.warnings.contains(&Warning::Cleanup),
        ..RepairRequest::new(Aim::Repair)
    }
}
