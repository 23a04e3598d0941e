//! Repairs the cleanup of a skill whose route passes. Such a skill has no incident.

use super::failures::{RepairMethod, Repairs};
use super::not_attempted::NotAttempted;
use super::progress::ProgressLog;
use crate::clock;
use crate::health::Improvement;
use crate::outcome::{Aim, Cause, RepairOutcome, Run};
use crate::records::Records;
use crate::services::error::ServiceError;
use crate::services::proposals::Proposals;
use crate::services::scheduling::Scheduling;
use crate::skills::Skill;
use crate::store::StoreError;
use crate::workspace::Workspace;

/// Finds the cleanups that fail, and has their repairs proposed.
#[derive(Clone, Copy)]
pub struct CleanupRepairs<'a> {
    pub(in crate::services) workspace: &'a Workspace,
    pub(in crate::services) records: Records<'a>,
    pub(in crate::services) scheduling: Scheduling<'a>,
    pub(in crate::services) repairs: Repairs<'a>,
    pub(in crate::services) proposals: Proposals<'a>,
}

impl CleanupRepairs<'_> {
    /// Repairs one cleanup whose repair is due, and returns whether there was one.
    pub async fn repair_next(&self) -> Result<bool, ServiceError> {
        for skill in self.workspace.loaded_skills() {
            if let Some(run) = self.run_to_repair(skill).await? {
                self.repair(&run).await?;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns the skill's latest check, if only its cleanup failed and a repair of that is due.
    async fn run_to_repair(&self, skill: &Skill) -> Result<Option<Run>, StoreError> {
        let id = skill.id();
        if skill.cleanup.is_empty() || !self.workspace.is_watched(id) {
            return Ok(None);
        }

        let health = self.records.health().of(id).await?;
        let earlier = self.records.improvements().get(id).await?;
        let is_due = Improvement::is_cleanup_repair_due(
            earlier.as_ref(),
            &health,
            &skill.hash,
            clock::now(),
        );
        if !is_due {
            return Ok(None);
        }
        let Some(last) = health.last_run else {
            return Ok(None);
        };
        if !self.scheduling.may_visit(id, clock::now()).await? {
            return Ok(None);
        }

        let run = self
            .records
            .runs()
            .find(&last.id)
            .await?
            .map(|record| record.run);
        Ok(run.filter(|run| run.cause.is_none_or(|cause| cause == Cause::Cleanup)))
    }

    async fn repair(&self, run: &Run) -> Result<(), ServiceError> {
        // The attempt is stored first, so that a crash cannot lead to one record after another.
        let id = &run.skill;
        self.proposals
            .record_improvement(id, NotAttempted::Interrupted.into())
            .await?;

        let log = ProgressLog { skill: id };
        let outcome = self
            .repairs
            .repair(run, RepairMethod::Search, &log)
            .await?
            .result;
        log.outcome(&outcome, Aim::Repair);

        // The cleanup may be that of a route which the skill uses.
        let owner = match &outcome {
            RepairOutcome::Repaired(repair) => repair.skill.clone(),
            _ => id.clone(),
        };
        Ok(self.proposals.record_improvement(&owner, outcome).await?)
    }
}
