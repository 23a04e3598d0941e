//! The element has moved into a menu, a tab or a folded section.

use super::{Amendment, Edit, Scene};
use crate::browser::Surveyed;
use crate::locator::similarity::overlap;
use crate::repair::search::likeness::has_a_mark_of;
use crate::skills::Gesture;

const PLAUSIBLE: f64 = 0.05;
const MOST_OPENED_BLIND: usize = 6;

pub struct Reveal;

#[async_trait::async_trait]
impl Edit for Reveal {
    async fn suggest(&self, scene: &Scene<'_>) -> Option<Vec<Amendment>> {
        let (_, step) = scene.stuck().filter(|_| scene.is_gone())?;
        let (link, target) = (&scene.links[scene.at], step.action.target()?);
        let wanted = scene.wanted(link)?;
        let hidden = scene.ranked(link, scene.page.iter()).into_iter().take(3);
        let hidden = hidden
            .filter(|(item, rank)| rank.share > PLAUSIBLE && has_a_mark_of(&wanted, &item.element));
        let opener = |item: &Surveyed| {
            scene
                .page
                .iter()
                .find(|other| Some(&other.handle) == item.opener.as_ref())
        };
        let mut openers: Vec<(&Surveyed, f64)> = hidden
            .filter_map(|(item, rank)| Some((opener(item)?, 2.0 - rank.share)))
            .collect();

        // Many menus are built only when they open, so nothing says which holds the element. Their names are the only hint.

        let is_next_level = |item: &Surveyed| scene.stall == 0 || item.element.role == "menuitem";
        let hint = format!("{} {} {}", wanted.words(), wanted.caption, wanted.section);
        let closed = scene
            .buttons()
            .filter(|item| item.opens && is_next_level(item) && openers.is_empty());
        let mut blind: Vec<_> = closed
            .map(|item| {
                (
                    item,
                    2.6 + scene.stall as f64 - overlap(&hint, item.element.words()),
                )
            })
            .collect();
        blind.sort_by(|a, b| a.1.total_cmp(&b.1));
        openers.extend(blind.into_iter().take(MOST_OPENED_BLIND));

        let mut amendments = Vec::new();
        for (opener, cost) in openers {
            // What does not say that it opens on a click may open under the pointer, which is the safer thing to try.
            let gestures: &[Gesture] = if opener.opens {
                &[Gesture::Click]
            } else {
                &[Gesture::Hover, Gesture::Click]
            };
            for &gesture in gestures {
                let change = scene
                    .gesture(gesture, opener, None)
                    .await
                    .and_then(|step| scene.insertion(step, None));
                amendments.extend(change.map(|change| {
                    Amendment::new(
                        cost,
                        format!("{target} is now behind {}.", opener.element.brief()),
                        [change],
                    )
                }));
            }
        }
        Some(amendments)
    }
}
