//! Checks a skill: runs it against its contract, and records the result.

use std::time::Duration;

use indexmap::IndexMap;

use super::job::{JobMode, Jobs};
use super::locks::{SkillLock, SkillLocks};
use super::results::{CheckResults, count_in_metrics};
use super::skill_runner::{Fallback, Screenshots, SkillRunner, config_error_run};
use crate::clock::{self, Time};
use crate::diagnostic::Diagnostic;
use crate::outcome::{Cause, Verdict};
use crate::records::{EvidenceFiles, Records, RunRecord};
use crate::services::credentials::Credentials;
use crate::services::error::ServiceError;
use crate::skills::Skill;
use crate::workspace::Workspace;

/// Why a check is run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trigger {
    /// Somebody asked for it. It serves no slot, and a failure is confirmed at once.
    Manual,

    /// It is due. It serves every slot up to now.
    Schedule,
}

/// Whether irreversible steps may be taken, where a skill's contract allows them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Commits {
    Allowed,
    Forbidden,
}

/// Checks skills on this machine.
#[derive(Clone, Copy)]
pub struct Checks<'a> {
    pub(in crate::services) workspace: &'a Workspace,
    pub(in crate::services) records: Records<'a>,
    pub(in crate::services) evidence: EvidenceFiles<'a>,
    pub(in crate::services) credentials: Credentials<'a>,
    pub(in crate::services) locks: SkillLocks<'a>,
    pub(in crate::services) runner: SkillRunner<'a>,
    pub(in crate::services) results: CheckResults<'a>,
    pub(in crate::services) jobs: Jobs<'a>,
}

impl Checks<'_> {
    /// Checks a skill, after any other check of it that is running.
    ///
    /// A skill whose files do not load gives a run too, with the cause `config`.
    pub async fn check(&self, id: &str, trigger: Trigger) -> Result<RunRecord, ServiceError> {
        let lock = self.locks.acquire(id, None).await?;
        self.check_locked(id, trigger, lock).await
    }

    /// Checks a skill whose lock the caller has already taken.
    pub async fn check_locked(
        &self,
        id: &str,
        trigger: Trigger,
        _lock: SkillLock,
    ) -> Result<RunRecord, ServiceError> {
        let mut served = None;
        let mut slot = None;
        let mut confirm_after = Duration::ZERO;
        let mut screenshots = Screenshots::Keep;
        if trigger == Trigger::Schedule {
            let now = clock::now();
            let health = self.records.health().of(id).await?;
            served = Some(now);
            slot = health.slot_due(&self.workspace.timetable(id), now);
            confirm_after = self.workspace.settings.confirm_after().0;
            screenshots = Screenshots::RefreshIfOutdated;
        } else if !self.workspace.is_preview_deployment && self.records.has_daemon().await? {
            // The dashboard shows them beside the next failure.
            screenshots = Screenshots::RefreshIfOutdated;
        }

        let mut finished = match &self.workspace.skills[id] {
            Ok(skill) => {
                if skill.check_commits() {
                    self.results.record_start(id, served).await?;
                }
                self.runner
                    .run_check(skill, screenshots, confirm_after)
                    .await?
            }
            Err(error) => {
                let mut finished = config_error_run(id, error);
                finished.run.run = self.records.runs().new_check_id(clock::now()).await?;
                finished
            }
        };
        finished.run.slot = slot;
        finished.run.environment = self.workspace.environment().map(String::from);

        self.credentials.update_holds(&finished.run).await?;
        self.results.record(&finished, served).await?;
        count_in_metrics(&finished.run);

        let mut record = RunRecord::from(finished);
        self.evidence
            .add_links(&mut record.run, &record.trace.files)
            .await;
        Ok(record)
    }

    /// Checks a skill, or only previews it if its check could commit and commits are forbidden.
    pub async fn check_or_preview(
        &self,
        id: &str,
        commits: Commits,
    ) -> Result<RunRecord, ServiceError> {
        if commits == Commits::Allowed || !self.workspace.skill(id).is_some_and(could_commit) {
            return self.check(id, Trigger::Manual).await;
        }

        let preview = self
            .jobs
            .run(id, IndexMap::new(), JobMode::Preview, Fallback::None)
            .await?;
        self.credentials.update_holds(&preview.record.run).await?;
        Ok(preview.record)
    }

    /// Runs one of the checks that a command asked for at `asked_at`.
    ///
    /// The skill is not run if the site has refused its credentials to another of those checks.
    pub async fn check_in_batch(
        &self,
        id: &str,
        commits: Commits,
        asked_at: Time,
    ) -> Result<RunRecord, ServiceError> {
        let turn = self.credentials.wait_for_turn(id).await?;

        let held_since = self.credentials.held_since(id).await?;
        if held_since.is_some_and(|since| since >= asked_at) {
            let mut record = skipped_for_credentials(id);
            record.run.environment = self.workspace.environment().map(String::from);
            return Ok(record);
        }

        let record = self.check_or_preview(id, commits).await?;
        turn.end(&record.run);
        Ok(record)
    }
}

fn could_commit(skill: &Skill) -> bool {
    skill.check_commits() || skill.ensure_previewable().is_err()
}

/// Returns the failure of a skill that was not run, since its credentials were just refused.
fn skipped_for_credentials(id: &str) -> RunRecord {
    let error = Diagnostic::new(format!(
        "{id} was not run: the site has just refused its credentials"
    ))
    .help(format!(
        "check the account and its secret, then: skillkeeper check {id}"
    ));

    let mut record = RunRecord::from(config_error_run(id, &error));
    record.run.verdict = Verdict::Fail;
    record.run.cause = Some(Cause::Login);
    record
}
