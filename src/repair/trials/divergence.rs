//! Notices an unchanged step that no longer does what it did, although it does not fail.
//!
//! A target by position may find another element, and the route then fails some steps later. Such
//! an element may also be data, such as today's first result, so this only says where to look.

use crate::browser::Element;
use crate::locator::similarity::is_same_text;
use crate::repair::baseline::RecordedStep;
use crate::repair::matcher::identity::{is_same_label, keeps_name};
use crate::repair::matcher::records::is_one_of_several;
use crate::runner::StepObservation;

/// Returns whether a step has used another element than in the baseline, or has been skipped.
pub fn has_diverged(old: &RecordedStep, observed: &StepObservation) -> bool {
    match &observed.element {
        _ if observed.skipped => old.element().is_some(),
        Some(element) => !is_recorded_element(old, element),
        None => false,
    }
}

/// Returns whether nothing tells an element apart from the one that a step used in the baseline.
pub fn is_recorded_element(old: &RecordedStep, new: &Element) -> bool {
    let Some(element) = old.element() else {
        return true;
    };
    let observation = &old.observation;

    let has_same_words = if element.is_control {
        let are_nameless = element.name_or_text().is_empty() && new.name_or_text().is_empty();
        keeps_name(element, new) || are_nameless || observation.name_is_data
    } else {
        is_same_label(&element.caption, &new.caption) || observation.caption_is_data
    };
    let is_in_same_record = is_same_text(element.record_title(), new.record_title())
        || observation.record_is_data
        || !is_one_of_several(Some(old));
    has_same_words && is_in_same_record
}
