//! Incidents. One that is over moves to a list under its skill, so that the live table stays small.

use schemars::JsonSchema;
use serde::Serialize;

use super::table::{Table, skill_key, skill_prefix};
use crate::clock::Time;
use crate::health::{Health, Incident, PastIncident};
use crate::outcome::Cause;
use crate::secret::Scrubbed;
use crate::store::{Batch, StoreError, Stored};

/// One incident in a skill's history.
#[derive(Serialize, JsonSchema)]
pub struct IncidentSummary {
    /// The id of the incident's first run.
    pub id: String,
    opened_at: Time,
    closed_at: Option<Time>,
    /// The id of the latest failed run.
    run: String,
    cause: Option<Cause>,
    message: Option<Scrubbed>,
    is_repairing: bool,
}

impl IncidentSummary {
    /// Returns whether the incident was open at this time.
    pub fn covers(&self, time: Time) -> bool {
        self.opened_at <= time && self.closed_at.is_none_or(|closed_at| time < closed_at)
    }

    fn new(id: String, incident: Incident) -> Self {
        Self {
            id,
            is_repairing: incident.is_repairing(),
            opened_at: incident.opened_at,
            closed_at: incident.closed_at,
            run: incident.run.run,
            cause: incident.run.cause,
            message: incident.run.message,
        }
    }
}

impl Table<'_, Incident> {
    /// Returns the open incident of a skill.
    pub async fn open_for(&self, skill: &str) -> Result<Option<Stored<Incident>>, StoreError> {
        let health = self.store.value::<Health>(skill).await?;
        let Some(id) = health.and_then(|health| health.incident) else {
            return Ok(None);
        };
        self.get_stored(&id).await
    }

    /// Returns a skill's live incidents and up to `limit` past ones, newest first.
    pub async fn history(
        &self,
        skill: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<IncidentSummary>, StoreError> {
        let mut summaries = Vec::new();

        for live in self.all().await? {
            let is_on_page = after.is_none_or(|after| live.id.as_str() < after);
            if live.value.run.skill == skill && is_on_page {
                summaries.push(IncidentSummary::new(live.id, live.value));
            }
        }

        let prefix = skill_prefix(skill);
        for past in self
            .store
            .latest::<PastIncident>(&prefix, after, limit)
            .await?
        {
            summaries.push(IncidentSummary::new(past.id, past.value.0));
        }

        summaries.sort_by(|left, right| right.id.cmp(&left.id));
        Ok(summaries)
    }

    /// Moves an incident that is over to its skill's list of past incidents.
    pub fn archive(&self, batch: &mut Batch, incident: Stored<Incident>) {
        let key = skill_key(&incident.value.run.skill, &incident.id);
        batch.delete::<Incident>(&incident.id);
        batch.put(&key, &PastIncident(incident.value));
    }
}

impl Table<'_, PastIncident> {
    /// Deletes up to `limit` of a skill's incidents that closed before `cutoff`.
    pub async fn expire(
        &self,
        batch: &mut Batch,
        skill: &str,
        cutoff: Time,
        limit: usize,
    ) -> Result<(), StoreError> {
        let prefix = skill_prefix(skill);
        let cutoff_id = crate::outcome::new_run_id(cutoff);

        for past in self
            .store
            .latest::<PastIncident>(&prefix, Some(&cutoff_id), limit)
            .await?
        {
            if past
                .value
                .0
                .closed_at
                .is_some_and(|closed_at| closed_at < cutoff)
            {
                batch.delete::<PastIncident>(&skill_key(skill, &past.id));
            }
        }
        Ok(())
    }
}
