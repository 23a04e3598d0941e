//! Turns the attempts of a run into its verdict, its report and its baseline, all scrubbed.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::attempt_result::AttemptResult;
use super::warnings::{self, RunWarning};
use crate::clock::{self, Time};
use crate::outcome::{Cause, Outputs, Run, Spend, Trace, Verdict, Warning};
use crate::runner::baseline::snapshots::StoredSnapshot;
use crate::runner::baseline::{Baseline, learn_from_earlier_pass};
use crate::runner::cleanup::CleanupFailure;
use crate::runner::triage::failure::Failure;
use crate::secret::{Coverage, Scrubbed, scrub_also};
use crate::skills::Skill;

/// All that a run has produced.
#[derive(Clone, Serialize, Deserialize)]
pub struct FinishedRun {
    pub run: Run,

    pub trace: Scrubbed<Trace>,

    /// The new baseline, if this was a check that passed.
    pub baseline: Option<Baseline>,

    /// The snapshots that this run took for its baseline, by id.
    #[serde(default)]
    pub new_snapshots: BTreeMap<String, StoredSnapshot>,

    /// The outputs with the tokens that `run` hides. They are for the caller, and are never stored.
    #[serde(skip)]
    pub outputs_for_caller: Scrubbed<Outputs>,
}

impl FinishedRun {
    /// Returns the result of a run that never reached its site.
    pub fn unattempted(run: Run, trace: Scrubbed<Trace>) -> Self {
        Self {
            run,
            trace,
            baseline: None,
            new_snapshots: BTreeMap::new(),
            outputs_for_caller: Scrubbed::default(),
        }
    }

    /// Makes the attempts of a check that passed the skill's new baseline.
    pub(super) fn add_baseline(&mut self, skill: &Skill, log: &RunLog, earlier: Option<&Baseline>) {
        let earlier = earlier.filter(|earlier| earlier.hash == skill.hash);

        let mut recordings = Vec::new();
        for (case, attempt) in log.attempts.iter().enumerate() {
            let mut recording = attempt.recording.clone().with_scrubbed_data();
            recording.pack_snapshots(&mut self.new_snapshots);
            if let Some(earlier_pass) = earlier.and_then(|earlier| earlier.cases.get(case)) {
                learn_from_earlier_pass(&mut recording, earlier_pass);
            }
            recordings.push(recording);
        }

        self.baseline = Some(Baseline {
            hash: skill.hash.clone(),
            at: self.run.started_at,
            cases: Scrubbed::new(&recordings),
            snapshots: HashMap::new(),
        });
    }
}

/// The attempts of a run.
#[derive(Default)]
pub(super) struct RunLog {
    /// The last attempt at each case that was reached. A finished run has at least one.
    pub attempts: Vec<AttemptResult>,

    /// The latest first attempt that failed and was followed by a second, with its case's index.
    pub retried: Option<(usize, AttemptResult)>,

    /// Whether any attempt sent an irreversible step.
    pub committed: bool,

    pub slowest_case: Duration,
}

impl RunLog {
    /// Returns whether a cleanup has failed to remove what its attempt made.
    pub fn has_left_a_record(&self) -> bool {
        self.all_attempts().any(AttemptResult::has_left_a_record)
    }

    pub fn waiting_time(&self) -> Duration {
        self.all_attempts()
            .map(|attempt| attempt.waiting_time)
            .sum()
    }

    /// Returns the failure that ended the run, if one did.
    fn confirmed_failure(&self) -> Option<&Failure> {
        self.attempts
            .iter()
            .find_map(|attempt| attempt.failure.as_ref())
    }

    /// Returns the attempt to report on, with its case's index.
    ///
    /// That is the one that ended the run, or else one that failed and was retried, or else the
    /// first.
    fn reported_attempt(&self) -> (usize, &AttemptResult) {
        let mut attempts = self.attempts.iter().enumerate();
        if let Some(failed) = attempts.find(|(_, attempt)| attempt.failure.is_some()) {
            return failed;
        }
        match &self.retried {
            Some((case_index, attempt)) => (*case_index, attempt),
            None => (0, &self.attempts[0]),
        }
    }

    fn all_attempts(&self) -> impl Iterator<Item = &AttemptResult> {
        let retried = self.retried.as_ref().map(|(_, attempt)| attempt);
        self.attempts.iter().chain(retried)
    }

    /// Returns what the agent of a skill has spent, if it says so.
    fn spend(&self) -> Option<Spend> {
        let mut total = Spend::default();
        for guide_use in self.all_attempts().flat_map(|attempt| &attempt.guide_use) {
            total.add(guide_use.spend.as_ref()?);
        }
        (total.calls > 0).then_some(total)
    }

    fn cleanup_failure(&self) -> Option<&CleanupFailure> {
        self.all_attempts()
            .find_map(|attempt| attempt.cleanup_failure.as_ref())
    }

    fn has_cleanup_drifted(&self) -> bool {
        self.cleanup_failure()
            .is_some_and(|failure| failure.is_drift)
    }

    fn verdict(&self) -> Verdict {
        if let Some(failure) = self.confirmed_failure() {
            return failure.cause.verdict();
        }

        // If a model finished the second attempt, the failure was no fluke. It gets a warning.
        // Only a job can fall back to a model, and a job has a single case.
        if self.retried.is_some() && !self.attempts[0].fell_back {
            return Verdict::Flaky;
        }
        Verdict::Pass
    }
}

/// Returns the result of a run with these attempts.
pub(super) fn summarise(
    skill: &Skill,
    log: &RunLog,
    run_id: String,
    started_at: Time,
    duration: Duration,
) -> FinishedRun {
    // A failure is reported even if a second attempt passed, but only a confirmed one has a cause.
    let (case_index, reported) = log.reported_attempt();
    let failure = reported.failure.as_ref();
    let confirmed = log.confirmed_failure();

    let warnings = collect_warnings(skill, log, failure, started_at);
    let cookies = &reported.cookies_to_hide;
    let outputs = &log.attempts[0].outputs;
    let run = Run {
        environment: None,
        skill: skill.id().to_owned(),
        run: run_id,
        verdict: log.verdict(),
        cause: confirmed.map(|failure| failure.cause),
        step: failure.and_then(|failure| failure.step),
        case: failure.map(|_| case_index),
        message: one_line_message(failure, &warnings).map(|text| scrub_also(&text, cookies)),
        outputs: Scrubbed::outputs(outputs, Coverage::All(cookies)),
        committed: log.committed,
        warnings: warnings.iter().map(|warning| warning.kind).collect(),
        started_at,
        duration_ms: clock::millis(duration),
        evidence: None,
        hash: Some(skill.hash.clone()),
        spend: log.spend(),
        slot: None,
        locations: Vec::new(),
    };

    FinishedRun {
        run,
        trace: Scrubbed::also_hiding(&run_trace(skill, log), cookies),
        baseline: None,
        new_snapshots: BTreeMap::new(),
        outputs_for_caller: Scrubbed::outputs(outputs, Coverage::Declared),
    }
}

fn collect_warnings(
    skill: &Skill,
    log: &RunLog,
    reported_failure: Option<&Failure>,
    started_at: Time,
) -> Vec<RunWarning> {
    let has_passed = log.confirmed_failure().is_none();
    let mut warnings = if has_passed {
        warnings::of_passed_run(skill, &log.attempts, log.slowest_case, started_at)
    } else {
        warnings::of_failed_run(&log.attempts)
    };

    if let Some(cleanup_failure) = log.cleanup_failure() {
        warnings.push(RunWarning::new(Warning::Cleanup, cleanup_failure));
    }
    if has_passed
        && let Some(failure) = reported_failure
        && failure.cause.verdict() == Verdict::Error
    {
        let text = "that was our trouble, and not the site's";
        warnings.push(RunWarning::new(Warning::Interrupted, text));
    }
    warnings
}

fn one_line_message(failure: Option<&Failure>, warnings: &[RunWarning]) -> Option<String> {
    let failure_text = failure.map(|failure| &failure.message);
    let warning_texts = warnings.iter().map(|warning| &warning.text);
    let message = failure_text.into_iter().chain(warning_texts).join("; ");
    if message.is_empty() {
        return None;
    }
    Some(message)
}

/// Returns the trace of the reported attempt, with its report and the files of every attempt.
fn run_trace(skill: &Skill, log: &RunLog) -> Trace {
    let (case_index, reported) = log.reported_attempt();
    let mut trace = reported.trace.clone();
    trace.files = log
        .all_attempts()
        .flat_map(|attempt| attempt.trace.files.clone())
        .collect();
    trace.cleanup_drifted = log.has_cleanup_drifted();
    trace.stale_case = warnings::first_decay(&log.attempts).map(|(case, _)| case);

    let Some(failure) = &reported.failure else {
        return trace;
    };
    let mut report = failure.report.clone();
    if log.confirmed_failure().is_some() {
        if let Some(cleanup) = log.cleanup_failure() {
            let note = format!("{cleanup}. What the check made may still be on the site");
            report = report.note("not cleaned up", note);
        }
        if let Some(advice) = what_to_do(skill, failure.cause, log) {
            report = report.note("next", advice);
        }
        trace.signature = failure.signature(skill, case_index);
    }
    trace.report = Some(report);
    trace
}

/// Returns what a person should do about a confirmed failure, if there is an obvious next step.
fn what_to_do(skill: &Skill, cause: Cause, log: &RunLog) -> Option<String> {
    let id = skill.id();
    if cause.is_repairable()
        && (log.cleanup_failure().is_none() || log.has_cleanup_drifted())
        && skill.ensure_repairable(log.committed).is_ok()
    {
        return Some(format!("skillkeeper heal {id}"));
    }

    let advice = match cause {
        Cause::Blocked => {
            "have the site let these checks through, by their address or by `headers`".into()
        }
        Cause::Login => match &skill.contract().session {
            Some(session) => format!("skillkeeper login {}", session.value),
            None => format!("check the account and its secret, then: skillkeeper check {id}"),
        },
        Cause::Cleanup if log.has_cleanup_drifted() => format!("skillkeeper heal {id}"),
        Cause::Cleanup => "fix the route's `cleanup`".into(),
        Cause::Browser | Cause::Offline | Cause::Store => "skillkeeper doctor".into(),
        _ => return None,
    };
    Some(advice)
}
