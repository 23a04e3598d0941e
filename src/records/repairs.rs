//! The history of searches for changes to routes. Each is listed under its skill, by time.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::table::{Table, skill_key, skill_prefix};
use crate::clock::Time;
use crate::outcome::{
    Aim, Objective, Proof, Proposal, Repair, RepairReport, StepChange, Study, Suggestion,
    new_run_id,
};
use crate::secret::Scrubbed;
use crate::store::{Batch, Record, StoreError};

/// One search for a repair, a first route or a better route.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RepairRecord {
    /// The id of the search, which is also the name of its evidence folder.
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
    /// What was found, if that was not enough for a repair.
    #[serde(default)]
    suggestion: Option<Scrubbed<Suggestion>>,
    pub study: Option<Scrubbed<Study>>,
    proposal: Option<Proposal>,
}

impl Record for RepairRecord {
    const KIND: &'static str = "repair";
}

impl RepairRecord {
    pub fn new(id: String, at: Time, skill: &str, aim: Aim, report: &RepairReport) -> Self {
        let repair = report.result.repair();
        let (aim_name, objective) = match aim {
            Aim::Repair => ("repair", None),
            Aim::Learn => ("learn", None),
            Aim::Optimize(objective) => ("optimize", Some(objective)),
        };

        Self {
            id,
            skill: skill.to_owned(),
            at,
            aim: aim_name.into(),
            objective,
            result: report.result.name(aim).into(),
            by: repair.map(|repair| repair.found_by().into()),
            reason: report.result.reason().cloned(),
            diff: repair.map(Repair::diff),
            steps: repair
                .map(|repair| repair.steps.clone())
                .unwrap_or_default(),
            trials: report.trials,
            proof: repair.map(|repair| repair.proof.clone()),
            suggestion: report.suggestion.clone(),
            study: report.study.clone(),
            proposal: None,
        }
    }
}

impl Table<'_, RepairRecord> {
    pub async fn add(&self, record: &RepairRecord) -> Result<(), StoreError> {
        self.put(&skill_key(&record.skill, &record.id), record)
            .await
    }

    pub async fn find(&self, skill: &str, id: &str) -> Result<Option<RepairRecord>, StoreError> {
        self.get(&skill_key(skill, id)).await
    }

    /// Returns a skill's searches, newest first.
    pub async fn history(
        &self,
        skill: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<RepairRecord>, StoreError> {
        let records = self
            .store
            .latest(&skill_prefix(skill), after, limit)
            .await?;
        Ok(records.into_iter().map(|stored| stored.value).collect())
    }

    /// Notes a proposal on the skill's latest search, if that search found this change.
    pub async fn note_proposal(
        &self,
        skill: &str,
        change: &Repair,
        proposal: &Proposal,
    ) -> Result<(), StoreError> {
        let Some(mut latest) = self.history(skill, None, 1).await?.pop() else {
            return Ok(());
        };
        if latest.diff != Some(change.diff()) {
            return Ok(());
        }

        latest.proposal = Some(proposal.clone());
        self.add(&latest).await
    }

    /// Deletes up to `limit` of a skill's searches from before `cutoff`, and returns their ids.
    pub async fn expire(
        &self,
        batch: &mut Batch,
        skill: &str,
        cutoff: Time,
        limit: usize,
    ) -> Result<Vec<String>, StoreError> {
        let expired = self
            .history(skill, Some(&new_run_id(cutoff)), limit)
            .await?;
        for record in &expired {
            batch.delete::<RepairRecord>(&skill_key(skill, &record.id));
        }
        Ok(expired.into_iter().map(|record| record.id).collect())
    }
}
