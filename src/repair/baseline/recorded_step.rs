//! One step of the baseline, with the pages around it.

use std::sync::Arc;

use crate::browser::{Element, PageSnapshot};
use crate::runner::StepObservation;

/// All that the baseline knows of one step.
#[derive(Default)]
pub struct RecordedStep {
    pub observation: StepObservation,

    /// The page on which the next step began.
    pub page_after: Option<Arc<PageSnapshot>>,

    /// What stood around the element, if there is no snapshot of the whole page.
    pub neighbours: Option<PageSnapshot>,

    /// Whether another case has read another value.
    pub value_depends_on_case: bool,
}

impl RecordedStep {
    /// Returns the whole page on which the step found its element.
    pub fn page_before(&self) -> Option<&PageSnapshot> {
        self.observation.surroundings.snapshot.as_deref()
    }

    /// Returns as much as is known of the page on which the step found its element.
    pub fn surroundings(&self) -> Option<&PageSnapshot> {
        self.page_before().or(self.neighbours.as_ref())
    }

    pub fn element(&self) -> Option<&Element> {
        self.observation.element.as_ref()
    }
}
