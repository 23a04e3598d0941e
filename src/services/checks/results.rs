//! Records checks. A run, its skill's health and its incident are written in one commit.

use std::time::Duration;

use metrics::Label;

use super::common_cause::common_cause_of;
use crate::clock::{self, Time};
use crate::health::{Health, Incident};
use crate::outcome::{Cause, Run, Verdict};
use crate::records::{Records, Runs};
use crate::runner::FinishedRun;
use crate::store::{Batch, StoreError, Stored};
use crate::workspace::Workspace;

/// How far after a run's end another run may seem to start before the clock counts as set back.
const CLOCK_TOLERANCE: Duration = Duration::from_mins(1);

/// Writes the results of checks to the store.
///
/// In each method, `served` is the time up to which the check serves the skill's slots. It is
/// `None` for a check that somebody asked for.
#[derive(Clone, Copy)]
pub struct CheckResults<'a> {
    pub(in crate::services) workspace: &'a Workspace,
    pub(in crate::services) records: Records<'a>,
}

impl CheckResults<'_> {
    pub async fn record(
        &self,
        finished: &FinishedRun,
        served: Option<Time>,
    ) -> Result<(), StoreError> {
        let prepare = || async {
            // An earlier attempt at the commit may have taken effect, with its answer lost.
            if self.records.runs().find(&finished.run.run).await?.is_some() {
                return Ok((Batch::default(), ()));
            }
            Ok((self.batch_for(finished, served).await?, ()))
        };
        self.records.transact(prepare).await
    }

    /// Marks the slot as served before a check that takes an irreversible step.
    ///
    /// A crash after that step then cannot lead to a second one.
    pub async fn record_start(&self, id: &str, served: Option<Time>) -> Result<(), StoreError> {
        if self.workspace.is_preview_deployment {
            return Ok(());
        }
        let mark_served = |health: &mut Health| {
            health.slot_served_at =
                Some(served.or(health.slot_served_at).unwrap_or_else(clock::now));
            health.check_requested_at = None;
        };
        self.records.health().upsert(id, mark_served).await
    }

    /// Returns the writes that record a check, for a caller that adds more to the same commit.
    pub async fn batch_for(
        &self,
        finished: &FinishedRun,
        served: Option<Time>,
    ) -> Result<Batch, StoreError> {
        let run = &finished.run;
        let mut batch = Batch::default();
        Runs::add(&mut batch, run, &finished.trace);
        if self.workspace.is_preview_deployment {
            return Ok(batch);
        }
        Runs::add_to_history(&mut batch, run);

        let mut stored_health = self.records.health().stored_of(&run.skill).await?;
        let health = &mut stored_health.value;
        health.slot_served_at = served.or(health.slot_served_at);
        health.stored_runs += 1;

        if !is_superseded(run, health) {
            if let Some(baseline) = &finished.baseline {
                self.records
                    .baselines()
                    .replace(&mut batch, &run.skill, baseline, &finished.new_snapshots)
                    .await?;
            }
            health.record_run(run, &self.workspace.timetable(&run.skill));

            // An error in a check that somebody asked for, such as a secret that is missing from
            // their shell, is no reason for an alert. Nor is any result of a draft.
            let is_local_error = served.is_none() && run.verdict == Verdict::Error;
            if self.workspace.is_watched(&run.skill) && !is_local_error {
                health.incident = self
                    .update_incident(&mut batch, health.incident.as_deref(), finished)
                    .await?;
            }
        }

        batch.replace(&stored_health);
        Ok(batch)
    }

    /// Opens, continues or closes the skill's incident. Returns its id, if it is open afterwards.
    async fn update_incident(
        &self,
        batch: &mut Batch,
        open_id: Option<&str>,
        finished: &FinishedRun,
    ) -> Result<Option<String>, StoreError> {
        let id = open_id.unwrap_or(&finished.run.run).to_owned();
        let stored = self.records.incidents().get_stored(&id).await?;
        let revision = stored.as_ref().map_or(0, |stored| stored.revision);
        let before = stored.map(|stored| stored.value);

        let Some(mut after) = Incident::after_run(before, &finished.run, &finished.trace.signature)
        else {
            return Ok(None);
        };
        if after.run.run == finished.run.run {
            after.common_cause = common_cause_of(self.workspace, finished);
        }
        let is_open = after.closed_at.is_none();

        let incident = Stored {
            id,
            revision,
            value: after,
        };
        batch.replace(&incident);
        Ok(is_open.then_some(incident.id))
    }
}

/// Returns whether a check that started while `run` was under way has been recorded already.
///
/// A last run that seems to start after `run` has ended shows only that the clock was set back.
fn is_superseded(run: &Run, health: &Health) -> bool {
    let Some(last) = &health.last_run else {
        return false;
    };
    let ended_at = run.started_at + Duration::from_millis(run.duration_ms);
    run.started_at < last.at && last.at <= ended_at + CLOCK_TOLERANCE
}

/// Adds a recorded check to the metrics.
pub fn count_in_metrics(run: &Run) {
    let skill = skill_labels(&run.skill, run.environment.as_deref());

    let mut labels = skill.clone();
    labels.push(Label::new("verdict", run.verdict.name()));
    labels.push(Label::new("cause", run.cause.map_or("", Cause::name)));
    metrics::counter!("skillkeeper_runs_total", labels).increment(1);

    let durations = metrics::histogram!("skillkeeper_run_duration_seconds", skill);
    durations.record(Duration::from_millis(run.duration_ms));
}

/// Returns the labels that name a skill in the metrics.
pub fn skill_labels(skill: &str, environment: Option<&str>) -> Vec<Label> {
    let mut labels = vec![Label::new("skill", skill.to_owned())];
    labels.extend(environment.map(|name| Label::new("environment", name.to_owned())));
    labels
}
