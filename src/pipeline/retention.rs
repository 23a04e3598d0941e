//! Keeps the store and the evidence bounded.
//!
//! It never drops a baseline, a skill's last run, or the runs and evidence of an incident that is open.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use chrono::TimeDelta;

use super::album::ReferenceScreenshots;
use super::record::{KeptRun, Listed, forget, list_of};
use super::{DashboardSession, Error, Pipeline, RepairRecord};
use crate::alerts::OutboxEntry;
use crate::clock::Time;
use crate::health::{Health, Improvement, Incident, PastIncident};
use crate::model;
use crate::outcome::{Repair, Run, new_run_id};
use crate::store::{Batch, Order, StoreError, Sweep};

const PAGE: usize = 500;
/// How long a message is kept that was refused for good, or whose webhook is gone.
const REFUSED_FOR: TimeDelta = TimeDelta::days(7);

impl Pipeline {
    pub async fn prune(&self, now: Time) -> Result<(), Error> {
        let retention = &self.workspace.settings.retention;
        // Files go first, as the store may need the room.
        let spared = self.sweep_files(now).await?;
        let cutoff = retention.age.cutoff(now);

        self.abandon_incidents(now).await?;

        let page = PAGE + spared.len();
        let droppable = |run: &Run| !spared.contains(&run.run);
        loop {
            let oldest = self
                .store
                .scan::<KeptRun>("", Order::Ascending, page)
                .await?
                .into_iter()
                .map(|kept| kept.value.run);
            if self
                .drop_runs(
                    oldest
                        .filter(|run| run.started_at < cutoff && droppable(run))
                        .collect(),
                )
                .await?
                == 0
            {
                break;
            }
        }
        for (skill, health) in self.by_id::<Health>().await? {
            let mut excess = health.kept.saturating_sub(retention.runs) as usize;
            while excess > 0 {
                let oldest = self
                    .store
                    .scan::<Listed>(&list_of(Some(&skill)), Order::Ascending, page)
                    .await?;
                let dropped = self
                    .drop_runs(
                        oldest
                            .into_iter()
                            .map(|it| it.value.0)
                            .filter(droppable)
                            .take(excess)
                            .collect(),
                    )
                    .await?;
                excess = if dropped == 0 { 0 } else { excess - dropped };
            }
        }
        self.drop_leftovers(cutoff, now).await
    }

    /// Of this machine alone. It gives the ids that it spared.
    pub async fn sweep_files(&self, now: Time) -> Result<HashSet<String>, StoreError> {
        let (retention, spared) = (&self.workspace.settings.retention, self.spared().await?);
        let sweep = Sweep {
            before: new_run_id(retention.age.cutoff(now)),
            size: retention.size,
            spared: spared.clone(),
        };
        let state = self.workspace.state.clone();
        tokio::task::spawn_blocking(move || sweep.apply(&state))
            .await
            .expect("a sweep does not panic");
        Ok(spared)
    }

    /// Ids of runs, which name their evidence too.
    async fn spared(&self) -> Result<HashSet<String>, StoreError> {
        let study = |repair: Option<&Repair>| {
            Some(
                Path::new(&repair?.study.as_ref()?.evidence)
                    .file_name()?
                    .to_str()?
                    .to_owned(),
            )
        };
        let mut spared: HashSet<String> = self
            .by_id::<Health>()
            .await?
            .into_values()
            .filter_map(|health| Some(health.last_run?.id))
            .collect();
        for (first, incident) in self.by_id::<Incident>().await? {
            spared.extend(
                study(incident.repair())
                    .into_iter()
                    .chain([first, incident.run.run]),
            );
            spared.extend(incident.told.into_iter().flat_map(|told| told.runs));
        }
        spared.extend(
            self.by_id::<Improvement>()
                .await?
                .values()
                .filter_map(|improvement| study(improvement.result.repair())),
        );
        spared.extend(
            self.by_id::<ReferenceScreenshots>()
                .await?
                .into_values()
                .map(|album| album.run),
        );
        let pictures = self
            .unsent()
            .await?
            .into_iter()
            .flat_map(|waiting| waiting.letter.mail)
            .flat_map(|mail| mail.pictures);
        Ok(spared
            .into_iter()
            .chain(pictures.map(|(run, _)| run))
            .collect())
    }

    /// It gives how many there were.
    async fn drop_runs(&self, runs: Vec<Run>) -> Result<usize, StoreError> {
        let mut checks = HashMap::<&str, u64>::new();
        for run in &runs {
            // A caller's failure is kept, and is in no list.
            let is_check = self
                .store
                .get::<Listed>(&(list_of(None) + &run.run))
                .await?
                .is_some();
            *checks.entry(&run.skill).or_default() += u64::from(is_check);
        }
        loop {
            let mut batch = Batch::default();
            runs.iter().for_each(|run| forget(&mut batch, run));
            for (skill, count) in checks.iter().filter(|(_, count)| **count > 0) {
                let mut health = self.store.get_or_default::<Health>(skill).await?;
                health.value.kept = health.value.kept.saturating_sub(*count);
                batch.replace(&health);
            }
            match self.store.commit(batch).await {
                Err(StoreError::Conflict(_)) => {}
                done => break done?,
            }
        }
        for run in &runs {
            let _ = std::fs::remove_dir_all(self.run_context.evidence_folder(&run.run));
            if run.evidence.is_some() {
                self.unshare_evidence(&run.run, |_| true).await;
            }
        }
        Ok(runs.len())
    }

    async fn drop_leftovers(&self, cutoff: Time, now: Time) -> Result<(), Error> {
        let channels = self.channel_names()?;
        let mut batch = Batch::default();
        for skill in self
            .by_id::<Health>()
            .await?
            .into_keys()
            .chain(self.by_id::<Improvement>().await?.into_keys())
        {
            let (list, before) = (list_of(Some(&skill)), new_run_id(cutoff));
            for past in self
                .store
                .latest::<PastIncident>(&list, Some(&before), PAGE)
                .await?
            {
                if past.value.0.closed_at.is_some_and(|at| at < cutoff) {
                    batch.delete::<PastIncident>(&(list.clone() + &past.id));
                }
            }
            for repair in self
                .store
                .latest::<RepairRecord>(&list, Some(&before), PAGE)
                .await?
            {
                batch.delete::<RepairRecord>(&(list.clone() + &repair.id));
                self.unshare_evidence(&repair.id, |_| true).await;
            }
        }
        for (id, improvement) in self.by_id::<Improvement>().await? {
            if improvement.at < cutoff && !self.workspace.skills.contains_key(&id) {
                batch.delete::<Improvement>(&id);
            }
        }
        for (
            id,
            OutboxEntry {
                channel,
                letter,
                refused,
                ..
            },
        ) in self.by_id::<OutboxEntry>().await?
        {
            let is_stuck =
                !channels.contains(&channel) || refused.is_some_and(|refused| refused.is_permanent);
            if is_stuck && now - letter.date > REFUSED_FOR {
                tracing::warn!(
                    channel,
                    "\"{}\" was never sent, and is dropped",
                    letter.subject
                );
                batch.delete::<OutboxEntry>(&id);
            }
        }
        for (id, session) in self.by_id::<DashboardSession>().await? {
            if session.expires_at < now {
                batch.delete::<DashboardSession>(&id);
            }
        }
        model::forget_spending(
            &self.store,
            &mut batch,
            (cutoff.min(now - TimeDelta::days(2))).date_naive(),
        )
        .await?;
        Ok(self.store.commit(batch).await?)
    }
}
