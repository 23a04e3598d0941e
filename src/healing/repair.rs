//! From a failure to a proven repair, or to the reason why there is none.

use std::panic::AssertUnwindSafe;

use futures::FutureExt;

use super::draft::{Change, Draft};
use super::lab::{Declined, Lab};
use super::proof::prove;
use super::rewrite::write_out;
use super::{Budget, guide, search};
use crate::outcome::{Healed, Healing, Repair, Run, StepChange};
use crate::runner::{Baseline, Rig};
use crate::secret::{Scrubbed, scrub};
use crate::skills::Skill;

#[derive(Clone, Copy)]
pub struct Patient<'a> {
    pub skill: &'a Skill,
    pub baseline: Option<&'a Baseline>,
}

pub struct Job<'a> {
    pub rig: &'a Rig,
    pub patient: Patient<'a>,
    /// Skills that share a route with it, which a repair of that route must not break.
    pub others: Vec<Patient<'a>>,
    pub failure: &'a Run,
    pub budget: &'a Budget,
    pub progress: &'a (dyn Fn(&str) + Sync),
}

pub async fn repair(job: Job<'_>) -> Healing {
    let (lab, time) = (Lab::new(job.rig, job.progress), job.budget.time());
    // Search meets pages that nobody foresaw. A bug in it must not take the daemon, and the alert, with it.
    let work = AssertUnwindSafe(search_and_prove(&lab, &job)).catch_unwind();
    let result = match tokio::time::timeout(time.0, work).await {
        Ok(Ok(Ok(repair))) => Healed::Repaired(Box::new(repair)),
        Ok(Ok(Err(Declined(reason)))) => Healed::NotRepaired(scrub(reason)),
        Ok(Err(_)) => Healed::NotRepaired(scrub("the search met a bug of ours, which the log names")),
        Err(_) => Healed::NotRepaired(scrub(format!(
            "it used up the {time} that `budget` allows, in {} trials",
            lab.trials()
        ))),
    };
    Healing { result, trials: lab.trials() }
}

async fn search_and_prove<'a>(lab: &Lab<'a>, job: &Job<'a>) -> Result<Repair, Declined> {
    let skill = job.patient.skill;
    let draft = search::cut_down(lab, job.patient, search::search(lab, job.patient).await?).await?;
    let links = draft.links(skill);
    let rewrites = write_out(skill, &links)?;
    let proof = prove(lab, job, &rewrites).await?;
    let guides = rewrites.iter().filter_map(|rewrite| guide::in_step(&rewrite.owner, skill, &links));
    Ok(Repair {
        skill: if let [only] = &rewrites[..] { only.owner.id.clone() } else { skill.id().to_owned() },
        changes: rewrites.iter().map(|rewrite| rewrite.change.clone()).chain(guides).collect(),
        steps: Scrubbed::new(&account(skill, &draft)),
        proof: Scrubbed::new(&proof),
    })
}

fn account(skill: &Skill, draft: &Draft) -> Vec<StepChange> {
    let joined = |steps: Vec<String>| Some(steps.join("; ")).filter(|text| !text.is_empty());
    let told = draft.0.iter().map(|amendment| {
        let sides = amendment.changes.iter().map(|change| match change {
            Change::Replace(origin, step) => (Some(&skill.steps[*origin].step), Some(step)),
            Change::Insert { step, .. } => (None, Some(step)),
            Change::Drop(origin) => (Some(&skill.steps[*origin].step), None),
            Change::Move { .. } => (None, None),
        });
        let (before, after): (Vec<_>, Vec<_>) = sides.unzip();
        let [before, after] = [before, after]
            .map(|steps| joined(steps.into_iter().flatten().map(|step| step.describe()).collect()));
        StepChange { before, after, why: amendment.why.clone() }
    });
    told.collect()
}
