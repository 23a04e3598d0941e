//! The trials of the proof.

use serde_json::Value;

use super::rules;
use crate::diagnostic::{quoted, text_of};
use crate::outcome::{Cause, Outputs, Proof, Reading};
use crate::repair::draft::{Draft, Link};
use crate::repair::lab::{Rejection, TrialRunner};
use crate::repair::rewrite::{Rewrite, read_back};
use crate::repair::trial::{Ending, Pace};
use crate::repair::{Job, Patient};
use crate::skills::{Action, Expectation, Skill};

pub(super) const ROUNDS: usize = 3;

pub async fn prove<'a>(
    lab: &TrialRunner<'a>,
    job: &Job<'a>,
    rewrites: &[Rewrite],
) -> Result<Proof, Rejection> {
    let (patient, skill) = (job.patient, job.patient.skill);
    let (links, old) = (read_back(skill, rewrites)?, Draft::default().links(skill));
    rules::check(skill, &links, rewrites)?;
    contract_can_fail(lab, patient, if links.len() > 1 { &links } else { &old }).await?;

    let mut proof = Proof {
        cases: skill.contract().every_case().len(),
        ..Proof::default()
    };
    for round in 1..=ROUNDS {
        (lab.progress)(&format!("proving: round {round} of {ROUNDS}"));
        for case in 0..proof.cases {
            let outputs = passes(lab, patient, case, &links, Pace::Preview).await?;
            proof.passed += 1;
            if case == 0 {
                proof.readings = readings(patient, &outputs);
            }
        }
        match lab.run(patient, job.case, &old, Pace::AsWritten).await? {
            Ending::Passed(_) => return Err(Rejection::recovered()),
            Ending::Stuck { .. } => proof.old_failures += 1,
            Ending::Rejected(why) => {
                return Err(Rejection::outright(format!(
                    "the old route could not be tried again: {why}"
                )));
            }
        }
    }
    let is_affected = |other: &Skill| {
        rewrites
            .iter()
            .any(|it| it.owner.id == other.id() || other.used.contains_key(&it.owner.id))
    };
    for other in job.others.iter().filter(|other| is_affected(other.skill)) {
        // Another skill's refused sign-in says nothing of this one's credentials.
        let not_ours = |declined: Rejection| Rejection {
            cause: declined.cause.filter(|cause| *cause != Cause::Login),
            ..declined
        };
        prove_for(lab, *other, rewrites, &mut proof)
            .await
            .map_err(not_ours)?;
    }
    proof.caveats.extend(job.resting.iter().filter(|other| is_affected(other)).map(|other| {
        format!(
            "{} uses the changed route too, and was not tried, as it is paused, quiet or held.",
            other.id()
        )
    }));
    last_trial(lab, job, patient, &links, &mut proof).await?;
    proof.caveats.extend(
        lab.failed_cleanup
            .get()
            .map(|step| format!("The cleanup fails, and this does not mend it: {step}.")),
    );
    if patient.baseline.is_none() {
        proof.caveats.push("There was no baseline, so the repair rests on the route's own words, and values could not be compared.".into());
    }
    Ok(proof)
}

/// Takes the irreversible step once, if there is one and the contract allows it.
pub(super) async fn last_trial<'a>(
    lab: &TrialRunner<'a>,
    job: &Job<'a>,
    patient: Patient<'a>,
    links: &[Link],
    proof: &mut Proof,
) -> Result<(), Rejection> {
    if let Some(last) = links.iter().find(|link| link.step().irreversible) {
        let step = format!("`{}` is irreversible", last.step());
        proof.caveats.push(if job.may_commit && patient.skill.check_commits() {
            (lab.progress)("proving: one last trial takes the irreversible step");
            passes(lab, patient, 0, links, Pace::Commit).await?;
            proof.passed += 1;
            format!("{step}. One last trial took it, as the contract allows; the others stopped before it.")
        } else {
            format!("{step}, so the trials found it ready and stopped there. What it does was not proven.")
        });
    }
    Ok(())
}

pub async fn passes<'a>(
    lab: &TrialRunner<'a>,
    patient: Patient<'a>,
    case: usize,
    links: &[Link],
    pace: Pace,
) -> Result<Outputs, Rejection> {
    match lab.run(patient, case, links, pace).await? {
        Ending::Passed(outputs) => Ok(outputs),
        Ending::Stuck { message: why, .. } | Ending::Rejected(why) => {
            let changed: Vec<String> = links
                .iter()
                .filter(|link| link.changed)
                .map(|link| format!("`{}`", link.step()))
                .collect();
            let sent = if pace == Pace::Commit {
                ", in the trial that was to take the irreversible step"
            } else {
                ""
            };
            let route = if changed.is_empty() {
                "the route".into()
            } else {
                format!("a route with {}", changed.join(", "))
            };
            let reason = format!(
                "{route} failed its proof, in case {case} of {}{sent}: {why}",
                patient.skill.id()
            );
            // An irreversible step is taken once, whoever has another candidate.
            Err(Rejection {
                is_final: pace == Pace::Commit,
                ..reason.into()
            })
        }
    }
}

/// A contract that holds before anything has been done would hold for any route.
pub(super) async fn contract_can_fail<'a>(
    lab: &TrialRunner<'a>,
    patient: Patient<'a>,
    links: &[Link],
) -> Result<(), Rejection> {
    let contract = patient.skill.contract();
    let Some(first) = links.first().filter(|first| {
        matches!(first.step().action, Action::Open(_)) && !first.step().irreversible
    }) else {
        return Ok(());
    };
    if contract
        .expect
        .iter()
        .any(|expectation| matches!(**expectation, Expectation::Output(..)))
    {
        return Ok(());
    }
    for case in 0..contract.every_case().len() {
        match lab
            .run(patient, case, std::slice::from_ref(first), Pace::Opening)
            .await?
        {
            Ending::Passed(_) => {}
            Ending::Stuck { .. } => return Ok(()),
            Ending::Rejected(why) => {
                return Err(format!("the first page could not be judged: {why}").into());
            }
        }
    }
    Err(Rejection::outright(
        "the contract already holds on the first page, so it is too weak to prove a change: have it expect something that only the finished job shows",
    ))
}

/// Another user of a changed route must pass, or at least get further than it does today, up to a break of its own.
async fn prove_for<'a>(
    lab: &TrialRunner<'a>,
    other: Patient<'a>,
    rewrites: &[Rewrite],
    proof: &mut Proof,
) -> Result<(), Rejection> {
    let (id, links) = (other.skill.id(), read_back(other.skill, rewrites)?);
    (lab.progress)(&format!("proving: {id} uses the changed route"));
    if let Ending::Stuck { at, .. } = lab.run(other, 0, &links, Pace::Preview).await?
        && let Ending::Stuck { at: today, .. } = lab
            .run(
                other,
                0,
                &Draft::default().links(other.skill),
                Pace::AsWritten,
            )
            .await?
        && links.get(at).is_some_and(|link| {
            link.origin > Some(today)
                && rewrites
                    .iter()
                    .all(|it| it.owner.id != link.planned.owner.id)
        })
    {
        // A caveat may be published, so it names the step and quotes no page.
        let step = links[at].step();
        proof.caveats.push(format!(
            "{id} gets through the changed route too, and then fails in its own, at `{step}`."
        ));
        return Ok(());
    }
    for case in (0..ROUNDS).flat_map(|_| 0..other.skill.contract().every_case().len()) {
        passes(lab, other, case, &links, Pace::Preview).await?;
    }
    proof.also_proven.push(id.to_owned());
    Ok(())
}

pub(super) fn readings(patient: Patient, outputs: &Outputs) -> Vec<Reading> {
    let text = |value: &Value| quoted(&text_of(value)).trim_matches('"').to_owned();
    let before = patient.baseline.and_then(|baseline| baseline.cases.first());
    let reading = |(name, value): (&String, &Value)| Reading {
        output: name.clone(),
        before: before.and_then(|walk| walk.outputs.get(name)).map(text),
        after: text(value),
    };
    outputs.iter().map(reading).collect()
}
