//! The proof of a first route or a better one. No old route must fail, and the change need not be small or go a visitor's way.

use super::measure::same_outputs;
use super::rules;
use super::trials::{ROUNDS, contract_can_fail, last_trial, passes, readings};
use crate::outcome::{Aim, Proof};
use crate::repair::draft::Draft;
use crate::repair::lab::{Rejection, TrialRunner};
use crate::repair::trial::{Ending, Pace};
use crate::repair::{Job, Patient};
use crate::skills::{Action, Mode, Skill, Step};
use crate::template::Template;

/// `new` is the skill as it would load with the new route.
pub async fn prove_improvement(
    lab: &TrialRunner<'_>,
    job: &Job<'_>,
    new: &Skill,
) -> Result<Proof, Rejection> {
    let (old, candidate) = (
        job.patient,
        Patient {
            skill: new,
            baseline: None,
        },
    );
    let (old_links, links) = (
        Draft::default().links(old.skill),
        Draft::default().links(new),
    );
    let mut proof = Proof {
        cases: new.contract().every_case().len(),
        caveats: rules::check_improvement(old.skill, new)?,
        ..Proof::default()
    };
    let is_drafting = job
        .model_help
        .as_ref()
        .is_some_and(|model_help| model_help.is_drafting);
    if !is_drafting || new.outputs().is_empty() {
        front_page_fails(lab, old.skill).await?;
    }
    let mut pairs = vec![Vec::new(); proof.cases];
    for round in 1..=ROUNDS {
        (lab.progress)(&format!("proving: round {round} of {ROUNDS}"));
        for (case, pairs) in pairs.iter_mut().enumerate() {
            let outputs = passes(lab, candidate, case, &links, Pace::Preview).await?;
            proof.passed += 1;
            if case == 0 {
                proof.readings = readings(old, &outputs);
            }
            if job.aim != Aim::Learn
                && let Ending::Passed(before) =
                    lab.run(old, case, &old_links, Pace::AsWritten).await?
            {
                pairs.push((before, outputs));
            }
        }
    }
    pairs
        .iter()
        .try_for_each(|pairs| same_outputs(old.skill, new, pairs))?;
    for (name, before) in pairs[0].iter().take(1).flat_map(|(before, _)| before) {
        if before.is_string() && !pairs[0][0].1[name].is_string() {
            proof.caveats.push(format!(
                "`{name}` was text, and now has the type that the site's JSON gives it."
            ));
        }
    }
    last_trial(lab, job, candidate, &links, &mut proof).await?;
    if old.skill.needs_browser() && !new.needs_browser() {
        proof.caveats.push(
            "The new route calls the site's API and opens no page, so a check no longer tests the page."
                .into(),
        );
    }
    match new.mode() {
        Mode::Route => {}
        Mode::Command => proof
            .caveats
            .push("The route runs once `command` is taken out of check.yaml.".into()),
        Mode::Agent => proof
            .caveats
            .push("The route runs once `mode: agent` is taken out of check.yaml.".into()),
    }
    Ok(proof)
}

/// Whether the contract is too weak, tried on the front page of its site.
pub async fn front_page_fails(lab: &TrialRunner<'_>, skill: &Skill) -> Result<(), Rejection> {
    if skill.contract().outputs().next().is_some() {
        return Ok(());
    }
    let front_page = skill.with_steps(&[Step::from(Action::Open(Template::default()))]);
    contract_can_fail(
        lab,
        Patient {
            skill: &front_page,
            baseline: None,
        },
        &Draft::default().links(&front_page),
    )
    .await
}
