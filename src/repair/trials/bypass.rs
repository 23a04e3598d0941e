//! Notices when a candidate goes around a control that is still there.
//!
//! If that control is broken, such a repair would hide an outage.

use super::divergence::is_recorded_element;
use crate::browser::ElementHandle;
use crate::repair::baseline::BaselineView;
use crate::repair::candidate::{CandidateStep, old_step, old_steps};
use crate::runner::Execution;
use crate::skills::{Action, Gesture, Skill, Step};

/// Watches the old steps that a candidate removes or retargets, at the places where they stood.
#[derive(Default)]
pub struct BypassDetector {
    seen_elements: Vec<SeenElement>,
}

/// The element of an old step, seen on the page.
struct SeenElement {
    /// The position of the candidate's step that was about to be taken.
    position: usize,

    origin: usize,

    /// Whether that step acts on the element.
    is_used: bool,
}

impl BypassDetector {
    /// Looks for the elements of the old steps that stood at `position`. Call this before each
    /// step, and once after the last.
    pub async fn watch(
        &mut self,
        execution: &mut Execution<'_>,
        baseline: &BaselineView,
        steps: &[CandidateStep],
        position: usize,
    ) {
        // An open trial may go on with another candidate.
        self.seen_elements.retain(|seen| seen.position < position);

        let skill = execution.skill;
        for origin in displaced_steps(skill, steps, position) {
            let old = old_step(skill, origin);
            execution.scope.bindings.clone_from(&old.bindings);
            let Some(old_element) = find_only_element(execution, &old.step).await else {
                continue;
            };
            if let Some(recorded) = baseline.step(Some(origin))
                && let Ok(found) = old_element.describe().await
                && !is_recorded_element(recorded, &found)
            {
                continue;
            }

            let mut is_used = false;
            if let Some(new) = steps.get(position) {
                execution.scope.bindings.clone_from(&new.planned.bindings);
                if let Some(new_element) = find_only_element(execution, new.step()).await {
                    is_used = old_element
                        .is_nested_with(&new_element)
                        .await
                        .unwrap_or(false);
                }
            }
            self.seen_elements.push(SeenElement {
                position,
                origin,
                is_used,
            });
        }
    }

    /// Returns the first old step that the candidate has gone around.
    pub fn first_bypassed<'a>(&self, skill: &'a Skill) -> Option<&'a Step> {
        let is_ever_used = |origin: usize| {
            let mut seen_elements = self.seen_elements.iter();
            seen_elements.any(|seen| seen.origin == origin && seen.is_used)
        };
        let bypassed = self
            .seen_elements
            .iter()
            .find(|seen| !is_ever_used(seen.origin))?;
        Some(&old_step(skill, bypassed.origin).step)
    }
}

/// Returns the removed and retargeted steps that stood between the old steps on either side of
/// `position`. If `steps` end with the route, so do these.
fn displaced_steps(skill: &Skill, steps: &[CandidateStep], position: usize) -> Vec<usize> {
    let previous = steps[..position].iter().rev().find_map(|step| step.origin);
    let next = steps[position..].iter().find_map(|step| step.origin);
    let start = previous.map_or(0, |origin| origin + 1);
    let end = match (next, steps.last()) {
        (Some(origin), _) => origin + 1,
        (None, Some(last)) if last.is_cleanup => old_steps(skill).count(),
        (None, _) => skill.steps.len(),
    };

    let is_displaced = |&origin: &usize| {
        let old = &old_step(skill, origin).step.action;
        let is_kept = steps
            .iter()
            .any(|step| step.origin == Some(origin) && step.step().action.target() == old.target());
        uses_a_control(old) && !is_kept
    };
    (start..end).filter(is_displaced).collect()
}

fn uses_a_control(action: &Action) -> bool {
    let only_moves = matches!(action, Action::Scroll(_) | Action::Point(Gesture::Hover, _));
    action.interacts() && !only_moves && action.target().is_some()
}

/// Returns a step's element, if exactly one matches its target.
async fn find_only_element(execution: &Execution<'_>, step: &Step) -> Option<ElementHandle> {
    let found = execution.find(step.action.target()?).await.ok()?;
    let [only] = <[ElementHandle; 1]>::try_from(found).ok()?;
    Some(only)
}
