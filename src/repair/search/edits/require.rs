//! A form has a new box that must be ticked before it can be sent.

use super::{Amendment, Edit, Scene};
use crate::browser::Unready;
use crate::repair::draft::Change;
use crate::runner::Fault;
use crate::skills::Gesture;

pub struct TickRequired;

#[async_trait::async_trait]
impl Edit for TickRequired {
    async fn suggest(&self, scene: &Scene<'_>) -> Option<Vec<Amendment>> {
        let (link, button) = match scene.fault()? {
            Fault::Unready(Unready::Disabled) => (
                &scene.links[scene.at],
                &scene.holds(&scene.links[scene.at]).await?.element,
            ),
            _ => scene
                .misfired()
                .and_then(|last| Some((last.link, last.seen.element.as_ref()?)))?,
        };
        let (before, form) = (link.origin?, button.form.as_ref()?.id);
        let (mut changes, mut boxes) = (Vec::new(), Vec::new());
        for item in scene.visible().filter(|item| {
            item.refuses_form && item.element.form.as_ref().is_some_and(|own| own.id == form)
        }) {
            if item.element.role != "checkbox" {
                scene.note(format!(
                    "the form now needs {}, and the skill has no value for it",
                    item.element.brief()
                ));
                return None;
            }
            changes.push(Change::Insert {
                before: Some(before),
                step: scene.gesture(Gesture::Check, item, None).await?,
                serves: None,
            });
            boxes.push(item.element.brief());
        }
        (!changes.is_empty()).then(|| {
            vec![Amendment::new(
                1.0,
                format!("The form now requires {}.", boxes.join(" and ")),
                changes,
            )]
        })
    }
}
