//! The proof of a repair: the new route passes every case while the old one still fails, and no
//! skill that shares the route is broken by it.

use std::collections::BTreeMap;

use super::description::{describe_edit, join_changes_of_one_locator};
use super::related::prove_related_skills;
use super::rules;
use super::trials::{
    REQUIRED_PASSES, check_contract_can_fail, prove_irreversible_step, readings, require_pass,
};
use crate::outcome::evidence_files::element_picture;
use crate::outcome::{Aim, FileChange, Picture, Proof, Repair, StepChange};
use crate::repair::candidate::{
    Candidate, CandidateStep, have_same_steps, route_length, unedited_steps,
};
use crate::repair::job::Job;
use crate::repair::judge::Witness;
use crate::repair::rejection::{Rejection, TrialRejection};
use crate::repair::subject::{RenderedFile, Subject};
use crate::repair::trials::{TrialMode, TrialOutcome};
use crate::secret::Scrubbed;

/// What a passing trial has shown of each changed step, by the origin of its old step.
#[derive(Default)]
struct StepEvidence {
    witnesses: BTreeMap<usize, Witness>,
    pictures: BTreeMap<usize, Vec<u8>>,
}

/// Turns a candidate that passes into a proven repair, whoever found the candidate.
pub async fn prove_repair(job: &Job<'_>, candidate: &Candidate) -> Result<Repair, Rejection> {
    let skill = job.skill();
    let steps = candidate.steps(skill);
    let files = job.subject().render(&steps)?;
    if files.is_empty() {
        return Err(Rejection::Recovered);
    }

    let (proof, evidence) = prove_files(job, &files).await?;

    let repaired_skill = match files.as_slice() {
        [only] => only.owner.id.as_str(),
        _ => skill.id(),
    };
    let mut changes: Vec<FileChange> = files.iter().map(|file| file.change.clone()).collect();
    changes.extend(job.subject().render_documentation(&steps, &files));
    let mut step_changes: Vec<StepChange> = candidate
        .edits
        .iter()
        .map(|edit| describe_edit(skill, edit, Some(&evidence.witnesses)))
        .collect();
    if skill.steps_are_calls {
        step_changes = join_changes_of_one_locator(step_changes);
    }
    *job.pictures.lock() = name_pictures(&mut step_changes, evidence.pictures);

    Ok(Repair {
        aim: Aim::Repair,
        skill: repaired_skill.to_owned(),
        changes,
        steps: Scrubbed::new(&step_changes),
        proof: Scrubbed::new(&proof),
        study: None,
    })
}

/// Notes in each step's change the picture of its new element, and returns those pictures.
fn name_pictures(
    steps: &mut [StepChange],
    mut by_origin: BTreeMap<usize, Vec<u8>>,
) -> Vec<Picture> {
    let mut pictures = Vec::new();
    for step in steps {
        if let Some((origin, png)) = step
            .position
            .and_then(|origin| by_origin.remove_entry(&origin))
        {
            let name = format!("new-{}", element_picture(origin));
            step.new_picture = Some(name.clone());
            pictures.push(Picture { name, png });
        }
    }
    pictures
}

/// Checks the rules that need no trial, and returns the candidate's steps as they would load.
pub fn checked_steps(
    subject: &dyn Subject,
    candidate: &Candidate,
) -> Result<Vec<CandidateStep>, Rejection> {
    let files = subject.render(&candidate.steps(subject.skill()))?;
    load_and_check(subject, &files)
}

fn load_and_check(
    subject: &dyn Subject,
    files: &[RenderedFile],
) -> Result<Vec<CandidateStep>, Rejection> {
    let steps = subject.load_steps(files)?;
    rules::check_repair(subject.skill(), &steps, files)?;
    Ok(steps)
}

async fn prove_files(
    job: &Job<'_>,
    files: &[RenderedFile],
) -> Result<(Proof, StepEvidence), Rejection> {
    let under_test = job.under_test();
    let steps = load_and_check(job.subject(), files)?;

    // A new route of one step is its own first page, so the contract is tried on the old route's.
    if route_length(&steps) > 1 {
        check_contract_can_fail(job, under_test, &steps).await?;
    } else {
        check_contract_can_fail(job, under_test, &unedited_steps(job.skill())).await?;
    }

    let proven_fix = job.request.shared_fix.filter(|fix| fix.is_proven_here);
    let (mut proof, evidence) = match proven_fix {
        Some(fix) => run_one_round(job, &steps, &fix.skill).await?,
        None => run_rounds(job, &steps).await?,
    };

    let is_in_fix =
        |file: &RenderedFile| proven_fix.is_some_and(|fix| fix.changes.contains(&file.change));
    if !files.iter().all(is_in_fix) {
        prove_related_skills(job, files, &steps, &mut proof).await?;
    }
    prove_irreversible_step(job, under_test, &steps, &mut proof).await?;

    if let Some(failure) = job.runner.first_failed_cleanup() {
        let caveat = format!("The cleanup fails, and this does not fix it: {failure}.");
        proof.caveats.push(caveat);
    }
    if under_test.baseline.is_none() {
        let caveat = "There was no baseline, so the repair rests on the route's own words, and \
                      values could not be compared.";
        proof.caveats.push(caveat.to_owned());
    } else if evidence
        .witnesses
        .values()
        .any(|witness| *witness == Witness::NotRecorded)
    {
        let caveat =
            "A changed step is not in the baseline, so only the contract shows that it is right.";
        proof.caveats.push(caveat.to_owned());
    }
    Ok((proof, evidence))
}

/// Runs the new route on every case and then the old route, several times over.
async fn run_rounds(
    job: &Job<'_>,
    steps: &[CandidateStep],
) -> Result<(Proof, StepEvidence), Rejection> {
    let control = control_steps(job, steps);
    let mut evidence = StepEvidence::default();
    let mut proof = empty_proof(job);

    for round in 1..=REQUIRED_PASSES {
        job.report_progress(&format!("proving: round {round} of {REQUIRED_PASSES}"));
        let mode = if round == REQUIRED_PASSES {
            TrialMode::Pictured
        } else {
            TrialMode::Preview
        };
        evidence = pass_each_case(job, steps, mode, &mut proof).await?;

        if let Some(control) = &control {
            require_failure(job, control).await?;
            proof.old_failures += 1;
        }
    }

    if control.is_none() {
        let caveat = "Only the cleanup changes. The old one was not tried again, as each failure of \
                      it may leave a record on the site.";
        proof.caveats.push(caveat.to_owned());
    }
    Ok((proof, evidence))
}

/// Runs each case once, with a change that has had all its rounds for the skill `proven_for`.
async fn run_one_round(
    job: &Job<'_>,
    steps: &[CandidateStep],
    proven_for: &str,
) -> Result<(Proof, StepEvidence), Rejection> {
    let mut proof = empty_proof(job);
    proof.shared_with = Some(proven_for.to_owned());
    let evidence = pass_each_case(job, steps, TrialMode::Preview, &mut proof).await?;
    Ok((proof, evidence))
}

fn empty_proof(job: &Job<'_>) -> Proof {
    Proof {
        cases: job.skill().contract().all_cases().len(),
        of_test: job.skill().steps_are_calls,
        ..Proof::default()
    }
}

/// Requires a pass of each case. Returns what the first has shown, which runs in `first_mode`.
async fn pass_each_case(
    job: &Job<'_>,
    steps: &[CandidateStep],
    first_mode: TrialMode,
    proof: &mut Proof,
) -> Result<StepEvidence, Rejection> {
    let under_test = job.under_test();
    let first = require_pass(job, under_test, 0, steps, first_mode).await?;
    for case in 1..proof.cases {
        require_pass(job, under_test, case, steps, TrialMode::Preview).await?;
    }

    proof.passed += proof.cases;
    proof.readings = readings(under_test.baseline, &first.outputs);
    Ok(StepEvidence {
        witnesses: first.witnesses,
        pictures: first.pictures,
    })
}

/// Returns the old route with the new cleanup, or `None` if only the cleanup changes.
fn control_steps(job: &Job<'_>, steps: &[CandidateStep]) -> Option<Vec<CandidateStep>> {
    let (route, cleanup) = steps.split_at(route_length(steps));
    let mut control = unedited_steps(job.skill());
    control.truncate(job.skill().steps.len());
    if have_same_steps(&control, route) && !job.skill().steps_are_calls {
        return None;
    }

    control.extend_from_slice(cleanup);
    Some(control)
}

/// Requires the old route to fail still. To be stopped by the guard is to fail.
async fn require_failure(job: &Job<'_>, control: &[CandidateStep]) -> Result<(), Rejection> {
    let trial = job.runner.run(
        job.under_test(),
        job.request.case,
        control,
        TrialMode::Control,
    );
    match trial.await? {
        TrialOutcome::Passed(_) => Err(Rejection::Recovered),
        TrialOutcome::Rejected(outage @ TrialRejection::SiteDown { .. }) => {
            Err(Rejection::OldRouteNotRetried(outage))
        }
        TrialOutcome::Stuck(_) | TrialOutcome::Rejected(_) => Ok(()),
    }
}
