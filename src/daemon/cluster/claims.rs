//! A slot on its way through the cluster: claimed once, checked at each location, recorded once.
//!
//! The queue may deliver a job twice, or never. The claim decides what counts, because it is
//! deleted in the same commit that records its run.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use super::claim_result::combine_results;
use crate::clock::{self, Time};
use crate::diagnostic::Diagnostic;
use crate::outcome::{Cause, Run, new_run_id};
use crate::records::{Claim, Presence, Records, Runs};
use crate::schedules::LocationQuorum;
use crate::services::checks::{
    CheckResults, Screenshots, SkillLocks, SkillRunner, config_error_run, count_in_metrics,
    max_check_duration,
};
use crate::services::{Credentials, Scheduling, ServiceError, Services};
use crate::skills::Skill;
use crate::store::{Batch, StoreError, Stored};
use crate::workspace::Workspace;

/// A job that no worker has taken by then is given up, and its run says so.
const MAX_QUEUE_WAIT: Duration = Duration::from_hours(1);

/// Whether a claim has all the results that it will get.
#[derive(PartialEq, Eq)]
enum Progress {
    Waiting,
    Complete,
}

/// Makes, serves and ends claims.
pub struct Claims<'a> {
    workspace: &'a Workspace,
    records: Records<'a>,
    scheduling: Scheduling<'a>,
    credentials: Credentials<'a>,
    locks: SkillLocks<'a>,
    runner: SkillRunner<'a>,
    results: CheckResults<'a>,
}

impl<'a> Claims<'a> {
    pub fn new(services: &'a Services) -> Self {
        Self {
            workspace: services.workspace(),
            records: services.records(),
            scheduling: services.scheduling(),
            credentials: services.credentials(),
            locks: services.skill_locks(),
            runner: services.skill_runner(),
            results: services.check_results(),
        }
    }

    /// Claims a skill. Returns `None` if it is not due, may not be visited, or has a claim already.
    pub async fn create(&self, id: &str, now: Time) -> Result<Option<Claim>, StoreError> {
        let health = self.records.health().stored_of(id).await?;
        if !self.scheduling.is_due(id, &health.value, now)
            || !self.scheduling.may_visit(id, now).await?
        {
            return Ok(None);
        }

        let skill = self.workspace.skill(id);
        let timetable = self.workspace.timetable(id);
        let mut quorum = timetable.location_quorum();
        if skill.is_some_and(Skill::check_commits) {
            // An irreversible step is taken once, and not once for each location.
            quorum = quorum.first_location_only();
        }

        let claim = Claim {
            id: new_run_id(now),
            at: now,
            slot: health.value.slot_due(&timetable, now),
            hash: skill.map(|skill| skill.hash.clone()),
            quorum,
            results: BTreeMap::new(),
            irreversible_begun_at: None,
        };
        let stored = Stored {
            id: id.to_owned(),
            revision: 0,
            value: claim,
        };

        let mut batch = Batch::default();
        batch.replace(&stored);
        // The health is written back unchanged, so that the commit fails if a run has been
        // recorded since it was read.
        batch.replace(&health);
        match self.records.commit(batch).await {
            Ok(()) => Ok(Some(stored.value)),
            Err(StoreError::Conflict(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Runs one location's check. Returns the recorded run, if this result completes the claim.
    pub async fn serve(
        &self,
        id: &str,
        claim_id: &str,
        location: Option<&str>,
    ) -> Result<Option<Run>, ServiceError> {
        let skill = match self.workspace.skills.get(id) {
            Some(Ok(skill)) => skill,
            Some(Err(error)) => return Ok(self.refuse(id, claim_id, error).await?),
            None => {
                let error = Diagnostic::new("its job lacks its files");
                return Ok(self.refuse(id, claim_id, &error).await?);
            }
        };

        let turn = self.credentials.wait_for_turn(id).await?;
        // A check that commits must not run at two locations at once.
        let locked_location = if skill.check_commits() {
            None
        } else {
            location
        };
        let _lock = self.locks.acquire(id, locked_location).await?;

        let Some(claim) = self.begin(skill, claim_id, location).await? else {
            return Ok(None);
        };
        let is_first_location = claim.quorum.locations.first().map(String::as_str) == location;
        let screenshots = if is_first_location {
            Screenshots::RefreshIfOutdated
        } else {
            Screenshots::Keep
        };

        let confirm_after = self.workspace.settings.confirm_after().0;
        let finished = self
            .runner
            .run_check(skill, screenshots, confirm_after)
            .await?;
        self.credentials.update_holds(&finished.run).await?;
        turn.end(&finished.run);

        let add_result = |claim: &mut Claim| {
            let key = Claim::result_key(location).to_owned();
            claim.results.entry(key).or_insert_with(|| finished.clone());

            // Credentials that were refused are not tried at the other locations.
            if claim.awaited_locations().is_empty() || finished.run.cause == Some(Cause::Login) {
                Progress::Complete
            } else {
                Progress::Waiting
            }
        };
        Ok(self.update(id, claim_id, add_result).await?)
    }

    /// Returns the claim if this location's check should run now.
    async fn begin(
        &self,
        skill: &Skill,
        claim_id: &str,
        location: Option<&str>,
    ) -> Result<Option<Claim>, ServiceError> {
        let id = skill.id();
        let Some(mut stored) = self.find(id, claim_id).await? else {
            return Ok(None);
        };
        if !stored.value.awaited_locations().contains(&location) {
            return Ok(None);
        }
        if stored.value.irreversible_begun_at.is_some() {
            // The worker that began it may be alive, and have lost only its lock.
            return Ok(None);
        }

        let mut batch = Batch::default();
        if self.scheduling.is_suspended(id, clock::now()).await? {
            batch.remove(&stored);
            self.records.commit(batch).await?;
            return Ok(None);
        }
        if self.credentials.is_held(id).await? {
            // The leader removes the claim, unless it has another secret than this machine.
            return Err(Diagnostic::new(
                "not checked, as the site has refused this machine's credentials",
            )
            .into());
        }

        if skill.check_commits() {
            stored.value.irreversible_begun_at = Some(clock::now());
            batch.replace(&stored);
            self.records.commit(batch).await?;
            self.results.record_start(id, Some(stored.value.at)).await?;
        }
        Ok(Some(stored.value))
    }

    /// Records that a skill cannot be sent to a worker, or cannot be loaded there.
    pub async fn refuse(
        &self,
        id: &str,
        claim_id: &str,
        reason: &Diagnostic,
    ) -> Result<Option<Run>, StoreError> {
        let refuse = |claim: &mut Claim| {
            claim.quorum = LocationQuorum::default();
            claim.results = BTreeMap::from([(
                Claim::result_key(None).to_owned(),
                config_error_run(id, reason),
            )]);
            Progress::Complete
        };
        self.update(id, claim_id, refuse).await
    }

    /// Records a claim's partial results once no worker can still report.
    ///
    /// Deadlines count from when this process became leader, so that workers can reconnect after a
    /// failover.
    pub async fn expire(
        &self,
        id: &str,
        claim: &Claim,
        live_locations: &HashSet<String>,
        leader_since: Time,
        now: Time,
    ) -> Result<Option<Run>, StoreError> {
        let max_duration = self
            .workspace
            .skill(id)
            .map_or(Duration::ZERO, max_check_duration);

        let has_expired = if let Some(irreversible_begun_at) = claim.irreversible_begun_at {
            // The check may first have waited for the site's lock, and then has its cleanup.
            now > irreversible_begun_at.max(leader_since) + 2 * max_duration
        } else {
            let has_no_worker = |location: &Option<&str>| {
                location.is_some_and(|name| !live_locations.contains(name))
            };
            let workers_are_gone = now > leader_since + Presence::TIMEOUT
                && claim.awaited_locations().iter().all(has_no_worker);
            workers_are_gone || now > claim.at.max(leader_since) + MAX_QUEUE_WAIT + max_duration
        };

        if !has_expired {
            return Ok(None);
        }
        self.update(id, &claim.id, |_| Progress::Complete).await
    }

    /// Removes the claims of skills that are gone or on hold, and returns the others by skill.
    ///
    /// The jobs of a removed claim do nothing, and its slot stays due.
    pub async fn remove_obsolete(&self) -> Result<HashMap<String, Claim>, StoreError> {
        let has_any_hold = self.credentials.has_any_hold().await?;
        let mut remaining = HashMap::new();
        let mut batch = Batch::default();

        for (id, claim) in self.records.claims().by_id().await? {
            let is_held = claim.irreversible_begun_at.is_none()
                && has_any_hold
                && self.credentials.is_held(&id).await?;
            if is_held || !self.workspace.is_watched(&id) {
                batch.delete::<Claim>(&id);
            } else {
                remaining.insert(id, claim);
            }
        }

        self.records.commit(batch).await?;
        Ok(remaining)
    }

    /// Removes every claim, except that of an existing skill whose irreversible check has begun.
    pub async fn remove_unstarted(&self) -> Result<(), StoreError> {
        let mut batch = Batch::default();
        for (id, claim) in self.records.claims().by_id().await? {
            if claim.irreversible_begun_at.is_none() || !self.workspace.is_watched(&id) {
                batch.delete::<Claim>(&id);
            }
        }
        self.records.commit(batch).await
    }

    /// Returns the skill's claim, if it is still the one with this id.
    async fn find(&self, id: &str, claim_id: &str) -> Result<Option<Stored<Claim>>, StoreError> {
        let stored = self.records.claims().get_stored(id).await?;
        Ok(stored.filter(|stored| stored.value.id == claim_id))
    }

    /// Changes a claim, and records its run if that completes it.
    ///
    /// Returns the run only if it was this call that recorded it.
    async fn update(
        &self,
        id: &str,
        claim_id: &str,
        change: impl Fn(&mut Claim) -> Progress,
    ) -> Result<Option<Run>, StoreError> {
        let prepare = || async {
            let mut batch = Batch::default();
            let Some(mut stored) = self.find(id, claim_id).await? else {
                return Ok((batch, None));
            };
            if change(&mut stored.value) == Progress::Waiting {
                batch.replace(&stored);
                return Ok((batch, None));
            }

            let claim = &stored.value;
            let mut finished = combine_results(claim, id);
            finished.run.environment = self.workspace.environment().map(String::from);

            // A run that no worker made still needs an id that sorts after the history.
            let is_from_worker = claim
                .results
                .values()
                .any(|result| result.run.run == finished.run.run);
            if !is_from_worker {
                finished.run.run = self
                    .records
                    .runs()
                    .new_check_id(finished.run.started_at)
                    .await?;
            }
            batch = self.results.batch_for(&finished, Some(claim.at)).await?;

            // The other locations' failures are kept too, so that `show` can find them.
            for other in claim.results.values() {
                if other.run.run != finished.run.run && !other.run.verdict.passed() {
                    Runs::add(&mut batch, &other.run, &other.trace);
                }
            }
            batch.remove(&stored);
            Ok::<_, StoreError>((batch, Some(finished.run)))
        };

        let recorded = self.records.transact(prepare).await?;
        if let Some(run) = &recorded {
            count_in_metrics(run);
        }
        Ok(recorded)
    }
}
