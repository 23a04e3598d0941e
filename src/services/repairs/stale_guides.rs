//! Repairs the guide of a skill that passes, though its guide is out of date. It has no incident.

use super::failures::{RepairMethod, Repairs};
use super::not_attempted::NotAttempted;
use super::progress::ProgressLog;
use crate::clock;
use crate::health::{Event, Health, Improvement, Notice};
use crate::outcome::{Aim, Run};
use crate::records::Records;
use crate::secret::Scrubbed;
use crate::services::error::ServiceError;
use crate::services::proposals::Proposals;
use crate::services::scheduling::Scheduling;
use crate::skills::{Mode, Skill};
use crate::store::StoreError;
use crate::workspace::Workspace;

/// Finds the guides that are out of date, and has their repairs proposed.
#[derive(Clone, Copy)]
pub struct GuideRepairs<'a> {
    pub(in crate::services) workspace: &'a Workspace,
    pub(in crate::services) records: Records<'a>,
    pub(in crate::services) scheduling: Scheduling<'a>,
    pub(in crate::services) repairs: Repairs<'a>,
    pub(in crate::services) proposals: Proposals<'a>,
}

impl GuideRepairs<'_> {
    /// Repairs one guide whose repair is due, and returns whether there was one.
    pub async fn repair_next(&self) -> Result<bool, ServiceError> {
        for skill in self.workspace.loaded_skills() {
            if let Some(run) = self.run_to_repair(skill).await? {
                self.repair(skill, &run).await?;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns the skill's latest check, if that found its guide out of date and a repair is due.
    async fn run_to_repair(&self, skill: &Skill) -> Result<Option<Run>, StoreError> {
        let id = skill.id();
        if skill.mode() != Mode::Agent || !self.workspace.is_watched(id) {
            return Ok(None);
        }

        let health = self.records.health().of(id).await?;
        let earlier = self.records.improvements().get(id).await?;
        let now = clock::now();
        if !Improvement::is_guide_repair_due(earlier.as_ref(), &health, &skill.hash, now)
            || !self.can_confirm(skill, &health)
            || !self.scheduling.may_visit(id, now).await?
        {
            return Ok(None);
        }

        let Some(last) = &health.last_run else {
            return Ok(None);
        };

        // A skill has one such proposal at a time, and a new route changes the guide too.
        let waiting = earlier.as_ref().and_then(|earlier| earlier.result.repair());
        if waiting.is_some_and(|change| change.still_applies(&self.workspace.root)) {
            if health.stale_guide_checks() > 1 {
                let reason = "another change to the skill is waiting for review";
                self.report(skill, last.message.as_ref(), reason).await?;
            }
            return Ok(None);
        }
        Ok(self
            .records
            .runs()
            .find(&last.id)
            .await?
            .map(|record| record.run))
    }

    /// One run may be chance. A repair starts by trying the old text again, and without a repair
    /// it takes a second check.
    fn can_confirm(&self, skill: &Skill, health: &Health) -> bool {
        let will_repair =
            self.workspace.has_model() && skill.ensure_repairable(skill.check_commits()).is_ok();
        will_repair || health.stale_guide_checks() > 1
    }

    async fn repair(&self, skill: &Skill, run: &Run) -> Result<(), ServiceError> {
        // The attempt is stored first, so that a crash cannot have the model paid again and again.
        let id = &run.skill;
        self.proposals
            .record_guide_repair(id, NotAttempted::Interrupted.into())
            .await?;

        let log = ProgressLog { skill: id };
        let report = self
            .repairs
            .repair(run, RepairMethod::SearchThenModel, &log)
            .await?;
        log.outcome(&report.result, Aim::Repair);

        if let Some(reason) = report.result.reason() {
            self.report(skill, run.message.as_ref(), reason).await?;
        }
        Ok(self
            .proposals
            .record_guide_repair(id, report.result)
            .await?)
    }

    /// Tells of a guide that stays out of date, once for each version of the skill's files.
    async fn report(
        &self,
        skill: &Skill,
        warning: Option<&Scrubbed>,
        reason: &str,
    ) -> Result<(), StoreError> {
        let warning = warning.cloned().unwrap_or_default();
        let detail = format!("It still passes, but {warning}. It was not repaired: {reason}");
        let notice = Notice {
            is_about_guide: true,
            fingerprint: skill.hash.clone(),
            ..Notice::new(Event::Improvement, Some(skill.id()), &detail, clock::now())
        };
        self.records.notices().raise(notice).await
    }
}
