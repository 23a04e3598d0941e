//! Takes out the edits that a candidate does not need.

use super::probe::Prober;
use crate::repair::candidate::{Candidate, have_same_steps};
use crate::repair::job::Job;
use crate::repair::rejection::Rejection;
use crate::repair::trials::{Completion, TrialMode, TrialOutcome};

/// Takes back each of the first `doubtful_edits` edits that the route passes without.
pub async fn minimize(
    job: &Job<'_>,
    mut candidate: Candidate,
    doubtful_edits: usize,
) -> Result<Candidate, Rejection> {
    for index in (0..doubtful_edits).rev() {
        let shorter = candidate.without(index);
        let steps = shorter.steps(job.skill());
        if have_same_steps(&steps, &candidate.steps(job.skill())) {
            continue;
        }

        let explanation = &candidate.edits[index].explanation;
        job.report_progress(&format!("checking that it is needed: {explanation}"));
        let mut prober = Prober::new(job);
        let result = prober.probe(&steps, TrialMode::Probe).await;
        prober.finish(Completion::of(&result)).await;

        if matches!(result?, TrialOutcome::Passed(_)) {
            candidate = shorter;
        }
    }
    Ok(candidate)
}
