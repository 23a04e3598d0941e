//! Hands out trials: capped, paced, and each holding the site's lock.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{OnceLock, PoisonError};
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};

use super::Patient;
use super::draft::Link;
use super::trial::{Ending, Pace, Trial};
use crate::model::ModelError;
use crate::outcome::Cause;
use crate::runner::{CleanupFailure, Fault, RunContext};

const MOST_TRIALS: usize = 150;
const BETWEEN_STARTS: Duration = Duration::from_millis(200);

/// Why a job ends with nothing, in words for the person who must now do it.
#[derive(Debug)]
pub struct Rejection {
    pub reason: String,
    /// No other candidate would fare better, so none is looked for.
    pub is_final: bool,
    /// For trouble that says nothing of the route.
    pub cause: Option<Cause>,
}

impl Rejection {
    pub fn outright(reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            is_final: true,
            cause: None,
        }
    }

    pub fn because(cause: Cause, message: &str) -> Self {
        Self {
            cause: Some(cause),
            ..Self::outright(format!(
                "it stopped, because {}: {message}",
                cause.headline()
            ))
        }
    }

    pub fn recovered() -> Self {
        Self::outright(
            "the old route passes again: the site has recovered, or a trial dismissed something that is shown only once",
        )
    }
}

/// Of one candidate.
impl From<String> for Rejection {
    fn from(reason: String) -> Self {
        Self {
            reason,
            is_final: false,
            cause: None,
        }
    }
}

impl From<Fault> for Rejection {
    fn from(fault: Fault) -> Self {
        Self::because(
            fault.own_cause().unwrap_or(Cause::Browser),
            &fault.to_string(),
        )
    }
}

impl From<ModelError> for Rejection {
    fn from(error: ModelError) -> Self {
        Self {
            cause: error.cause(),
            ..Self::outright(error.to_string())
        }
    }
}

pub struct TrialRunner<'a> {
    pub run_context: &'a RunContext,
    pub progress: &'a (dyn Fn(&str) + Sync),
    trials: AtomicUsize,
    /// A trial was set to take an irreversible step.
    pub has_committed: AtomicBool,
    next_start: Mutex<Instant>,
    /// Endpoints that the baseline lacks, and that the reviewer has let the doer write to.
    approved: std::sync::Mutex<Vec<String>>,
    /// The first cleanup that failed, in words that quote no page.
    pub failed_cleanup: OnceLock<String>,
    /// Why no further trial may start: one has left a record on the site.
    left_record: OnceLock<String>,
}

impl<'a> TrialRunner<'a> {
    pub fn new(run_context: &'a RunContext, progress: &'a (dyn Fn(&str) + Sync)) -> Self {
        Self {
            run_context,
            progress,
            trials: AtomicUsize::new(0),
            has_committed: AtomicBool::new(false),
            next_start: Mutex::new(Instant::now()),
            approved: Default::default(),
            failed_cleanup: OnceLock::new(),
            left_record: OnceLock::new(),
        }
    }

    pub fn trials(&self) -> usize {
        self.trials.load(Ordering::Relaxed)
    }

    pub fn approve_write(&self, endpoint: String) {
        self.approved
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(endpoint);
    }

    pub fn approved_writes(&self) -> Vec<String> {
        self.approved
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    /// Ends a trial. Every trial must end here, so that its cleanup is known to have worked.
    pub async fn finish(&self, trial: Trial<'a>, passed: bool) {
        let skill = trial.patient.skill.id();
        if let Err(failure) = trial.finish(passed).await {
            self.note_failed_cleanup(skill, &failure);
        }
    }

    pub fn note_failed_cleanup(&self, skill: &str, failure: &CleanupFailure) {
        self.failed_cleanup
            .get_or_init(|| format!("in {skill}, {}", failure.summary));
        if failure.left_a_record {
            self.left_record.get_or_init(|| {
                format!("a trial of {skill} could not clean up, so no more were run: {failure}. Mend the cleanup first")
            });
        }
    }

    /// Refuses to go on once a trial has left a record, as each further one would leave another.
    pub fn ensure_site_is_clean(&self) -> Result<(), Rejection> {
        match self.left_record.get() {
            Some(reason) => Err(Rejection::outright(reason)),
            None => Ok(()),
        }
    }

    pub async fn start(&self, patient: Patient<'a>, case: usize) -> Result<Trial<'a>, Rejection> {
        self.ensure_site_is_clean()?;
        if self.trials() >= MOST_TRIALS + 3 * patient.skill.contract().every_case().len() {
            return Err(Rejection::outright(format!(
                "it reached the limit of {MOST_TRIALS} trials"
            )));
        }
        self.trials.fetch_add(1, Ordering::Relaxed);
        let mut next_start = self.next_start.lock().await;
        sleep_until(*next_start).await;
        *next_start = Instant::now() + BETWEEN_STARTS;
        Ok(Trial::start(self.run_context, patient, case, self.approved_writes()).await?)
    }

    /// One whole trial in a fresh context.
    pub async fn run(
        &self,
        patient: Patient<'a>,
        case: usize,
        links: &[Link],
        pace: Pace,
    ) -> Result<Ending, Rejection> {
        Ok(self.timed(patient, case, links, pace).await?.0)
    }

    /// The same, with the time from opening its context to its verdict.
    pub async fn timed(
        &self,
        patient: Patient<'a>,
        case: usize,
        links: &[Link],
        pace: Pace,
    ) -> Result<(Ending, Duration), Rejection> {
        let mut trial = self.start(patient, case).await?;
        self.has_committed
            .fetch_or(pace == Pace::Commit, Ordering::Relaxed);
        let (ending, time) = (trial.follow(links, pace).await, trial.started.elapsed());
        self.finish(
            trial,
            matches!(ending, Ok(Ending::Passed(_))) && pace != Pace::Opening,
        )
        .await;
        Ok((ending?, time))
    }
}
