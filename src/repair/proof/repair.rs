//! The proof of a repair: the new route passes every case while the old one still fails, and no
//! skill that shares the route is broken by it.

use super::rules;
use super::trials::{
    REQUIRED_PASSES, check_contract_can_fail, prove_irreversible_step, readings, require_pass,
};
use crate::outcome::{Aim, FileChange, Proof, Repair, StepChange};
use crate::repair::candidate::{Candidate, CandidateStep, Edit, Operation, unedited_steps};
use crate::repair::job::Job;
use crate::repair::rejection::Rejection;
use crate::repair::subject::{RenderedFile, Subject};
use crate::repair::trials::{SkillUnderTest, TrialMode, TrialOutcome};
use crate::secret::Scrubbed;
use crate::skills::Skill;

/// How many trials in a row an earlier repair must fail. As in a check, a failure is confirmed.
const FAILURES_TO_CONFIRM: usize = 2;

/// Turns a candidate that passes into a proven repair, whoever found the candidate.
pub async fn prove_repair(job: &Job<'_>, candidate: &Candidate) -> Result<Repair, Rejection> {
    let skill = job.skill();
    let steps = candidate.steps(skill);
    let files = job.subject().render(&steps)?;
    if files.is_empty() {
        return Err(Rejection::Recovered);
    }

    let proof = prove_files(job, &files).await?;

    let repaired_skill = match files.as_slice() {
        [only] => only.owner.id.as_str(),
        _ => skill.id(),
    };
    let mut changes: Vec<FileChange> = files.iter().map(|file| file.change.clone()).collect();
    changes.extend(job.subject().render_documentation(&steps, &files));
    let step_changes: Vec<StepChange> = candidate
        .edits
        .iter()
        .map(|edit| describe_edit(skill, edit))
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

/// Returns whether an earlier repair still passes one trial of each case.
pub async fn still_passes(job: &Job<'_>, repair: &Repair) -> Result<bool, Rejection> {
    let Ok(repaired) = job.subject().load_skill(&repair.changes) else {
        return Ok(false);
    };
    // It would take a model to try a changed text, so that is taken on trust.
    if repair.proof.of_text {
        return Ok(true);
    }

    let under_test = SkillUnderTest::without_baseline(&repaired);
    for case in 0..repaired.contract().checked_cases().len() {
        if has_confirmed_failure(job, under_test, case).await? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Only a trial that gets stuck counts, as a failure of the site says nothing about the route.
async fn has_confirmed_failure(
    job: &Job<'_>,
    under_test: SkillUnderTest<'_>,
    case: usize,
) -> Result<bool, Rejection> {
    for _ in 0..FAILURES_TO_CONFIRM {
        let outcome = job.runner.run_as_written(under_test, case).await?;
        if !matches!(outcome, TrialOutcome::Stuck(_)) {
            return Ok(false);
        }
    }
    Ok(true)
}

async fn prove_files(job: &Job<'_>, files: &[RenderedFile]) -> Result<Proof, Rejection> {
    let under_test = job.under_test();
    let steps = load_and_check(job.subject(), files)?;

    // A new route of one step is its own first page, so the contract is tried on the old route's.
    if steps.len() > 1 {
        check_contract_can_fail(job, under_test, &steps).await?;
    } else {
        check_contract_can_fail(job, under_test, &unedited_steps(job.skill())).await?;
    }

    let mut proof = run_rounds(job, &steps).await?;
    prove_related_skills(job, files, &mut proof).await?;
    prove_irreversible_step(job, under_test, &steps, &mut proof).await?;

    if let Some(failure) = job.runner.first_failed_cleanup() {
        let caveat = format!("The cleanup fails, and this does not fix it: {failure}.");
        proof.caveats.push(caveat);
    }
    if under_test.baseline.is_none() {
        let caveat = "There was no baseline, so the repair rests on the route's own words, and \
                      values could not be compared.";
        proof.caveats.push(caveat.to_owned());
    }
    Ok(proof)
}

/// Runs the new route on every case and then the old route, several times over.
async fn run_rounds(job: &Job<'_>, steps: &[CandidateStep]) -> Result<Proof, Rejection> {
    let under_test = job.under_test();
    let mut proof = Proof {
        cases: job.skill().contract().all_cases().len(),
        ..Proof::default()
    };

    for round in 1..=REQUIRED_PASSES {
        job.report_progress(&format!("proving: round {round} of {REQUIRED_PASSES}"));
        for case in 0..proof.cases {
            let outputs = require_pass(job, under_test, case, steps, TrialMode::Preview).await?;
            proof.passed += 1;
            if case == 0 {
                proof.readings = readings(under_test.baseline, &outputs);
            }
        }

        match job
            .runner
            .run_as_written(under_test, job.request.case)
            .await?
        {
            TrialOutcome::Stuck(_) => proof.old_failures += 1,
            TrialOutcome::Passed(_) => return Err(Rejection::Recovered),
            TrialOutcome::Rejected(reason) => return Err(Rejection::OldRouteNotRetried(reason)),
        }
    }
    Ok(proof)
}

/// Proves each other skill that the changed files affect, or adds a caveat if it may not be tried.
async fn prove_related_skills(
    job: &Job<'_>,
    files: &[RenderedFile],
    proof: &mut Proof,
) -> Result<(), Rejection> {
    for &related in &job.context.related {
        if is_affected(related.skill(), files) {
            prove_related_skill(job, related, files, proof)
                .await
                .map_err(|rejection| Rejection::RelatedSkill(Box::new(rejection)))?;
        }
    }

    for suspended in &job.context.suspended {
        if is_affected(suspended, files) {
            proof.caveats.push(format!(
                "{} uses the changed route too, and was not tried, as it is paused, quiet or held.",
                suspended.id()
            ));
        }
    }
    Ok(())
}

fn is_affected(skill: &Skill, files: &[RenderedFile]) -> bool {
    let mut owners = files.iter().map(|file| &file.owner.id);
    owners.any(|owner| owner == skill.id() || skill.used.contains_key(owner))
}

/// Requires another user of a changed route to pass, or at least to get further than it does today,
/// up to a break of its own.
async fn prove_related_skill(
    job: &Job<'_>,
    related: &dyn Subject,
    files: &[RenderedFile],
    proof: &mut Proof,
) -> Result<(), Rejection> {
    let under_test = SkillUnderTest::of(related);
    let id = related.skill().id();
    let steps = related.load_steps(files)?;
    job.report_progress(&format!("proving: {id} uses the changed route"));

    if let Some(broken) = find_own_break(job, under_test, &steps, files).await? {
        // A caveat may be published, so it names the step and quotes no page.
        proof.caveats.push(format!(
            "{id} gets through the changed route too, and then fails in its own, at `{}`.",
            broken.step()
        ));
        return Ok(());
    }

    for _ in 0..REQUIRED_PASSES {
        for case in 0..related.skill().contract().all_cases().len() {
            require_pass(job, under_test, case, &steps, TrialMode::Preview).await?;
        }
    }
    proof.also_proven.push(id.to_owned());
    Ok(())
}

/// Returns the step at which a skill fails with the changed files, if that step is outside them
/// and later than the one at which it fails today.
async fn find_own_break<'a>(
    job: &Job<'_>,
    under_test: SkillUnderTest<'_>,
    steps: &'a [CandidateStep],
    files: &[RenderedFile],
) -> Result<Option<&'a CandidateStep>, Rejection> {
    let outcome = job
        .runner
        .run(under_test, 0, steps, TrialMode::Preview)
        .await?;
    let TrialOutcome::Stuck(with_change) = outcome else {
        return Ok(None);
    };
    let TrialOutcome::Stuck(today) = job.runner.run_as_written(under_test, 0).await? else {
        return Ok(None);
    };
    let Some(step) = steps.get(with_change.position) else {
        return Ok(None);
    };

    let got_further = step.origin.is_some_and(|origin| origin > today.position);
    let owner = &step.planned.owner.id;
    let is_in_changed_file = files.iter().any(|file| file.owner.id == *owner);
    Ok((got_further && !is_in_changed_file).then_some(step))
}

/// Describes an edit for the person who reviews the repair.
fn describe_edit(skill: &Skill, edit: &Edit) -> StepChange {
    let describe_old = |origin: &usize| skill.steps[*origin].step.describe();
    let mut before = Vec::new();
    let mut after = Vec::new();

    for operation in &edit.operations {
        match operation {
            Operation::Replace(origin, step) => {
                before.push(describe_old(origin));
                after.push(step.describe());
            }
            Operation::Insert { step, .. } => after.push(step.describe()),
            Operation::Remove(origin) => before.push(describe_old(origin)),
            Operation::Move { .. } => {}
        }
    }

    let join = |steps: Vec<String>| (!steps.is_empty()).then(|| steps.join("; "));
    StepChange {
        before: join(before),
        after: join(after),
        why: edit.explanation.clone(),
    }
}
