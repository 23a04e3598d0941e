//! The trials that the proof of a repair and the proof of an improvement have in common.

use std::slice;

use serde_json::Value;

use crate::diagnostic::{quoted, text_of};
use crate::outcome::{OutputComparison, Outputs, Proof};
use crate::repair::candidate::CandidateStep;
use crate::repair::job::Job;
use crate::repair::rejection::{ProofFailure, Rejection};
use crate::repair::trials::{Pass, SkillUnderTest, StepFailure, TrialMode, TrialOutcome};
use crate::runner::Baseline;
use crate::skills::{Action, Expectation};

/// How many times a new route must pass each case.
pub const REQUIRED_PASSES: usize = 3;

/// Runs one trial. Anything but a pass is a rejection.
pub async fn require_pass(
    job: &Job<'_>,
    under_test: SkillUnderTest<'_>,
    case: usize,
    steps: &[CandidateStep],
    mode: TrialMode,
) -> Result<Pass, Rejection> {
    let outcome = match job.runner.run(under_test, case, steps, mode).await? {
        TrialOutcome::Passed(pass) => return Ok(pass),
        outcome => outcome,
    };

    let mut failure = proof_failure(outcome.message(), under_test, case, steps, mode);
    if let Rejection::ProofFailed(failure) = &mut failure {
        failure.finding = finding_of(&outcome, under_test, case, steps);
    }
    Err(failure)
}

/// Says for the teacher which trial failed. Of a holdout it names only the step, as any message
/// may show the holdout's inputs.
fn finding_of(
    outcome: &TrialOutcome,
    under_test: SkillUnderTest<'_>,
    case: usize,
    steps: &[CandidateStep],
) -> String {
    if case < under_test.skill.contract().checked_cases().len() {
        return format!("in case {case}: {}", outcome.message_for_model());
    }

    let place = match outcome {
        TrialOutcome::Stuck(stuck) if !matches!(stuck.failure, StepFailure::Contract(_)) => steps
            .get(stuck.position)
            .map(|step| format!("it stopped at `{}`", step.step())),
        TrialOutcome::Stuck(_) => Some(outcome.message_for_model()),
        _ => None,
    };
    let place = place.unwrap_or_else(|| "a step was ruled out".to_owned());
    format!("with inputs that you are not shown: {place}")
}

pub fn proof_failure(
    message: String,
    under_test: SkillUnderTest<'_>,
    case: usize,
    steps: &[CandidateStep],
    mode: TrialMode,
) -> Rejection {
    Rejection::ProofFailed(ProofFailure {
        change: describe_change(steps),
        skill: under_test.skill.id().to_owned(),
        case,
        was_committing: mode == TrialMode::Commit,
        message,
        finding: format!("in case {case}"),
    })
}

fn describe_change(steps: &[CandidateStep]) -> String {
    let changed: Vec<String> = steps
        .iter()
        .filter(|step| step.changed)
        .map(|step| format!("`{}`", step.step()))
        .collect();

    if changed.is_empty() {
        "the change".to_owned()
    } else {
        format!("the change to {}", changed.join(", "))
    }
}

/// Takes the route's irreversible step once, if it has one and may take it. Either way, a caveat
/// says what was done.
pub async fn prove_irreversible_step(
    job: &Job<'_>,
    under_test: SkillUnderTest<'_>,
    steps: &[CandidateStep],
    proof: &mut Proof,
) -> Result<(), Rejection> {
    let Some(irreversible) = steps
        .iter()
        .find(|step| step.step().irreversible && !step.is_cleanup)
    else {
        return Ok(());
    };
    let step = irreversible.step();

    if !job.request.may_commit || !under_test.skill.check_commits() {
        proof.caveats.push(format!(
            "`{step}` is irreversible, so the trials found it ready and stopped there. \
             What it does was not proven."
        ));
        return Ok(());
    }

    job.report_progress("proving: one last trial takes the irreversible step");
    require_pass(job, under_test, 0, steps, TrialMode::Commit).await?;
    proof.passed += 1;
    proof.caveats.push(format!(
        "`{step}` is irreversible. One last trial took it, as the contract allows; \
         the others stopped before it."
    ));
    Ok(())
}

/// Rejects a contract that already holds on the route's first page, as it would hold for any route.
pub async fn check_contract_can_fail(
    job: &Job<'_>,
    under_test: SkillUnderTest<'_>,
    steps: &[CandidateStep],
) -> Result<(), Rejection> {
    let Some(first) = steps.first() else {
        return Ok(());
    };
    let only_opens_page =
        matches!(first.step().action, Action::Open(_)) && !first.step().irreversible;

    // A contract that expects an output cannot hold before anything has been read.
    let contract = under_test.skill.contract();
    let expects_output = contract
        .expect
        .iter()
        .any(|expectation| matches!(**expectation, Expectation::Output(..)));

    // A test's assertions are among its steps, so they cannot be tried on the first page alone.
    if !only_opens_page || expects_output || under_test.skill.steps_are_calls {
        return Ok(());
    }

    let first_step = slice::from_ref(first);
    for case in 0..contract.all_cases().len() {
        let trial = job
            .runner
            .run(under_test, case, first_step, TrialMode::FirstStep);
        match trial.await? {
            TrialOutcome::Passed(_) => {}
            TrialOutcome::Stuck(_) => return Ok(()),
            TrialOutcome::Rejected(reason) => return Err(Rejection::FirstPageNotJudged(reason)),
        }
    }
    Err(Rejection::WeakContract)
}

/// Returns each output of the first case, beside its value in the baseline.
pub fn readings(baseline: Option<&Baseline>, outputs: &Outputs) -> Vec<OutputComparison> {
    let text = |value: &Value| quoted(&text_of(value)).trim_matches('"').to_owned();
    let recording = baseline.and_then(|baseline| baseline.cases.first());

    let mut readings = Vec::new();
    for (name, value) in outputs {
        let old_value = recording.and_then(|recording| recording.outputs.get(name));
        readings.push(OutputComparison {
            output: name.clone(),
            before: old_value.map(text),
            after: text(value),
        });
    }
    readings
}
