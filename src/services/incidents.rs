//! Works out which incidents explain others, and ends those whose skills are gone.

use chrono::TimeDelta;

use super::scheduling::Scheduling;
use crate::clock::{self, Time};
use crate::health::{Event, Health, Incident};
use crate::records::Records;
use crate::store::{StoreError, Stored};
use crate::workspace::Workspace;

/// How long a skill must be missing before its incident ends.
///
/// A skill may be missing for a while only because another branch is checked out.
const MISSING_SKILL_TIMEOUT: TimeDelta = TimeDelta::days(7);

/// Keeps the live incidents in step with the workspace and with each other.
#[derive(Clone, Copy)]
pub struct Incidents<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) records: Records<'a>,
    pub(super) scheduling: Scheduling<'a>,
}

impl Incidents<'_> {
    /// Returns the incidents that may still need a repair, a proposal or a message.
    ///
    /// An incident that follows from the failure of a skill in its `needs` is marked so first.
    pub async fn active(&self) -> Result<Vec<Stored<Incident>>, StoreError> {
        let mut incidents = self.records.incidents().all().await?;
        incidents.retain(|stored| {
            let incident = &stored.value;
            incident.closed_at.is_some() || self.workspace.skills.contains_key(&incident.run.skill)
        });

        for index in 0..incidents.len() {
            let Some(root_skill) = self.root_cause(&incidents[index].value, &incidents).await?
            else {
                continue;
            };
            let mark = |incident: &mut Incident| incident.explained_by = Some(root_skill.clone());
            self.records
                .incidents()
                .modify(&incidents[index].id, mark)
                .await?;
            mark(&mut incidents[index].value);
        }
        Ok(incidents)
    }

    /// Returns the failing skill that explains a new incident, so that one alert can cover both.
    async fn root_cause(
        &self,
        incident: &Incident,
        all: &[Stored<Incident>],
    ) -> Result<Option<String>, StoreError> {
        let is_new = incident.explained_by.is_none()
            && incident.closed_at.is_none()
            && incident.notified.is_none();
        if !is_new {
            return Ok(None);
        }

        let id = &incident.run.skill;
        let needs: Vec<&str> = match self.workspace.skill(id) {
            Some(skill) => skill
                .contract()
                .needs
                .iter()
                .map(|need| need.as_str())
                .collect(),
            None => Vec::new(),
        };
        let others = all.iter().map(|stored| &stored.value);
        let Some(root_skill) = incident.failed_dependency(&needs, others) else {
            return Ok(None);
        };

        // A skill that is no longer checked may have been working for weeks.
        if !self.workspace.is_watched(root_skill)
            || self
                .scheduling
                .is_suspended(root_skill, clock::now())
                .await?
        {
            return Ok(None);
        }
        if self.has_missed_alert(id, root_skill, all) {
            return Ok(None);
        }
        Ok(Some(root_skill.to_owned()))
    }

    /// Returns whether the alert for `root_skill` went out without reaching a channel that
    /// subscribes to `dependent`. The dependent then needs an alert of its own.
    fn has_missed_alert(
        &self,
        dependent: &str,
        root_skill: &str,
        all: &[Stored<Incident>],
    ) -> bool {
        let root_incident = all
            .iter()
            .map(|stored| &stored.value)
            .find(|incident| incident.run.skill == root_skill && incident.closed_at.is_none());
        let Some(alert) = root_incident.and_then(|incident| incident.notified.as_ref()) else {
            return false;
        };
        let Ok(channels) = &self.workspace.channels else {
            return false;
        };

        channels.list().iter().any(|channel| {
            let subscribes = |id: &str| {
                self.workspace
                    .is_subscribed(channel, Event::Failure, Some(id))
            };
            let got_alert =
                subscribes(root_skill) || alert.dependents.iter().any(|id| subscribes(id));
            subscribes(dependent) && !got_alert
        })
    }

    /// Asks for an early check of each skill that is down for the cause that another has just
    /// recovered from. One message can then report them all.
    pub async fn recheck_after_recovery(&self) -> Result<(), StoreError> {
        let incidents = self.records.incidents().by_id().await?;
        let (open, closed): (Vec<&Incident>, Vec<&Incident>) =
            incidents.values().partition(|incident| incident.is_open());

        for incident in open {
            let id = &incident.run.skill;
            let alike = closed.iter().filter(|other| other.has_same_cause(incident));
            let Some(recovered_at) = alike.filter_map(|other| other.closed_at).min() else {
                continue;
            };
            let terms = self.scheduling.terms_of(id);
            if terms.may_commit || terms.calls_model {
                continue;
            }

            let health = self.records.health().of(id).await?;
            let is_outdated = health.last_run.is_some_and(|last| last.at < recovered_at);
            if is_outdated && health.check_requested_at.is_none() {
                let request = |health: &mut Health| health.check_requested_at = Some(recovered_at);
                self.records.health().modify(id, request).await?;
            }
        }
        Ok(())
    }

    /// Ends the incidents of skills that were deleted or renamed, so that their proposals are
    /// withdrawn.
    pub async fn abandon_for_missing_skills(&self, now: Time) -> Result<(), StoreError> {
        let incidents = self.records.incidents();

        for Stored {
            id,
            value: incident,
            ..
        } in incidents.all().await?
        {
            let skill = &incident.run.skill;
            let is_missing =
                incident.closed_at.is_none() && !self.workspace.skills.contains_key(skill);

            match incident.missing_since {
                None if is_missing => {
                    incidents
                        .modify(&id, |incident| incident.missing_since = Some(now))
                        .await?
                }
                Some(_) if !is_missing => {
                    incidents
                        .modify(&id, |incident| incident.missing_since = None)
                        .await?
                }
                Some(since) if now - since > MISSING_SKILL_TIMEOUT => {
                    self.records
                        .health()
                        .modify(skill, |health| health.incident = None)
                        .await?;
                    incidents
                        .modify(&id, |incident| incident.abandon(now))
                        .await?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}
