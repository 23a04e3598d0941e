//! Incidents in the store, and which of them explains another.

use chrono::TimeDelta;

use super::Pipeline;
use crate::clock::{self, Time};
use crate::health::{Event, Health, Incident};
use crate::store::{StoreError, Stored};

/// A skill may be missing for a while only because another branch is checked out.
const GONE_FOR_GOOD: TimeDelta = TimeDelta::days(7);

impl Pipeline {
    /// The open incident of a skill.
    pub async fn incident_of(&self, skill: &str) -> Result<Option<Stored<Incident>>, StoreError> {
        match self
            .store
            .value::<Health>(skill)
            .await?
            .and_then(|health| health.incident)
        {
            Some(id) => self.store.get(&id).await,
            None => Ok(None),
        }
    }

    pub(super) async fn amend(
        &self,
        id: &str,
        change: impl Fn(&mut Incident),
    ) -> Result<(), StoreError> {
        let amended = |incident: Option<Incident>| {
            let mut incident = incident?;
            change(&mut incident);
            Some(incident)
        };
        self.store.update(id, amended).await
    }

    /// The incidents that still owe something. Any that a skill in its `needs` explains is noted so first.
    pub(super) async fn incidents(&self) -> Result<Vec<Stored<Incident>>, StoreError> {
        let mut incidents = self.store.all::<Incident>().await?;
        incidents.retain(|it| {
            it.value.closed_at.is_some() || self.workspace.skills.contains_key(&it.value.run.skill)
        });
        for at in 0..incidents.len() {
            if let Some(root) = self.explanation(&incidents[at].value, &incidents).await? {
                self.amend(&incidents[at].id, |incident| {
                    incident.explained_by = Some(root.clone())
                })
                .await?;
                incidents[at].value.explained_by = Some(root);
            }
        }
        Ok(incidents)
    }

    async fn explanation(
        &self,
        incident: &Incident,
        all: &[Stored<Incident>],
    ) -> Result<Option<String>, StoreError> {
        let Incident {
            run,
            explained_by: None,
            closed_at: None,
            told: None,
            ..
        } = incident
        else {
            return Ok(None);
        };
        let needs = self
            .workspace
            .skill(&run.skill)
            .into_iter()
            .flat_map(|skill| &skill.contract().needs);
        let needs: Vec<&str> = needs.map(|need| need.as_str()).collect();
        let mut others = all.iter().map(|other| &other.value);
        let Some(root) = incident.explanation(&needs, others.clone()) else {
            return Ok(None);
        };
        let told = others
            .find(|other| other.run.skill == root && other.closed_at.is_none())
            .and_then(|root| root.told.as_ref());
        // Whoever hears only of this skill has missed a message that has gone already.
        let is_missed = told.is_some_and(|told| {
            self.workspace
                .channels
                .iter()
                .flat_map(|channels| channels.list())
                .any(|channel| {
                    let hears = |id: &str| {
                        channel.hears(Event::Failure, Some((id, self.workspace.tags_of(id))))
                    };
                    hears(&run.skill) && !hears(root) && !told.dependents.iter().any(|id| hears(id))
                })
        });
        // One that is no longer checked may have been well for weeks.
        let is_checked =
            self.workspace.is_watched(root) && !self.is_resting(root, clock::now()).await?;
        Ok((is_checked && !is_missed).then(|| root.to_owned()))
    }

    /// Ends the incidents of skills that were deleted or renamed, so that their proposals are withdrawn.
    pub(super) async fn abandon_incidents(&self, now: Time) -> Result<(), StoreError> {
        for Stored {
            id,
            value:
                Incident {
                    run,
                    closed_at,
                    missing_since,
                    ..
                },
            ..
        } in self.store.all().await?
        {
            let is_missing = closed_at.is_none() && !self.workspace.skills.contains_key(&run.skill);
            if is_missing != missing_since.is_some() {
                self.amend(&id, |incident| {
                    incident.missing_since = is_missing.then_some(now)
                })
                .await?;
            } else if missing_since.is_some_and(|since| now - since > GONE_FOR_GOOD) {
                self.store
                    .update(&run.skill, |health: Option<Health>| {
                        Some(Health {
                            incident: None,
                            ..health?
                        })
                    })
                    .await?;
                self.amend(&id, |incident| incident.abandon(now)).await?;
            }
        }
        Ok(())
    }
}
