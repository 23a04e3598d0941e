//! An action now asks whether it is meant.

use super::{Amendment, Edit, Scene};
use crate::diagnostic::quoted;
use crate::locator::meaning::{dangers_in, says};
use crate::locator::similarity::overlap;
use crate::repair::draft::Change;
use crate::skills::{Gesture, Step};

/// With the browser's own dialog.
pub struct AcceptDialog;

#[async_trait::async_trait]
impl Edit for AcceptDialog {
    async fn suggest(&self, scene: &Scene<'_>) -> Option<Vec<Amendment>> {
        let dismissed = scene.trial.execution.page()?.notices().dismissed;
        let amendments = scene
            .links
            .iter()
            .zip(&scene.seen)
            .filter_map(|(link, seen)| {
                let (_, question) = dismissed
                    .iter()
                    .find(|(action, _)| Some(*action) == seen.action && !seen.had_effect())?;
                if let Some(danger) = dangers_in(question)
                    .difference(&scene.trial.charge(link).meant())
                    .next()
                {
                    scene.note(format!(
                        "the question {} means \"{danger}\", which the old step did not",
                        quoted(question)
                    ));
                    return None;
                }
                let change = Change::Replace(
                    link.origin?,
                    Step {
                        accept_dialog: true,
                        ..link.step().clone()
                    },
                );
                Some(Amendment::new(
                    1.0,
                    format!("The page now asks {}.", quoted(question)),
                    [change],
                ))
            });
        Some(amendments.collect())
    }
}

/// With a dialog of the page's, whose button must then do what the old step did.
pub struct ConfirmInPage;

#[async_trait::async_trait]
impl Edit for ConfirmInPage {
    async fn suggest(&self, scene: &Scene<'_>) -> Option<Vec<Amendment>> {
        let last = scene.misfired().filter(|last| last.link.origin.is_some())?;
        let pressed = last
            .seen
            .element
            .as_ref()
            .map_or("", |element| element.words());
        let mut amendments = Vec::new();
        for item in scene
            .buttons()
            .filter(|item| item.in_layer && !says(item.element.words(), "decline"))
            .take(4)
        {
            let words = item.element.words();
            let is_likely =
                says(words, "agree") || says(words, "onward") || overlap(pressed, words) > 0.0;
            let change = scene
                .gesture(Gesture::Click, item, last.link.origin)
                .await
                .and_then(|step| scene.insertion(step, last.link.origin));
            let why = format!(
                "`{}` must now be confirmed with {}.",
                last.link.step(),
                item.element.brief()
            );
            amendments.extend(change.map(|change| {
                Amendment::new(if is_likely { 0.9 } else { 1.7 }, why, [change]).guessed(true)
            }));
        }
        Some(amendments)
    }
}
