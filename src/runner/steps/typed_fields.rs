//! The fields that have been filled since the last other action.

use crate::browser::{BrowserError, ElementHandle};
use crate::skills::PlannedStep;

#[derive(Default)]
pub struct TypedFields {
    /// The steps whose texts the fields should hold.
    steps: Vec<PlannedStep>,

    /// The field of the last of those.
    last_with_text: Option<ElementHandle>,

    /// The field that has the focus, until the page has been told that it has changed.
    unannounced: Option<ElementHandle>,
}

impl TypedFields {
    pub fn add(&mut self, planned: &PlannedStep, field: ElementHandle, has_text: bool) {
        if has_text && !planned.step.irreversible {
            self.steps.push(planned.clone());
            self.last_with_text = Some(field.clone());
        }
        self.unannounced = Some(field);
    }

    pub fn take_unannounced(&mut self) -> Option<ElementHandle> {
        self.unannounced.take()
    }

    /// Takes the steps out if the last one's field has been emptied, or replaced with another.
    pub async fn take_steps_if_reset(&mut self) -> Vec<PlannedStep> {
        let Some(field) = &self.last_with_text else {
            return Vec::new();
        };
        if !matches!(
            field.is_empty_field().await,
            Ok(true) | Err(BrowserError::Stale)
        ) {
            return Vec::new();
        }
        self.last_with_text = None;
        std::mem::take(&mut self.steps)
    }
}
