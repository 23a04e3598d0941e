//! A step's element is gone, and the site has moved on without it.

use itertools::Itertools;

use super::snapshot::FailureSnapshot;
use super::strategy::Strategy;
use crate::browser::Element;
use crate::locator::control_words::has_phrase_from;
use crate::locator::similarity::without_query;
use crate::repair::candidate::{CandidateStep, Edit, Operation};
use crate::runner::StepObservation;
use crate::skills::{Action, Gesture};

const MAX_STEPS_REMOVED: usize = 3;

/// A `wait` that took this long was holding the route back, and removing it would start a race.
const REAL_WAIT_MS: u64 = 300;

const COST_REMOVE_ACTION: f64 = 1.1;
const COST_REMOVE_WAIT: f64 = 2.4;

/// Removes steps up to one whose element is on the page.
pub struct RemoveSteps;

/// A step to remove, and what it did in the baseline.
struct Removed<'a> {
    step: &'a CandidateStep,
    old: &'a StepObservation,
}

#[async_trait::async_trait]
impl Strategy for RemoveSteps {
    async fn propose(&self, failure: &FailureSnapshot<'_>) -> Option<Vec<Edit>> {
        failure.failed_unedited_step()?;
        if !failure.is_gone() || failure.ineffective_action().is_some() {
            return None;
        }

        let mut removed = Vec::new();
        for pair in failure.steps[failure.position..]
            .windows(2)
            .take(MAX_STEPS_REMOVED)
        {
            let step = &pair[0];
            let next = &pair[1];
            let old = failure.baseline.observation(step.origin)?;
            if !is_removable(failure, step, old) {
                return None;
            }
            removed.push(Removed { step, old });

            let Some(found) = failure.locate(next).await else {
                continue;
            };
            let url = failure.execution.relative_url();
            if !removed
                .iter()
                .all(|step| step.is_obsolete(&url, next, &found.element))
            {
                return None;
            }

            let cost = if step.step().action.interacts() {
                COST_REMOVE_ACTION
            } else {
                COST_REMOVE_WAIT
            };
            return Some(vec![removal(&removed, cost)]);
        }
        None
    }
}

impl Removed<'_> {
    /// Returns whether the page at `url` is already where this step led in the baseline.
    fn is_obsolete(&self, url: &str, next: &CandidateStep, next_element: &Element) -> bool {
        let old = self.old;
        let words = old
            .element
            .as_ref()
            .map_or("", |element| element.name_or_text());
        let only_dismissed = !old.had_effect()
            && (has_phrase_from(words, "decline") || has_phrase_from(words, "agree"));

        let led_here = old.after.as_ref().is_some_and(|after| after.url == url);
        let has_arrived = led_here && without_query(&old.page) != without_query(url);

        // The next element must be one that only this step led to. One that was always there shows
        // nothing.
        let next_came_forward = next.step().action.interacts()
            && next_element.is_control
            && !old.had_beside(next_element);

        !self.step.step().action.interacts() || only_dismissed || has_arrived || next_came_forward
    }
}

/// Returns whether a step carries nothing: no value, output, input or irreversible mark.
fn is_removable(failure: &FailureSnapshot, step: &CandidateStep, old: &StepObservation) -> bool {
    let action = &step.step().action;
    let only_navigates = match action {
        Action::Point(Gesture::Click | Gesture::Hover, _) | Action::Scroll(_) => true,
        Action::Wait { .. } => old.duration_ms < REAL_WAIT_MS && !shows_alert(failure),
        _ => false,
    };

    only_navigates
        && !step.changed
        && !step.step().irreversible
        && failure.values_in_target(action.target()).is_empty()
}

fn shows_alert(failure: &FailureSnapshot) -> bool {
    let mut visible = failure.visible();
    visible.any(|item| item.element.role == "alert" && !item.element.text.is_empty())
}

fn removal(removed: &[Removed], cost: f64) -> Edit {
    let steps = removed.iter().map(|removed| removed.step);
    let names = steps
        .clone()
        .map(|step| format!("`{}`", step.step()))
        .join(" and ");
    let explanation =
        format!("{names} is no longer needed: its element is gone, and the next step's is there.");
    let operations = steps.filter_map(|step| step.origin).map(Operation::Remove);
    Edit::new(cost, explanation, operations)
}
