//! Starts and finishes the trials of one repair, and limits their number and their rate.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

use super::mode::TrialMode;
use super::outcome::TrialOutcome;
use super::trial::{SiteUse, SkillUnderTest, Trial};
use crate::repair::candidate::{CandidateStep, unedited_steps};
use crate::repair::rejection::Rejection;
use crate::runner::{CleanupFailure, RunContext, Signature};
use crate::skills::Skill;

const MAX_TRIALS: usize = 150;

/// The trials that each case adds to [`MAX_TRIALS`], so that a skill with many can still be proven.
const EXTRA_TRIALS_PER_CASE: usize = 3;

const MIN_TIME_BETWEEN_STARTS: Duration = Duration::from_millis(200);

/// Runs the trials of one repair, and keeps track of what they did to the site.
pub struct TrialRunner<'a> {
    run_context: &'a RunContext,
    site_use: SiteUse,
    trial_count: AtomicUsize,

    /// The trials that are allowed on top of the usual limit.
    extra_trials: AtomicUsize,

    next_start: tokio::sync::Mutex<Instant>,
    has_committed: AtomicBool,
    approved_writes: Mutex<Vec<Signature>>,
    first_failed_cleanup: OnceLock<String>,
    record_left: OnceLock<RecordLeft>,
}

/// A failed cleanup that may have left a record on the site.
struct RecordLeft {
    skill: String,
    failure: String,
}

impl<'a> TrialRunner<'a> {
    pub fn new(run_context: &'a RunContext, site_use: SiteUse) -> Self {
        Self {
            run_context,
            site_use,
            trial_count: AtomicUsize::new(0),
            extra_trials: AtomicUsize::new(0),
            next_start: tokio::sync::Mutex::new(Instant::now()),
            has_committed: AtomicBool::new(false),
            approved_writes: Mutex::default(),
            first_failed_cleanup: OnceLock::new(),
            record_left: OnceLock::new(),
        }
    }

    /// Runs one whole trial.
    pub async fn run(
        &self,
        under_test: SkillUnderTest<'a>,
        case: usize,
        steps: &[CandidateStep],
        mode: TrialMode,
    ) -> Result<TrialOutcome, Rejection> {
        let (outcome, _duration) = self.run_timed(under_test, case, steps, mode).await?;
        Ok(outcome)
    }

    /// Runs one whole trial of a skill's own steps, as a check would.
    pub async fn run_as_written(
        &self,
        under_test: SkillUnderTest<'a>,
        case: usize,
    ) -> Result<TrialOutcome, Rejection> {
        let steps = unedited_steps(under_test.skill);
        self.run(under_test, case, &steps, TrialMode::AsWritten)
            .await
    }

    /// Runs one whole trial, and also returns the time from opening its context to its verdict.
    pub async fn run_timed(
        &self,
        under_test: SkillUnderTest<'a>,
        case: usize,
        steps: &[CandidateStep],
        mode: TrialMode,
    ) -> Result<(TrialOutcome, Duration), Rejection> {
        let mut trial = self.start(under_test, case).await?;
        if mode == TrialMode::Commit {
            self.has_committed.store(true, Ordering::Relaxed);
        }

        let result = trial.follow(steps, mode).await;
        let duration = trial.started.elapsed();

        self.finish(trial).await;
        Ok((result?, duration))
    }

    /// Starts a trial, which the caller must pass to [`Self::finish`].
    pub async fn start(
        &self,
        under_test: SkillUnderTest<'a>,
        case: usize,
    ) -> Result<Trial<'a>, Rejection> {
        self.ensure_site_is_clean()?;

        let case_count = under_test.skill.contract().all_cases().len();
        let extra_trials =
            self.extra_trials.load(Ordering::Relaxed) + EXTRA_TRIALS_PER_CASE * case_count;
        if self.trial_count() >= MAX_TRIALS + extra_trials {
            return Err(Rejection::TooManyTrials { limit: MAX_TRIALS });
        }
        self.trial_count.fetch_add(1, Ordering::Relaxed);

        let mut next_start = self.next_start.lock().await;
        sleep_until(*next_start).await;
        *next_start = Instant::now() + MIN_TIME_BETWEEN_STARTS;

        Ok(Trial::start(
            self.run_context,
            under_test,
            case,
            self.approved_writes(),
            self.site_use,
        )
        .await?)
    }

    /// Raises the limit of trials by what it takes to prove one more skill.
    pub fn allow_trials_of(&self, skill: &Skill) {
        let trials = EXTRA_TRIALS_PER_CASE * skill.contract().all_cases().len();
        self.extra_trials.fetch_add(trials, Ordering::Relaxed);
    }

    /// Ends a trial. Every trial must end here, so that a failure of its cleanup is noticed.
    pub async fn finish(&self, trial: Trial<'a>) {
        let skill = trial.skill.id();
        if let Some(failure) = trial.finish().await {
            self.record_failed_cleanup(skill, &failure);
        }
    }

    pub fn record_failed_cleanup(&self, skill: &str, failure: &CleanupFailure) {
        self.first_failed_cleanup
            .get_or_init(|| format!("in {skill}, {}", failure.summary));

        if failure.left_a_record {
            self.record_left.get_or_init(|| RecordLeft {
                skill: skill.to_owned(),
                failure: failure.to_string(),
            });
        }
    }

    /// Refuses to go on once a trial has left a record, as each further trial would leave another.
    pub fn ensure_site_is_clean(&self) -> Result<(), Rejection> {
        match self.record_left.get() {
            Some(RecordLeft { skill, failure }) => Err(Rejection::RecordLeft {
                skill: skill.clone(),
                failure: failure.clone(),
            }),
            None => Ok(()),
        }
    }

    /// Describes the first cleanup that failed, in words that quote no page.
    pub fn first_failed_cleanup(&self) -> Option<&str> {
        self.first_failed_cleanup.get().map(String::as_str)
    }

    pub fn trial_count(&self) -> usize {
        self.trial_count.load(Ordering::Relaxed)
    }

    /// Returns whether any trial was set to take an irreversible step.
    pub fn has_committed(&self) -> bool {
        self.has_committed.load(Ordering::Relaxed)
    }

    /// Lets later trials send a write that the baseline lacks, once the reviewer agrees.
    pub fn approve_write(&self, write: Signature) {
        self.approved_writes.lock().push(write);
    }

    pub fn approved_writes(&self) -> Vec<Signature> {
        self.approved_writes.lock().clone()
    }
}
