//! What a reviewer is told of the attempts with a changed guide.

use std::time::Duration;

use super::notes::Notes;
use crate::clock::format_elapsed;
use crate::outcome::{Gain, Proof, Spend};
use crate::repair::job::Job;
use crate::runner::Decay;

/// What is remembered of one attempt, to compare the old text with the new.
#[derive(Clone)]
pub struct TextAttempt {
    pub passed: bool,
    pub decay: Decay,
    pub spend: Option<Spend>,
    pub duration_ms: u64,
}

/// Returns the proof of a text that has passed the job's case twice, and each other case once.
pub fn proof_of_text(
    job: &Job<'_>,
    notes: &Notes,
    old: Option<&TextAttempt>,
    new: &TextAttempt,
) -> Proof {
    let contract = job.skill().contract();
    let cases = contract.checked_cases().len();
    let mut proof = Proof {
        passed: cases + 1,
        cases,
        ..proof_without_attempts(notes, old)
    };

    if !contract.holdout.is_empty() {
        let caveat = "No holdout was run, as a model would have seen it.";
        proof.caveats.push(caveat.to_owned());
    }
    if let Some(old) = old {
        proof.gains = gains(old, new);
    }
    proof
}

/// Returns what can be said of a change before any attempt with it.
pub fn proof_without_attempts(notes: &Notes, old: Option<&TextAttempt>) -> Proof {
    Proof {
        of_text: true,
        reasons: notes.reasons.clone(),
        old_failures: usize::from(old.is_some_and(|old| !old.passed)),
        old_decay: old.map(|old| old.decay.signs()).unwrap_or_default(),
        ..Proof::default()
    }
}

fn gains(old: &TextAttempt, new: &TextAttempt) -> Vec<Gain> {
    let mut gains = Vec::new();
    let mut add = |what: &str, figure: fn(&TextAttempt) -> Option<String>| {
        if let (Some(before), Some(after)) = (figure(old), figure(new)) {
            gains.push(Gain {
                what: what.to_owned(),
                before,
                after,
            });
        }
    };

    add("turns", |attempt| {
        Some(attempt.spend.as_ref()?.calls.to_string())
    });
    add("tokens", |attempt| {
        let spend = attempt.spend.as_ref()?;
        Some((spend.input_tokens + spend.output_tokens).to_string())
    });
    add("cost", |attempt| {
        let spend = attempt.spend.as_ref()?;
        spend.usd.map(|_| spend.cost())
    });
    add("time", |attempt| {
        Some(format_elapsed(Duration::from_millis(attempt.duration_ms)))
    });
    gains
}
