//! Repairs an incident for the daemon, and stores what came of it.

use super::failures::{RepairMethod, Repairs};
use super::not_attempted::NotAttempted;
use super::progress::ProgressLog;
use super::queue::{Approach, DueRepair, Fix};
use crate::clock;
use crate::formats::route::RouteSubject;
use crate::health::{FixOrigin, Incident};
use crate::outcome::{Aim, Repair, RepairOutcome, RepairReport};
use crate::repair::{KnownRepair, SharedFix, Subject};
use crate::services::environments::{Environment, Environments};
use crate::services::error::ServiceError;
use crate::store::StoreError;

/// Carries out the repairs that the queue says are due.
#[derive(Clone, Copy)]
pub struct IncidentRepairs<'a> {
    pub(in crate::services) environment: Environment<'a>,
    pub(in crate::services) environments: Environments<'a>,
    pub(in crate::services) repairs: Repairs<'a>,
}

impl IncidentRepairs<'_> {
    pub async fn repair(&self, due: DueRepair) -> Result<(), ServiceError> {
        let DueRepair {
            id,
            incident,
            approach,
            ..
        } = &due;
        let incidents = self.environment.records.incidents();
        let log = ProgressLog {
            skill: &incident.run.skill,
        };

        // This is set first, so that neither a crash nor a full disk can lead to a second
        // irreversible step. It gets its true value with the result.
        incidents
            .modify(id, |stored| stored.has_committed = true)
            .await?;

        let report = match approach {
            Approach::TakeOver(fix) => RepairOutcome::Repaired(Box::new(fix.repair.clone())).into(),
            Approach::TryFix(fix) => {
                self.repairs
                    .try_fix(incident, &self.shared_fix(fix), &log)
                    .await?
            }
            Approach::Search => {
                self.repairs
                    .repair_run(
                        &incident.run,
                        RepairMethod::SearchThenModel,
                        Some(incident),
                        &log,
                    )
                    .await?
            }
            Approach::GiveUp => NotAttempted::SearchedInVain.into(),
        };
        log.outcome(&report.result, Aim::Repair);

        let origin = match (approach, report.result.repair()) {
            (Approach::TakeOver(fix) | Approach::TryFix(fix), _) => Some(fix.origin.clone()),
            (_, Some(repair)) if incident.repair().is_none() => {
                self.origin_of_same_change(incident, repair).await?
            }
            _ => None,
        };
        let record = |stored: &mut Incident| self.record(stored, &due, &report, origin.clone());
        Ok(incidents.modify(id, record).await?)
    }

    fn record(
        &self,
        stored: &mut Incident,
        due: &DueRepair,
        report: &RepairReport,
        origin: Option<FixOrigin>,
    ) {
        let signature = &due.incident.signature;
        stored.has_committed = due.incident.has_committed || report.committed;

        if let Approach::TryFix(fix) = &due.approach {
            stored.tried_fixes.push(fix.origin.digest.clone());
            // That says nothing about what a search of its own would find.
            if report.result.repair().is_none() {
                return;
            }
        }

        match origin {
            Some(_) => stored.record_repair_from(origin, signature, report, clock::now()),
            None => stored.record_repair(signature, report, clock::now()),
        }
        if let Some(attempt) = &mut stored.last_attempt {
            attempt.settings = Some(self.environment.workspace.repair_settings_fingerprint());
        }
    }

    fn shared_fix(&self, fix: &Fix) -> SharedFix {
        let mut steps = Vec::new();
        if let Some(skill) = self.environment.workspace.skill(&fix.skill)
            && let Ok(repaired) = RouteSubject::new(skill, None).load_skill(&fix.repair.changes)
        {
            steps = KnownRepair::between(skill, &repaired);
        }

        SharedFix {
            skill: fix.skill.clone(),
            steps,
            changes: fix.repair.changes.clone(),
            is_proven_here: fix.environment == self.environment.place,
        }
    }

    /// Returns the fix of another incident with the same cause, if a search has come to it again.
    ///
    /// That is how tests come to share a proposal, as each needs a search of its own.
    async fn origin_of_same_change(
        &self,
        incident: &Incident,
        repair: &Repair,
    ) -> Result<Option<FixOrigin>, StoreError> {
        let others = self.environments.active_incidents().await?;
        let mut alike = others.iter().map(|other| &other.incident).filter(|other| {
            other.has_same_cause(incident)
                && other
                    .repair()
                    .is_some_and(|theirs| theirs.changes_same_steps_as(repair))
        });
        Ok(alike.find_map(Incident::fix))
    }
}
