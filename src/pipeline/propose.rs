//! Opens the proposals that incidents are owed, and withdraws those of skills that pass again.

use std::time::Duration;

use super::{Checked, Error, Pipeline};
use crate::clock;
use crate::health::{Incident, Offer, Work};
use crate::outcome::{Healed, Repair, Run};
use crate::proposals::{Desk, Offered};
use crate::secret::scrub;
use crate::store::{FileLock, StoreError};

const LOCK_PATIENCE: Duration = Duration::from_secs(120);

impl Pipeline {
    pub fn desk(&self) -> Result<Desk<'_>, Error> {
        let workspace = &self.workspace;
        Ok(Desk {
            root: &workspace.root,
            state: &workspace.state,
            github: workspace.policy.as_ref()?.github.as_ref(),
            scope: workspace.scope(),
        })
    }

    /// With `eager`, what failed earlier is tried again whatever its back-off. It gives what is still owed.
    pub async fn propose_all(&self, eager: bool) -> Result<Vec<Offer>, Error> {
        let incidents = self.incidents().await?;
        for stored in &incidents {
            let (id, incident) = (&stored.id, &stored.value);
            match (incident.next_work(clock::now(), eager), incident.repair(), &incident.offered_for) {
                (Some(Work::Propose), Some(repair), _) => {
                    drop(self.offer(Some(id), repair, &incident.run).await?)
                }
                (Some(Work::Withdraw), _, Some(skill)) => {
                    let is_still_wanted = incidents.iter().any(|other| {
                        other.value.closed_at.is_none() && other.value.offered_for.as_ref() == Some(skill)
                    });
                    let _lock = self.lock_proposals().await?;
                    let withdrawn = if is_still_wanted { Ok(()) } else { self.desk()?.withdraw(skill).await };
                    let note = |incident: &mut Incident| match &withdrawn {
                        Ok(()) => (incident.offered_for, incident.offer) = (None, None),
                        Err(trouble) => {
                            incident.offer = Some(Offer::failed(
                                incident.offer.as_ref(),
                                scrub(&trouble.message),
                                trouble.not_before,
                                clock::now(),
                            ))
                        }
                    };
                    self.amend(id, note).await?;
                }
                _ => {}
            }
        }
        let offers = self.incidents().await?.into_iter().filter_map(|incident| incident.value.offer);
        Ok(offers.filter(|offer| matches!(offer, Offer::Failed { .. })).collect())
    }

    /// Proposes a repair that a command found. If that fails, a daemon will try again.
    pub async fn propose(&self, checked: &Checked, repair: &Repair) -> Result<Offer, Error> {
        let incident = self.adopt(checked, &Healed::Repaired(Box::new(repair.clone()))).await?;
        self.offer(incident.as_deref(), repair, &checked.run).await
    }

    async fn offer(&self, incident: Option<&str>, repair: &Repair, run: &Run) -> Result<Offer, Error> {
        let _lock = self.lock_proposals().await?;
        let (offered, now) = (self.desk()?.propose(repair, run).await, clock::now());
        let offer = |earlier: Option<&Offer>| match &offered {
            Ok(Offered::Open(proposal)) => Offer::Open(proposal.clone()),
            Ok(Offered::Declined(why)) => Offer::Declined(scrub(why)),
            Err(trouble) => Offer::failed(earlier, scrub(&trouble.message), trouble.not_before, now),
        };
        match offer(None) {
            Offer::Open(proposal) => tracing::info!("{}: proposed {}", repair.skill, proposal.location),
            Offer::Declined(why) | Offer::Failed { error: why, .. } => {
                tracing::warn!("{}: not proposed: {why}", repair.skill)
            }
        }
        if let Some(id) = incident {
            // Another repair may have taken this one's place meanwhile.
            let note = |incident: &mut Incident| {
                if incident.repair().map(Repair::digest) == Some(repair.digest()) {
                    incident.offer = Some(offer(incident.offer.as_ref()));
                }
            };
            self.amend(id, note).await?;
        }
        Ok(offer(None))
    }

    async fn lock_proposals(&self) -> Result<FileLock, StoreError> {
        FileLock::take(&self.workspace.state.lock("proposals")?, LOCK_PATIENCE).await?.ok_or(StoreError::Busy)
    }
}
