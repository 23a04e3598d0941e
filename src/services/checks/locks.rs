//! Keeps a skill from being checked twice at once, whichever processes ask.

use std::time::Duration;

use crate::records::Records;
use crate::skills::Skill;
use crate::store::{Lock, StoreError};
use crate::workspace::Workspace;

/// A failure is confirmed by a second attempt.
const ATTEMPTS_PER_CASE: u32 = 2;

/// Proof that no other check of a skill is running. None can start until it is dropped.
pub struct SkillLock {
    _lock: Lock,
}

/// Hands out the locks of skills.
#[derive(Clone, Copy)]
pub struct SkillLocks<'a> {
    pub(in crate::services) workspace: &'a Workspace,
    pub(in crate::services) records: Records<'a>,
}

impl SkillLocks<'_> {
    /// Waits until no other check of the skill is running at `location`.
    pub async fn acquire(&self, id: &str, location: Option<&str>) -> Result<SkillLock, StoreError> {
        let other_check = self
            .workspace
            .skill(id)
            .map_or(Duration::ZERO, max_check_duration);
        let timeout = other_check + self.workspace.settings.confirm_after().0;

        let lock = self
            .records
            .lock(&self.check_lock_name(id, location), timeout)
            .await?;
        Ok(SkillLock {
            _lock: lock.ok_or(StoreError::Busy)?,
        })
    }

    /// Takes the skill's lock at once. Returns `None` if a check or a job of it is running.
    pub async fn try_acquire(&self, id: &str) -> Result<Option<SkillLock>, StoreError> {
        let job_is_running = self
            .records
            .lock(&self.job_lock_name(id), Duration::ZERO)
            .await?
            .is_none();
        if job_is_running {
            return Ok(None);
        }

        let lock = self
            .records
            .lock(&self.check_lock_name(id, None), Duration::ZERO)
            .await?;
        Ok(lock.map(|lock| SkillLock { _lock: lock }))
    }

    /// Shows that a job of the skill is running, for as long as the result is kept.
    ///
    /// Jobs run in parallel, so this never waits and never fails.
    pub(super) async fn mark_job(&self, id: &str) -> Option<Lock> {
        self.records
            .lock(&self.job_lock_name(id), Duration::ZERO)
            .await
            .ok()?
    }

    fn check_lock_name(&self, id: &str, location: Option<&str>) -> String {
        let name = format!(
            "skill-{}@{}",
            id.replace('/', "--"),
            location.unwrap_or_default()
        );
        self.records.store().name_in_environment(&name)
    }

    fn job_lock_name(&self, id: &str) -> String {
        let name = format!("job-{}", id.replace('/', "--"));
        self.records.store().name_in_environment(&name)
    }
}

/// Returns the longest time that the attempts of one check can take.
pub fn max_check_duration(skill: &Skill) -> Duration {
    let contract = skill.contract();
    contract.timeout().0 * ATTEMPTS_PER_CASE * contract.checked_cases().len() as u32
}
