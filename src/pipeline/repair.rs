//! Looks for a repair of a failure, where one is allowed.

use super::commission::{Logged, unattempted};
use super::{Checked, Error, Occasion, Pipeline, SkillLock, Watcher};
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::health::{Incident, Work};
use crate::outcome::{Aim, Cause, Repair, RepairOutcome, RepairReport, Run, Warning};
use crate::repair::{RepairRequest, Submission};
use crate::secret::scrub;
use crate::skills::{Mode, Skill};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Means {
    Search,
    /// If search fails and a model is set.
    SearchThenModel,
}

impl Pipeline {
    /// Repairs and proves, and changes nothing. `run` is the skill's latest check.
    pub async fn heal(
        &self,
        run: &Run,
        means: Means,
        watcher: &dyn Watcher,
    ) -> Result<RepairReport, Error> {
        self.mend(run, means, None, watcher).await
    }

    /// Checks the skill, and if it is broken puts somebody else's route to the proof. It changes no file.
    pub async fn submit(
        &self,
        id: &str,
        route: &str,
        may_commit: bool,
        may_change: &(dyn Fn(&str) -> bool + Sync),
    ) -> Result<(Checked, RepairReport), Error> {
        let skill = self.workspace.skills[id].as_ref()?;
        if skill.mode() != Mode::Route {
            let error = Diagnostic::new(format!("{id} has no route to repair"));
            return Err(error.help("write its route.yaml, and check it").into());
        }
        let candidate = skill.with_own_route(route, &self.workspace.shelf)?;
        let checked = self.check_or_preview(id, may_commit).await?;
        let healing = match self.patient_of(&checked.run) {
            Err(settled) => *settled,
            Ok(skill) => {
                let (case, repair) = (
                    checked.run.case.unwrap_or(0),
                    RepairRequest::new(Aim::Repair),
                );
                self.commission(
                    skill,
                    RepairRequest {
                        case,
                        may_commit,
                        submission: Some(Submission {
                            skill: &candidate,
                            may_change,
                        }),
                        ..repair
                    },
                    &Logged(id),
                )
                .await?
            }
        };
        Ok((checked, healing))
    }

    /// The skill of a run that may be repaired, or else what there is to say.
    fn patient_of(&self, run: &Run) -> Result<&Skill, Box<RepairReport>> {
        let cause = run
            .cause
            .ok_or_else(|| Box::new(RepairOutcome::Healthy.into()))?;
        let skill = self
            .workspace
            .skill(&run.skill)
            .filter(|_| cause.is_repairable())
            .ok_or_else(|| {
                let message = run.message.clone().unwrap_or_default();
                unattempted(format!(
                    "{}, which no change to the route can mend: {message}",
                    cause.headline()
                ))
            })?;
        if let Some(why) = skill.bar_to_repair(run.committed) {
            return Err(unattempted(why).into());
        }
        if run.warnings.contains(&Warning::Cleanup) {
            return Err(unattempted(
                "it could not clean up, and each trial would leave one more record",
            )
            .into());
        }
        if run.hash.as_ref() != Some(&skill.hash) {
            return Err(unattempted("its files have changed since it failed").into());
        }
        Ok(skill)
    }

    async fn mend(
        &self,
        run: &Run,
        means: Means,
        incident: Option<&Incident>,
        watcher: &dyn Watcher,
    ) -> Result<RepairReport, Error> {
        let skill = match self.patient_of(run) {
            Ok(skill) => skill,
            Err(settled) => return Ok(*settled),
        };
        let agent_context = (means == Means::SearchThenModel && self.workspace.has_model())
            .then(|| self.agent_context());
        let commission = RepairRequest {
            agent_context: agent_context.iter().flatten().next(),
            ..RepairRequest::new(Aim::Repair)
        };
        let earlier = incident
            .and_then(Incident::repair)
            .filter(|repair| repair.fits(&self.workspace.root));
        let may_commit = incident.is_none_or(|incident| !incident.has_committed);
        let mut healing = self
            .commission(
                skill,
                RepairRequest {
                    case: run.case.unwrap_or(0),
                    may_commit,
                    earlier,
                    ..commission
                },
                watcher,
            )
            .await?;
        if healing.cause == Some(Cause::Login) {
            self.update_holds(&Run {
                cause: healing.cause,
                ..run.clone()
            })
            .await?;
        }
        // Trouble of ours takes nothing from a repair that was proven.
        if let Some(earlier) = earlier.filter(|_| healing.cause.is_some()) {
            healing.result = RepairOutcome::Repaired(Box::new(earlier.clone()));
        }
        // A mistake in the model's settings must not cost a repair that search can find.
        if let (RepairOutcome::NotRepaired(why), Some(Err(error))) =
            (&mut healing.result, &agent_context)
        {
            *why = scrub(format!(
                "{}. No model was asked: {error}",
                why.trim_end_matches('.')
            ));
        }
        Ok(healing)
    }

    /// Takes one incident that is owed a repair, and says whether there was one.
    pub async fn repair_next(&self) -> Result<bool, Error> {
        let incidents = self.incidents().await?;
        let (now, mut owed) = (clock::now(), None);
        for incident in incidents
            .iter()
            .filter(|incident| incident.value.next_work(now, false) == Some(Work::Repair))
        {
            if owed.is_none() && self.may_visit(&incident.value.run.skill, now).await? {
                owed = Some(incident);
            }
        }
        let Some(incident) = owed else {
            return Ok(false);
        };
        let Incident {
            run,
            signature,
            tried,
            ..
        } = &incident.value;

        // A break in a shared route is repaired once. That repair was proven for this skill too.
        let fits = |repair: &&Repair| repair.fits(&self.workspace.root);
        let is_newer = |other: &&Incident| {
            let at = other.tried.as_ref().map(|tried| tried.at);
            other.closed_at.is_none() && at > tried.as_ref().map(|own| own.at)
        };
        let mut newer = incidents
            .iter()
            .map(|other| &other.value)
            .filter(is_newer)
            .filter_map(Incident::repair);
        // Noted first, so that neither a crash nor a full disk can lead to a second irreversible step.
        self.amend(&incident.id, |incident| incident.has_committed = true)
            .await?;
        let log = Logged(&run.skill);
        let healing = match newer
            .find(|repair| repair.proof.also_proven.contains(&run.skill) && fits(repair))
        {
            Some(shared) => RepairOutcome::Repaired(Box::new(shared.clone())).into(),
            None => {
                self.mend(run, Means::SearchThenModel, Some(&incident.value), &log)
                    .await?
            }
        };
        log.conclusion(&healing.result, Aim::Repair);
        let note = |stored: &mut Incident| {
            stored.has_committed = incident.value.has_committed || healing.committed;
            stored.record_repair(signature, &healing, clock::now());
        };
        self.amend(&incident.id, note).await?;
        Ok(true)
    }

    /// Checks the skill. If it fails, its incident is owed a repair, whatever was tried before.
    pub async fn heal_afresh(&self, id: &str, lock: SkillLock) -> Result<Run, Error> {
        let run = self.check_locked(id, Occasion::Asked, lock).await?.run;
        if let Some(incident) = self.incident_of(id).await? {
            self.amend(&incident.id, |incident| {
                incident
                    .tried
                    .iter_mut()
                    .for_each(|tried| tried.signature.clear())
            })
            .await?;
        }
        Ok(run)
    }

    /// Notes in the skill's incident a repair that a command found.
    pub(super) async fn adopt(
        &self,
        checked: &Checked,
        result: &RepairOutcome,
    ) -> Result<Option<String>, Error> {
        let Some(incident) = self.incident_of(&checked.run.skill).await? else {
            return Ok(None);
        };
        let note = |incident: &mut Incident| {
            incident.record_repair(
                &checked.trace.signature,
                &result.clone().into(),
                clock::now(),
            )
        };
        self.amend(&incident.id, note).await?;
        Ok(Some(incident.id))
    }
}
