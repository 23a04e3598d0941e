//! How every skill stands, and which are due.

use std::collections::HashMap;

use serde::Serialize;

use super::Pipeline;
use crate::clock::Time;
use crate::health::{Health, Improvement, Incident, Regimen, State, Uptime};
use crate::outcome::{Cause, Proposal};
use crate::skills::{Mode, Skill};
use crate::store::{Record, StoreError};

#[derive(Serialize)]
pub struct Status {
    pub skill: String,
    pub state: State,
    pub since: Option<Time>,
    pub last_run: Option<Time>,
    pub next_run: Option<Time>,
    pub proposal: Option<Proposal>,
    pub last_run_id: Option<String>,
    /// Of the last run.
    pub cause: Option<Cause>,
    /// The daemon is not trying its credentials, because the site refused them.
    pub held: bool,
    pub uptime: Uptime,
}

impl Pipeline {
    pub async fn status(&self, now: Time) -> Result<Vec<Status>, StoreError> {
        let (mut healths, incidents) = (self.by_id::<Health>().await?, self.by_id::<Incident>().await?);
        let (improvements, mut all) = (self.by_id::<Improvement>().await?, Vec::new());
        for id in self.workspace.skills.keys() {
            let (health, regimen, is_watched) =
                (healths.remove(id).unwrap_or_default(), self.regimen(id), self.workspace.is_watched(id));
            let (state, since) =
                if is_watched { health.state(&regimen.timetable, now) } else { (State::Draft, None) };
            all.push(Status {
                skill: id.clone(),
                state,
                since,
                last_run: health.last_run.as_ref().map(|last| last.at),
                next_run: health.next_run(&regimen, now).filter(|_| is_watched),
                proposal: None
                    .or_else(|| incidents.get(health.incident.as_ref()?)?.proposal())
                    .or_else(|| improvements.get(id)?.offer.as_ref()?.proposal())
                    .cloned(),
                cause: health.last_run.as_ref().and_then(|last| last.cause),
                uptime: health.uptime(&regimen.timetable, now),
                last_run_id: health.last_run.map(|last| last.id),
                held: self.is_held(id).await?,
            });
        }
        Ok(all)
    }

    /// The skills that are due, the longest unserved first.
    pub async fn due(&self, now: Time) -> Result<Vec<String>, StoreError> {
        let mut healths = self.by_id::<Health>().await?;
        let mut due = Vec::new();
        for id in self.workspace.skills.keys().filter(|id| self.workspace.is_watched(id)) {
            let health = healths.remove(id).unwrap_or_default();
            due.extend(
                (health.next_run(&self.regimen(id), now) == Some(now)).then(|| (health.served, id.clone())),
            );
        }
        due.sort();
        Ok(due.into_iter().map(|(_, id)| id).collect())
    }

    /// Whether the daemon may go to a skill's site of its own accord.
    pub async fn may_visit(&self, id: &str, now: Time) -> Result<bool, StoreError> {
        Ok(!self.is_resting(id, now).await? && !self.is_held(id).await?)
    }

    /// Whether it is paused, or in a quiet window.
    pub async fn is_resting(&self, id: &str, now: Time) -> Result<bool, StoreError> {
        if !self.workspace.skills.contains_key(id) {
            return Ok(false);
        }
        Ok(self
            .store
            .get_or_default::<Health>(id)
            .await?
            .value
            .is_resting(&self.workspace.timetable(id), now))
    }

    fn regimen<'a>(&'a self, id: &str) -> Regimen<'a> {
        let skill = self.workspace.skill(id);
        Regimen {
            timetable: self.workspace.timetable(id),
            hash: skill.map(|skill| skill.hash.as_str()),
            commits: skill.is_some_and(Skill::check_commits),
            costs: skill.is_some_and(|skill| skill.mode() == Mode::Agent),
            recheck_after: self.workspace.settings.recheck_after().0,
        }
    }

    pub(super) async fn by_id<R: Record>(&self) -> Result<HashMap<String, R>, StoreError> {
        Ok(self.store.all::<R>().await?.into_iter().map(|stored| (stored.id, stored.value)).collect())
    }
}
