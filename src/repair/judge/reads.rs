//! Decides whether a read still reads the same thing on a page, and not merely something that fits.

use indexmap::IndexMap;
use serde_json::Value;

use super::values::is_same_value;
use crate::browser::Element;
use crate::diagnostic::quoted;
use crate::locator::similarity::{is_same_text, mentions};
use crate::repair::baseline::{CaseMatch, MIN_DISTINCTIVE_LENGTH};
use crate::runner::StepObservation;

const UNIT_SIGNS: [char; 8] = ['%', '‰', '$', '€', '£', '¥', '₹', '°'];

/// What a read gave in the baseline, and where it found that.
#[derive(Clone, Copy)]
pub struct OldRead<'a> {
    pub observation: &'a StepObservation,
    pub case_match: CaseMatch,

    /// Today's inputs.
    pub inputs: &'a IndexMap<String, String>,
}

/// The evidence that a new read gives the same thing as the old one, the strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sameness {
    /// It has the same label, in the same section and row.
    Label,

    /// It has the same value, under a label that is new.
    Value,

    /// It has no label and had none, and nothing speaks against it.
    Unlabelled,
}

/// Why a new read gives another thing than the old one.
#[derive(Debug, thiserror::Error)]
pub enum ReadMismatch {
    #[error("{} was the label of another value", quoted(.label))]
    LabelOfOtherValue { label: String },

    #[error("it is not in the row of {}", quoted(.key))]
    OtherRow { key: String },

    #[error("it stands under {}, not {}, and its value is another", quoted(.new), quoted(.old))]
    OtherSection { old: String, new: String },

    #[error("its label is {}, not {}, and its value is another", quoted(.new), quoted(.old))]
    OtherLabel { old: String, new: String },

    #[error("it has another name")]
    FieldRenamed,

    #[error("{pointer} was there before, as another value")]
    FieldExisted { pointer: String },

    #[error("{pointer} has another name and another value")]
    OtherField { pointer: String },
}

impl OldRead<'_> {
    /// Decides whether `value`, read from the element `new`, is the thing that the old read gave.
    pub fn compare(&self, new: &Element, value: &Value) -> Result<Sameness, ReadMismatch> {
        let Some(old) = &self.observation.element else {
            return Ok(Sameness::Unlabelled);
        };

        let has_same_label = is_same_apart_from_count(&old.caption, &new.caption);
        if !has_same_label && self.labelled_a_neighbour(&new.caption) {
            let label = new.caption.clone();
            return Err(ReadMismatch::LabelOfOtherValue { label });
        }

        // A list spans rows, so no key picks it out.
        let row_keys = if value.is_array() {
            Vec::new()
        } else {
            self.row_keys(old)
        };
        for key in &row_keys {
            let is_in_row = new.record.iter().any(|piece| mentions(piece, key));
            if !is_in_row && !mentions(&new.section, key) {
                return Err(ReadMismatch::OtherRow { key: key.clone() });
            }
        }

        let is_in_same_place = !row_keys.is_empty() || self.is_same_section(old, new);
        if has_same_label && is_in_same_place && !old.caption.is_empty() {
            Ok(Sameness::Label)
        } else if self.gave(value) {
            Ok(Sameness::Value)
        } else if has_same_label && is_in_same_place {
            Ok(Sameness::Unlabelled)
        } else if has_same_label {
            Err(ReadMismatch::OtherSection {
                old: old.section.clone(),
                new: new.section.clone(),
            })
        } else {
            Err(ReadMismatch::OtherLabel {
                old: old.caption.clone(),
                new: new.caption.clone(),
            })
        }
    }

    fn labelled_a_neighbour(&self, label: &str) -> bool {
        let neighbours = &self.observation.neighbours.captions;
        !label.is_empty()
            && neighbours
                .iter()
                .any(|neighbour| is_same_text(neighbour, label))
    }

    /// Returns whether the old read gave this value, for the same inputs.
    fn gave(&self, value: &Value) -> bool {
        let old_value = self.observation.value.as_ref();
        self.case_match == CaseMatch::Exact
            && old_value.is_some_and(|old| is_same_value(old, value))
    }

    /// Returns what picked out the old element's row: the inputs that the row showed, or else its
    /// first cell with a word in it.
    fn row_keys(&self, old: &Element) -> Vec<String> {
        let other_cells = || old.record.iter().filter(|cell| **cell != old.text);
        let is_shown = |input: &&String| {
            input.len() >= MIN_DISTINCTIVE_LENGTH && other_cells().any(|cell| mentions(cell, input))
        };
        let mut keys: Vec<String> = self.inputs.values().filter(is_shown).cloned().collect();

        if keys.is_empty() && old.in_column && self.case_match == CaseMatch::Exact {
            let first_cell = other_cells().find(|cell| cell.contains(char::is_alphabetic));
            keys.extend(first_cell.cloned());
        }
        keys
    }

    fn is_same_section(&self, old: &Element, new: &Element) -> bool {
        if is_same_apart_from_count(&old.section, &new.section) {
            return true;
        }

        // A page's main heading may be reworded, as long as it is still about the same inputs.
        let is_still_about = |input: &String| {
            if is_same_text(&old.section, input) {
                is_same_text(&new.section, input)
            } else {
                !mentions(&old.section, input) || mentions(&new.section, input)
            }
        };
        old.in_main_section && new.in_main_section && self.inputs.values().all(is_still_about)
    }
}

/// Compares labels with their units: `Price (€)` is not `Price ($)`, nor is `Change` `Change %`.
fn is_same_label(first: &str, second: &str) -> bool {
    is_same_text(first, second) && first.matches(UNIT_SIGNS).eq(second.matches(UNIT_SIGNS))
}

/// Compares labels without a count in brackets, as in `Inbox (3)`, which changes by itself. Any
/// other number, as in `95%`, is part of the label.
fn is_same_apart_from_count(first: &str, second: &str) -> bool {
    if is_same_label(first, second) {
        return true;
    }
    match (without_count(first), without_count(second)) {
        (Some(first), Some(second)) => is_same_label(first, second),
        _ => false,
    }
}

/// Returns a label without its count, or `None` if its brackets hold something else.
fn without_count(label: &str) -> Option<&str> {
    let Some((text, brackets)) = label.split_once('(') else {
        return Some(label);
    };
    let is_count = brackets.trim_end_matches(')').parse::<u64>().is_ok();
    is_count.then_some(text)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::browser::Neighbours;

    /// Returns an element under the page's main heading.
    fn labelled(caption: &str, section: &str) -> Element {
        Element {
            caption: caption.into(),
            section: section.into(),
            in_main_section: true,
            ..Element::default()
        }
    }

    #[test]
    fn a_new_label_needs_the_old_value_and_must_not_have_been_anothers() {
        let observation = StepObservation {
            element: Some(labelled("Cost", "Kettle")),
            value: Some(json!("$5")),
            neighbours: Neighbours {
                captions: vec!["Postage".into()],
                ..Neighbours::default()
            },
            ..StepObservation::default()
        };
        let inputs = IndexMap::from([("product".to_owned(), "Kettle".to_owned())]);
        let old_read = OldRead {
            observation: &observation,
            case_match: CaseMatch::Exact,
            inputs: &inputs,
        };
        let in_sidebar = Element {
            in_main_section: false,
            ..labelled("Cost", "Also try: Teapot")
        };

        for (new, text, expected) in [
            (labelled("Cost:", "Kettle"), "$6", Some(Sameness::Label)),
            (labelled("Cost %", "Kettle"), "6", None),
            (labelled("You pay", "Kettle"), "$5", Some(Sameness::Value)),
            (labelled("You pay", "Kettle"), "$6", None),
            (labelled("Postage", "Kettle"), "$5", None),
            (labelled("Postage ($)", "Kettle"), "$5", None),
            (in_sidebar, "$6", None),
            (labelled("Cost", "Kettle Stand"), "$6", None),
        ] {
            let sameness = old_read.compare(&new, &json!(text)).ok();
            assert_eq!(sameness, expected, "{new:?}");
        }
    }
}
