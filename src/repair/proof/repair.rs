//! The proof of a repair: the new route passes every case while the old one still fails, and no
//! skill that shares the route is broken by it.

use std::collections::BTreeMap;

use super::description::describe_edit;
use super::related::prove_related_skills;
use super::rules;
use super::trials::{
    REQUIRED_PASSES, check_contract_can_fail, prove_irreversible_step, readings, require_pass,
};
use crate::outcome::{Aim, FileChange, Proof, Repair, StepChange};
use crate::repair::candidate::{
    Candidate, CandidateStep, have_same_steps, route_length, unedited_steps,
};
use crate::repair::job::Job;
use crate::repair::judge::Witness;
use crate::repair::rejection::{Rejection, TrialRejection};
use crate::repair::subject::{RenderedFile, Subject};
use crate::repair::trials::{TrialMode, TrialOutcome};
use crate::secret::Scrubbed;

/// The witness of each changed step, by the origin of its old step.
type Witnesses = BTreeMap<usize, Witness>;

/// Turns a candidate that passes into a proven repair, whoever found the candidate.
pub async fn prove_repair(job: &Job<'_>, candidate: &Candidate) -> Result<Repair, Rejection> {
    let skill = job.skill();
    let steps = candidate.steps(skill);
    let files = job.subject().render(&steps)?;
    if files.is_empty() {
        return Err(Rejection::Recovered);
    }

    let (proof, witnesses) = prove_files(job, &files).await?;

    let repaired_skill = match files.as_slice() {
        [only] => only.owner.id.as_str(),
        _ => skill.id(),
    };
    let mut changes: Vec<FileChange> = files.iter().map(|file| file.change.clone()).collect();
    changes.extend(job.subject().render_documentation(&steps, &files));
    let step_changes: Vec<StepChange> = candidate
        .edits
        .iter()
        .map(|edit| describe_edit(skill, edit, Some(&witnesses)))
        .collect();

    Ok(Repair {
        aim: Aim::Repair,
        skill: repaired_skill.to_owned(),
        changes,
        steps: Scrubbed::new(&step_changes),
        proof: Scrubbed::new(&proof),
        study: None,
    })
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
) -> Result<(Proof, Witnesses), Rejection> {
    let under_test = job.under_test();
    let steps = load_and_check(job.subject(), files)?;

    // A new route of one step is its own first page, so the contract is tried on the old route's.
    if route_length(&steps) > 1 {
        check_contract_can_fail(job, under_test, &steps).await?;
    } else {
        check_contract_can_fail(job, under_test, &unedited_steps(job.skill())).await?;
    }

    let (mut proof, witnesses) = run_rounds(job, &steps).await?;
    prove_related_skills(job, files, &steps, &mut proof).await?;
    prove_irreversible_step(job, under_test, &steps, &mut proof).await?;

    if let Some(failure) = job.runner.first_failed_cleanup() {
        let caveat = format!("The cleanup fails, and this does not fix it: {failure}.");
        proof.caveats.push(caveat);
    }
    if under_test.baseline.is_none() {
        let caveat = "There was no baseline, so the repair rests on the route's own words, and \
                      values could not be compared.";
        proof.caveats.push(caveat.to_owned());
    } else if witnesses
        .values()
        .any(|witness| *witness == Witness::NotRecorded)
    {
        let caveat =
            "A changed step is not in the baseline, so only the contract shows that it is right.";
        proof.caveats.push(caveat.to_owned());
    }
    Ok((proof, witnesses))
}

/// Runs the new route on every case and then the old route, several times over.
async fn run_rounds(
    job: &Job<'_>,
    steps: &[CandidateStep],
) -> Result<(Proof, Witnesses), Rejection> {
    let under_test = job.under_test();
    let control = control_steps(job, steps);
    let mut witnesses = Witnesses::new();
    let mut proof = Proof {
        cases: job.skill().contract().all_cases().len(),
        of_test: job.skill().steps_are_calls,
        ..Proof::default()
    };

    for round in 1..=REQUIRED_PASSES {
        job.report_progress(&format!("proving: round {round} of {REQUIRED_PASSES}"));
        for case in 0..proof.cases {
            let pass = require_pass(job, under_test, case, steps, TrialMode::Preview).await?;
            proof.passed += 1;
            if case == 0 {
                proof.readings = readings(under_test.baseline, &pass.outputs);
                witnesses = pass.witnesses;
            }
        }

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
    Ok((proof, witnesses))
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
