//! Says which skills are due and which must be left alone, and pauses and resumes them.

use super::credentials::Credentials;
use crate::clock::Time;
use crate::health::{CheckPolicy, Health, Pause};
use crate::records::Records;
use crate::skills::{Mode, Skill};
use crate::store::StoreError;
use crate::workspace::Workspace;

/// Applies the schedules, pauses and holds to the skills of a workspace.
#[derive(Clone, Copy)]
pub struct Scheduling<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) records: Records<'a>,
    pub(super) credentials: Credentials<'a>,
}

/// The skills that are due at one moment.
pub struct DueSkills {
    /// Their ids. The skill that has waited longest comes first.
    pub ids: Vec<String>,

    /// The earliest time at which any skill is due, which may be now.
    pub earliest: Option<Time>,
}

impl<'a> Scheduling<'a> {
    pub async fn due_skills(&self, now: Time) -> Result<DueSkills, StoreError> {
        let mut health_by_skill = self.records.health().by_id().await?;

        let mut upcoming = Vec::new();
        for id in self.workspace.skills.keys() {
            if !self.workspace.is_watched(id) {
                continue;
            }
            let health = health_by_skill.remove(id).unwrap_or_default();
            if let Some(next_run) = health.next_run(&self.terms_of(id), now) {
                upcoming.push((next_run, health.slot_served_at, id));
            }
        }
        upcoming.sort();

        let due = upcoming
            .iter()
            .take_while(|(next_run, ..)| *next_run == now);
        Ok(DueSkills {
            ids: due.map(|&(.., id)| id.clone()).collect(),
            earliest: upcoming.first().map(|&(next_run, ..)| next_run),
        })
    }

    pub fn is_due(&self, id: &str, health: &Health, now: Time) -> bool {
        health.next_run(&self.terms_of(id), now) == Some(now)
    }

    /// Returns whether the daemon may go to a skill's site without being asked to.
    pub async fn may_visit(&self, id: &str, now: Time) -> Result<bool, StoreError> {
        if self.is_suspended(id, now).await? {
            return Ok(false);
        }
        Ok(!self.credentials.is_held(id).await?)
    }

    /// Returns whether a skill is paused, or in a quiet window.
    pub async fn is_suspended(&self, id: &str, now: Time) -> Result<bool, StoreError> {
        if !self.workspace.skills.contains_key(id) {
            return Ok(false);
        }
        let health = self.records.health().of(id).await?;
        Ok(health.is_paused_or_quiet(&self.workspace.timetable(id), now))
    }

    /// Stops the daemon's work on a skill, until the given time or until it is resumed.
    pub async fn pause(&self, id: &str, now: Time, until: Option<Time>) -> Result<(), StoreError> {
        let pause = |health: &mut Health| {
            let since = health.active_pause(now).map_or(now, |pause| pause.since);
            health.pause = Some(Pause { since, until });
        };
        self.records.health().upsert(id, pause).await
    }

    /// Ends pauses, and holds on credentials. Returns the skills that had either.
    pub async fn resume(&self, ids: Vec<String>, now: Time) -> Result<Vec<String>, StoreError> {
        let mut resumed = Vec::new();
        for id in ids {
            let is_paused = self
                .records
                .health()
                .of(&id)
                .await?
                .active_pause(now)
                .is_some();
            if is_paused {
                self.pause(&id, now, Some(now)).await?;
            }
            if is_paused || self.credentials.is_held(&id).await? {
                resumed.push(id);
            }
        }

        // Skills may share a hold, so none is released until all have been looked at.
        for id in &resumed {
            self.credentials.release(id).await?;
        }
        Ok(resumed)
    }

    /// Returns what the workspace's files say about when a skill is checked.
    pub(super) fn terms_of(&self, id: &str) -> CheckPolicy<'a> {
        let skill = self.workspace.skill(id);
        CheckPolicy {
            timetable: self.workspace.timetable(id),
            hash: skill.map(|skill| skill.hash.as_str()),
            may_commit: skill.is_some_and(Skill::check_commits),
            calls_model: skill.is_some_and(|skill| skill.mode() == Mode::Agent),
            recheck_after: self.workspace.settings.recheck_after().0,
        }
    }
}
