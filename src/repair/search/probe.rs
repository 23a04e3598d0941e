//! Runs one candidate after another, and reuses the open trial where it can.

use crate::repair::candidate::CandidateStep;
use crate::repair::job::Job;
use crate::repair::rejection::Rejection;
use crate::repair::trials::{Completion, Trial, TrialMode, TrialOutcome};

/// Keeps the last trial open, so that its page can be examined and a candidate that begins with the
/// same steps needs no replay. It must be ended with [`Self::finish`].
pub struct Prober<'a> {
    job: &'a Job<'a>,
    open_trial: Option<Trial<'a>>,
}

impl<'a> Prober<'a> {
    pub fn new(job: &'a Job<'a>) -> Self {
        Self {
            job,
            open_trial: None,
        }
    }

    /// Runs each case until one does not pass. Holdouts are left for the proof.
    pub async fn probe(
        &mut self,
        steps: &[CandidateStep],
        mode: TrialMode,
    ) -> Result<TrialOutcome, Rejection> {
        let case_count = self.job.skill().contract().checked_cases().len();

        let resumable = self
            .open_trial
            .as_ref()
            .filter(|trial| trial.can_resume(steps));
        let first_case = match resumable {
            Some(trial) => trial.case_index,
            None => {
                self.restart(0, Completion::Incomplete).await?;
                0
            }
        };
        let mut outcome = self.trial().follow(steps, mode).await?;

        for case in 0..case_count {
            if !matches!(outcome, TrialOutcome::Passed(_)) {
                break;
            }
            if case != first_case {
                self.restart(case, Completion::Passed).await?;
                outcome = self.trial().follow(steps, mode).await?;
            }
        }
        Ok(outcome)
    }

    /// Returns the trial that gave the outcome of the last probe.
    pub fn trial(&mut self) -> &mut Trial<'a> {
        self.open_trial
            .as_mut()
            .expect("a probe leaves a trial open")
    }

    /// Finishes the open trial, if there is one.
    pub async fn finish(&mut self, completion: Completion) {
        if let Some(trial) = self.open_trial.take() {
            self.job.runner.finish(trial, completion).await;
        }
    }

    async fn restart(&mut self, case: usize, previous: Completion) -> Result<(), Rejection> {
        self.finish(previous).await;
        let trial = self.job.runner.start(self.job.under_test(), case).await?;
        self.open_trial = Some(trial);
        Ok(())
    }
}
