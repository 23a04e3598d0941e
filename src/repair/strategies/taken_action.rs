//! A step that has acted on the page, beside what it did in the baseline.

use crate::repair::baseline::{BaselineView, RecordedStep};
use crate::repair::candidate::CandidateStep;
use crate::repair::judge::caused_requests;
use crate::runner::StepObservation;
use crate::skills::Action;

#[derive(Clone, Copy)]
pub struct TakenAction<'a> {
    pub position: usize,
    pub step: &'a CandidateStep,

    /// What it did in this trial.
    pub observed: &'a StepObservation,

    /// What the old step that it serves did in the baseline.
    pub old: Option<&'a RecordedStep>,

    /// Whether it wrote, loaded something or led somewhere in the baseline, and has not here.
    pub has_lost_effect: bool,
}

impl<'a> TakenAction<'a> {
    /// Returns the actions among the steps that a trial has taken.
    pub fn all(
        baseline: &'a BaselineView,
        steps: &'a [CandidateStep],
        observed: &'a [StepObservation],
    ) -> Vec<Self> {
        let mut actions = Vec::new();
        for (position, (step, observation)) in steps.iter().zip(observed).enumerate() {
            if observation.action.is_none() {
                continue;
            }

            // The added steps that follow it, such as a confirmation, count towards its effect.
            let later = steps[position + 1..].iter();
            let added_count = later.take_while(|next| next.origin.is_none()).count();
            let end = observed.len().min(position + 1 + added_count);

            actions.push(Self {
                position,
                step,
                observed: observation,
                old: baseline.step(step.serves),
                has_lost_effect: has_lost_effect(baseline, step, &observed[position..end]),
            });
        }
        actions
    }

    pub fn action(&self) -> &'a Action {
        &self.step.step().action
    }
}

fn has_lost_effect(
    baseline: &BaselineView,
    step: &CandidateStep,
    effect: &[StepObservation],
) -> bool {
    let (Some(origin), Some(old)) = (step.serves, baseline.observation(step.serves)) else {
        return false;
    };
    let old_requests = baseline.own_requests(origin);
    let requests = caused_requests(effect);
    let has_led_somewhere = effect.iter().any(|observed| observed.destination.is_some());

    if old_requests.iter().any(|old| old.may_write) {
        return !requests.iter().any(|sent| sent.may_write) && !has_led_somewhere;
    }
    let had_effect = !old_requests.is_empty() || old.destination.is_some();
    had_effect && requests.is_empty() && !has_led_somewhere
}
