//! A banner or a dialog has come between the visitor and the page.

use super::{Amendment, Edit, Scene};
use crate::browser::Unready;
use crate::locator::meaning::says;
use crate::runner::Fault;
use crate::skills::{Action, Gesture, Step};

const MOST_TRIED: usize = 3;

pub struct Uncover;

#[async_trait::async_trait]
impl Edit for Uncover {
    async fn suggest(&self, scene: &Scene<'_>) -> Option<Vec<Amendment>> {
        // A modal dialog takes the rest of the page out of the accessibility tree, so what it covers is missing.
        let is_covered = matches!(scene.fault()?, Fault::Unready(Unready::Covered { .. }));
        let was_expected = scene.old().is_some_and(|old| {
            scene
                .buttons()
                .any(|item| item.in_layer && old.had_beside(&item.element) && !is_covered)
        });
        scene.stuck().filter(|_| {
            is_covered || (scene.is_missing() && scene.misfired().is_none() && !was_expected)
        })?;
        let stays_here = |href: &str| {
            href.is_empty() || href.starts_with('#') || href.starts_with("javascript:")
        };
        let exits = scene
            .buttons()
            .filter(|item| item.in_layer && stays_here(item.element.attribute("href")))
            .filter_map(|item| {
                let text = format!(
                    "{} {}",
                    item.element.words(),
                    item.element.attribute("title")
                );
                match () {
                    () if says(text.trim(), "decline") || !text.contains(char::is_alphanumeric) => {
                        Some((item, 1.0))
                    }
                    () if says(&text, "agree") || says(&text, "onward") => Some((item, 1.2)),
                    () => is_covered.then_some((item, 1.8)),
                }
            });
        let mut exits: Vec<(_, f64)> = exits.collect();
        exits.sort_by(|a, b| a.1.total_cmp(&b.1));

        let mut amendments = Vec::new();
        for (item, cost) in exits.into_iter().take(MOST_TRIED) {
            let Some(step) = scene.gesture(Gesture::Click, item, None).await else {
                continue;
            };
            let why = format!(
                "Something now covers the page until {} is pressed.",
                item.element.brief()
            );
            // Such things come and go, so the route must work without it too.
            amendments.extend(
                scene
                    .insertion(
                        Step {
                            optional: true,
                            ..step
                        },
                        None,
                    )
                    .map(|change| Amendment::new(cost, why, [change])),
            );
        }
        let escape = scene
            .insertion(Action::Press("Escape".parse().ok()?).into(), None)
            .filter(|_| is_covered);
        amendments.extend(escape.map(|change| {
            Amendment::new(
                2.2,
                "Something now covers the page until Escape is pressed.",
                [change],
            )
        }));
        Some(amendments)
    }
}
