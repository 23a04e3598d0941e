//! A step's element is gone, and the site has moved on without it.

use super::{Amendment, Edit, Scene};
use crate::locator::meaning::says;
use crate::locator::similarity::path_of;
use crate::repair::draft::{Change, Link};
use crate::runner::StepObservation;
use crate::skills::{Action, Gesture};

/// A `wait` that took longer than this was holding the route back, and dropping it would start a race.
const REALLY_WAITED_MS: u64 = 300;
const MOST_AT_ONCE: usize = 3;

pub struct Drop;

#[async_trait::async_trait]
impl Edit for Drop {
    async fn suggest(&self, scene: &Scene<'_>) -> Option<Vec<Amendment>> {
        scene
            .untouched()
            .filter(|_| scene.is_gone() && scene.misfired().is_none())?;
        let mut gone: Vec<(&Link, &StepObservation)> = Vec::new();
        for pair in scene.links[scene.at..].windows(2).take(MOST_AT_ONCE) {
            let (link, next) = (&pair[0], &pair[1]);
            let old = scene
                .trial
                .memory
                .of_step(link.origin)
                .filter(|old| can_go(scene, link, old))?;
            gone.push((link, old));
            let Some(found) = scene.holds(next).await else {
                continue;
            };
            // The next element must be one that only these steps used to lead to. One that was always there shows nothing.
            let here = scene.trial.execution.here();
            let is_past = |(link, old): &(&Link, &StepObservation)| {
                let words = old.element.as_ref().map_or("", |element| element.words());
                let only_closed =
                    !old.had_effect() && (says(words, "decline") || says(words, "agree"));
                let has_arrived = old
                    .after
                    .as_ref()
                    .is_some_and(|after| after.url == here && path_of(&old.page) != path_of(&here));
                let came_forward = next.step().action.acts()
                    && found.element.is_control
                    && !old.had_beside(&found.element);
                !link.step().action.acts() || only_closed || has_arrived || came_forward
            };
            let steps: Vec<String> = gone
                .iter()
                .map(|(link, _)| format!("`{}`", link.step()))
                .collect();
            let why = format!(
                "{} is no longer needed: its element is gone, and the next step's is there.",
                steps.join(" and ")
            );
            let cost = if link.step().action.acts() { 1.1 } else { 2.4 };
            return gone.iter().all(is_past).then(|| {
                vec![Amendment::new(
                    cost,
                    why,
                    gone.iter()
                        .filter_map(|(link, _)| link.origin.map(Change::Drop)),
                )]
            });
        }
        None
    }
}

/// Only a step that carries nothing: no value, output, input or mark.
fn can_go(scene: &Scene, link: &Link, old: &StepObservation) -> bool {
    let step = link.step();
    let shows_an_alert = scene
        .visible()
        .any(|item| item.element.role == "alert" && !item.element.text.is_empty());
    let is_a_way = match step.action {
        Action::Point(Gesture::Click | Gesture::Hover, _) | Action::Scroll(_) => true,
        Action::Wait { .. } => old.duration_ms < REALLY_WAITED_MS && !shows_an_alert,
        _ => false,
    };
    is_a_way
        && !link.changed
        && !step.irreversible
        && scene.required(step.action.target()).is_empty()
}
