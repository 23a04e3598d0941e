//! A route that somebody else wrote for a broken skill. It becomes amendments to the old one, and gets the same proof.

use super::lab::{Rejection, TrialRunner};
use super::learning::alignment;
use super::proof::passes;
use super::rewrite::write_out;
use super::trial::Pace;
use super::{Job, repair, search};
use crate::agent::{RecordedStep, review};
use crate::outcome::{Proof, Repair};
use crate::runner::{Fault, Site};
use crate::secret::Scrubbed;
use crate::skills::{Action, Skill, Step};

#[derive(Clone, Copy)]
pub struct Submitted<'a> {
    /// With the new route.
    pub skill: &'a Skill,
    /// Whether its author may change the route of the skill with this id.
    pub may_change: &'a (dyn Fn(&str) -> bool + Sync),
}

pub async fn proven(
    lab: &TrialRunner<'_>,
    job: &Job<'_>,
    Submitted {
        skill: candidate,
        may_change,
    }: Submitted<'_>,
) -> Result<Repair, Rejection> {
    let skill = job.patient.skill;
    let old: Vec<&Step> = skill.steps.iter().map(|planned| &planned.step).collect();
    let deeds: Vec<RecordedStep> = candidate
        .steps
        .iter()
        .map(|planned| planned.step.clone().into())
        .collect();
    let scope = skill
        .scope(&job.run_context.vault, &skill.contract().every_case()[0])
        .map_err(Fault::from)?;
    let site = Site::of(skill, &scope).map_err(Fault::from)?;
    let known: Vec<String> = old.iter().map(|step| step.describe()).collect();
    for step in deeds
        .iter()
        .map(|deed| &deed.step)
        .filter(|step| old.iter().all(|was| was.action != step.action))
    {
        let objection = review::by_code(&step.describe(), &known.join("\n"), &site)
            .err()
            .map(|flaw| flaw.to_string());
        let leaks = step
            .action
            .templates()
            .iter()
            .any(|it| scope.holds_secret(it) && !step.action.enters(it));
        let flaw = objection
            .or_else(|| {
                matches!(step.action, Action::Eval { .. })
                    .then(|| "a repair brings no script".into())
            })
            .or_else(|| leaks.then(|| "a secret can only be typed into its field".into()));
        flaw.map_or(Ok(()), |flaw| {
            Err(Rejection::outright(format!(
                "`{step}` was ruled out: {flaw}"
            )))
        })?;
    }
    let draft = alignment::draft(&old, &deeds);
    if draft.0.is_empty() {
        return Err(Rejection::outright("its steps are those of the old route"));
    }
    if write_out(skill, &draft.links(skill))?
        .iter()
        .any(|rewrite| !may_change(&rewrite.owner.id))
    {
        return Err(Rejection::outright(
            "it would change a `use`d skill that is not offered here",
        ));
    }
    // It must pass as it was given. Only then is what it does not need taken out.
    passes(
        lab,
        job.patient,
        job.case,
        &repair::check_rules(skill, &draft)?,
        Pace::Preview,
    )
    .await?;
    let doubtful = if draft.0.len() > 1 { draft.0.len() } else { 0 };
    let repair = repair::proven(
        lab,
        job,
        search::cut_down(lab, job.patient, draft, doubtful).await?,
    )
    .await?;
    let proof = Proof {
        was_submitted: true,
        ..repair.proof.into_inner()
    };
    Ok(Repair {
        proof: Scrubbed::new(&proof),
        ..repair
    })
}
