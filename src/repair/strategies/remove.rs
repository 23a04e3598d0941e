//! A step's element is gone, and the site has moved on without it.

use itertools::Itertools;

use super::costs;
use super::new_step::ProposedEdit;
use super::situation::Situation;
use crate::repair::candidate::route_length;
use crate::repair::candidate::{CandidateStep, Edit, Operation};
use crate::repair::matcher::identity::has_counterpart;
use crate::skills::{Action, Gesture};

const MAX_STEPS_REMOVED: usize = 3;

/// A `wait` that took this long was holding the route back, and removing it would start a race.
const REAL_WAIT_MS: u64 = 300;

/// Removes steps up to one whose element is on the page, or to the end.
pub fn remove_steps(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    situation.failed_unedited_step()?;
    if !situation.is_gone()
        || situation.failure.has_diverged
        || situation.ineffective_action().is_some()
    {
        return None;
    }

    let remaining = situation.remaining_steps();
    for count in 1..=MAX_STEPS_REMOVED.min(remaining.len()) {
        let removed = &remaining[..count];
        let last = &removed[count - 1];
        let is_whole_cleanup =
            last.is_cleanup && route_length(situation.steps) + count == situation.steps.len();
        if is_whole_cleanup || !is_removable(situation, last) {
            return None;
        }

        let interacts = last.step().action.interacts();
        let cost = match situation.locate_next(count) {
            Some(_) if !interacts => costs::REMOVE_WAIT,
            Some(next) if was_beside(situation, last, next) => costs::REMOVE_BEFORE_OLD_NEIGHBOUR,
            Some(_) => costs::REMOVE_ACTION,
            None if count == remaining.len() && interacts => costs::REMOVE_BEFORE_OLD_NEIGHBOUR,
            None => continue,
        };
        return Some(vec![removal(removed, cost)]);
    }
    None
}

/// Returns whether a step carries nothing: no value, output, input or irreversible mark.
fn is_removable(situation: &Situation, step: &CandidateStep) -> bool {
    let Some(old) = situation.baseline.observation(step.origin) else {
        return false;
    };
    let action = &step.step().action;
    let only_navigates = match action {
        Action::Point(Gesture::Click | Gesture::Hover, _) | Action::Scroll(_) => true,
        Action::Wait { .. } => old.duration_ms < REAL_WAIT_MS && !shows_alert(situation),
        _ => false,
    };
    let uses_values = action
        .templates()
        .iter()
        .any(|template| !template.is_literal());

    only_navigates && !uses_values && !step.changed && !step.step().irreversible
}

/// Returns whether the element at `index` was on the page of the old `step` too.
fn was_beside(situation: &Situation, step: &CandidateStep, index: usize) -> bool {
    let old_page = situation
        .baseline
        .step(step.origin)
        .and_then(|old| old.surroundings());
    old_page.is_some_and(|page| has_counterpart(page, situation.element(index)))
}

fn shows_alert(situation: &Situation) -> bool {
    let mut visible = situation.page().visible();
    visible.any(|(_, item)| item.element.role == "alert" && !item.element.text.is_empty())
}

fn removal(removed: &[CandidateStep], cost: f64) -> ProposedEdit {
    let names = removed
        .iter()
        .map(|step| format!("`{}`", step.step()))
        .join(" and ");
    let explanation = if removed.len() == 1 {
        format!(
            "{names} is no longer needed: its element is gone, and the site goes on without it."
        )
    } else {
        format!(
            "{names} are no longer needed: their elements are gone, and the site goes on without them."
        )
    };
    let operations = removed
        .iter()
        .filter_map(|step| step.origin)
        .map(Operation::Remove);
    Edit::new(cost, explanation, operations)
}
