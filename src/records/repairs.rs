//! The history of searches for changes to routes. Each is listed under its skill, by time.

use std::collections::BTreeSet;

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

/// A skill's proposed change is among this many of its latest searches.
const RECENT_SEARCHES: usize = 20;

/// What has become of a change that was proposed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RepairState {
    /// It waits for review.
    Waiting,
    Merged,

    /// A person closed its pull request.
    Closed,

    /// A later change has taken its place.
    Replaced,

    /// skillkeeper took it back, as it is no longer needed or no longer proven.
    Withdrawn,
}

/// One search for a repair, a first route or a better route.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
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
    /// What has become of that proposal.
    #[serde(default)]
    state: Option<RepairState>,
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
            state: None,
        }
    }
}

impl Table<'_, RepairRecord> {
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

    /// Lists a search under its own skill, and under each other that its change is for.
    pub async fn add_for_all_skills(
        &self,
        record: &RepairRecord,
        change: Option<&Repair>,
    ) -> Result<(), StoreError> {
        let mut batch = Batch::default();
        for skill in skills_listing(&record.skill, change) {
            let record = RepairRecord {
                skill: skill.to_owned(),
                ..record.clone()
            };
            batch.put(&skill_key(skill, &record.id), &record);
        }
        self.store.commit(batch).await
    }

    /// Notes what has become of a change that was found for `skill`, wherever it is listed.
    pub async fn note_state(
        &self,
        skill: &str,
        change: &Repair,
        state: RepairState,
        proposal: Option<&Proposal>,
    ) -> Result<(), StoreError> {
        let diff = Some(change.diff());
        let mut batch = Batch::default();

        for skill in skills_listing(skill, Some(change)) {
            let mut records = self.history(skill, None, RECENT_SEARCHES).await?;
            let Some(position) = records.iter().position(|record| record.diff == diff) else {
                continue;
            };
            let mut earlier_records = records.split_off(position);
            let mut record = earlier_records.remove(0);

            let has_ended = matches!(
                record.state,
                Some(RepairState::Merged | RepairState::Closed)
            );
            if !(has_ended && state == RepairState::Withdrawn) {
                record.state = Some(state);
            }
            record.proposal = proposal.cloned().or(record.proposal);
            batch.put(&skill_key(skill, &record.id), &record);

            for mut earlier in earlier_records {
                if earlier.aim == record.aim && earlier.state == Some(RepairState::Waiting) {
                    earlier.state = Some(RepairState::Replaced);
                    batch.put(&skill_key(skill, &earlier.id), &earlier);
                }
            }
        }
        self.store.commit(batch).await
    }

    /// Notes what has become of a skill's waiting repair, whichever that is.
    pub async fn end_waiting_repair(
        &self,
        skill: &str,
        state: RepairState,
    ) -> Result<(), StoreError> {
        for mut record in self.history(skill, None, RECENT_SEARCHES).await? {
            if record.aim == "repair" && record.state == Some(RepairState::Waiting) {
                record.state = Some(state);
                self.put(&skill_key(skill, &record.id), &record).await?;
            }
        }
        Ok(())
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

/// Returns the skill that was searched for, the owner of the changed route, and its other users.
fn skills_listing<'a>(skill: &'a str, change: Option<&'a Repair>) -> BTreeSet<&'a str> {
    let mut skills = BTreeSet::from([skill]);
    if let Some(change) = change {
        skills.insert(&change.skill);
        skills.extend(change.proof.also_proven.iter().map(String::as_str));
    }
    skills
}
