//! Things that a person should know about a run, but that do not change its verdict.

use std::fmt::Display;
use std::time::Duration;

use chrono::TimeDelta;

use super::attempt_result::AttemptResult;
use crate::clock::{Time, format_elapsed};
use crate::outcome::Warning;
use crate::skills::Skill;

/// A certificate is warned about this long before it expires.
const CERTIFICATE_NOTICE: TimeDelta = TimeDelta::days(14);

/// A warning, and the words for it in the run's message.
pub struct RunWarning {
    pub kind: Warning,
    pub text: String,
}

impl RunWarning {
    pub fn new(kind: Warning, text: impl Display) -> Self {
        Self {
            kind,
            text: text.to_string(),
        }
    }
}

/// Returns the warnings about the attempts of a run that passed.
pub fn of_passed_run(
    skill: &Skill,
    attempts: &[AttemptResult],
    slowest_case: Duration,
    now: Time,
) -> Vec<RunWarning> {
    let warnings = [
        slow(skill, slowest_case),
        expiring_certificate(attempts, now),
        unsaved_session(attempts),
        weak_contract(attempts),
        stale_guide(attempts),
        missing_assertion(&attempts[0]),
        unjudged_contract(&attempts[0]),
        fallback(&attempts[0]),
    ];
    warnings.into_iter().flatten().collect()
}

/// Returns the warnings about the attempts of a run that failed.
pub fn of_failed_run(attempts: &[AttemptResult]) -> Vec<RunWarning> {
    let warnings = [unsaved_session(attempts), unjudged_contract(&attempts[0])];
    warnings.into_iter().flatten().collect()
}

fn slow(skill: &Skill, slowest_case: Duration) -> Option<RunWarning> {
    let limit = skill.contract().slow_after?;
    if slowest_case <= limit.0 {
        return None;
    }

    let took = format_elapsed(slowest_case);
    let text = format!("slow: it took {took}, and `slow_after` is {limit}");
    Some(RunWarning::new(Warning::Slow, text))
}

fn expiring_certificate(attempts: &[AttemptResult], now: Time) -> Option<RunWarning> {
    let expiry = attempts
        .iter()
        .filter_map(|attempt| attempt.certificate_expires)
        .min()?;
    if expiry - now > CERTIFICATE_NOTICE {
        return None;
    }

    let text = format!("the site's certificate expires on {}", expiry.date_naive());
    Some(RunWarning::new(Warning::Certificate, text))
}

fn unsaved_session(attempts: &[AttemptResult]) -> Option<RunWarning> {
    let fault = attempts
        .iter()
        .find_map(|attempt| attempt.session_failure.as_ref())?;
    let text = format!("the session was not saved: {fault}");
    Some(RunWarning::new(Warning::Session, text))
}

fn weak_contract(attempts: &[AttemptResult]) -> Option<RunWarning> {
    if !attempts.iter().all(|attempt| attempt.held_on_first_page) {
        return None;
    }
    let text = "the contract already holds on the first page, so it can pass on a broken site \
        and can prove no repair: have it expect something that only the finished job shows";
    Some(RunWarning::new(Warning::WeakContract, text))
}

/// Returns the first case that shows the guide to be out of date, with the signs of that.
///
/// An address that has answered in any case is not gone: the other asked for an unknown record.
pub fn first_decay(attempts: &[AttemptResult]) -> Option<(usize, Vec<String>)> {
    let uses = attempts.iter().flat_map(|attempt| &attempt.guide_use);
    let alive: Vec<&String> = uses.flat_map(|guide_use| &guide_use.alive).collect();

    for (case, attempt) in attempts.iter().enumerate() {
        let mut decay = attempt.decay.clone();
        decay.dead.retain(|name| !alive.contains(&name));
        let signs = decay.signs();
        if !signs.is_empty() {
            return Some((case, signs));
        }
    }
    None
}

fn stale_guide(attempts: &[AttemptResult]) -> Option<RunWarning> {
    let (_, signs) = first_decay(attempts)?;
    let text = format!("SKILL.md is out of date: {}", signs.join(", and "));
    Some(RunWarning::new(Warning::StaleGuide, text))
}

fn missing_assertion(attempt: &AttemptResult) -> Option<RunWarning> {
    let text = "the test asserts nothing, so it can pass on a broken site and is not repaired";
    let warning = || RunWarning::new(Warning::WeakContract, text);
    attempt.recording.asserts_nothing.then(warning)
}

fn unjudged_contract(attempt: &AttemptResult) -> Option<RunWarning> {
    if !attempt.is_unjudged {
        return None;
    }
    let text = "it stopped before the irreversible step, so the contract was not judged";
    Some(RunWarning::new(Warning::Unjudged, text))
}

fn fallback(attempt: &AttemptResult) -> Option<RunWarning> {
    if !attempt.fell_back {
        return None;
    }
    let text = "a model finished the job from there";
    Some(RunWarning::new(Warning::Fallback, text))
}
