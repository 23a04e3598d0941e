//! Removes old records and evidence, so that the store and the disk stay within their limits.
//!
//! It never removes a baseline, a skill's last run, or the runs and evidence of an open incident.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use chrono::TimeDelta;

use super::environments::Environments;
use super::error::ServiceError;
use super::incidents::Incidents;
use super::notifications::channels::AlertChannels;
use super::notifications::delivery::Delivery;
use crate::alerts::OutboxEntry;
use crate::clock::Time;
use crate::health::Improvement;
use crate::model;
use crate::outcome::{Repair, Run, new_run_id};
use crate::records::{DashboardSession, EvidenceFiles, Records, Runs, SkillRequest};
use crate::store::{Batch, StoreError, Sweep};
use crate::workspace::Workspace;

/// How many records are read and removed at a time.
const PAGE_SIZE: usize = 500;

/// How long a message is kept that was refused permanently, or whose webhook is gone.
const UNDELIVERABLE_MESSAGE_LIFETIME: TimeDelta = TimeDelta::days(7);

/// The daily budgets need today's spending, however short `retention.age` is.
const MIN_SPENDING_LIFETIME: TimeDelta = TimeDelta::days(2);

/// Applies the `retention` settings.
#[derive(Clone, Copy)]
pub struct Retention<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) records: Records<'a>,
    pub(super) evidence: EvidenceFiles<'a>,
    pub(super) incidents: Incidents<'a>,
    pub(super) environments: Environments<'a>,
    pub(super) channels: AlertChannels<'a>,
    pub(super) delivery: Delivery<'a>,
}

impl Retention<'_> {
    /// Removes all that is too old or too much, from the store and from this machine's disk.
    pub async fn prune(&self, now: Time) -> Result<(), ServiceError> {
        let cutoff = self.workspace.settings.retention.age.cutoff(now);
        let protected = self.protected_runs().await?;

        // Files go first, as the store may need the room.
        self.remove_old_files(cutoff, protected.clone()).await;
        self.incidents.abandon_for_missing_skills(now).await?;
        self.remove_old_runs(cutoff, &protected).await?;
        self.remove_excess_runs(&protected).await?;

        let mut batch = Batch::default();
        self.expire_histories(&mut batch, cutoff).await?;
        self.expire_messages(&mut batch, now).await?;
        self.expire_dashboard_sessions(&mut batch, now).await?;
        let first_day_kept = cutoff.min(now - MIN_SPENDING_LIFETIME).date_naive();
        model::delete_spending_before(self.records.store(), &mut batch, first_day_kept).await?;
        Ok(self.records.commit(batch).await?)
    }

    /// Removes old evidence and mail files from this machine, and leaves the store as it is.
    pub async fn prune_local_files(&self, now: Time) -> Result<(), StoreError> {
        let cutoff = self.workspace.settings.retention.age.cutoff(now);
        self.remove_old_files(cutoff, self.protected_runs().await?)
            .await;
        Ok(())
    }

    async fn remove_old_files(&self, cutoff: Time, protected: HashSet<String>) {
        let sweep = Sweep {
            before: new_run_id(cutoff),
            max_size: self.workspace.settings.retention.size,
            protected,
        };
        let state = self.workspace.state.clone();
        tokio::task::spawn_blocking(move || sweep.apply(&state))
            .await
            .expect("a sweep does not panic");
    }

    /// Returns the ids of the runs that must be kept, which also name their evidence folders.
    async fn protected_runs(&self) -> Result<HashSet<String>, StoreError> {
        let mut protected = HashSet::new();
        for environment in self.environments.all() {
            protected.extend(runs_in_use(environment.records).await?);
        }

        // A mail reads its screenshots from the evidence when it is sent.
        for entry in self.delivery.unsent().await? {
            if let Some(mail) = entry.message.mail {
                protected.extend(mail.screenshots.into_iter().map(|(run, _)| run));
            }
        }
        Ok(protected)
    }

    async fn remove_old_runs(
        &self,
        cutoff: Time,
        protected: &HashSet<String>,
    ) -> Result<(), StoreError> {
        loop {
            let mut runs = self
                .records
                .runs()
                .oldest(PAGE_SIZE + protected.len())
                .await?;
            runs.retain(|run| run.started_at < cutoff && !protected.contains(&run.run));
            if runs.is_empty() {
                return Ok(());
            }
            self.remove_runs(&runs).await?;
        }
    }

    /// Removes the oldest checks of each skill that has more than `retention.runs`.
    async fn remove_excess_runs(&self, protected: &HashSet<String>) -> Result<(), StoreError> {
        let max_runs = self.workspace.settings.retention.runs;

        for (skill, health) in self.records.health().by_id().await? {
            let mut excess = health.stored_runs.saturating_sub(max_runs) as usize;
            while excess > 0 {
                let mut runs = self
                    .records
                    .runs()
                    .oldest_checks(&skill, PAGE_SIZE + protected.len())
                    .await?;
                runs.retain(|run| !protected.contains(&run.run));
                runs.truncate(excess);
                if runs.is_empty() {
                    break;
                }

                self.remove_runs(&runs).await?;
                excess -= runs.len();
            }
        }
        Ok(())
    }

    /// Removes runs with their evidence, and lowers each skill's count of stored checks.
    async fn remove_runs(&self, runs: &[Run]) -> Result<(), StoreError> {
        let mut checks_by_skill = HashMap::<&str, u64>::new();
        for run in runs {
            if self.records.runs().is_in_history(&run.run).await? {
                *checks_by_skill.entry(&run.skill).or_default() += 1;
            }
        }

        let prepare = || async {
            let mut batch = Batch::default();
            for run in runs {
                Runs::remove(&mut batch, run);
            }
            for (skill, count) in &checks_by_skill {
                let mut health = self.records.health().stored_of(skill).await?;
                health.value.stored_runs = health.value.stored_runs.saturating_sub(*count);
                batch.replace(&health);
            }
            Ok::<_, StoreError>((batch, ()))
        };
        self.records.transact(prepare).await?;

        for run in runs {
            self.evidence.remove_run(run).await;
        }
        Ok(())
    }

    /// Removes old incidents and repairs, and old improvements of skills that do not exist.
    async fn expire_histories(&self, batch: &mut Batch, cutoff: Time) -> Result<(), StoreError> {
        let health_by_skill = self.records.health().by_id().await?;
        let improvements = self.records.improvements().by_id().await?;

        for skill in health_by_skill.keys().chain(improvements.keys()) {
            self.records
                .past_incidents()
                .expire(batch, skill, cutoff, PAGE_SIZE)
                .await?;
            for repair_id in self
                .records
                .repairs()
                .expire(batch, skill, cutoff, PAGE_SIZE)
                .await?
            {
                self.evidence.remove_folder_from_bucket(&repair_id).await;
            }
        }

        for (skill, improvement) in &improvements {
            if improvement.at < cutoff && !self.workspace.skills.contains_key(skill) {
                batch.delete::<Improvement>(skill);
                batch.delete::<SkillRequest>(skill);
            }
        }
        for id in self.records.skill_requests().by_id().await?.keys() {
            if self
                .workspace
                .skill(id)
                .is_some_and(|skill| skill.files.route.is_some())
            {
                batch.delete::<SkillRequest>(id);
            }
        }
        Ok(())
    }

    async fn expire_messages(&self, batch: &mut Batch, now: Time) -> Result<(), ServiceError> {
        let channels = self.channels.names()?;

        for (id, entry) in self.records.outbox().by_id().await? {
            let was_refused_permanently = entry
                .last_failure
                .is_some_and(|refused| refused.is_permanent);
            let is_undeliverable = was_refused_permanently || !channels.contains(&entry.channel);

            if is_undeliverable && now - entry.message.date > UNDELIVERABLE_MESSAGE_LIFETIME {
                let subject = &entry.message.subject;
                tracing::warn!(
                    channel = entry.channel,
                    "\"{subject}\" was never sent, and is dropped"
                );
                batch.delete::<OutboxEntry>(&id);
            }
        }
        Ok(())
    }

    async fn expire_dashboard_sessions(
        &self,
        batch: &mut Batch,
        now: Time,
    ) -> Result<(), StoreError> {
        for (id, session) in self.records.dashboard_sessions().by_id().await? {
            if session.expires_at < now {
                batch.delete::<DashboardSession>(&id);
            }
        }
        Ok(())
    }
}

/// Returns the runs and the repairs of one environment that its records refer to.
async fn runs_in_use(records: Records<'_>) -> Result<HashSet<String>, StoreError> {
    let mut in_use = HashSet::new();

    for health in records.health().by_id().await?.into_values() {
        in_use.extend(health.last_run.map(|last| last.id));
    }
    for (first_run, incident) in records.incidents().by_id().await? {
        in_use.extend(incident.repair().and_then(model_evidence_folder));
        in_use.extend(
            incident
                .repair()
                .and_then(|repair| repair.proof.evidence.clone()),
        );
        in_use.insert(first_run);
        in_use.insert(incident.run.run);
        if let Some(alert) = incident.notified {
            in_use.extend(alert.runs);
        }
    }
    for improvement in records.improvements().by_id().await?.values() {
        in_use.extend(improvement.result.repair().and_then(model_evidence_folder));
    }
    for screenshots in records.reference_screenshots().by_id().await?.into_values() {
        in_use.insert(screenshots.run);
    }
    Ok(in_use)
}

/// Returns the name of the folder with the transcripts of the model that found a change.
fn model_evidence_folder(change: &Repair) -> Option<String> {
    let path = Path::new(&change.study.as_ref()?.evidence);
    Some(path.file_name()?.to_str()?.to_owned())
}
