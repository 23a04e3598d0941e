//! Takes one step of a trial under the guard.

use std::time::Duration;

use parking_lot::Mutex;

use super::mode::TrialMode;
use super::trial::{AllowedWrites, Trial};
use crate::repair::candidate::{CandidateStep, follows_opener};
use crate::repair::guard::{Departure, GuardContext, Intent, Refusal, Typing};
use crate::repair::matcher::identity::keeps_name;
use crate::runner::{Fault, SnapshotPolicy, StepObservation, StepOptions, StepOutcome, StepPlace};
use crate::skills::{PlannedStep, Step};

/// How long a step waits for its element when it is taken only to see what it opens.
const DETOUR_TIMEOUT: Duration = Duration::from_millis(400);

/// Why a step was not taken.
pub enum NotTaken {
    Refused(Refusal),
    Failed(Fault),
}

/// Which step is being taken.
#[derive(Clone, Copy)]
enum Subject<'s> {
    Candidate {
        steps: &'s [CandidateStep],
        position: usize,
    },

    /// A step that is part of no candidate, and may write nothing.
    Detour(&'s PlannedStep),
}

impl Trial<'_> {
    /// Takes the step at `position`.
    pub(super) async fn take(
        &mut self,
        steps: &[CandidateStep],
        position: usize,
        mode: TrialMode,
    ) -> Result<StepOutcome, NotTaken> {
        let step = &steps[position];
        self.reach(steps, position)
            .await
            .map_err(NotTaken::Failed)?;

        // The guard and the judge need the whole page only where the route is new.
        let old_requests = step
            .origin
            .map(|origin| self.baseline.own_requests(origin))
            .unwrap_or_default();
        let writes_after_edit =
            self.departure != Departure::None && old_requests.iter().any(|sent| sent.may_write);
        let needs_page = self.is_on_new_path(steps, position) || writes_after_edit;
        let policy = if needs_page {
            SnapshotPolicy::Always
        } else {
            SnapshotPolicy::Never
        };
        self.execution.set_snapshot_policy(policy);

        let was_awaited = !step.changed
            && !step.is_cleanup
            && self.departure == Departure::None
            && self.awaited_step == Some(step.planned.number);
        let waits_like = if was_awaited && mode == TrialMode::Probe {
            TrialMode::Control
        } else {
            mode
        };
        let options = StepOptions {
            commit: mode == TrialMode::Commit && !step.is_cleanup,
            idle_timeout: self.idle_timeout(step.origin, waits_like),
            supervisor: None,
            takes_picture: mode == TrialMode::Pictured && step.changed && step.origin.is_some(),
        };
        let outcome = self
            .supervise(Subject::Candidate { steps, position }, options)
            .await;

        if let (Some(origin), Some(picture)) = (step.origin, self.execution.take_element_picture())
        {
            self.pictures.insert(origin, picture);
        }
        outcome
    }

    /// If the steps are a test's calls, lets the test run until the step at `position` is due.
    async fn reach(&mut self, steps: &[CandidateStep], position: usize) -> Result<(), Fault> {
        if !self.skill.steps_are_calls {
            return Ok(());
        }
        let step = &steps[position];
        let next_origin = steps[position..].iter().find_map(|later| later.origin);
        let place = match (step.origin, next_origin) {
            (Some(origin), _) => StepPlace::Old {
                origin,
                is_changed: step.changed,
            },
            (None, Some(next)) if step.serves.is_none() => StepPlace::Before(next),
            (None, _) => StepPlace::AfterPrevious,
        };

        let known_values = self.execution.scope.variables.clone();
        if let Some(gate) = self.gate_without_step(AllowedWrites::None) {
            self.execution.guard_unknown_calls(gate);
        }
        self.execution.reach(&step.planned, place).await?;

        // A test makes up values as it goes, which the page then shows in place of the recorded ones.
        if self.execution.scope.variables != known_values {
            self.refresh_baseline();
        }
        Ok(())
    }

    /// Takes a step to see what it opens, and returns whether it was taken and wrote nothing. The
    /// trial cannot be resumed afterwards.
    pub async fn take_detour(&mut self, step: &Step) -> bool {
        self.is_spent = true;
        self.execution.set_snapshot_policy(SnapshotPolicy::Never);

        let planned = PlannedStep {
            bindings: self.execution.scope.bindings.clone(),
            ..PlannedStep::without_file(step.clone(), 1, &self.skill.files)
        };
        let options = StepOptions {
            idle_timeout: Some(DETOUR_TIMEOUT),
            ..StepOptions::default()
        };
        let result = self.supervise(Subject::Detour(&planned), options).await;
        if result.is_ok() {
            self.execution.forget_last_step();
        }
        self.guard.take_blocked().is_none() && result.is_ok()
    }

    async fn supervise(
        &mut self,
        subject: Subject<'_>,
        options: StepOptions<'_>,
    ) -> Result<StepOutcome, NotTaken> {
        let planned = match subject {
            Subject::Candidate { steps, position } => &steps[position].planned,
            Subject::Detour(planned) => planned,
        };
        self.execution.scope.bindings.clone_from(&planned.bindings);
        let scope = self.execution.scope.clone();
        let signatures = self.execution.signature_builder(&planned.step);

        let previous = self.execution.last_observation().cloned();

        let unrelated = GuardContext {
            only_looks: true,
            ..GuardContext::for_added_step(self.skill, &self.baseline, &scope, None)
        };
        let context = match subject {
            Subject::Detour(_) => unrelated.clone(),
            Subject::Candidate { steps, position } => GuardContext {
                departure: self.departure,
                awaited_parameters: self.rulings.awaited_parameters(),
                follows_unwitnessed_choice: self.rulings.has_unwitnessed_choice(),
                opener: if follows_opener(steps, position) {
                    previous.as_ref()
                } else {
                    None
                },
                ..GuardContext::for_step(self.skill, &self.baseline, &scope, steps, position)
            },
        };

        let guard = &self.guard;
        let refusal = Mutex::new(None);
        let supervisor = |step: &Step, observation: &StepObservation| {
            let intent = Intent {
                step,
                element: observation.element.as_ref(),
                page: observation.surroundings.snapshot.as_deref(),
                typing: Typing::of(step, &scope),
                signatures: &signatures,
            };
            // A skipped optional step may be taken late, in the middle of another.
            if *step != planned.step {
                return Ok(Some(guard.permit(&intent, &unrelated)?));
            }

            let permit = guard.permit(&intent, &context);
            *refusal.lock() = permit.as_ref().err().cloned();
            Ok(Some(permit?))
        };

        let options = StepOptions {
            supervisor: Some(&supervisor),
            ..options
        };
        let result = self.execution.take_step(planned, options).await;
        result.map_err(|fault| match refusal.lock().take() {
            Some(refusal) => NotTaken::Refused(refusal),
            None => NotTaken::Failed(fault),
        })
    }

    /// Notes how far a step that has been taken has led away from the old route.
    pub(super) fn note_departure(&mut self, step: &CandidateStep, observed: &StepObservation) {
        if !step.changed {
            return;
        }
        let keeps_old_name = match (self.baseline.element(step.origin), &observed.element) {
            (Some(old), Some(new)) => keeps_name(old, new),
            _ => false,
        };
        let may_lead_elsewhere = step.step().action.presses() && !step.step().optional;

        let departure = if may_lead_elsewhere && !keeps_old_name {
            Departure::PressedRenamedControl
        } else {
            Departure::Edited
        };
        self.departure = self.departure.max(departure);
    }

    /// Returns how long the old step `origin`, or with none the contract, is awaited on a quiet page.
    pub(super) fn idle_timeout(&self, origin: Option<usize>, mode: TrialMode) -> Option<Duration> {
        let step_timeout = self.skill.contract().step_timeout().0;
        mode.idle_timeout(step_timeout, self.baseline.observation(origin))
    }
}
