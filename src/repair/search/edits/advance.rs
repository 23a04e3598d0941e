//! The way has grown a step: one more page, or one more stage of a form.

use super::{Amendment, Edit, Scene};
use crate::browser::Surveyed;
use crate::locator::meaning::says;
use crate::locator::similarity::{is_same_page, path_of};
use crate::skills::Gesture;

const MOST_TRIED: usize = 3;

pub struct Advance;

#[async_trait::async_trait]
impl Edit for Advance {
    async fn suggest(&self, scene: &Scene<'_>) -> Option<Vec<Amendment>> {
        let old = scene.old().filter(|_| {
            scene.is_gone() && scene.misfired().is_none() && scene.front_page.is_empty()
        })?;
        let last = scene.last_action()?;
        let here = scene.trial.execution.here();
        let (here, there) = (path_of(&here), path_of(&old.page));
        let is_new_page = scene
            .trial
            .memory
            .sightings()
            .all(|sighting| !is_same_page(&sighting.page, here));
        let has_filled = last.link.step().action.value().is_some();
        let wanted_link = old
            .element
            .as_ref()
            .map_or("", |element| path_of(element.attribute("href")));
        // A field that is missing is worth sending half a form for. A button that is missing is not replaced this way.
        let wants_a_field = old
            .element
            .as_ref()
            .is_some_and(|element| element.editable || !element.is_control);
        let cost = |item: &Surveyed| {
            let (element, link) = (&item.element, path_of(item.element.attribute("href")));
            match () {
                // A link within the page, such as "Skip to content", leads nowhere.
                () if element.attribute("href").len() > 1 && link.is_empty() => None,
                () if link == there && there != here && is_new_page => Some(1.0),
                () if wants_a_field && scene.sends_what_was_filled(element) => Some(1.5),
                () if is_new_page
                    && !old.had_beside(element)
                    && says(element.words(), "decline") =>
                {
                    Some(1.6)
                }
                () if (is_new_page || has_filled)
                    && !old.had_beside(element)
                    && says(element.words(), "onward") =>
                {
                    Some(1.8)
                }
                () if link.len() > 1
                    && link != here
                    && wanted_link
                        .strip_prefix(link.trim_end_matches('/'))
                        .is_some_and(|rest| rest.len() > 1 && rest.starts_with('/')) =>
                {
                    Some(2.2)
                }
                () => None,
            }
        };
        let mut ways: Vec<(&Surveyed, f64)> = scene
            .buttons()
            .filter_map(|item| Some((item, cost(item)?)))
            .collect();
        ways.sort_by(|a, b| a.1.total_cmp(&b.1));
        let mut amendments = Vec::new();
        for (item, cost) in ways.into_iter().take(MOST_TRIED) {
            let change = scene
                .gesture(Gesture::Click, item, None)
                .await
                .and_then(|step| scene.insertion(step, None));
            amendments.extend(change.map(|change| {
                Amendment::new(
                    cost,
                    format!(
                        "There is one more step on {here}: {}.",
                        item.element.brief()
                    ),
                    [change],
                )
            }));
        }
        Some(amendments)
    }
}
