//! Hands out trials: capped, paced, and each holding the site's lock.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};

use super::Patient;
use super::draft::Link;
use super::trial::{Ending, Pace, Trial};
use crate::runner::{Fault, Rig};

const MOST_TRIALS: usize = 150;
const BETWEEN_STARTS: Duration = Duration::from_millis(200);

/// Why a repair ends with nothing, in words for the person who must now mend it.
#[derive(Debug)]
pub struct Declined(pub String);

impl From<String> for Declined {
    fn from(reason: String) -> Self {
        Self(reason)
    }
}

impl From<Fault> for Declined {
    fn from(fault: Fault) -> Self {
        Self(format!("a trial could not be run: {fault}"))
    }
}

pub struct Lab<'a> {
    pub rig: &'a Rig,
    pub progress: &'a (dyn Fn(&str) + Sync),
    trials: AtomicUsize,
    next_start: Mutex<Instant>,
}

impl<'a> Lab<'a> {
    pub fn new(rig: &'a Rig, progress: &'a (dyn Fn(&str) + Sync)) -> Self {
        Self { rig, progress, trials: AtomicUsize::new(0), next_start: Mutex::new(Instant::now()) }
    }

    pub fn trials(&self) -> usize {
        self.trials.load(Ordering::Relaxed)
    }

    pub async fn start(&self, patient: Patient<'a>, case: usize) -> Result<Trial<'a>, Declined> {
        if self.trials() >= MOST_TRIALS + 3 * patient.skill.contract().every_case().len() {
            return Err(Declined(format!("it reached the limit of {MOST_TRIALS} trials")));
        }
        self.trials.fetch_add(1, Ordering::Relaxed);
        let mut next_start = self.next_start.lock().await;
        sleep_until(*next_start).await;
        *next_start = Instant::now() + BETWEEN_STARTS;
        Ok(Trial::start(self.rig, patient, case).await?)
    }

    /// One whole trial in a fresh context.
    pub async fn run(
        &self,
        patient: Patient<'a>,
        case: usize,
        links: &[Link],
        pace: Pace,
    ) -> Result<Ending, Declined> {
        let mut trial = self.start(patient, case).await?;
        let ending = trial.follow(links, pace).await;
        trial.finish(matches!(ending, Ok(Ending::Passed(_)))).await;
        ending
    }
}
