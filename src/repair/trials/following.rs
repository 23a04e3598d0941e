//! Follows a candidate's route and then its cleanup, step by step.

use super::divergence::has_diverged;
use super::mode::TrialMode;
use super::outcome::{Pass, StepFailure, Stuck, TrialOutcome};
use super::stops::{Progress, rejected, wrong_element};
use super::supervision::NotTaken;
use super::trial::{Stage, Trial};
use crate::repair::candidate::{CandidateStep, changes_cleanup, route_length};
use crate::repair::guard::Departure;
use crate::repair::rejection::{Rejection, StepRejection, TrialRejection};
use crate::runner::{CleanupFailure, Fault, StepOutcome};
use crate::skills::Action;
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Duration;

impl Trial<'_> {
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
            witnesses: self.rulings.witnesses.clone(),
            pictures: std::mem::take(&mut self.pictures),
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
        let timeout = self.evidence_timeout(mode);
        self.consult_judge(steps, &questions, timeout, mode).await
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
                .consult_judge(steps, &questions, self.evidence_timeout(step_mode), mode)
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

        // The later steps of an optional `use`, or of a branch, are skipped because of an earlier one.
        let only_follows_skip = observed.skipped && !step.planned.may_be_skipped();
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
}
