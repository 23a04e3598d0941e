//! From a draft that passes to a proven repair, whoever found the draft.

use super::draft::{Change, Draft, Link};
use super::lab::{Rejection, TrialRunner};
use super::proof::{prove, rules};
use super::rewrite::{read_back, write_out};
use super::trial::{Ending, Pace};
use super::{Job, Patient, guide};
use crate::outcome::{Aim, Repair, StepChange};
use crate::secret::Scrubbed;
use crate::skills::Skill;

pub async fn proven(
    lab: &TrialRunner<'_>,
    job: &Job<'_>,
    draft: Draft,
) -> Result<Repair, Rejection> {
    let skill = job.patient.skill;
    let links = draft.links(skill);
    let rewrites = write_out(skill, &links)?;
    if rewrites.is_empty() {
        return Err(Rejection::recovered());
    }
    let proof = prove(lab, job, &rewrites).await?;
    let guides = rewrites
        .iter()
        .filter_map(|rewrite| guide::in_step(&rewrite.owner, skill, &links));
    Ok(Repair {
        aim: Aim::Repair,
        skill: if let [only] = &rewrites[..] {
            only.owner.id.clone()
        } else {
            skill.id().to_owned()
        },
        changes: rewrites
            .iter()
            .map(|rewrite| rewrite.change.clone())
            .chain(guides)
            .collect(),
        steps: Scrubbed::new(&account(skill, &draft)),
        proof: Scrubbed::new(&proof),
        study: None,
    })
}

/// What can be told with no trial. It gives the steps as they would load.
pub fn check_rules(skill: &Skill, draft: &Draft) -> Result<Vec<Link>, String> {
    let rewrites = write_out(skill, &draft.links(skill))?;
    let links = read_back(skill, &rewrites)?;
    rules::check(skill, &links, &rewrites).map(|()| links)
}

/// A trial of each case. A text would take a model to try, so it is taken on trust.
pub async fn still_passes(
    lab: &TrialRunner<'_>,
    skill: &Skill,
    repair: &Repair,
) -> Result<bool, Rejection> {
    let texts = repair
        .changes
        .iter()
        .map(|change| (change.path.as_str(), change.after.as_str()));
    let Ok(mended) = skill.with_routes(texts) else {
        return Ok(false);
    };
    let (patient, links) = (
        Patient {
            skill: &mended,
            baseline: None,
        },
        Draft::default().links(&mended),
    );
    for case in (0..mended.contract().checked_cases().len()).filter(|_| !repair.proof.of_text) {
        // As with a check, a failure must be confirmed, and one of the site's says nothing of the route.
        let trial = || lab.run(patient, case, &links, Pace::AsWritten);
        if matches!(trial().await?, Ending::Stuck { .. })
            && matches!(trial().await?, Ending::Stuck { .. })
        {
            return Ok(false);
        }
    }
    Ok(true)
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
        let [before, after] = [before, after].map(|steps| {
            joined(
                steps
                    .into_iter()
                    .flatten()
                    .map(|step| step.describe())
                    .collect(),
            )
        });
        StepChange {
            before,
            after,
            why: amendment.why.clone(),
        }
    });
    told.collect()
}
