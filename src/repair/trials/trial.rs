//! The state of one trial, from its start to its cleanup.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use tokio::time::Instant;

use super::bypass::BypassDetector;
use super::rulings::Rulings;
use crate::browser::Gate;
use crate::repair::baseline::{BaselineView, recording_for};
use crate::repair::candidate::{CandidateStep, cleanup_opens_page, have_same_steps, route_length};
use crate::repair::guard::{Departure, Guard, GuardContext, Intent, Typing};
use crate::repair::subject::Subject;
use crate::runner::{
    Baseline, CleanupFailure, Execution, ExecutionMode, Fault, IrreversibleSteps, RouteEnding,
    RunContext, Signature, SnapshotPolicy, StepObservation,
};
use crate::skills::{Action, Case, Irreversible, PlannedStep, Skill, Step};
use crate::store::Lock;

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
pub(super) enum Stage {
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

/// What a test may write besides the steps of a trial.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AllowedWrites {
    None,

    /// Those that it sent when it last passed.
    Recorded,
}

/// Whether other trials may use the site at the same time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SiteUse {
    Exclusive,

    /// They may, if the skill has only signed in and read when it last passed. The guard holds a trial to that.
    SharedIfReadOnly,
}

/// A trial in progress. It holds any lock on the site for as long as it lives.
pub struct Trial<'a> {
    pub skill: &'a Skill,
    pub case_index: usize,
    pub execution: Execution<'a>,
    pub baseline: BaselineView,
    pub started: Instant,

    /// The positions of the unchanged steps that did not do what they did in the baseline.
    pub divergences: BTreeSet<usize>,

    /// The number of a step that a check has just waited for in vain, so that a probe need not.
    pub awaited_step: Option<usize>,

    stored_baseline: Option<&'a Baseline>,
    pub(super) guard: Guard,
    pub(super) approved_writes: Vec<Signature>,
    pub(super) rulings: Rulings,
    pub(super) departure: Departure,
    pub(super) taken: Vec<CandidateStep>,

    /// The positions of the optional steps that were skipped.
    pub(super) skipped: BTreeSet<usize>,

    /// The positions of the steps after an irreversible one, which count as taken but were not.
    pub(super) unreached: Range<usize>,

    /// Whether the route, or after it the cleanup, has stopped before an irreversible step.
    pub(super) has_previewed: bool,

    /// Whether the page is no longer where the steps taken left it, so the trial cannot be resumed.
    pub(super) is_spent: bool,

    /// Whether the trial has tried a step that the old route lacks.
    pub(super) has_left_old_route: bool,

    pub(super) stage: Stage,

    /// The cleanup of the latest candidate.
    pub(super) cleanup: Vec<PlannedStep>,

    pub(super) case: Case,
    pub(super) bypasses: BypassDetector,
    pub(super) pictures: BTreeMap<usize, Vec<u8>>,
    _site_lock: Option<Lock>,
}

impl<'a> Trial<'a> {
    pub(super) async fn start(
        run_context: &'a RunContext,
        under_test: SkillUnderTest<'a>,
        case_index: usize,
        approved_writes: Vec<Signature>,
        site_use: SiteUse,
    ) -> Result<Self, Fault> {
        let started = Instant::now();
        let SkillUnderTest { skill, baseline } = under_test;
        let case = skill.contract().all_cases().swap_remove(case_index);
        let recording = baseline.and_then(|baseline| recording_for(baseline, case_index));

        let execution =
            Execution::start(run_context, skill, &case, recording, ExecutionMode::Trial).await?;
        // A `request` that carries a secret may look like a sign-in, whatever it does.
        let sends_requests = skill
            .steps
            .iter()
            .any(|planned| matches!(planned.step.action, Action::Request(_)));
        let only_reads = !skill.can_commit()
            && recording.is_some_and(|recording| {
                recording.writes.is_empty()
                    || (recording.only_writes_to_sign_in() && !sends_requests)
            });
        let mut site_lock = None;
        if site_use == SiteUse::Exclusive || !only_reads {
            site_lock = Some(
                run_context
                    .lock_site(&execution.site, skill.contract().timeout().0)
                    .await?,
            );
        }

        let stored_baseline = baseline;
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
            awaited_step: None,
            stored_baseline,
            guard,
            approved_writes,
            rulings: Rulings::default(),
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
            pictures: BTreeMap::new(),
            _site_lock: site_lock,
        })
    }

    /// Views the baseline with the values that the execution has now.
    pub(super) fn refresh_baseline(&mut self) {
        let Execution { scope, site, .. } = &self.execution;
        self.baseline = BaselineView::new(
            self.skill,
            self.stored_baseline,
            self.case_index,
            scope,
            site,
        );
    }

    /// Returns the gate for what a test does by itself, which is none of the candidate's steps.
    pub(super) fn gate_without_step(&self, allowed: AllowedWrites) -> Option<Gate> {
        let step = Step::from(Action::Eval {
            source: String::new(),
            output: None,
        });
        let scope = &self.execution.scope;
        let context = GuardContext {
            only_looks: allowed == AllowedWrites::None,
            ..GuardContext::for_added_step(self.skill, &self.baseline, scope, None)
        };
        let intent = Intent {
            step: &step,
            element: None,
            page: None,
            typing: Typing::of(&step, scope),
            signatures: &self.execution.signature_builder(&step),
        };
        self.guard.permit(&intent, &context).ok()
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
        let has_stopped = matches!(self.stage, Stage::CleanupStopped { .. });
        if !has_stopped || !cleanup_opens_page(steps) || !begins_with(&self.taken[..route_end]) {
            return false;
        }

        for _ in route_end..self.observed().len() {
            self.execution.forget_last_step();
        }
        self.taken.truncate(route_end);
        self.rulings.forget_from(route_end);
        self.skipped.retain(|&position| position < route_end);
        self.divergences.retain(|&position| position < route_end);
        self.is_spent = false;
        true
    }

    /// Cleans up, and saves the session. Returns the failure of the cleanup, if there was one.
    pub(super) async fn finish(mut self) -> Option<CleanupFailure> {
        if self.skill.steps_are_calls {
            let gate = self.gate_without_step(AllowedWrites::Recorded);
            self.execution.stop_test(gate).await;
        }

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
        let is_repaired_option = |step: &CandidateStep| {
            step.changed && step.origin.is_some() && step.planned.may_be_skipped()
        };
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
    pub(super) fn has_stopped_short(&self) -> bool {
        self.has_previewed && self.skill.contract().irreversible == Irreversible::Allow
    }
}
