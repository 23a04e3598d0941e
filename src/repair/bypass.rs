//! A candidate must not go around a control that is still there. If that control is broken, it would hide an outage.

use super::draft::Link;
use crate::browser::Handle;
use crate::runner::Execution;
use crate::skills::{Action, Gesture, Skill, Step};

/// Watches the old steps that a candidate drops or aims elsewhere, at the places where they stood.
#[derive(Default)]
pub struct Bypasses {
    /// Old steps whose element was there.
    present: Vec<usize>,
    /// Old steps whose element a new step acted on.
    served: Vec<usize>,
}

impl Bypasses {
    /// Call it before each link, and once past the last.
    pub async fn watch(&mut self, execution: &mut Execution<'_>, links: &[Link], at: usize) {
        let skill = execution.skill;
        for origin in displaced(skill, links, at) {
            let old = &skill.steps[origin];
            execution.scope.bindings.clone_from(&old.bindings);
            let Some(element) = only(execution, &old.step).await else {
                continue;
            };
            self.present.push(origin);
            if let Some(link) = links.get(at) {
                execution.scope.bindings.clone_from(&link.planned.bindings);
                if let Some(used) = only(execution, link.step()).await
                    && element.is_nested_with(&used).await.unwrap_or(false)
                {
                    self.served.push(origin);
                }
            }
        }
    }

    /// An old step that the candidate has gone around.
    pub fn found<'a>(&self, skill: &'a Skill) -> Option<&'a Step> {
        self.present
            .iter()
            .find(|origin| !self.served.contains(origin))
            .map(|&origin| &skill.steps[origin].step)
    }
}

/// The dropped and re-aimed steps that stood between the old steps on either side of link `at`.
fn displaced(skill: &Skill, links: &[Link], at: usize) -> Vec<usize> {
    let from = links[..at]
        .iter()
        .rev()
        .find_map(|link| link.origin)
        .map_or(0, |origin| origin + 1);
    let to = links[at..]
        .iter()
        .find_map(|link| link.origin)
        .map_or(skill.steps.len(), |origin| origin + 1);
    let is_displaced = |&origin: &usize| {
        let old = &skill.steps[origin].step;
        let is_kept = |link: &Link| {
            link.origin == Some(origin) && link.step().action.target() == old.action.target()
        };
        let is_use = old.action.acts()
            && !matches!(
                old.action,
                Action::Scroll(_) | Action::Point(Gesture::Hover, _)
            );
        is_use && old.action.target().is_some() && !links.iter().any(is_kept)
    };
    (from..to).filter(is_displaced).collect()
}

async fn only(execution: &Execution<'_>, step: &Step) -> Option<Handle> {
    let found = execution.find(step.action.target()?).await.ok()?;
    <[Handle; 1]>::try_from(found).ok().map(|[only]| only)
}
