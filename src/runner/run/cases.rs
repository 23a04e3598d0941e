//! Runs each case of a skill in order, and confirms a failure with a second attempt.

use std::time::{Duration, SystemTime};

use chrono::TimeDelta;
use indexmap::IndexMap;
use tokio::time::Instant;

use super::attempt::attempt;
use super::attempt_options::{AttemptOptions, Driver};
use super::attempt_result::AttemptResult;
use super::summary::{FinishedRun, RunLog, summarise};
use crate::clock;
use crate::http::is_write;
use crate::outcome::{Cause, Evidence};
use crate::playwright::was_edited_since;
use crate::runner::baseline::Baseline;
use crate::runner::baseline::snapshots::SnapshotPolicy;
use crate::runner::fault::Fault;
use crate::runner::inputs::{ensure_no_examples, job_case};
use crate::runner::run_context::RunContext;
use crate::runner::site::Site;
use crate::runner::triage::failure::Failure;
use crate::skills::{Action, Case, Mode, Skill};
use crate::store::Lock;

/// Recording a test slows it, so that is done only this often, and when its source has changed.
const TEST_BASELINE_LIFETIME: TimeDelta = TimeDelta::days(7);

/// How to run a skill.
pub struct RunOptions<'a> {
    /// The run's id, which names its evidence folder.
    pub id: String,

    pub purpose: RunPurpose,

    pub baseline: Option<&'a Baseline>,

    /// The wait before the second attempt, which lets a short deploy end.
    pub confirm_after: Duration,

    /// The model that does the job in agent mode, or finishes a route whose last attempt drifts.
    pub driver: Option<&'a dyn Driver>,
}

/// What a run is for.
pub enum RunPurpose {
    /// To find out whether the skill works, with the contract's own cases.
    Check,

    /// To do the job once, for a caller.
    Job {
        inputs: IndexMap<String, String>,

        /// Whether to take irreversible steps.
        commit: bool,
    },
}

/// Runs a skill. Whatever goes wrong is part of the result.
pub async fn run(run_context: &RunContext, skill: &Skill, options: RunOptions<'_>) -> FinishedRun {
    let started_at = clock::now();
    let started = Instant::now();

    let mut runner = CaseRunner {
        run_context,
        skill,
        options: &options,
        log: RunLog::default(),
    };
    let result = runner.run_cases().await;
    let mut log = runner.log;
    if let Err(fault) = result {
        log.attempts.push(Failure::from_fault(skill, &fault).into());
    }

    if let RunPurpose::Job { inputs, .. } = &options.purpose
        && let Some(last_attempt) = log.attempts.last_mut()
        && let Some(failure) = &mut last_attempt.failure
    {
        failure.note_input_may_not_exist(skill, inputs);
    }

    let duration = started.elapsed().saturating_sub(log.waiting_time());
    let mut finished = summarise(skill, &log, options.id, started_at, duration);
    if !finished.trace.files.is_empty() {
        let folder = run_context.state.evidence_folder(&finished.run.run);
        finished.run.evidence = Some(Evidence {
            path: folder.to_string_lossy().into_owned(),
            ..Evidence::default()
        });
    }
    if matches!(options.purpose, RunPurpose::Check)
        && finished.run.verdict.passed()
        && !is_unobserved_code(skill, &log)
    {
        finished.add_baseline(skill, &log, options.baseline);
    }
    finished
}

/// Returns whether a test or a script ran without its calls being recorded. Its baseline then stays.
fn is_unobserved_code(skill: &Skill, log: &RunLog) -> bool {
    let has_calls = |attempt: &AttemptResult| !attempt.recording.calls.is_empty();
    skill.may_make_calls() && !log.attempts.iter().all(has_calls)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Round {
    First,

    /// The attempt that confirms a failure.
    Second,
}

/// Makes the attempts of one run, and logs them.
struct CaseRunner<'a> {
    run_context: &'a RunContext,
    skill: &'a Skill,
    options: &'a RunOptions<'a>,
    log: RunLog,
}

impl CaseRunner<'_> {
    /// Runs the cases until one fails or leaves a record on the site. An error means that none
    /// could be attempted.
    async fn run_cases(&mut self) -> Result<(), Fault> {
        let cases = self.cases()?;
        let _site_lock = self.lock_site_if_writing(&cases[0]).await?;

        for (index, case) in cases.iter().enumerate() {
            // Each further case would leave another record. Without them, the run is no pass.
            if self.log.has_left_a_record() {
                let failure = cases_left_out(self.skill, index, cases.len());
                self.log.attempts.push(failure.into());
                break;
            }

            let mut started = Instant::now();
            let first_started_at = SystemTime::now();
            let mut result = self.attempt(index, case, Round::First).await;
            if self.should_try_again(&result) {
                self.log.retried = Some((index, result));
                tokio::time::sleep(self.options.confirm_after).await;

                started = Instant::now();
                result = self.attempt(index, case, Round::Second).await;

                // A test that was fixed in between, as by a merged repair, is not flaky.
                if result.failure.is_none()
                    && let Some(test) = self.skill.test()
                    && was_edited_since(&test.dir, first_started_at)
                {
                    self.log.retried = None;
                }
            }

            let has_failed = result.failure.is_some();
            let duration = started
                .elapsed()
                .saturating_sub(result.snapshot_time + result.waiting_time);
            self.log.slowest_case = self.log.slowest_case.max(duration);
            self.log.attempts.push(result);
            if has_failed {
                break;
            }
        }
        Ok(())
    }

    fn cases(&self) -> Result<Vec<Case>, Fault> {
        let RunPurpose::Job { inputs, commit } = &self.options.purpose else {
            return Ok(self.skill.contract().checked_cases());
        };

        let case = job_case(self.skill, inputs)?;
        if *commit {
            ensure_no_examples(self.skill, inputs)?;
        }
        Ok(vec![case])
    }

    /// Takes the site's lock if the run sends a writing request, or may take an irreversible step.
    async fn lock_site_if_writing(&self, case: &Case) -> Result<Option<Lock>, Fault> {
        let skill = self.skill;
        let has_reversible_write = skill.steps.iter().any(|planned| {
            matches!(&planned.step.action, Action::Request(request) if is_write(&request.method))
                && !planned.step.irreversible
        });

        // Tests run in batches, in which they would only wait for each other.
        let may_commit = self.commits() && skill.can_commit() && skill.mode() != Mode::Playwright;
        if !has_reversible_write && !may_commit {
            return Ok(None);
        }

        let site = Site::for_skill(skill, &skill.scope(&self.run_context.vault, case)?)?;
        let timeout = skill.contract().timeout().0;
        Ok(Some(self.run_context.lock_site(&site, timeout).await?))
    }

    /// Makes one attempt at the case with this index.
    async fn attempt(&mut self, index: usize, case: &Case, round: Round) -> AttemptResult {
        let mut driver = None;
        if round == Round::Second || may_need_driver_at_once(self.skill) {
            driver = self.options.driver;
        }

        let baseline = self.options.baseline;
        let options = AttemptOptions {
            case,
            baseline: baseline.and_then(|baseline| baseline.cases.get(index)),
            snapshots: self.snapshot_policy(round),
            commit: self.commits(),
            driver,
            is_check: self.is_check(),
            is_second: round == Round::Second,
            expects_drift: round == Round::First && self.needs_missing_element(case),
            run_id: &self.options.id,
            file_prefix: file_prefix(index, round),
        };

        let result = attempt(self.run_context, self.skill, options).await;
        self.log.committed |= result.committed;
        result
    }

    /// Returns whether this is a check of a route with a step whose element another has just missed.
    fn needs_missing_element(&self, case: &Case) -> bool {
        let skill = self.skill;
        if !self.is_check() || skill.mode() != Mode::Route {
            return false;
        }
        let scope = skill.scope(&self.run_context.vault, case);
        let Ok(site) = scope.and_then(|scope| Site::for_skill(skill, &scope)) else {
            return false;
        };

        let drifts = &self.run_context.confirmed_drifts;
        skill
            .steps
            .iter()
            .any(|planned| !drifts.pages_without(&site, &planned.step).is_empty())
    }

    /// Returns whether a first attempt has failed in a way that a second may safely confirm.
    fn should_try_again(&self, first: &AttemptResult) -> bool {
        let Some(failure) = &first.failure else {
            return false;
        };
        if self.log.committed || first.is_known_drift {
            return false;
        }

        // A second attempt would leave a second record.
        if first.has_left_a_record() {
            return false;
        }

        // A check's writes are test data. A caller's are real, and must not be sent twice.
        if first.may_have_written && !self.is_check() {
            return false;
        }

        // `Config` and `Busy` would only happen again. Refused credentials must not be tried twice.
        !matches!(failure.cause, Cause::Config | Cause::Busy | Cause::Login)
    }

    /// Only a check leaves a baseline. A second attempt takes no snapshots, so that the time which
    /// they take can never be what confirms a failure.
    fn snapshot_policy(&self, round: Round) -> SnapshotPolicy {
        if !self.is_check() || round == Round::Second || self.skill.mode() == Mode::Agent {
            return SnapshotPolicy::Never;
        }
        let is_current = |baseline: &&Baseline| baseline.hash == self.skill.hash;
        let Some(baseline) = self.options.baseline.filter(is_current) else {
            return SnapshotPolicy::Always;
        };

        let is_recent = clock::now() - baseline.at < TEST_BASELINE_LIFETIME;
        if self.skill.mode() == Mode::Playwright && is_recent {
            return SnapshotPolicy::Never;
        }
        SnapshotPolicy::IfChanged
    }

    fn is_check(&self) -> bool {
        matches!(self.options.purpose, RunPurpose::Check)
    }

    /// Returns whether irreversible steps are to be taken.
    fn commits(&self) -> bool {
        match self.options.purpose {
            RunPurpose::Check => self.skill.check_commits(),
            RunPurpose::Job { commit, .. } => commit,
        }
    }
}

/// Returns the error of a run that stopped after a failed cleanup, before its last case.
fn cases_left_out(skill: &Skill, cases_run: usize, case_count: usize) -> Failure {
    let message = format!("only {cases_run} of {case_count} cases ran, because a cleanup failed");
    Failure::with_cause(skill, Cause::Cleanup, message)
}

/// Returns whether a first attempt should have the driver, which costs a browser.
///
/// A route of requests that only read always gets a second attempt, so it can start without one.
fn may_need_driver_at_once(skill: &Skill) -> bool {
    let mut steps = skill.steps.iter();
    skill.needs_browser() || steps.any(|planned| planned.step.action.may_write())
}

fn file_prefix(case_index: usize, round: Round) -> String {
    let mut prefix = String::new();
    if case_index > 0 {
        prefix += &format!("case-{case_index}-");
    }
    if round == Round::Second {
        prefix += "again-";
    }
    prefix
}
