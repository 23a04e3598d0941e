//! Runs one candidate after another, and reuses the open trial where it can.

use super::node::Task;
use crate::repair::candidate::{CandidateStep, cleanup_opens_page};
use crate::repair::job::Job;
use crate::repair::rejection::Rejection;
use crate::repair::trials::{Trial, TrialMode, TrialOutcome};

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

    /// Returns false if the open trial has yet to remove its record, and `task` would end that trial
    /// or leave its page for good.
    pub fn can_do_without_leaving_record(&mut self, task: &Task, steps: &[CandidateStep]) -> bool {
        let Some(trial) = &mut self.open_trial else {
            return true;
        };
        if !trial.holds_record() {
            return true;
        }
        match task {
            Task::Revisit { .. } => false,
            Task::Explore => cleanup_opens_page(steps) && trial.resume_with(steps),
            Task::Probe | Task::RetryPatiently | Task::AimAt(_) => trial.resume_with(steps),
        }
    }

    /// Runs each case until one does not pass. Holdouts are left for the proof.
    pub async fn probe(
        &mut self,
        steps: &[CandidateStep],
        mode: TrialMode,
    ) -> Result<TrialOutcome, Rejection> {
        let case_count = self.job.skill().contract().checked_cases().len();

        if !self
            .open_trial
            .as_mut()
            .is_some_and(|trial| trial.resume_with(steps))
        {
            self.restart(0).await?;
        }
        let first_case = self.trial().case_index;
        let mut outcome = self.trial().follow(steps, mode).await?;

        for case in (0..case_count).filter(|&case| case != first_case) {
            if !matches!(outcome, TrialOutcome::Passed(_)) {
                break;
            }
            self.restart(case).await?;
            outcome = self.trial().follow(steps, mode).await?;
        }
        Ok(outcome)
    }

    /// Runs one case in a new trial, up to the step at `stop`.
    pub async fn probe_to(
        &mut self,
        case: usize,
        steps: &[CandidateStep],
        stop: usize,
    ) -> Result<TrialOutcome, Rejection> {
        self.restart(case).await?;
        self.trial().follow_to(steps, stop, TrialMode::Probe).await
    }

    /// Returns the trial that gave the outcome of the last probe.
    pub fn trial(&mut self) -> &mut Trial<'a> {
        self.open_trial
            .as_mut()
            .expect("a probe leaves a trial open")
    }

    /// Finishes the open trial, if there is one.
    pub async fn finish(&mut self) {
        if let Some(trial) = self.open_trial.take() {
            self.job.runner.finish(trial).await;
        }
    }

    async fn restart(&mut self, case: usize) -> Result<(), Rejection> {
        self.finish().await;
        let mut trial = self.job.runner.start(self.job.under_test(), case).await?;
        let request = &self.job.request;
        if case == request.case {
            trial.awaited_step = request.failed_step;
        }
        self.open_trial = Some(trial);
        Ok(())
    }
}
