//! Notices when a candidate goes around a control that is still there.
//!
//! If that control is broken, such a repair would hide an outage.

use crate::browser::ElementHandle;
use crate::repair::candidate::CandidateStep;
use crate::runner::Execution;
use crate::skills::{Action, Gesture, Skill, Step};

/// Watches the old steps that a candidate removes or retargets, at the places where they stood.
#[derive(Default)]
pub struct BypassDetector {
    /// The old steps whose element was on the page.
    present: Vec<usize>,

    /// The old steps whose element a new step acted on.
    served: Vec<usize>,
}

impl BypassDetector {
    /// Looks for the elements of the old steps that stood at `position`. Call this before each
    /// step, and once after the last.
    pub async fn watch(
        &mut self,
        execution: &mut Execution<'_>,
        steps: &[CandidateStep],
        position: usize,
    ) {
        let skill = execution.skill;
        for origin in displaced_steps(skill, steps, position) {
            let old = &skill.steps[origin];
            execution.scope.bindings.clone_from(&old.bindings);
            let Some(old_element) = find_only_element(execution, &old.step).await else {
                continue;
            };
            self.present.push(origin);

            let Some(new) = steps.get(position) else {
                continue;
            };
            execution.scope.bindings.clone_from(&new.planned.bindings);
            if let Some(new_element) = find_only_element(execution, new.step()).await
                && old_element
                    .is_nested_with(&new_element)
                    .await
                    .unwrap_or(false)
            {
                self.served.push(origin);
            }
        }
    }

    /// Returns the first old step that the candidate has gone around.
    pub fn first_bypassed<'a>(&self, skill: &'a Skill) -> Option<&'a Step> {
        let mut present = self.present.iter();
        let origin = present.find(|origin| !self.served.contains(origin))?;
        Some(&skill.steps[*origin].step)
    }
}

/// Returns the removed and retargeted steps that stood between the old steps on either side of
/// `position`.
fn displaced_steps(skill: &Skill, steps: &[CandidateStep], position: usize) -> Vec<usize> {
    let previous = steps[..position].iter().rev().find_map(|step| step.origin);
    let next = steps[position..].iter().find_map(|step| step.origin);
    let start = previous.map_or(0, |origin| origin + 1);
    let end = next.map_or(skill.steps.len(), |origin| origin + 1);

    let is_displaced = |&origin: &usize| {
        let old = &skill.steps[origin].step.action;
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
