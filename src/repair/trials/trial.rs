//! One case of a candidate, taken under the guard and judged as it goes.

use std::collections::BTreeSet;
use std::ops::ControlFlow::{self, Break, Continue};
use std::ops::Range;
use std::time::Duration;

use tokio::time::Instant;

use super::bypass::BypassDetector;
use super::divergence::has_diverged;
use super::mode::TrialMode;
use super::outcome::{Pass, StepFailure, Stuck, TrialOutcome};
use super::review::{Question, Review};
use super::supervision::NotTaken;
use crate::outcome::Cause;
use crate::repair::baseline::{BaselineView, recording_for};
use crate::repair::candidate::{
    CandidateStep, changes_cleanup, have_same_steps, old_step, route_length,
};
use crate::repair::guard::{Departure, Guard};
use crate::repair::judge::Objection;
use crate::repair::rejection::{Rejection, StepRejection, TrialRejection};
use crate::repair::subject::Subject;
use crate::runner::{
    Baseline, CleanupFailure, Execution, ExecutionMode, Fault, IrreversibleSteps, RouteEnding,
    RunContext, Signature, SnapshotPolicy, StepObservation, StepOutcome,
};
use crate::skills::{Action, Case, Irreversible, PlannedStep, Skill};
use crate::store::Lock;

/// Goes on, or stops with the trial's outcome. An error ends the whole repair.
type Progress = Result<ControlFlow<TrialOutcome>, Rejection>;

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

/// How far a trial has come.
enum Stage {
    Route,

    /// The contract has held, and no step of the cleanup has been tried.
    Passed,

    /// The cleanup was followed under the guard, and stopped.
    CleanupStopped {
        failure: CleanupFailure,

        /// The steps that may still be tried as a check would, if the page was only slow.
        retry: Vec<PlannedStep>,
    },

    CleanedUp,
}

/// A trial in progress. It holds the site's lock for as long as it lives.
pub struct Trial<'a> {
    pub skill: &'a Skill,
    pub case_index: usize,
    pub execution: Execution<'a>,
    pub baseline: BaselineView,
    pub started: Instant,

    /// The positions of the unchanged steps that did not do what they did in the baseline.
    pub divergences: BTreeSet<usize>,

    pub(super) guard: Guard,
    pub(super) approved_writes: Vec<Signature>,
    pub(super) review: Review,
    pub(super) departure: Departure,
    pub(super) taken: Vec<CandidateStep>,

    /// The positions of the optional steps that were skipped.
    pub(super) skipped: BTreeSet<usize>,

    /// The positions of the steps after an irreversible one, which count as taken but were not.
    unreached: Range<usize>,

    /// Whether the route, or after it the cleanup, has stopped before an irreversible step.
    pub(super) has_previewed: bool,

    /// Whether the page is no longer where the steps taken left it, so the trial cannot be resumed.
    pub(super) is_spent: bool,

    /// Whether the trial has tried a step that the old route lacks.
    has_left_old_route: bool,

    stage: Stage,

    /// The cleanup of the latest candidate.
    cleanup: Vec<PlannedStep>,

    pub(super) case: Case,
    bypasses: BypassDetector,
    _site_lock: Lock,
}

impl<'a> Trial<'a> {
    pub(super) async fn start(
        run_context: &'a RunContext,
        under_test: SkillUnderTest<'a>,
        case_index: usize,
        approved_writes: Vec<Signature>,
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

        let baseline = BaselineView::new(
            skill,
            baseline,
            case_index,
            &execution.scope,
            &execution.site,
        );
        let guard = Guard::new(
            execution.site.clone(),
            skill,
            &baseline,
            approved_writes.clone(),
        );

        Ok(Self {
            skill,
            case_index,
            execution,
            baseline,
            started,
            divergences: BTreeSet::new(),
            guard,
            approved_writes,
            review: Review::default(),
            departure: Departure::None,
            taken: Vec::new(),
            skipped: BTreeSet::new(),
            unreached: 0..0,
            has_previewed: false,
            is_spent: false,
            has_left_old_route: false,
            stage: Stage::Route,
            cleanup: skill.cleanup.clone(),
            case,
            bypasses: BypassDetector::default(),
            _site_lock: site_lock,
        })
    }

    /// Returns whether the contract has held, whatever has become of the cleanup.
    pub fn has_passed_route(&self) -> bool {
        !matches!(self.stage, Stage::Route)
    }

    /// Returns whether the cleanup has stopped before it removed the trial's record.
    pub fn holds_record(&self) -> bool {
        matches!(&self.stage, Stage::CleanupStopped { failure, .. } if failure.left_a_record)
    }

    /// Returns what each step has done so far.
    pub fn observed(&self) -> Vec<StepObservation> {
        let mut observed = self.execution.recording().steps;
        let unreached = self.unreached.clone().map(|_| StepObservation::default());
        observed.splice(self.unreached.start..self.unreached.start, unreached);
        observed
    }

    /// Gets ready to go on with `steps` in this trial, and returns whether that is possible.
    ///
    /// They must begin with the steps that have been taken. A cleanup that starts by opening a page
    /// may also be started again, which spares the site another record.
    pub fn resume_with(&mut self, steps: &[CandidateStep]) -> bool {
        let begins_with = |taken: &[CandidateStep]| {
            steps
                .get(..taken.len())
                .is_some_and(|start| have_same_steps(start, taken))
        };
        if !self.is_spent && begins_with(&self.taken) {
            return !matches!(self.stage, Stage::CleanedUp);
        }

        let route_end = route_length(&self.taken);
        let cleanup_opens_page = steps.get(route_end).is_some_and(|first| {
            first.is_cleanup && matches!(first.step().action, Action::Open(_))
        });
        let has_stopped = matches!(self.stage, Stage::CleanupStopped { .. });
        if !has_stopped || !cleanup_opens_page || !begins_with(&self.taken[..route_end]) {
            return false;
        }

        for _ in route_end..self.observed().len() {
            self.execution.forget_last_step();
        }
        self.taken.truncate(route_end);
        self.review.forget_from(route_end);
        self.skipped.retain(|&position| position < route_end);
        self.divergences.retain(|&position| position < route_end);
        self.is_spent = false;
        true
    }

    /// Takes the steps that have not been taken yet, and judges the contract. A probe, or a candidate
    /// that changes the cleanup, then follows that too.
    ///
    /// An error ends the whole repair: a refused sign-in, a bot wall, or trouble of our own.
    pub async fn follow(
        &mut self,
        steps: &[CandidateStep],
        mode: TrialMode,
    ) -> Result<TrialOutcome, Rejection> {
        self.follow_to(steps, steps.len(), mode).await
    }

    /// Follows `steps`, and gets stuck on purpose if it reaches the step at `stop`.
    pub async fn follow_to(
        &mut self,
        steps: &[CandidateStep],
        stop: usize,
        mode: TrialMode,
    ) -> Result<TrialOutcome, Rejection> {
        let route_end = route_length(steps);
        if mode != TrialMode::FirstStep {
            self.cleanup = steps[route_end..]
                .iter()
                .map(|step| step.planned.clone())
                .collect();
        }

        if !self.has_passed_route() {
            if let Break(outcome) = self.follow_route(&steps[..route_end], stop, mode).await? {
                return Ok(outcome);
            }
            // A contract that holds on the first page shows no job done.
            if mode != TrialMode::FirstStep {
                self.stage = Stage::Passed;
            }
        }

        let wants_cleanup =
            mode == TrialMode::Probe || (mode.is_judged() && changes_cleanup(self.skill, steps));
        if wants_cleanup && self.may_follow_cleanup() {
            let progress = self.follow_cleanup(steps, stop, mode).await;
            self.stage = self.stage_after_cleanup(steps, &progress);
            if let Break(outcome) = progress? {
                return Ok(outcome);
            }
        }

        let signatures = self
            .observed()
            .into_iter()
            .flat_map(|observed| observed.signatures);
        Ok(TrialOutcome::Passed(Pass {
            outputs: self.execution.scope.outputs.clone(),
            witnesses: self.review.witnesses.clone(),
            requests: signatures
                .filter(|request| !request.is_background)
                .collect(),
        }))
    }

    async fn follow_route(
        &mut self,
        route: &[CandidateStep],
        stop: usize,
        mode: TrialMode,
    ) -> Progress {
        if let Break(outcome) = self.take_steps(route, stop, mode).await? {
            return Ok(Break(outcome));
        }
        if mode != TrialMode::FirstStep
            && let Break(outcome) = self.check_for_bypass(route).await
        {
            return Ok(Break(outcome));
        }

        // An `allow` contract is about what comes after the irreversible step.
        let verdict = if self.has_stopped_short() {
            Ok(())
        } else {
            let timeout = self.idle_timeout(None, mode).map(|timeout| 2 * timeout);
            self.execution.judge(&self.case, timeout).await
        };

        let mut questions = self.questions_at_end(route, false);
        if verdict.is_ok() {
            questions.extend(self.questions_about_writes(route, false));
        }
        if let Break(outcome) = self
            .consult_judge(route, &questions, Duration::ZERO, mode)
            .await?
        {
            return Ok(Break(outcome));
        }

        let Err(fault) = verdict else {
            self.unreached = self.taken.len()..route.len();
            self.taken.extend_from_slice(&route[self.unreached.clone()]);
            return Ok(Continue(()));
        };
        self.is_spent |= self.has_previewed;
        self.diagnose(fault, None, route.len()).await.map(Break)
    }

    fn may_follow_cleanup(&mut self) -> bool {
        if !matches!(self.stage, Stage::Passed) {
            return true;
        }
        !self.cleanup.is_empty()
            && !self.has_stopped_short()
            && !self.execution.is_preview_without_writes()
    }

    async fn follow_cleanup(
        &mut self,
        steps: &[CandidateStep],
        stop: usize,
        mode: TrialMode,
    ) -> Progress {
        if self.taken.len() == route_length(steps) {
            self.has_previewed = false;
            self.departure = Departure::None;
            self.skipped.extend(self.unreached.clone());
        }

        if let Break(outcome) = self.take_steps(steps, stop, mode).await? {
            return Ok(Break(outcome));
        }
        if let Break(outcome) = self.check_for_bypass(steps).await {
            return Ok(Break(outcome));
        }

        let mut questions = self.questions_at_end(steps, true);
        questions.extend(self.questions_about_writes(steps, true));
        let patience = self.patience(mode);
        self.consult_judge(steps, &questions, patience, mode).await
    }

    fn stage_after_cleanup(&self, steps: &[CandidateStep], progress: &Progress) -> Stage {
        let (reason, was_only_missing) = match progress {
            Ok(Continue(()) | Break(TrialOutcome::Passed(_))) => return Stage::CleanedUp,
            Ok(Break(TrialOutcome::Stuck(stuck))) => (
                stuck.message.clone(),
                matches!(stuck.failure, StepFailure::Fault(Fault::Missing)),
            ),
            Ok(Break(TrialOutcome::Rejected(rejection))) => (rejection.to_string(), false),
            Err(rejection) => (rejection.to_string(), false),
        };

        let route_end = route_length(steps);
        let done = (self.taken.len() - route_end).min(self.cleanup.len() - 1);
        let steps_left = &self.cleanup[done..];
        let may_retry = was_only_missing && !changes_cleanup(self.skill, steps);
        Stage::CleanupStopped {
            failure: CleanupFailure::at_first_of(steps_left, reason),
            retry: if may_retry {
                steps_left.to_vec()
            } else {
                Vec::new()
            },
        }
    }

    /// Takes `steps` up to their end, or to an irreversible one.
    async fn take_steps(
        &mut self,
        steps: &[CandidateStep],
        stop: usize,
        mode: TrialMode,
    ) -> Progress {
        let resumed_at = self.taken.len();

        while !self.has_previewed && self.taken.len() < steps.len() {
            let position = self.taken.len();
            if position == stop {
                return Ok(Break(TrialOutcome::Stuck(Stuck {
                    position,
                    failure: StepFailure::OtherElement(None),
                    message: format!(
                        "`{}` does not find the element that it did",
                        steps[position].step()
                    ),
                })));
            }

            // Up to the last change the route is known to work, so a slow page there gets its full
            // time. The page on which a trial is resumed has settled already.
            let has_settled = position == resumed_at && position > 0;
            let is_known_to_work =
                steps[position..].iter().any(|later| later.changed) && !has_settled;
            let step_mode = match mode {
                TrialMode::Probe if is_known_to_work => TrialMode::Preview,
                _ => mode,
            };

            let questions = self.questions_before_step(steps);
            if let Break(outcome) = self
                .consult_judge(steps, &questions, self.patience(step_mode), mode)
                .await?
            {
                return Ok(Break(outcome));
            }
            if let Break(outcome) = self.take_next_step(steps, step_mode).await? {
                return Ok(Break(outcome));
            }
        }
        Ok(Continue(()))
    }

    async fn take_next_step(&mut self, steps: &[CandidateStep], mode: TrialMode) -> Progress {
        let position = self.taken.len();
        let step = &steps[position];
        self.bypasses
            .watch(&mut self.execution, &self.baseline, steps, position)
            .await;

        self.has_left_old_route |= step.changed;
        let mut result = self.take(steps, position, mode).await;
        if step.is_cleanup
            && matches!(result, Ok(StepOutcome::Done))
            && let Err(fault) = self.execution.ensure_write_was_accepted(&step.planned)
        {
            result = Err(NotTaken::Failed(fault));
        }

        if let Some(request) = self.guard.take_blocked() {
            self.is_spent = true;
            self.divergences.extend((!step.changed).then_some(position));
            return Ok(Break(rejected(step, StepRejection::Blocked(request))));
        }
        let outcome = match result {
            Ok(outcome) => outcome,
            Err(NotTaken::Refused(refusal)) => {
                return Ok(Break(wrong_element(step, position, refusal.into())));
            }
            Err(NotTaken::Failed(fault)) => {
                return self.diagnose(fault, Some(step), position).await.map(Break);
            }
        };

        let only_reads = matches!(step.step().action, Action::Read(_) | Action::Request(_))
            && outcome == StepOutcome::Done;
        if only_reads
            && mode.is_judged()
            && let Err(objection) = self.judge_read(steps, position).await
        {
            self.execution.forget_last_step();
            self.is_spent |= step.step().action.may_write();
            return Ok(Break(wrong_element(step, position, objection.into())));
        }

        self.note_step(step, outcome);
        Ok(Continue(()))
    }

    fn note_step(&mut self, step: &CandidateStep, outcome: StepOutcome) {
        let position = self.taken.len();
        self.taken.push(step.clone());
        self.has_previewed = outcome == StepOutcome::Previewed;
        if outcome == StepOutcome::Skipped {
            self.skipped.insert(position);
        }

        let Some(observed) = self.execution.last_observation().cloned() else {
            return;
        };
        self.note_departure(step, &observed);

        // The later steps of an optional `use` are skipped only because its first one is.
        let only_follows_skip = observed.skipped && !step.step().optional;
        if let Some(old) = self.baseline.step(step.origin)
            && !step.changed
            && !only_follows_skip
            && has_diverged(old, &observed)
        {
            self.divergences.insert(position);
        }
    }

    async fn check_for_bypass(&mut self, steps: &[CandidateStep]) -> ControlFlow<TrialOutcome> {
        if !self.has_previewed {
            self.bypasses
                .watch(&mut self.execution, &self.baseline, steps, steps.len())
                .await;
        }
        match self.bypasses.first_bypassed(self.skill) {
            Some(step) => Break(TrialOutcome::Rejected(TrialRejection::Bypass {
                step: step.to_string(),
            })),
            None => Continue(()),
        }
    }

    /// Asks the judge, and turns an objection or a request that was blocked meanwhile into an outcome.
    async fn consult_judge(
        &mut self,
        steps: &[CandidateStep],
        questions: &[Question],
        patience: Duration,
        mode: TrialMode,
    ) -> Progress {
        let answer = if mode.is_judged() {
            self.ask(steps, questions, patience).await
        } else {
            Ok(())
        };

        if let Some(request) = self.guard.take_blocked() {
            self.is_spent = true;
            let last_action = self
                .taken
                .iter()
                .rfind(|step| step.step().action.interacts());
            return Ok(Break(match last_action {
                Some(step) => rejected(step, StepRejection::Blocked(request)),
                None => TrialOutcome::Rejected(TrialRejection::Blocked(request)),
            }));
        }

        let Err((question, objection)) = answer else {
            return Ok(Continue(()));
        };
        self.ensure_site_admits_us().await?;
        Ok(Break(self.outcome_of(steps, question, objection)))
    }

    /// Ends the repair if the site has refused the sign-in or shows a bot wall. Another candidate
    /// would only send the password again.
    async fn ensure_site_admits_us(&self) -> Result<(), Rejection> {
        let diagnosis = self.execution.diagnose(&Fault::Missing, None).await;
        match diagnosis.cause {
            cause @ (Cause::Login | Cause::Blocked) => Err(Rejection::Interrupted {
                cause,
                message: diagnosis.message,
            }),
            _ => Ok(()),
        }
    }

    fn outcome_of(
        &self,
        steps: &[CandidateStep],
        question: Question,
        objection: Objection,
    ) -> TrialOutcome {
        let position = match question {
            Question::Removal(origin) => {
                let step = old_step(self.skill, origin).step.to_string();
                return TrialOutcome::Rejected(TrialRejection::Removal { step, objection });
            }
            Question::Step(position)
            | Question::LastChance(position)
            | Question::ValueSent(position) => position,
        };

        let may_be_finished =
            objection.is_lack_of_evidence() && matches!(question, Question::Step(_));
        let rejection = step_rejection(&steps[position], objection.into());
        if !may_be_finished {
            return TrialOutcome::Rejected(rejection);
        }
        TrialOutcome::Stuck(Stuck {
            position: self.taken.len(),
            message: rejection.to_string(),
            failure: StepFailure::Unwitnessed {
                position,
                rejection,
            },
        })
    }

    /// Returns how long the judge waits for a witness.
    fn patience(&self, mode: TrialMode) -> Duration {
        let step_timeout = self.skill.contract().step_timeout().0;
        self.idle_timeout(None, mode).unwrap_or(step_timeout)
    }

    /// Turns the fault of a step, or with no step that of the contract, into an outcome.
    async fn diagnose(
        &mut self,
        fault: Fault,
        step: Option<&CandidateStep>,
        position: usize,
    ) -> Result<TrialOutcome, Rejection> {
        self.is_spent |= !fault.is_transient();
        if let Fault::Forbidden(reason) = &fault
            && let Some(step) = step
        {
            return Ok(rejected(step, StepRejection::Forbidden(reason.to_string())));
        }

        let planned = step.map(|step| &step.planned);
        let diagnosis = self.execution.diagnose(&fault, planned).await;
        let message = match step {
            Some(step) if step.is_cleanup => format!("cleanup {}", diagnosis.message),
            _ => diagnosis.message,
        };
        let failure = match step {
            Some(_) => StepFailure::Fault(fault),
            None => StepFailure::Contract(fault),
        };

        match diagnosis.cause {
            Cause::Drift | Cause::WrongResult => Ok(TrialOutcome::Stuck(Stuck {
                position,
                failure,
                message,
            })),
            Cause::SiteDown => Ok(TrialOutcome::Rejected(TrialRejection::SiteDown { message })),
            cause => Err(Rejection::Interrupted { cause, message }),
        }
    }

    /// Cleans up, and saves the session. Returns the failure of the cleanup, if there was one.
    pub(super) async fn finish(mut self) -> Option<CleanupFailure> {
        let cleanup = std::mem::take(&mut self.cleanup);
        let failure = match std::mem::replace(&mut self.stage, Stage::CleanedUp) {
            Stage::CleanedUp => None,
            Stage::CleanupStopped { failure, retry } if retry.is_empty() || self.is_spent => {
                Some(failure)
            }
            Stage::CleanupStopped { retry, .. } => self.clean_up(&retry, RouteEnding::Passed).await,
            Stage::Passed if !self.has_stopped_short() => {
                self.clean_up(&cleanup, RouteEnding::Passed).await
            }
            _ if self.has_left_old_route => {
                self.clean_up(&cleanup, RouteEnding::FailedOffRoute).await
            }
            _ => self.clean_up(&cleanup, RouteEnding::Failed).await,
        };

        // With the session from a repaired sign-in, the old route would pass without signing in.
        let is_repaired_option =
            |step: &CandidateStep| step.changed && step.origin.is_some() && step.step().optional;
        if self.taken.iter().any(is_repaired_option) {
            self.execution.discard_session();
        } else {
            self.execution.save_session_or_warn().await;
        }
        failure
    }

    async fn clean_up(
        &mut self,
        steps: &[PlannedStep],
        ending: RouteEnding,
    ) -> Option<CleanupFailure> {
        self.execution.set_snapshot_policy(SnapshotPolicy::Never);
        let report = self
            .execution
            .run_cleanup(steps, ending, IrreversibleSteps::Skip)
            .await;
        report.failure
    }

    /// Under `allow`, the contract and the cleanup are about what the irreversible step makes.
    fn has_stopped_short(&self) -> bool {
        self.has_previewed && self.skill.contract().irreversible == Irreversible::Allow
    }
}

fn step_rejection(step: &CandidateStep, reason: StepRejection) -> TrialRejection {
    TrialRejection::Step {
        step: step.step().to_string(),
        reason,
    }
}

fn rejected(step: &CandidateStep, reason: StepRejection) -> TrialOutcome {
    TrialOutcome::Rejected(step_rejection(step, reason))
}

/// Returns the outcome of a step whose element the guard or the judge has refused. An unchanged
/// step may still be given another.
fn wrong_element(step: &CandidateStep, position: usize, reason: StepRejection) -> TrialOutcome {
    if step.changed {
        return rejected(step, reason);
    }
    let verb = if step.step().action.interacts() {
        "act on"
    } else {
        "read"
    };
    TrialOutcome::Stuck(Stuck {
        position,
        message: format!(
            "step {} ({}) would {verb} another thing: {reason}",
            step.planned.number,
            step.step()
        ),
        failure: StepFailure::OtherElement(Some(reason)),
    })
}
