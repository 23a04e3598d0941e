//! Notices an unchanged step that no longer does what it did, although it does not fail.
//!
//! A target by position may find another element, and the route then fails some steps later. Such
//! an element may also be data, such as today's first result, so this only says where to look.

use crate::browser::Element;
use crate::locator::similarity::{is_same_text, mentions};
use crate::repair::baseline::RecordedStep;
use crate::repair::judge::{is_same_value, texts_of};
use crate::repair::matcher::identity::{is_same_label, keeps_name};
use crate::repair::matcher::records::{MIN_PIECES_OF_RECORD, is_one_of_several};
use crate::runner::StepObservation;

/// Returns whether a step has used another element than in the baseline, or has been skipped.
pub fn has_diverged(old: &RecordedStep, observed: &StepObservation) -> bool {
    match &observed.element {
        _ if observed.skipped => old.element().is_some(),
        Some(element) => !is_recorded_element(old, element) || misreads_old_value(old, observed),
        None => false,
    }
}

/// Returns whether a read gives something else, although its elements still show the old value.
/// They may have gained a badge or a label.
fn misreads_old_value(old: &RecordedStep, observed: &StepObservation) -> bool {
    let (Some(old_value), Some(value), Some(element)) =
        (&old.observation.value, &observed.value, &observed.element)
    else {
        return false;
    };
    let mut shown = texts_of(value);
    shown.push(&element.text);

    let is_shown = |old: &&str| shown.iter().any(|text| mentions(text, old));
    let old_texts = texts_of(old_value);
    !is_same_value(old_value, value) && !old_texts.is_empty() && old_texts.iter().all(is_shown)
}

/// Returns whether one control is a whole card, and the other has that card's title.
fn has_same_title(old: &Element, new: &Element) -> bool {
    let is_titled = |card: &Element, other: &Element| {
        let title = other.pieces.first().map_or("", String::as_str);
        let rest = card.text.strip_prefix(title).unwrap_or_default();
        card.pieces.len() >= MIN_PIECES_OF_RECORD && rest.starts_with(' ')
    };
    is_titled(old, new) || is_titled(new, old)
}

/// Returns whether nothing tells an element apart from the one that a step used in the baseline.
pub fn is_recorded_element(old: &RecordedStep, new: &Element) -> bool {
    let Some(element) = old.element() else {
        return true;
    };
    let observation = &old.observation;

    let has_same_words = if element.is_control {
        let are_nameless = element.name_or_text().is_empty() && new.name_or_text().is_empty();
        keeps_name(element, new)
            || are_nameless
            || observation.name_is_data
            || has_same_title(element, new)
    } else {
        is_same_label(&element.caption, &new.caption) || observation.caption_is_data
    };
    let is_in_same_record = is_same_text(element.record_title(), new.record_title())
        || observation.record_is_data
        || !is_one_of_several(Some(old));
    has_same_words && is_in_same_record
}
