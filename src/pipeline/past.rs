//! A skill's incidents, and the searches for changes to it. Each is listed under its skill, by an id that sorts by time.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Pipeline;
use super::record::list_of;
use crate::clock::Time;
use crate::health::{Incident, PastIncident};
use crate::outcome::{
    Aim, Cause, Objective, Proof, Proposal, Repair, RepairReport, StepChange, Study,
};
use crate::secret::Scrubbed;
use crate::store::{Record, StoreError};

#[derive(Serialize, JsonSchema)]
pub struct IncidentSummary {
    /// That of its first run.
    pub id: String,
    opened_at: Time,
    closed_at: Option<Time>,
    /// Of its latest failure.
    run: String,
    cause: Option<Cause>,
    message: Option<Scrubbed>,
    is_repairing: bool,
}

/// One search for a repair, a first route or a better one.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RepairRecord {
    /// It names its evidence folder too.
    pub id: String,
    pub skill: String,
    pub at: Time,
    /// `repair`, `learn` or `optimize`.
    aim: String,
    objective: Option<Objective>,
    result: String,
    by: Option<String>,
    reason: Option<Scrubbed>,
    diff: Option<Scrubbed>,
    steps: Scrubbed<Vec<StepChange>>,
    trials: usize,
    pub proof: Option<Scrubbed<Proof>>,
    pub study: Option<Scrubbed<Study>>,
    proposal: Option<Proposal>,
}

impl Record for RepairRecord {
    const KIND: &'static str = "repair";
}

impl IncidentSummary {
    fn of(id: String, incident: Incident) -> Self {
        let (
            is_repairing,
            Incident {
                opened_at,
                closed_at,
                run,
                ..
            },
        ) = (incident.is_repairing(), incident);
        Self {
            id,
            opened_at,
            closed_at,
            run: run.run,
            cause: run.cause,
            message: run.message,
            is_repairing,
        }
    }
}

impl Pipeline {
    /// Newest first.
    pub async fn incidents_of(
        &self,
        skill: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<IncidentSummary>, StoreError> {
        let mut live = self.store.all::<Incident>().await?;
        live.retain(|stored| {
            stored.value.run.skill == skill && after.is_none_or(|after| *stored.id < *after)
        });
        let past = self
            .store
            .latest::<PastIncident>(&list_of(Some(skill)), after, limit)
            .await?;
        let all = live
            .into_iter()
            .map(|it| (it.id, it.value))
            .chain(past.into_iter().map(|it| (it.id, it.value.0)));
        let mut all: Vec<_> = all
            .map(|(id, incident)| IncidentSummary::of(id, incident))
            .collect();
        all.sort_by(|a, b| b.id.cmp(&a.id));
        Ok(all)
    }

    /// Newest first.
    pub async fn repairs_of(
        &self,
        skill: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<RepairRecord>, StoreError> {
        Ok(self
            .store
            .latest(&list_of(Some(skill)), after, limit)
            .await?
            .into_iter()
            .map(|stored| stored.value)
            .collect())
    }

    pub async fn find_repair(
        &self,
        skill: &str,
        id: &str,
    ) -> Result<Option<RepairRecord>, StoreError> {
        self.store.value(&(list_of(Some(skill)) + id)).await
    }

    pub(super) async fn keep_repair(
        &self,
        id: String,
        at: Time,
        skill: &str,
        aim: Aim,
        healing: &RepairReport,
    ) -> Result<(), StoreError> {
        let (key, repair) = (list_of(Some(skill)) + &id, healing.result.repair());
        let (name, objective) = match aim {
            Aim::Repair => ("repair", None),
            Aim::Learn => ("learn", None),
            Aim::Optimize(objective) => ("optimize", Some(objective)),
        };
        let record = RepairRecord {
            id,
            skill: skill.to_owned(),
            at,
            aim: name.into(),
            objective,
            result: healing.result.name(aim).into(),
            by: repair.map(|repair| repair.by().into()),
            reason: healing.result.reason().cloned(),
            diff: repair.map(Repair::diff),
            steps: repair
                .map(|repair| repair.steps.clone())
                .unwrap_or_default(),
            trials: healing.trials,
            proof: repair.map(|repair| repair.proof.clone()),
            study: healing.study.clone(),
            proposal: None,
        };
        self.store.put(&key, &record).await
    }

    /// On the skill's latest search, which is the one that found the change.
    pub(super) async fn note_proposal(
        &self,
        skill: &str,
        change: &Repair,
        proposal: &Proposal,
    ) -> Result<(), StoreError> {
        match self
            .repairs_of(skill, None, 1)
            .await?
            .pop()
            .filter(|latest| latest.diff == Some(change.diff()))
        {
            Some(latest) => {
                let key = list_of(Some(skill)) + &latest.id;
                self.store
                    .put(
                        &key,
                        &RepairRecord {
                            proposal: Some(proposal.clone()),
                            ..latest
                        },
                    )
                    .await
            }
            None => Ok(()),
        }
    }
}
