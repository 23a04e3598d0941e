//! One case of a candidate, taken under the guard and compared with the baseline as it goes.

use std::ops::ControlFlow;
use std::time::Duration;

use tokio::time::Instant;

use super::outcome::{Completion, StepFailure, Stuck, TrialOutcome};
use crate::browser::Element;
use crate::outcome::Cause;
use crate::repair::baseline::{BaselineView, recording_for};
use crate::repair::candidate::{CandidateStep, have_same_steps};
use crate::repair::guard::{Guard, GuardContext, Typing};
use crate::repair::judge::{BypassDetector, StepJudge};
use crate::repair::rejection::{Rejection, StepRejection, TrialRejection};
use crate::repair::subject::Subject;
use crate::runner::{
    Baseline, CleanupFailure, Execution, ExecutionMode, Fault, IrreversibleSteps, RouteEnding,
    RunContext, StepOptions, StepOutcome,
};
use crate::skills::{Case, Irreversible, Skill, Step};
use crate::store::Lock;

const MIN_PROBE_TIMEOUT: Duration = Duration::from_millis(400);

/// A probe waits for at least the skill's own step timeout divided by this.
const PROBE_TIMEOUT_DIVISOR: u32 = 8;

/// The skill that a trial runs, and the baseline that it is compared with.
#[derive(Clone, Copy)]
pub struct SkillUnderTest<'a> {
    pub skill: &'a Skill,
    pub baseline: Option<&'a Baseline>,
}

impl<'a> SkillUnderTest<'a> {
    pub fn of(subject: &'a dyn Subject) -> Self {
        Self {
            skill: subject.skill(),
            baseline: subject.baseline(),
        }
    }

    /// Wraps a skill with a new route, which no baseline describes.
    pub fn without_baseline(skill: &'a Skill) -> Self {
        Self {
            skill,
            baseline: None,
        }
    }
}

/// How long a trial waits, and what it is held to. Only `Commit` takes an irreversible step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TrialMode {
    /// Gives up early on a quiet page.
    Probe,

    /// Probes a route's first step alone. Leaving out the rest does not count as a bypass.
    FirstStep,

    /// Uses the skill's own timeouts.
    Preview,

    /// Runs as a check would, and holds the route to nothing but its contract.
    AsWritten,

    /// Uses the skill's own timeouts, and takes the irreversible step.
    Commit,
}

/// A trial in progress. It holds the site's lock for as long as it lives.
pub struct Trial<'a> {
    pub skill: &'a Skill,
    pub case_index: usize,
    pub execution: Execution<'a>,
    pub baseline: BaselineView,
    pub started: Instant,
    case: Case,
    bypasses: BypassDetector,
    guard: Guard,
    taken: Vec<CandidateStep>,

    /// Whether the page is no longer where the steps taken left it, so the trial cannot be resumed.
    is_spent: bool,

    /// Whether the trial has tried a step that the old route lacks.
    has_left_old_route: bool,

    _site_lock: Lock,
}

impl<'a> Trial<'a> {
    pub(super) async fn start(
        run_context: &'a RunContext,
        under_test: SkillUnderTest<'a>,
        case_index: usize,
        approved_writes: Vec<String>,
    ) -> Result<Self, Fault> {
        let started = Instant::now();
        let SkillUnderTest { skill, baseline } = under_test;
        let case = skill.contract().all_cases().swap_remove(case_index);
        let recording = baseline.and_then(|baseline| recording_for(baseline, case_index));

        let execution =
            Execution::start(run_context, skill, &case, recording, ExecutionMode::Trial).await?;
        let site_lock = run_context
            .lock_site(&execution.site, skill.contract().timeout().0)
            .await?;

        let baseline = BaselineView::new(skill, baseline, case_index, &execution.scope);
        let known_writes = [baseline.writes.clone(), approved_writes].concat();
        let guard = Guard::new(execution.site.clone(), known_writes);

        Ok(Self {
            skill,
            case_index,
            execution,
            baseline,
            started,
            case,
            bypasses: BypassDetector::default(),
            guard,
            taken: Vec::new(),
            is_spent: false,
            has_left_old_route: false,
            _site_lock: site_lock,
        })
    }

    /// Returns whether `steps` begin with those already taken, so that no replay is needed.
    pub fn can_resume(&self, steps: &[CandidateStep]) -> bool {
        let start = steps.get(..self.taken.len());
        !self.is_spent && start.is_some_and(|start| have_same_steps(start, &self.taken))
    }

    /// Takes the steps that have not been taken yet, and then judges the contract.
    ///
    /// An error ends the whole repair: a refused sign-in, a bot wall, or trouble of our own.
    pub async fn follow(
        &mut self,
        steps: &[CandidateStep],
        mode: TrialMode,
    ) -> Result<TrialOutcome, Rejection> {
        let mut previewed = false;
        while !previewed && self.taken.len() < steps.len() {
            match self.advance(steps, mode).await? {
                ControlFlow::Continue(taken) => previewed = taken == StepOutcome::Previewed,
                ControlFlow::Break(outcome) => return Ok(outcome),
            }
        }

        self.is_spent = previewed;
        if !previewed {
            self.bypasses
                .watch(&mut self.execution, steps, steps.len())
                .await;
        }
        if mode != TrialMode::FirstStep
            && let Some(bypassed) = self.bypasses.first_bypassed(self.skill)
        {
            let step = bypassed.to_string();
            return Ok(TrialOutcome::Rejected(TrialRejection::Bypass { step }));
        }

        // An `allow` contract is about what comes after the irreversible step.
        let verdict = if previewed && self.allows_irreversible() {
            Ok(())
        } else {
            let timeout = self.probe_timeout(None, mode).map(|timeout| 2 * timeout);
            self.execution.judge(&self.case, timeout).await
        };

        if let Some(request) = self.guard.first_blocked() {
            return Ok(TrialOutcome::Rejected(TrialRejection::Blocked(request)));
        }
        match verdict {
            Ok(()) => Ok(TrialOutcome::Passed(self.execution.scope.outputs.clone())),
            Err(fault) => self.diagnose(fault, None, steps.len()).await,
        }
    }

    /// Takes and judges the next step. Breaks with the trial's outcome if it cannot go on.
    async fn advance(
        &mut self,
        steps: &[CandidateStep],
        mode: TrialMode,
    ) -> Result<ControlFlow<TrialOutcome, StepOutcome>, Rejection> {
        let position = self.taken.len();
        let step = &steps[position];
        self.bypasses
            .watch(&mut self.execution, steps, position)
            .await;

        // Up to the last change the route is known to work, so a slow page there gets its full
        // time.
        let is_known_to_work = steps[position..].iter().any(|later| later.changed);
        let step_mode = if is_known_to_work && mode == TrialMode::Probe {
            TrialMode::Preview
        } else {
            mode
        };
        let result = self.take(step, step_mode).await;

        if let Some(request) = self.guard.first_blocked() {
            let outcome = self.reject_step(step, StepRejection::Blocked(request));
            return Ok(ControlFlow::Break(outcome));
        }
        let taken = match result {
            Ok(taken) => taken,
            Err(fault) => {
                let outcome = self.diagnose(fault, Some(step), position).await?;
                return Ok(ControlFlow::Break(outcome));
            }
        };

        if mode != TrialMode::AsWritten
            && let Some(outcome) = self.compare_with_baseline(step, position)
        {
            return Ok(ControlFlow::Break(outcome));
        }
        self.taken.push(step.clone());
        Ok(ControlFlow::Continue(taken))
    }

    /// Returns the trial's outcome if the step just taken differs from the baseline in a way that
    /// matters.
    fn compare_with_baseline(
        &mut self,
        step: &CandidateStep,
        position: usize,
    ) -> Option<TrialOutcome> {
        let observed = self.execution.recording().steps.pop().unwrap_or_default();
        if observed.skipped {
            return None;
        }
        let judge = StepJudge {
            skill: self.skill,
            baseline: &self.baseline,
            scope: &self.execution.scope,
            case_index: self.case_index,
        };

        if let Err(mismatch) = judge.check_reads(step, &observed) {
            self.execution.forget_last_step();
            let message = format!(
                "step {} ({}) would read another thing: {mismatch}",
                step.planned.number,
                step.step()
            );
            return Some(TrialOutcome::Stuck(Stuck {
                position,
                failure: StepFailure::ReadsOtherValue,
                message,
            }));
        }
        if step.is_guess && !judge.has_same_effect(step, &observed) {
            return Some(self.reject_step(step, StepRejection::OtherEffect));
        }
        if !judge.acts_on_same_item(step, &observed) {
            return Some(self.reject_step(step, StepRejection::OtherItem));
        }
        None
    }

    /// Probes a step that is not part of the candidate. The trial cannot be resumed afterwards.
    pub async fn take_detour(&mut self, step: &CandidateStep) -> Result<StepOutcome, Fault> {
        self.is_spent = true;
        self.take(step, TrialMode::Probe).await
    }

    async fn take(&mut self, step: &CandidateStep, mode: TrialMode) -> Result<StepOutcome, Fault> {
        self.has_left_old_route |= step.changed;
        let bindings = &step.planned.bindings;
        self.execution.scope.bindings.clone_from(bindings);

        let timeout = self.probe_timeout(Some(step), mode);
        let typing = Typing::of(step.step(), &self.execution.scope);
        let context = GuardContext::for_step(self.skill, &self.baseline, step);
        let guard = &self.guard;
        let supervisor = |actual: &Step, element: Option<&Element>| {
            let permit = if actual == step.step() {
                guard.permit(actual, element, context, typing)
            } else {
                // A skipped optional step may be taken late, in the middle of another.
                guard.permit(actual, element, GuardContext::UNRELATED, Typing::NoSecret)
            };
            Ok(Some(permit?))
        };

        let options = StepOptions {
            commit: mode == TrialMode::Commit,
            idle_timeout: timeout,
            supervisor: Some(&supervisor),
        };
        self.execution.take_step(&step.planned, options).await
    }

    /// Returns the shortened timeout of a probe, or `None` for a mode that uses the skill's own.
    ///
    /// It is a few times what the step took before, and longer if the skill allows for a slow site.
    fn probe_timeout(&self, step: Option<&CandidateStep>, mode: TrialMode) -> Option<Duration> {
        if !matches!(mode, TrialMode::Probe | TrialMode::FirstStep) {
            return None;
        }

        let origin = step.and_then(|step| step.origin);
        let old_duration = match self.baseline.observation(origin) {
            Some(old) if !old.had_effect() => Duration::from_millis(old.duration_ms),
            _ => Duration::ZERO,
        };
        let step_timeout = self.skill.contract().step_timeout().0;
        let minimum = MIN_PROBE_TIMEOUT.max(step_timeout / PROBE_TIMEOUT_DIVISOR);
        Some(minimum + 2 * old_duration)
    }

    /// Turns the fault of a step, or with no step that of the contract, into an outcome.
    async fn diagnose(
        &mut self,
        fault: Fault,
        step: Option<&CandidateStep>,
        position: usize,
    ) -> Result<TrialOutcome, Rejection> {
        if let Fault::Forbidden(reason) = &fault
            && let Some(step) = step
        {
            return Ok(self.reject_step(step, StepRejection::Forbidden(reason.to_string())));
        }

        let planned = step.map(|step| &step.planned);
        let failure = self.execution.diagnose(&fault, planned).await;
        self.is_spent |= !fault.is_transient();

        let message = failure.message;
        match failure.cause {
            Cause::Drift | Cause::WrongResult => Ok(TrialOutcome::Stuck(Stuck {
                position,
                failure: StepFailure::Fault(fault),
                message,
            })),
            Cause::SiteDown => Ok(TrialOutcome::Rejected(TrialRejection::SiteDown { message })),
            cause => Err(Rejection::Interrupted { cause, message }),
        }
    }

    fn reject_step(&mut self, step: &CandidateStep, reason: StepRejection) -> TrialOutcome {
        self.is_spent = true;
        TrialOutcome::Rejected(TrialRejection::Step {
            step: step.step().to_string(),
            reason,
        })
    }

    /// Cleans up, and saves the session. Returns the failure of the cleanup, if there was one.
    pub(super) async fn finish(mut self, completion: Completion) -> Option<CleanupFailure> {
        // Under `allow`, the cleanup is written for a record that the irreversible step makes.
        let stopped_short = self.is_spent && self.allows_irreversible();
        let ending = if completion == Completion::Passed && !stopped_short {
            RouteEnding::Passed
        } else if self.has_left_old_route {
            RouteEnding::FailedOffRoute
        } else {
            RouteEnding::Failed
        };

        let cleanup = self
            .execution
            .run_cleanup(ending, IrreversibleSteps::Skip)
            .await;
        self.execution.save_session_or_warn().await;
        cleanup.failure
    }

    fn allows_irreversible(&self) -> bool {
        self.skill.contract().irreversible == Irreversible::Allow
    }
}
