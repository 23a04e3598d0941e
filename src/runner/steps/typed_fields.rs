//! The fields that have been filled since the last other action.

use super::entered_text::{is_number, keeps_meaning};
use crate::browser::{BrowserError, ElementHandle, HeldText};
use crate::diagnostic::quoted;
use crate::runner::fault::Fault;
use crate::runner::site_client::SiteClient;
use crate::runner::writes::typed_text::carries;
use crate::skills::PlannedStep;

#[derive(Default)]
pub struct TypedFields {
    /// The steps whose texts the fields should hold.
    steps: Vec<PlannedStep>,

    /// The field of the last of those.
    last_with_text: Option<ElementHandle>,

    /// The field that has the focus, until the page has been told that it has changed.
    unannounced: Option<ElementHandle>,

    /// The fields that are read again before they are sent.
    watched: Vec<WatchedField>,

    /// Every field that has taken a text, which must not be empty when it is sent.
    filled: Vec<WatchedField>,
}

#[derive(Clone)]
struct WatchedField {
    field: ElementHandle,
    entered: String,
}

/// What becomes of an ending that a field has suggested.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Suggestion {
    /// The action may be the one that accepts it, as Enter and a click on an option are.
    MayBeAccepted,

    Unwanted,
}

impl WatchedField {
    fn has_changed_to(&self, held: &HeldText, suggestion: Suggestion) -> bool {
        if is_number(&self.entered) && !matches!(held, HeldText::Completed(_)) {
            return is_number(held.text()) && !keeps_meaning(&self.entered, held);
        }
        suggestion == Suggestion::Unwanted && held.text().len() > self.entered.len()
    }
}

impl TypedFields {
    pub fn add(&mut self, planned: &PlannedStep, field: ElementHandle, has_text: bool) {
        if has_text && !planned.step.irreversible {
            self.steps.push(planned.clone());
            self.last_with_text = Some(field.clone());
        }
        self.unannounced = Some(field);
    }

    /// Watches a field that has suggested an ending, or was given a number. Many fields round or
    /// limit a number only when they are left.
    pub fn watch(&mut self, field: &ElementHandle, entered: &str, held: &HeldText) {
        self.watched.retain(|watched| watched.field != *field);
        self.filled.retain(|filled| filled.field != *field);

        let watched = WatchedField {
            field: field.clone(),
            entered: entered.to_owned(),
        };
        if is_number(entered) || matches!(held, HeldText::Completed(_)) {
            self.watched.push(watched.clone());
        }
        if !held.text().is_empty() {
            self.filled.push(watched);
        }
    }

    pub fn has_filled(&self) -> bool {
        !self.filled.is_empty()
    }

    /// Fails if `trigger` is about to send a field that the page has emptied.
    ///
    /// A field for tags shows the text beside it, and one that saves itself has written it to the site.
    pub async fn check_filled(
        &self,
        trigger: &ElementHandle,
        client: &SiteClient,
    ) -> Result<(), Fault> {
        for WatchedField { field, entered } in &self.filled {
            if let Ok(Some(held)) = field.read_back(entered).await
                && held.text().is_empty()
                && !was_written(entered, client)
                && matches!(field.is_sent_by(trigger).await, Ok(true))
            {
                return Err(Fault::Ineffective(format!(
                    "was not sent, as a field that was given {} has been emptied",
                    quoted(entered)
                )));
            }
        }
        Ok(())
    }

    pub fn has_watched(&self) -> bool {
        !self.watched.is_empty()
    }

    /// Fails if a watched field, other than the one `in_use`, holds another value than it was given.
    pub async fn check_watched(
        &self,
        in_use: Option<&ElementHandle>,
        suggestion: Suggestion,
    ) -> Result<(), Fault> {
        for watched in &self.watched {
            if Some(&watched.field) != in_use
                && let Ok(Some(held)) = watched.field.read_back(&watched.entered).await
                && watched.has_changed_to(&held, suggestion)
            {
                let entered = quoted(&watched.entered);
                let held = quoted(held.text());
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

fn was_written(text: &str, client: &SiteClient) -> bool {
    let writes =
        client.exchanges(|exchange| exchange.is_write() && carries(&exchange.payload, text));
    !writes.is_empty()
}
