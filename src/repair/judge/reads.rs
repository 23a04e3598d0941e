//! Decides whether a read still reads the same thing on a page, and not merely something that fits.

use serde_json::Value;

use super::objection::Objection;
use super::values::{has_other_unit, is_distinctive, is_same_value, words_around};
use super::witness::Witness;
use crate::browser::{Element, PageSnapshot};
use crate::locator::similarity::{is_same_text, mentions};
use crate::repair::baseline::{CaseMatch, RecordedStep};
use crate::repair::guard::GuardContext;
use crate::repair::matcher::identity::{is_same_label, shared_purpose, shares_id};
use crate::repair::matcher::records::RecordKey;
use crate::repair::pages::is_one_text;
use crate::repair::words::gains_qualifier;
use crate::repair::words::{changed_meaning, shares_content_word};
use crate::runner::is_shown_as;
use crate::template::Scope;

/// What a read gave in the baseline, and where it found that.
pub struct OldRead<'a> {
    pub(super) recorded: &'a RecordedStep,
    pub element: &'a Element,
    pub value: &'a Value,
    pub(super) keys: Vec<RecordKey>,
    pub(super) case_match: CaseMatch,
    pub(super) scope: &'a Scope,
}

/// What a read gives now.
#[derive(Clone, Copy)]
pub struct NewRead<'a> {
    pub element: &'a Element,
    pub value: &'a Value,
    pub page: Option<&'a PageSnapshot>,

    /// What the field of a reply that the old value came from holds now.
    pub reply_value: Option<&'a Value>,
}

impl<'a> OldRead<'a> {
    /// Returns the old read that a step is held to, if the baseline has it.
    pub fn new(context: &GuardContext<'a>) -> Option<Self> {
        let recorded = context.recorded()?;
        Some(Self {
            recorded,
            element: recorded.element()?,
            value: recorded.observation.value.as_ref()?,
            keys: context.record_keys(),
            case_match: context.baseline.case_match,
            scope: context.scope,
        })
    }

    /// Returns what shows that a changed read gives the same thing as the old one.
    pub fn find_witness(&self, new: NewRead) -> Result<Witness, Objection> {
        let has_same_label = self.has_same_label(new);
        let has_same_value = self.gave(new.value);
        let other_witness = self.witness_without_label(new);
        if !has_same_label && !has_same_value && other_witness.is_none() {
            return Err(self.other_label(new));
        }

        // What stands beside the members of a list is their data. The members themselves are evidence.
        if has_same_value && self.value.as_array().is_some_and(|list| list.len() > 1) {
            self.check_surroundings(new)?;
            return Ok(if has_same_label {
                Witness::SameLabel
            } else {
                Witness::SameValue
            });
        }

        self.check_record(new)?;
        if !has_same_label {
            self.check_label_was_no_others(new)?;
            self.check_label_has_not_moved(new)?;
            self.check_qualifier(new)?;
        }
        self.check_surroundings(new)?;
        if !has_same_value {
            self.check_unit(new)?;
            self.check_same_choices(new)?;
            self.check_rest_of_record(new)?;
            self.check_list_is_whole(new)?;
        }

        let is_under_own_key = self
            .keys
            .iter()
            .any(|key| mentions(&new.element.section, &key.text));
        let is_in_same_place = is_under_own_key || self.is_in_same_section(new.element);
        if has_same_label && (has_same_value || (is_in_same_place && !self.has_twin_label(new))) {
            return Ok(Witness::SameLabel);
        }
        match other_witness {
            Some(witness) if has_same_value || is_in_same_place => Ok(witness),
            _ if has_same_value && self.is_singled_out_by_value(new) => Ok(Witness::SameValue),
            _ if has_same_value => Err(Objection::CommonValue),
            _ => Err(Objection::OtherSection {
                old: self.element.section.clone(),
                new: new.element.section.clone(),
            }),
        }
    }

    /// Returns the old value's label. It is empty if there was none, or if it is known to be data.
    pub(super) fn label(&self) -> &str {
        if self.recorded.observation.caption_is_data {
            return "";
        }
        &self.element.caption
    }

    /// A label may have moved into the value's own text, as in `Total: $5`, or out of it.
    pub(super) fn has_same_label(&self, new: NewRead) -> bool {
        let old_words = words_around(self.element, self.value);
        let new_words = words_around(new.element, new.value);
        let is_same = |old: &str, new: &str| !old.is_empty() && is_same_label(old, new);

        is_same(self.label(), &new.element.caption)
            || is_same(self.label(), &new_words)
            || is_same(&old_words, &new.element.caption)
    }

    /// Returns whether the old read gave this value, for the same inputs.
    pub(super) fn gave(&self, value: &Value) -> bool {
        self.case_match == CaseMatch::Exact && is_same_value(self.value, value)
    }

    /// Returns whether the old read gave this value, which is unlikely to turn up by chance.
    pub(super) fn gave_distinctive(&self, value: &Value) -> bool {
        self.gave(value) && value.as_str().is_some_and(is_distinctive)
    }

    fn witness_without_label(&self, new: NewRead) -> Option<Witness> {
        if self.has_same_wording(new) {
            return Some(Witness::SameWording);
        }

        let text = new.value.as_str()?;
        let is_from_same_field = new
            .reply_value
            .is_some_and(|value| is_shown_as(value, text));
        if is_from_same_field && is_distinctive(text) && self.rivals(new).is_empty() {
            return Some(Witness::SameReplyField);
        }

        if !self.are_labels_compatible(new.element) {
            return None;
        }
        let is_main_heading = |element: &Element, page: Option<&PageSnapshot>| {
            element.role == "heading"
                && page.is_some_and(|page| page.landmark.heading == element.text)
        };
        if is_main_heading(self.element, self.recorded.page_before())
            && is_main_heading(new.element, new.page)
        {
            return Some(Witness::SameMarkup("role"));
        }
        let attribute = shared_purpose(self.element, new.element);
        let id = shares_id(self.element, new.element).then_some("id");
        attribute.or(id).map(Witness::SameMarkup)
    }

    /// Returns whether a number stands among the same words as before, as no other number does.
    fn has_same_wording(&self, new: NewRead) -> bool {
        let wording_of = |element: &Element| {
            let has_number = element
                .text
                .contains(|character: char| character.is_ascii_digit());
            let words = element
                .text
                .replace(|character: char| !character.is_alphabetic(), " ");
            if has_number {
                words.trim().to_owned()
            } else {
                String::new()
            }
        };
        let wording = wording_of(self.element);
        if wording.is_empty() || !is_same_text(&wording, &wording_of(new.element)) {
            return false;
        }

        // One word may be no more than a unit.
        let is_telling =
            wording.split_whitespace().count() > 1 || self.are_labels_compatible(new.element);
        let has_rival = values_on(new.page).any(|other| {
            !other.is_nested_with(new.element)
                && other.text != new.element.text
                && wording_of(other) == wording
        });
        is_telling && (!has_rival || !self.keys.is_empty())
    }

    fn are_labels_compatible(&self, new: &Element) -> bool {
        self.label().is_empty()
            || new.caption.is_empty()
            || shares_content_word(self.label(), &new.caption)
    }

    /// Returns whether an equal value shows that this is the same thing, under another label.
    fn is_singled_out_by_value(&self, new: NewRead) -> bool {
        let is_related = |element: &Element| {
            let words = format!("{} {}", element.caption, words_around(element, new.value));
            let old_words = format!(
                "{} {}",
                self.label(),
                words_around(self.element, self.value)
            );
            shares_content_word(&old_words, &words)
        };
        let Some(text) = new.value.as_str() else {
            return true;
        };
        if self.recorded.value_depends_on_case && is_distinctive(text) {
            return true;
        }

        let rivals = self.rivals(new);
        if is_related(new.element) {
            let is_too_common = !is_distinctive(text) && !self.is_only_new_label(new);
            return !is_too_common && !rivals.into_iter().any(is_related);
        }

        // An equal value whose label has gone too may be the one that was renamed.
        let has_lost_twin = self.other_old_values().any(|other| {
            let is_kept =
                values_on(new.page).any(|now| is_same_label(&now.caption, &other.caption));
            other.text == self.element.text && !is_kept
        });
        is_distinctive(text) && rivals.is_empty() && !has_lost_twin
    }

    fn is_only_new_label(&self, new: NewRead) -> bool {
        values_on(new.page).all(|other| {
            other.caption.is_empty()
                || other.tag != new.element.tag
                || other.caption == new.element.caption
                || self
                    .other_old_values()
                    .any(|old| old.caption == other.caption)
        })
    }

    /// Returns the other elements that show the same text, under other labels that are new too.
    fn rivals<'p>(&self, new: NewRead<'p>) -> Vec<&'p Element> {
        let is_rival = |other: &&Element| {
            other.text == new.element.text
                && !other.caption.is_empty()
                && other.caption != new.element.caption
                && !other.is_nested_with(new.element)
                && self.keys.iter().all(|key| key.is_held_by(other, new.page))
                && !self.was_label_of_another(&other.caption)
        };
        values_on(new.page).filter(is_rival).collect()
    }

    pub(super) fn was_label_of_another(&self, label: &str) -> bool {
        !label.is_empty()
            && self
                .other_old_values()
                .any(|other| is_same_text(&other.caption, label))
    }

    /// Returns whether another value in the same place has the same label, and may as well be meant.
    fn has_twin_label(&self, new: NewRead) -> bool {
        // A heading is the label of all the figures under it, such as a total and its change.
        let is_labelled_by_heading = new.element.caption == new.element.section
            && self.element.text.contains(char::is_numeric);
        let is_twin = |other: &Element| {
            let has_same_label =
                other.caption == new.element.caption && other.tag == new.element.tag;
            let is_figure_under_heading = is_labelled_by_heading
                && other.text.contains(char::is_numeric)
                && !has_other_unit(&self.element.text, &other.text);
            (has_same_label || is_figure_under_heading)
                && other.text != new.element.text
                && other.section == new.element.section
                && !other.is_nested_with(new.element)
        };
        let had_twin = || {
            let mut others = self.other_old_values();
            others
                .any(|other| other.caption == self.element.caption && other.tag == self.element.tag)
        };
        let is_one_value =
            !new.value.is_array() && self.keys.is_empty() && !new.element.caption.is_empty();
        is_one_value && values_on(new.page).any(is_twin) && !had_twin()
    }

    pub(super) fn is_in_same_section(&self, new: &Element) -> bool {
        let old = self.element;
        if !is_same_label(&old.column_group, &new.column_group) {
            return false;
        }
        if is_same_label(&old.section, &new.section) {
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
        let is_qualified = gains_qualifier(&old.section, &new.section)
            || changed_meaning(&old.section, &new.section)
                .is_some_and(|veto| veto.changes_subject());
        old.in_main_section
            && new.in_main_section
            && !is_qualified
            && self.scope.inputs.values().all(is_still_about)
    }

    fn other_label(&self, new: NewRead) -> Objection {
        Objection::OtherLabel {
            old: self.element.caption.clone(),
            new: new.element.caption.clone(),
        }
    }

    /// Returns the other labelled values of the old page.
    pub(super) fn other_old_values(&self) -> impl Iterator<Item = &'a Element> {
        let own = self.element;
        let elements = self
            .recorded
            .surroundings()
            .into_iter()
            .flat_map(PageSnapshot::visible);
        elements
            .map(|(_, item)| &item.element)
            .filter(move |other| {
                !other.caption.is_empty() && !other.is_control && !other.is_nested_with(own)
            })
            .filter(move |other| other.text != own.caption)
    }
}

/// Returns the elements of a page that show one text each.
pub(super) fn values_on(page: Option<&PageSnapshot>) -> impl Iterator<Item = &Element> {
    let elements = page.into_iter().flat_map(PageSnapshot::visible);
    elements
        .map(|(_, item)| &item.element)
        .filter(|element| is_one_text(element))
}
