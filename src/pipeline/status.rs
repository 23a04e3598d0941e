//! How every skill stands, and which are due.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::Pipeline;
use crate::clock::Time;
use crate::health::{CheckTerms, Health, Hold, Improvement, Incident, State, Uptime};
use crate::outcome::{Cause, Proposal};
use crate::secret::{Scrubbed, scrub};
use crate::skills::{Mode, Skill};
use crate::store::{Record, StoreError};

#[derive(Serialize, JsonSchema)]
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
    pub goal: Scrubbed,
    pub tags: Vec<String>,
    /// Of the last run.
    pub message: Option<Scrubbed>,
    /// A daemon is looking for a repair.
    pub is_repairing: bool,
}

pub struct Agenda {
    /// The longest unserved first.
    pub due: Vec<String>,
    /// When the first skill is due, which may be now.
    pub next: Option<Time>,
}

impl Status {
    pub fn needs_a_person(&self) -> bool {
        let is_amiss = matches!(self.state, State::Down | State::Stale)
            || self.cause.is_some()
            || self.proposal.is_some();
        is_amiss && !matches!(self.state, State::Paused | State::Draft)
    }
}

impl Pipeline {
    pub async fn status(&self, now: Time) -> Result<Vec<Status>, StoreError> {
        let (mut healths, incidents) = (
            self.by_id::<Health>().await?,
            self.by_id::<Incident>().await?,
        );
        let (improvements, mut all) = (self.by_id::<Improvement>().await?, Vec::new());
        let has_holds = !self.store.all::<Hold>().await?.is_empty();
        let is_anyone_at_work = !incidents.is_empty() && self.store.has_daemon().await?;
        for id in self.workspace.skills.keys() {
            let health = healths.remove(id).unwrap_or_default();
            let incident = health.incident.as_ref().and_then(|id| incidents.get(id));
            all.push(Status {
                held: has_holds && self.is_held(id).await?,
                is_repairing: is_anyone_at_work && incident.is_some_and(Incident::is_repairing),
                ..self.summarise(id, health, incident, improvements.get(id), now)
            });
        }
        Ok(all)
    }

    pub async fn status_of(&self, id: &str, now: Time) -> Result<Status, StoreError> {
        let (health, incident) = (
            self.store.get_or_default(id).await?.value,
            self.incident_of(id).await?.map(|stored| stored.value),
        );
        let improvement = self.store.value(id).await?;
        Ok(Status {
            held: self.is_held(id).await?,
            is_repairing: incident.as_ref().is_some_and(Incident::is_repairing)
                && self.store.has_daemon().await?,
            ..self.summarise(id, health, incident.as_ref(), improvement.as_ref(), now)
        })
    }

    fn summarise(
        &self,
        id: &str,
        health: Health,
        incident: Option<&Incident>,
        improvement: Option<&Improvement>,
        now: Time,
    ) -> Status {
        let (check_terms, is_watched, last) = (
            self.check_terms(id),
            self.workspace.is_watched(id),
            health.last_run.as_ref(),
        );
        let load_error = self
            .workspace
            .skills
            .get(id)
            .and_then(|skill| skill.as_ref().err());
        let has_bad_files =
            incident.is_some_and(|incident| incident.run.cause == Some(Cause::Config));
        let (state, since) = match health.state(&check_terms.timetable, now) {
            _ if !is_watched => (State::Draft, None),
            (State::Up | State::New, _) if load_error.is_some() || has_bad_files => {
                (State::Stale, None)
            }
            known => known,
        };
        let (cause, message) = match load_error {
            Some(error) => (Some(Cause::Config), Some(scrub(error.to_string()))),
            None => (
                last.and_then(|last| last.cause),
                last.and_then(|last| last.message.clone()),
            ),
        };
        Status {
            skill: id.to_owned(),
            state,
            since,
            last_run: last.map(|last| last.at),
            next_run: health.next_run(&check_terms, now).filter(|_| is_watched),
            proposal: incident
                .and_then(Incident::proposal)
                .or_else(|| improvement?.offer.as_ref()?.proposal())
                .cloned(),
            last_run_id: last.map(|last| last.id.clone()),
            cause,
            held: false,
            uptime: health.uptime(&check_terms.timetable, now),
            goal: self
                .workspace
                .skill(id)
                .map(|skill| scrub(&skill.contract().goal))
                .unwrap_or_default(),
            tags: self.workspace.tags_of(id).to_vec(),
            message,
            is_repairing: false,
        }
    }

    pub async fn agenda(&self, now: Time) -> Result<Agenda, StoreError> {
        let mut healths = self.by_id::<Health>().await?;
        let mut coming = Vec::new();
        for id in self
            .workspace
            .skills
            .keys()
            .filter(|id| self.workspace.is_watched(id))
        {
            let health = healths.remove(id).unwrap_or_default();
            coming.extend(
                health
                    .next_run(&self.check_terms(id), now)
                    .map(|at| (at, health.served, id)),
            );
        }
        coming.sort();
        let due = coming
            .iter()
            .take_while(|(at, ..)| *at == now)
            .map(|(.., id)| (*id).clone());
        Ok(Agenda {
            due: due.collect(),
            next: coming.first().map(|(at, ..)| *at),
        })
    }

    pub(super) fn is_due(&self, id: &str, health: &Health, now: Time) -> bool {
        health.next_run(&self.check_terms(id), now) == Some(now)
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

    fn check_terms<'a>(&'a self, id: &str) -> CheckTerms<'a> {
        let skill = self.workspace.skill(id);
        CheckTerms {
            timetable: self.workspace.timetable(id),
            hash: skill.map(|skill| skill.hash.as_str()),
            commits: skill.is_some_and(Skill::check_commits),
            costs: skill.is_some_and(|skill| skill.mode() == Mode::Agent),
            recheck_after: self.workspace.settings.recheck_after().0,
        }
    }

    pub(super) async fn by_id<R: Record>(&self) -> Result<HashMap<String, R>, StoreError> {
        Ok(self
            .store
            .all::<R>()
            .await?
            .into_iter()
            .map(|stored| (stored.id, stored.value))
            .collect())
    }
}
