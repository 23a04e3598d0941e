//! Runs in the store. A run, its change of health and its incident are one commit.

use serde::{Deserialize, Serialize};

use super::{Checked, Pipeline};
use crate::clock::Time;
use crate::health::{Health, Incident};
use crate::outcome::{Run, Trace, Verdict};
use crate::runner::Finished;
use crate::secret::Scrubbed;
use crate::store::{Batch, Record, Store, StoreError, Stored};

#[derive(Serialize, Deserialize)]
pub(super) struct KeptRun {
    pub run: Run,
    trace: Scrubbed<Trace>,
}

impl Record for KeptRun {
    const KIND: &'static str = "run";
}

/// A check, listed once under its skill and once under no skill, so that either history is one short scan.
#[derive(Serialize, Deserialize)]
pub(super) struct Listed(pub Run);

impl Record for Listed {
    const KIND: &'static str = "history";
}

/// No id can hold a NUL, so no skill's list is a prefix of another's.
pub(super) fn list_of(skill: Option<&str>) -> String {
    format!("{}\0", skill.unwrap_or_default())
}

/// The latest checks, newest first.
pub async fn history(
    store: &Store,
    skill: Option<&str>,
    after: Option<&str>,
    limit: usize,
) -> Result<Vec<Run>, StoreError> {
    Ok(store
        .latest::<Listed>(&list_of(skill), after, limit)
        .await?
        .into_iter()
        .map(|listed| listed.value.0)
        .collect())
}

pub async fn find_run(store: &Store, id: &str) -> Result<Option<Checked>, StoreError> {
    Ok(store
        .value(id)
        .await?
        .map(|KeptRun { run, trace }| Checked { run, trace }))
}

fn ended_at(run: &Run) -> Time {
    run.started_at
        + std::time::Duration::from_millis(run.duration_ms)
        + std::time::Duration::from_mins(1)
}

pub(super) fn keep(batch: &mut Batch, run: &Run, trace: &Scrubbed<Trace>) {
    batch.put(
        &run.run,
        &KeptRun {
            run: run.clone(),
            trace: trace.clone(),
        },
    );
}

pub(super) fn forget(batch: &mut Batch, run: &Run) {
    batch.delete::<KeptRun>(&run.run);
    for skill in [None, Some(run.skill.as_str())] {
        batch.delete::<Listed>(&(list_of(skill) + &run.run));
    }
}

/// It gives the number of records.
pub async fn back_up(store: &Store, out: &mut impl std::io::Write) -> Result<usize, StoreError> {
    store.back_up(&[KeptRun::KIND, Listed::KIND], out).await
}

impl Pipeline {
    pub(super) async fn record(
        &self,
        finished: &Finished,
        served: Option<Time>,
    ) -> Result<(), StoreError> {
        loop {
            match self
                .store
                .commit(self.changes(finished, served).await?)
                .await
            {
                // The commit took effect, and its answer was lost.
                Err(StoreError::Conflict(_))
                    if find_run(&self.store, &finished.run.run).await?.is_some() =>
                {
                    return Ok(());
                }
                Err(StoreError::Conflict(_)) => {}
                done => return done,
            }
        }
    }

    pub(super) async fn changes(
        &self,
        Finished {
            run,
            trace,
            baseline,
            ..
        }: &Finished,
        served: Option<Time>,
    ) -> Result<Batch, StoreError> {
        let mut batch = Batch::default();
        keep(&mut batch, run, trace);
        for skill in [None, Some(run.skill.as_str())] {
            batch.put(&(list_of(skill) + &run.run), &Listed(run.clone()));
        }
        let mut health = self.store.get_or_default::<Health>(&run.skill).await?;
        health.value.served = served.or(health.value.served);
        health.value.kept += 1;
        // A slow run that ends after a newer one has nothing to add. One that seems newer still means a clock set back.
        if health
            .value
            .last_run
            .as_ref()
            .is_none_or(|last| last.at <= run.started_at || last.at > ended_at(run))
        {
            baseline
                .iter()
                .for_each(|baseline| batch.put(&run.skill, baseline));
            health
                .value
                .observe(run, &self.workspace.timetable(&run.skill));
            // A draft is nobody's to be told about. Nor is the missing secret or browser of somebody's shell.
            if self.workspace.is_watched(&run.skill)
                && (served.is_some() || run.verdict != Verdict::Error)
            {
                health.value.incident = self
                    .follow_incident(
                        &mut batch,
                        health.value.incident.as_deref(),
                        run,
                        &trace.signature,
                    )
                    .await?;
            }
        }
        batch.replace(&health);
        Ok(batch)
    }

    /// Gives the id of the incident that is open after the run.
    async fn follow_incident(
        &self,
        batch: &mut Batch,
        open: Option<&str>,
        run: &Run,
        signature: &str,
    ) -> Result<Option<String>, StoreError> {
        let id = open.unwrap_or(&run.run).to_owned();
        let stored = self.store.get::<Incident>(&id).await?;
        let revision = stored.as_ref().map_or(0, |stored| stored.revision);
        let Some(value) = Incident::after(stored.map(|stored| stored.value), run, signature) else {
            return Ok(None);
        };
        let incident = Stored {
            id,
            revision,
            value,
        };
        batch.replace(&incident);
        Ok(incident.value.closed_at.is_none().then_some(incident.id))
    }
}
