//! How every skill stands, and which are due.

use std::collections::HashMap;

use serde::Serialize;

use super::Pipeline;
use crate::clock::Time;
use crate::health::{Health, Improvement, Incident, State};
use crate::outcome::{Cause, Proposal};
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
}

impl Pipeline {
    pub async fn status(&self, now: Time) -> Result<Vec<Status>, StoreError> {
        let (mut healths, incidents) = (self.by_id::<Health>().await?, self.by_id::<Incident>().await?);
        let (improvements, mut all) = (self.by_id::<Improvement>().await?, Vec::new());
        for (id, skill) in &self.workspace.skills {
            let (health, timetable, skill) =
                (healths.remove(id).unwrap_or_default(), self.workspace.timetable(id), skill.as_ref().ok());
            let (state, since) = if skill.is_some_and(|skill| skill.is_draft()) {
                (State::Draft, None)
            } else {
                health.state(&timetable, now)
            };
            all.push(Status {
                skill: id.clone(),
                state,
                since,
                last_run: health.last_run.as_ref().map(|last| last.at),
                next_run: timetable.next_run(health.served, now),
                proposal: None
                    .or_else(|| incidents.get(health.incident.as_ref()?)?.proposal())
                    .or_else(|| improvements.get(id)?.offer.as_ref()?.proposal())
                    .cloned(),
                cause: health.last_run.as_ref().and_then(|last| last.cause),
                last_run_id: health.last_run.map(|last| last.id),
                held: match skill {
                    Some(skill) => self.is_held(skill).await?,
                    None => false,
                },
            });
        }
        Ok(all)
    }

    /// The skills that are due, the longest unserved first.
    pub async fn due(&self, now: Time) -> Result<Vec<String>, StoreError> {
        let mut healths = self.by_id::<Health>().await?;
        let mut due = Vec::new();
        for (id, skill) in &self.workspace.skills {
            let (health, skill) = (healths.remove(id).unwrap_or_default(), skill.as_ref().ok());
            let (hash, commits) =
                (skill.map(|skill| skill.hash.as_str()), skill.is_some_and(|skill| skill.check_commits()));
            if !skill.is_some_and(|skill| skill.is_draft())
                && health.is_due(&self.workspace.timetable(id), hash, commits, now)
            {
                due.push((health.served, id.clone()));
            }
        }
        due.sort();
        Ok(due.into_iter().map(|(_, id)| id).collect())
    }

    async fn by_id<R: Record>(&self) -> Result<HashMap<String, R>, StoreError> {
        Ok(self.store.all::<R>().await?.into_iter().map(|stored| (stored.id, stored.value)).collect())
    }
}
