//! Opens the proposals that are owed, and withdraws those that are no longer needed or no longer pass.

use std::time::Duration;

use super::{Checked, Error, Pipeline};
use crate::github::{Offered, ProposalPublisher};
use crate::health::{Event, Improvement, Incident, Notice, ProposalState, Work};
use crate::outcome::{Repair, RepairOutcome, Run};
use crate::secret::scrub;
use crate::store::{Lock, StoreError, Stored};
use crate::{clock, git};

const LOCK_PATIENCE: Duration = Duration::from_secs(120);

impl Pipeline {
    pub fn desk(&self) -> Result<ProposalPublisher<'_>, Error> {
        let workspace = &self.workspace;
        Ok(ProposalPublisher {
            root: &workspace.root,
            state: &workspace.state,
            github: workspace.policy.as_ref()?.github.as_ref(),
            scope: workspace.scope(),
            github_is_slow: &self.github_is_slow,
        })
    }

    /// The configured GitHub token, for git.
    pub async fn git_credentials(&self) -> Option<git::Credentials> {
        let found = self.desk().ok()?.git_credentials().await;
        found
            .inspect_err(|trouble| tracing::warn!("git gets no token: {trouble}"))
            .ok()?
    }

    /// With `eager`, what failed earlier is tried again whatever its back-off. It gives what is still owed.
    pub async fn propose_all(&self, eager: bool) -> Result<Vec<ProposalState>, Error> {
        let incidents = self.incidents().await?;
        for Stored {
            id,
            value: incident,
            ..
        } in &incidents
        {
            match (
                incident.next_work(clock::now(), eager),
                incident.repair(),
                &incident.offered_for,
            ) {
                (Some(Work::Propose), Some(repair), _) => {
                    drop(self.offer_repair(id, repair, &incident.run).await?)
                }
                (Some(Work::Withdraw), _, Some(skill)) => {
                    let why = match incident.closed_at {
                        Some(_) if self.workspace.skills.contains_key(&incident.run.skill) => {
                            "the skill passes again without this change"
                        }
                        Some(_) => "the skill is no more",
                        None => {
                            "the site or the route has changed again, and this change is no longer proven"
                        }
                    };
                    self.withdraw(id, skill, why, &incidents).await?
                }
                _ => {}
            }
        }
        for Stored {
            id,
            value: improvement,
            ..
        } in self.store.all::<Improvement>().await?
        {
            // It was merged, or the files have moved on.
            if improvement
                .result
                .repair()
                .is_some_and(|change| !change.fits(&self.workspace.root))
            {
                self.store.update::<Improvement>(&id, |_| None).await?;
            } else if let Some(change) = improvement.to_propose(clock::now(), eager) {
                let offer = self
                    .offer_improvement(change, improvement.offer.as_ref())
                    .await?;
                self.raise(news_of(change, &offer)).await?;
            }
        }
        let of_repairs = self
            .incidents()
            .await?
            .into_iter()
            .filter_map(|incident| incident.value.offer);
        let others = self
            .store
            .all::<Improvement>()
            .await?
            .into_iter()
            .filter_map(|stored| stored.value.offer);
        Ok(of_repairs
            .chain(others)
            .filter(|offer| matches!(offer, ProposalState::Failed { .. }))
            .collect())
    }

    /// Proposes a change that a command found. If that fails, a daemon will try again.
    pub async fn propose(
        &self,
        failure: Option<&Checked>,
        change: &Repair,
    ) -> Result<ProposalState, Error> {
        let found = RepairOutcome::Repaired(Box::new(change.clone()));
        let Some(checked) = failure else {
            self.note_improvement(&change.skill, found).await?;
            return self.offer_improvement(change, None).await;
        };
        match self.adopt(checked, &found).await? {
            Some(incident) => self.offer_repair(&incident, change, &checked.run).await,
            None => self.offer(change, Some(&checked.run), None).await,
        }
    }

    async fn offer_repair(
        &self,
        incident: &str,
        repair: &Repair,
        run: &Run,
    ) -> Result<ProposalState, Error> {
        let earlier = self
            .store
            .value::<Incident>(incident)
            .await?
            .and_then(|incident| incident.offer);
        let offer = self.offer(repair, Some(run), earlier.as_ref()).await?;
        // Another repair may have taken this one's place meanwhile.
        let note = |incident: &mut Incident| {
            if incident.repair().map(Repair::digest) == Some(repair.digest()) {
                incident.offer = Some(offer.clone());
            }
        };
        self.amend(incident, note).await?;
        Ok(offer)
    }

    async fn offer_improvement(
        &self,
        change: &Repair,
        earlier: Option<&ProposalState>,
    ) -> Result<ProposalState, Error> {
        let offer = self.offer(change, None, earlier).await?;
        let note = |improvement: Option<Improvement>| {
            Some(Improvement {
                offer: Some(offer.clone()),
                ..improvement?
            })
        };
        self.store.update(&change.skill, note).await?;
        Ok(offer)
    }

    async fn offer(
        &self,
        change: &Repair,
        run: Option<&Run>,
        earlier: Option<&ProposalState>,
    ) -> Result<ProposalState, Error> {
        let _lock = self.lock_proposals().await?;
        let offer = match self.desk()?.propose(change, run, earlier.is_some()).await {
            Ok(Offered::Open(proposal)) => ProposalState::Open(proposal),
            Ok(Offered::Declined(why)) => ProposalState::Declined(scrub(why)),
            Err(trouble) => ProposalState::failed(
                earlier,
                scrub(&trouble.message),
                trouble.not_before,
                clock::now(),
            ),
        };
        if let Some(proposal) = offer.proposal() {
            tracing::info!("{}: proposed {}", change.skill, proposal.location);
            self.note_proposal(
                run.map_or(&change.skill, |run| &run.skill),
                change,
                proposal,
            )
            .await?;
        }
        offer
            .obstacle()
            .iter()
            .for_each(|why| tracing::warn!("{}: not proposed: {why}", change.skill));
        Ok(offer)
    }

    /// The proposal stays while another incident still wants it.
    async fn withdraw(
        &self,
        incident: &str,
        skill: &str,
        why: &str,
        all: &[Stored<Incident>],
    ) -> Result<(), Error> {
        let wants_it = |other: &Incident| other.wants_offer_for().as_deref() == Some(skill);
        let _lock = self.lock_proposals().await?;
        let withdrawn = if all.iter().any(|other| wants_it(&other.value)) {
            Ok(())
        } else {
            self.desk()?.withdraw(skill, why).await
        };
        let note = |incident: &mut Incident| match &withdrawn {
            Ok(()) => (incident.offered_for, incident.offer) = (incident.wants_offer_for(), None),
            Err(trouble) => {
                let error = scrub(&trouble.message);
                incident.offer = Some(ProposalState::failed(
                    incident.offer.as_ref(),
                    error,
                    trouble.not_before,
                    clock::now(),
                ));
            }
        };
        Ok(self.amend(incident, note).await?)
    }

    async fn lock_proposals(&self) -> Result<Lock, StoreError> {
        self.store
            .lock("proposals", LOCK_PATIENCE)
            .await?
            .ok_or(StoreError::Busy)
    }
}

fn news_of(change: &Repair, offer: &ProposalState) -> Notice {
    let link = offer.proposal().map_or("", |proposal| &proposal.location);
    let detail = match offer.obstacle() {
        Some(why) => format!("A new route was proven, and could not be proposed: {why}"),
        None => format!("A new route was proven, and is ready for review: {link}"),
    };
    Notice {
        proposal: offer.proposal().cloned(),
        stamp: format!("{} {link}", change.digest()),
        ..Notice::new(
            Event::Improvement,
            Some(&change.skill),
            &detail,
            clock::now(),
        )
    }
}
