//! The same thing is now done with another gesture.

use super::{Amendment, Edit, Scene};
use crate::repair::draft::Change;
use crate::skills::{Action, Gesture};

/// Enter no longer sends a field, and the button after it does.
pub struct PressToClick;

#[async_trait::async_trait]
impl Edit for PressToClick {
    async fn suggest(&self, scene: &Scene<'_>) -> Option<Vec<Amendment>> {
        let last = scene.misfired().filter(
            |last| matches!(&last.link.step().action, Action::Press(chord) if chord.is_enter()),
        )?;
        let (origin, field) = (last.link.origin?, last.seen.element.as_ref()?);
        let after = scene
            .visible()
            .skip_while(|item| item.element.path != field.path);
        let mut amendments = Vec::new();
        for item in after
            .filter(|item| item.element.role == "button" && !item.disabled)
            .take(2)
        {
            let Some(click) = scene.gesture(Gesture::Click, item, Some(origin)).await else {
                continue;
            };
            let why = format!(
                "Enter no longer sends {}, and {} does.",
                field.brief(),
                item.element.brief()
            );
            let cost = 1.0 + 0.5 * amendments.len() as f64;
            amendments.push(
                Amendment::new(
                    cost,
                    why,
                    [Change::Replace(
                        origin,
                        last.link.step().doing(click.action),
                    )],
                )
                .guessed(true),
            );
        }
        Some(amendments)
    }
}

/// A link became an item of a list, which one click only selects.
pub struct ClickToDoubleClick;

#[async_trait::async_trait]
impl Edit for ClickToDoubleClick {
    async fn suggest(&self, scene: &Scene<'_>) -> Option<Vec<Amendment>> {
        // A link or a button that needs two clicks is broken.
        let last = scene.misfired().filter(|last| {
            last.seen
                .element
                .as_ref()
                .is_some_and(|it| !matches!(it.role.as_str(), "link" | "button"))
        })?;
        let Action::Point(Gesture::Click, target) = &last.link.step().action else {
            return None;
        };
        let change = Change::Replace(
            last.link.origin?,
            last.link
                .step()
                .doing(Action::Point(Gesture::DoubleClick, target.clone())),
        );
        Some(vec![
            Amendment::new(
                1.0,
                format!("{target} now opens on a double click."),
                [change],
            )
            .guessed(true),
        ])
    }
}
