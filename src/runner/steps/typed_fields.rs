//! The fields that have been filled since the last other action.

use super::entered_text::{is_number, keeps_meaning};
use crate::browser::{BrowserError, ElementHandle};
use crate::diagnostic::quoted;
use crate::runner::fault::Fault;
use crate::skills::PlannedStep;

#[derive(Default)]
pub struct TypedFields {
    /// The steps whose texts the fields should hold.
    steps: Vec<PlannedStep>,

    /// The field of the last of those.
    last_with_text: Option<ElementHandle>,

    /// The field that has the focus, until the page has been told that it has changed.
    unannounced: Option<ElementHandle>,

    /// The fields that were given a number, each with that number as it was entered.
    numbers: Vec<(ElementHandle, String)>,
}

impl TypedFields {
    pub fn add(&mut self, planned: &PlannedStep, field: ElementHandle, has_text: bool) {
        if has_text && !planned.step.irreversible {
            self.steps.push(planned.clone());
            self.last_with_text = Some(field.clone());
        }
        self.unannounced = Some(field);
    }

    /// Remembers a text that is a number. Many fields round or limit one only when they are left.
    pub fn watch_if_number(&mut self, field: &ElementHandle, text: &str) {
        self.numbers.retain(|(known, _)| known != field);
        if is_number(text) {
            self.numbers.push((field.clone(), text.to_owned()));
        }
    }

    pub fn has_numbers(&self) -> bool {
        !self.numbers.is_empty()
    }

    /// Fails if a field, other than the one `in_use`, now holds another number than it was given.
    pub async fn check_numbers(&self, in_use: Option<&ElementHandle>) -> Result<(), Fault> {
        for (field, entered) in &self.numbers {
            if Some(field) != in_use
                && let Ok(Some(held)) = field.read_back(entered).await
                && is_number(held.text())
                && !keeps_meaning(entered, &held)
            {
                let (entered, held) = (quoted(entered), quoted(held.text()));
                return Err(Fault::Ineffective(format!(
                    "was not sent, as a field that was given {entered} holds {held}"
                )));
            }
        }
        Ok(())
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
