//! A slot on its way through several machines: claimed once, checked at each location, and recorded once.
//!
//! A job may be delivered twice, or never. The claim decides, as it ends in the commit that records its run.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::check::{count, longest_check, unloadable};
use super::presence::SILENCE;
use super::record::keep;
use super::{Error, Pipeline};
use crate::clock::{self, Time};
use crate::diagnostic::Diagnostic;
use crate::health::{Health, Hold, weigh};
use crate::outcome::{Cause, Run, Verdict, new_run_id};
use crate::runner::Finished;
use crate::schedules::LocationQuorum;
use crate::secret::scrub;
use crate::skills::Skill;
use crate::store::{Batch, Record, StoreError, Stored};

/// A job that no worker has taken by then is given up, and its run says so.
const LONGEST_WAIT: Duration = Duration::from_hours(1);

/// Kept under the skill's id, so a skill has one at most.
#[derive(Clone, Serialize, Deserialize)]
pub struct Claim {
    pub id: String,
    /// It serves every slot up to this time.
    at: Time,
    slot: Option<Time>,
    /// Of the skill's files.
    hash: Option<String>,
    panel: LocationQuorum,
    /// By location. A claim with no locations has one, under the empty name.
    results: BTreeMap<String, Finished>,
    /// When a check that takes an irreversible step began. No other may.
    begun: Option<Time>,
}

impl Record for Claim {
    const KIND: &'static str = "claim";
}

impl Claim {
    /// The locations that owe a result. `None` is any.
    pub fn awaited(&self) -> Vec<Option<&str>> {
        let named = self.panel.locations.iter().map(|name| Some(name.as_str()));
        let all = named.chain(self.panel.locations.is_empty().then_some(None));
        all.filter(|location| !self.results.contains_key(location.unwrap_or_default()))
            .collect()
    }

    fn outcome(&self, skill: &str) -> Finished {
        let mut finished = if self.results.is_empty() && self.begun.is_some() {
            unfinished(
                skill,
                "its worker stopped, and may have taken an irreversible step, so it is not tried again",
            )
        } else if self.panel.locations.is_empty() {
            let unserved = || unfinished(skill, "no worker finished the check within an hour");
            self.results.get("").cloned().unwrap_or_else(unserved)
        } else {
            let results: Vec<_> = self
                .panel
                .locations
                .iter()
                .map(|name| self.results.get(name))
                .collect();
            let runs: Vec<_> = results
                .iter()
                .map(|result| result.map(|result| &result.run))
                .collect();
            let (chosen, run) = weigh(skill, &self.panel, &runs, clock::now());
            let chosen = chosen.and_then(|place| results[place].cloned());
            Finished {
                run,
                ..chosen.unwrap_or_else(|| unfinished(skill, ""))
            }
        };
        let run = &mut finished.run;
        run.committed |= self.results.is_empty() && self.begun.is_some();
        // With no hash, the files would seem to have changed since, and the skill would be due again at once.
        (run.slot, run.hash) = (self.slot, run.hash.take().or_else(|| self.hash.clone()));
        finished
    }
}

impl Pipeline {
    /// It gives none if the skill is not due, may not be visited, or has one.
    pub async fn claim(&self, id: &str, now: Time) -> Result<Option<Claim>, StoreError> {
        let health = self.store.get_or_default::<Health>(id).await?;
        if !self.is_due(id, &health.value, now) || !self.may_visit(id, now).await? {
            return Ok(None);
        }
        let (timetable, commits) = (
            self.workspace.timetable(id),
            self.workspace.skill(id).is_some_and(Skill::check_commits),
        );
        let value = Claim {
            id: new_run_id(now),
            at: now,
            slot: health.value.slot_due(&timetable, now),
            hash: self.workspace.skill(id).map(|skill| skill.hash.clone()),
            panel: if commits {
                timetable.panel().first_alone()
            } else {
                timetable.panel()
            },
            results: BTreeMap::new(),
            begun: None,
        };
        let (claim, mut batch) = (
            Stored {
                id: id.to_owned(),
                revision: 0,
                value,
            },
            Batch::default(),
        );
        batch.replace(&claim);
        // Written back as it is, so that the claim fails if a run has been recorded since it was read.
        batch.replace(&health);
        match self.store.commit(batch).await {
            Err(StoreError::Conflict(_)) => Ok(None),
            done => done.map(|()| Some(claim.value)),
        }
    }

    /// Does one location's part. It gives the run, if that completes it.
    pub async fn serve_claim(
        &self,
        id: &str,
        claim: &str,
        location: Option<&str>,
    ) -> Result<Option<Run>, Error> {
        let skill = match self.workspace.skills.get(id) {
            Some(Ok(skill)) => skill,
            Some(Err(error)) => return Ok(self.refuse_claim(id, claim, error).await?),
            None => {
                return Ok(self
                    .refuse_claim(id, claim, &Diagnostic::new("its job lacks its files"))
                    .await?);
            }
        };
        let turn = self.wait_for_credentials(id).await?;
        // A check that commits must not run at two locations at once.
        let locked_location = if skill.check_commits() {
            None
        } else {
            location
        };
        let _lock = self.lock_skill(id, locked_location).await?;
        let Some(mut open) = self
            .open_claim(id, claim)
            .await?
            .filter(|it| it.value.awaited().contains(&location))
        else {
            return Ok(None);
        };
        let (is_first, mut batch) = (
            open.value.panel.locations.first().map(String::as_str) == location,
            Batch::default(),
        );
        if open.value.begun.is_some() {
            // Its worker may be alive, and have lost only its lock.
            return Ok(None);
        } else if self.is_resting(id, clock::now()).await? {
            batch.remove(&open);
            return Ok(self.store.commit(batch).await.map(|()| None)?);
        } else if self.is_held(id).await? {
            // The leader drops the claim, unless it has another secret than this machine.
            return Err(Diagnostic::new(
                "not checked, as the site has refused this machine's credentials",
            )
            .into());
        } else if skill.check_commits() {
            open.value.begun = Some(clock::now());
            batch.replace(&open);
            self.store.commit(batch).await?;
            self.record_intent(id, Some(open.value.at)).await?;
        }
        let finished = self
            .examine(skill, is_first, self.workspace.settings.confirm_after().0)
            .await?;
        self.update_holds(&finished.run).await?;
        turn.end(&finished.run);
        let report = |claim: &mut Claim| {
            claim
                .results
                .entry(location.unwrap_or_default().to_owned())
                .or_insert_with(|| finished.clone());
            claim.awaited().is_empty() || finished.run.cause == Some(Cause::Login)
        };
        Ok(self.amend_claim(id, claim, report).await?)
    }

    /// Records that a skill cannot be sent to a worker, or loaded there.
    pub async fn refuse_claim(
        &self,
        id: &str,
        claim: &str,
        why: &Diagnostic,
    ) -> Result<Option<Run>, StoreError> {
        let refuse = |claim: &mut Claim| {
            (claim.panel, claim.results) = (
                LocationQuorum::default(),
                [(String::new(), unloadable(id, why))].into(),
            );
            true
        };
        self.amend_claim(id, claim, refuse).await
    }

    /// Records what there is, if nothing more will come. Workers get time to show themselves from `watched_since`.
    pub async fn give_up_on(
        &self,
        id: &str,
        claim: &Claim,
        manned: &HashSet<String>,
        [watched_since, now]: [Time; 2],
    ) -> Result<Option<Run>, StoreError> {
        let is_deserted =
            |location: &Option<&str>| location.is_some_and(|name| !manned.contains(name));
        let longest = self
            .workspace
            .skill(id)
            .map_or(Duration::ZERO, longest_check);
        let is_over = match claim.begun {
            // It may first have waited for the site, and then has its cleanup.
            Some(begun) => now > begun.max(watched_since) + 2 * longest,
            None => {
                (now > watched_since + SILENCE && claim.awaited().iter().all(is_deserted))
                    || now > claim.at.max(watched_since) + LONGEST_WAIT + longest
            }
        };
        if is_over {
            self.amend_claim(id, &claim.id, |_| true).await
        } else {
            Ok(None)
        }
    }

    /// Of skills that are gone or on hold, or with `all` every one. Their jobs then do nothing, and their slots stay due.
    /// It gives the claims that are left, by skill.
    pub async fn weed_claims(&self, all: bool) -> Result<HashMap<String, Claim>, StoreError> {
        let (has_holds, mut left) = (!self.store.all::<Hold>().await?.is_empty(), HashMap::new());
        let mut batch = Batch::default();
        for (id, claim) in self.by_id::<Claim>().await? {
            let may_go = claim.begun.is_none() && (all || (has_holds && self.is_held(&id).await?));
            if may_go || !self.workspace.is_watched(&id) {
                batch.delete::<Claim>(&id);
            } else {
                left.insert(id, claim);
            }
        }
        self.store.commit(batch).await.map(|()| left)
    }

    async fn open_claim(&self, id: &str, claim: &str) -> Result<Option<Stored<Claim>>, StoreError> {
        Ok(self
            .store
            .get::<Claim>(id)
            .await?
            .filter(|open| open.value.id == claim))
    }

    /// `change` says whether the claim is complete. It gives the run, if it was this call that recorded it.
    async fn amend_claim(
        &self,
        id: &str,
        claim: &str,
        change: impl Fn(&mut Claim) -> bool,
    ) -> Result<Option<Run>, StoreError> {
        while let Some(mut open) = self.open_claim(id, claim).await? {
            let (finished, mut batch) = (
                change(&mut open.value).then(|| open.value.outcome(id)),
                Batch::default(),
            );
            if let Some(finished) = &finished {
                batch = self.changes(finished, Some(open.value.at)).await?;
                let others = open
                    .value
                    .results
                    .values()
                    .filter(|other| other.run.run != finished.run.run);
                others
                    .filter(|other| !other.run.verdict.passed())
                    .for_each(|other| keep(&mut batch, &other.run, &other.trace));
                batch.remove(&open);
            } else {
                batch.replace(&open);
            }
            match self.store.commit(batch).await {
                Err(StoreError::Conflict(_)) => {}
                done => return done.map(|()| finished.map(|finished| finished.run).inspect(count)),
            }
        }
        Ok(None)
    }
}

fn unfinished(skill: &str, why: &str) -> Finished {
    let (verdict, cause, message) = (Verdict::Error, Some(Cause::Offline), Some(scrub(why)));
    let run = Run {
        verdict,
        cause,
        message,
        ..Run::blank(skill, clock::now())
    };
    Finished::unattempted(run, Default::default())
}

#[cfg(test)]
mod tests;
