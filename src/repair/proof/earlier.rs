//! Tries a repair again that was proven before.

use crate::outcome::Repair;
use crate::repair::alignment::candidate_between;
use crate::repair::candidate::CandidateStep;
use crate::repair::job::Job;
use crate::repair::rejection::{Rejection, TrialRejection};
use crate::repair::trials::{StepFailure, TrialMode, TrialOutcome};

/// How many trials in a row an earlier repair must fail. As in a check, a failure is confirmed.
const FAILURES_TO_CONFIRM: usize = 2;

/// Returns whether an earlier repair still passes one trial of each case, under the guard.
pub async fn still_passes(job: &Job<'_>, repair: &Repair) -> Result<bool, Rejection> {
    let Ok(repaired) = job.subject().load_skill(&repair.changes) else {
        return Ok(false);
    };
    // It would take a model to try a changed text, so that is taken on trust.
    if repair.proof.of_text {
        return Ok(true);
    }

    let steps = candidate_between(job.skill(), &repaired).steps(job.skill());
    for case in 0..repaired.contract().checked_cases().len() {
        if has_confirmed_failure(job, repair, &steps, case).await? {
            return Ok(false);
        }
    }
    Ok(true)
}

async fn has_confirmed_failure(
    job: &Job<'_>,
    repair: &Repair,
    steps: &[CandidateStep],
    case: usize,
) -> Result<bool, Rejection> {
    for _ in 0..FAILURES_TO_CONFIRM {
        let outcome = job
            .runner
            .run(job.under_test(), case, steps, TrialMode::Preview)
            .await?;
        if !speaks_against(repair, &outcome) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Neither missing evidence nor a failure of the site says anything about the route.
fn speaks_against(repair: &Repair, outcome: &TrialOutcome) -> bool {
    match outcome {
        TrialOutcome::Passed(_) | TrialOutcome::Rejected(TrialRejection::SiteDown { .. }) => false,
        // The write may be one that the model's reviewer approved.
        TrialOutcome::Rejected(rejection) if rejection.is_unknown_write() => repair.study.is_none(),
        TrialOutcome::Rejected(rejection) => !rejection.is_lack_of_evidence(),
        TrialOutcome::Stuck(stuck) => match &stuck.failure {
            StepFailure::Unwitnessed { rejection, .. } => !rejection.is_lack_of_evidence(),
            _ => true,
        },
    }
}
