//! Looks for a repair of a failure, where one is allowed.

use super::{Checked, Error, Pipeline};
use crate::clock;
use crate::healing::{self, Job, Patient};
use crate::health::{Incident, Work};
use crate::outcome::{Healed, Healing, Repair, Run};
use crate::runner::Baseline;
use crate::secret::scrub;
use crate::skills::{Mode, Skill};

impl Pipeline {
    /// Repairs and proves, and changes nothing. `run` is the skill's latest check.
    pub async fn heal(&self, run: &Run, progress: &(dyn Fn(&str) + Sync)) -> Result<Healing, Error> {
        let unattempted = |why: &str| Ok(Healing { result: Healed::NotAttempted(scrub(why)), trials: 0 });
        let Some(cause) = run.cause else { return Ok(Healing { result: Healed::Healthy, trials: 0 }) };
        let skill = match &self.workspace.skills[&run.skill] {
            Ok(skill) if cause.is_repairable() => skill,
            _ => {
                return unattempted(&format!(
                    "{}, which no change to the route can mend: {}",
                    cause.headline(),
                    run.message.clone().unwrap_or_default()
                ));
            }
        };
        match () {
            () if !skill.contract().may_heal() => return unattempted("its contract says `heal: false`"),
            () if skill.mode() != Mode::Route => {
                return unattempted("only a route can be repaired, and this skill runs a command");
            }
            () if skill.contract().expect.is_empty() => {
                return unattempted("its contract expects nothing, so no repair could be proven");
            }
            () if run.committed => {
                return unattempted("it broke after an irreversible step, which is left to a person");
            }
            () if run.hash.as_ref() != Some(&skill.hash) => {
                return unattempted("its files have changed since it failed");
            }
            () => {}
        }

        let shares_a_route = |other: &Skill| {
            [skill.id()]
                .into_iter()
                .chain(skill.used.keys().map(String::as_str))
                .any(|id| other.id() == id || other.used.contains_key(id))
        };
        let others = self
            .workspace
            .skills
            .values()
            .flatten()
            .filter(|other| other.id() != skill.id() && !other.is_draft() && shares_a_route(other));
        let mut baselines = Vec::new();
        for skill in [skill].into_iter().chain(others) {
            baselines.push((skill, self.store.value::<Baseline>(skill.id()).await?));
        }
        let mut patients =
            baselines.iter().map(|(skill, baseline)| Patient { skill, baseline: baseline.as_ref() });
        let job = Job {
            rig: &self.rig,
            patient: patients.next().expect("the skill itself"),
            others: patients.collect(),
            failure: run,
            budget: &self.workspace.policy.as_ref()?.budget,
            progress,
        };
        let healing = healing::repair(job).await;
        metrics::counter!("skillkeeper_repairs_total", "skill" => run.skill.clone(), "result" => healing.result.name()).increment(1);
        Ok(healing)
    }

    /// Takes one incident that is owed a repair, and says whether there was one.
    pub async fn repair_next(&self) -> Result<bool, Error> {
        let incidents = self.incidents().await?;
        let Some(incident) = incidents
            .iter()
            .find(|incident| incident.value.next_work(clock::now(), false) == Some(Work::Repair))
        else {
            return Ok(false);
        };
        let Incident { run, signature, .. } = &incident.value;
        // A break in a shared route is repaired once. That repair was proven for this skill too.
        let covers = |repair: &&Repair| {
            repair.proof.also_proven.contains(&run.skill)
                && repair.changes.iter().all(|change| change.fits(&self.workspace.root))
        };
        let open =
            incidents.iter().filter(|other| {
                other.value.closed_at.is_none()
                    && other.value.tried.as_ref().is_some_and(|tried| {
                        incident.value.tried.as_ref().is_none_or(|own| own.at < tried.at)
                    })
            });
        let healing = match open.filter_map(|other| other.value.repair()).find(covers) {
            Some(shared) => Healing { result: Healed::Repaired(Box::new(shared.clone())), trials: 0 },
            None => self.heal(run, &|line| tracing::debug!("{}: {line}", run.skill)).await?,
        };
        tracing::info!(
            "{}: {}{}",
            run.skill,
            healing.result.name().replace('_', " "),
            healing.result.reason().map(|why| format!(": {why}")).unwrap_or_default()
        );
        self.amend(&incident.id, |incident| {
            incident.record_repair(signature, healing.result.clone(), clock::now())
        })
        .await?;
        Ok(true)
    }

    /// Notes in the skill's incident a repair that a command found.
    pub(super) async fn adopt(&self, checked: &Checked, result: &Healed) -> Result<Option<String>, Error> {
        let Some(incident) = self.incident_of(&checked.run.skill).await? else { return Ok(None) };
        self.amend(&incident.id, |incident| {
            incident.record_repair(&checked.trace.signature, result.clone(), clock::now())
        })
        .await?;
        Ok(Some(incident.id))
    }
}
