//! Finds what shows that a read has come to read another thing.

use std::collections::HashSet;

use itertools::{Itertools, iproduct};
use serde_json::Value;

use super::objection::Objection;
use super::reads::{NewRead, OldRead, values_on};
use super::values::{has_other_unit, words_around};
use crate::browser::{Element, PageSnapshot};
use crate::locator::control_words::{gains_phrase_from, has_phrase_from};
use crate::locator::similarity::{is_same_text, mentions, word_overlap};
use crate::repair::baseline::CaseMatch;
use crate::repair::matcher::identity::is_same_label;
use crate::repair::matcher::records::{RecordKey, is_one_of_several, is_peer};
use crate::repair::pages::shows_other_choice;
use crate::repair::words::{
    Veto, changed_meaning, counts_part, gains_qualifier, only_repeats_label, shares_content_word,
};

const MAX_NOTE_LENGTH: usize = 60;
const MAX_NOTES: usize = 30;

/// The share of their words that two notes must have in common to be about the same thing.
const MIN_OVERLAP_OF_REWORDED_NOTE: f64 = 0.5;

impl OldRead<'_> {
    /// Fails if a read that is as its author wrote it has come to read another thing.
    ///
    /// What stands beside a value may be data, so a new label alone is no contradiction.
    pub fn check_unchanged(&self, new: NewRead) -> Result<(), Objection> {
        if self.label().is_empty() || self.has_same_label(new) {
            return Ok(());
        }

        // In a list, rows change places. Only a row that is just as it was shows another value.
        let mut peers = self
            .other_old_values()
            .filter(|other| is_peer(other, self.element))
            .peekable();
        if peers.peek().is_some() && !self.element.in_column {
            let was_another_row = peers.any(|other| {
                other.caption == new.element.caption && other.text == new.element.text
            });
            let is_old_row_kept = values_on(new.page)
                .any(|other| other.caption == self.label() && other.text == self.element.text);
            if !was_another_row || !is_old_row_kept {
                return Ok(());
            }
        }

        self.check_label_was_no_others(new)?;
        if !self.gave(new.value) {
            self.check_label_has_not_moved(new)?;
            self.check_qualifier(new)?;
        }
        Ok(())
    }

    /// Fails if a value that has changed is behind a control that may show another view, such as
    /// last year's. It is the same view if its name says so, or if other old labels are in it too.
    pub fn check_view(&self, opener: &Element, new: NewRead) -> Result<(), Objection> {
        if self.gave(new.value) {
            return Ok(());
        }
        let name = opener.name_or_text();
        let old_words = format!("{} {}", self.element.caption, self.element.section);
        if gains_qualifier(&old_words, name) {
            return Err(Objection::OtherView);
        }

        let has_old_company = self.other_old_values().any(|old| {
            old.section == self.element.section
                && values_on(new.page).any(|other| {
                    other.section == new.element.section
                        && other.text == old.text
                        && is_same_label(&other.caption, &old.caption)
                })
        });
        let is_named_for_it = ["more", "onward", "decline"]
            .iter()
            .any(|list| has_phrase_from(name, list))
            || shares_content_word(name, &old_words)
            || !name.contains(char::is_alphabetic)
            || self.keys.iter().any(|key| mentions(name, &key.text));
        if is_named_for_it || has_old_company {
            return Ok(());
        }
        Err(Objection::OtherView)
    }

    pub(super) fn check_record(&self, new: NewRead) -> Result<(), Objection> {
        // A title over a value is enough beside the value itself, or once other cases have shown it.
        let may_go_by_title =
            self.gave_distinctive(new.value) || self.case_match == CaseMatch::OtherCase;
        let is_own = |key: &&RecordKey| {
            key.is_held_by(new.element, new.page)
                || (may_go_by_title
                    && new
                        .page
                        .is_some_and(|page| key.is_title_over(new.element, page)))
        };

        match self.keys.iter().find(|key| !is_own(key)) {
            Some(key) => Err(Objection::OtherRow {
                key: key.text.clone(),
            }),
            None => Ok(()),
        }
    }

    pub(super) fn check_label_was_no_others(&self, new: NewRead) -> Result<(), Objection> {
        let label = &new.element.caption;
        let is_key = self.keys.iter().any(|key| is_same_text(&key.text, label));
        if !is_key && self.was_label_of_another(label) {
            return Err(Objection::LabelOfOtherValue {
                label: label.clone(),
            });
        }
        Ok(())
    }

    pub(super) fn check_label_has_not_moved(&self, new: NewRead) -> Result<(), Objection> {
        let label = self.label();
        let has_old_label = |other: &Element| {
            is_same_label(label, &other.caption)
                && other.text != new.element.text
                && !other.is_nested_with(new.element)
                && !has_other_unit(&self.element.text, &other.text)
                && self.is_in_same_section(other)
                && self.keys.iter().all(|key| key.is_held_by(other, new.page))
        };
        let had_twin_label = || self.other_old_values().any(|other| other.caption == label);
        if !label.is_empty()
            && values_on(new.page).any(has_old_label)
            && (!self.keys.is_empty() || !had_twin_label())
        {
            return Err(Objection::LabelMoved {
                label: label.to_owned(),
            });
        }
        Ok(())
    }

    pub(super) fn check_qualifier(&self, new: NewRead) -> Result<(), Objection> {
        let old_words = format!(
            "{} {}",
            self.label(),
            words_around(self.element, self.value)
        );
        let label = format!(
            "{} {}",
            new.element.caption,
            words_around(new.element, new.value)
        );
        let is_qualified = self.is_other_figure(&old_words, &label, new.value);
        let is_opposite = match changed_meaning(self.label(), &new.element.caption) {
            Some(Veto::Negation) => shares_content_word(self.label(), &new.element.caption),
            veto => veto.is_some_and(|veto| veto.changes_subject()),
        };

        if is_qualified || (is_opposite && !self.label().is_empty()) {
            let label = label.trim().to_owned();
            return Err(Objection::Qualified { label });
        }
        Ok(())
    }

    fn is_other_figure(&self, old_words: &str, new_words: &str, value: &Value) -> bool {
        if self.gave_distinctive(value) {
            return gains_phrase_from(old_words, new_words, "qualifier");
        }
        gains_qualifier(old_words, new_words)
    }

    /// Fails if what is around a value makes it another figure, even if it equals the old one.
    pub(super) fn check_surroundings(&self, new: NewRead) -> Result<(), Objection> {
        let old = self.element;
        let value = new.value;
        let new = new.element;
        if new.is_struck_out && !old.is_struck_out {
            return Err(Objection::StruckOut);
        }

        let old_words = format!("{} {} {}", old.section, old.column_group, old.caption);
        let is_input = |heading: &str| {
            self.scope
                .inputs
                .values()
                .any(|input| mentions(heading, input))
        };
        for heading in [&new.section, &new.column_group] {
            if self.is_other_figure(&old_words, heading, value) && !is_input(heading) {
                let label = heading.clone();
                return Err(Objection::Qualified { label });
            }
        }
        Ok(())
    }

    /// Fails if the page shows another period, tab or option than it did.
    pub(super) fn check_same_choices(&self, new: NewRead) -> Result<(), Objection> {
        let (Some(old_page), Some(page)) = (self.recorded.page_before(), new.page) else {
            return Ok(());
        };
        if self.case_match == CaseMatch::Exact && shows_other_choice(old_page, page) {
            return Err(Objection::OtherView);
        }
        Ok(())
    }

    /// Fails if the words in another column of the row have changed, as when "New" becomes "Used".
    pub(super) fn check_rest_of_record(&self, new: NewRead) -> Result<(), Objection> {
        if self.case_match != CaseMatch::Exact
            || self.recorded.observation.record_is_data
            || new.value.is_array()
            || !is_one_of_several(Some(self.recorded))
        {
            return Ok(());
        }

        let words_in_row = |page, own: &Element| -> Vec<&Element> {
            let is_word = |other: &&Element| {
                !other.is_control
                    && !other.caption.is_empty()
                    && !other.text.contains(char::is_numeric)
            };
            values_on(page)
                .filter(|other| other.record == own.record && !other.is_nested_with(own))
                .filter(is_word)
                .collect()
        };
        let new_cells = words_in_row(new.page, new.element);
        for old in words_in_row(self.recorded.page_before(), self.element) {
            let is_kept = new
                .element
                .record
                .iter()
                .any(|piece| mentions(piece, &old.text));
            if !is_kept
                && new_cells
                    .iter()
                    .any(|cell| is_same_label(&cell.caption, &old.caption))
            {
                let key = old.text.clone();
                return Err(Objection::OtherRow { key });
            }
        }
        Ok(())
    }

    /// Fails if a page has come to say that its figures are in another order, unit or extent.
    pub(super) fn check_notes_on_page(&self, new: NewRead) -> Result<(), Objection> {
        if self.case_match != CaseMatch::Exact {
            return Ok(());
        }
        let old_page = self.recorded.page_before();
        let lost = notes_only_on(old_page, new.page);
        let gained = notes_only_on(new.page, old_page);

        for (old, new) in iproduct!(lost, gained) {
            let has_other_meaning = changed_meaning(old, new)
                .is_some_and(|veto| veto.changes_subject() && veto != Veto::Negation);
            if word_overlap(old, new) >= MIN_OVERLAP_OF_REWORDED_NOTE && has_other_meaning {
                let old = old.to_owned();
                let new = new.to_owned();
                return Err(Objection::OtherNote { old, new });
            }
        }

        let covers_records = new.value.is_array()
            || has_phrase_from(
                &format!("{} {}", self.element.caption, self.element.record_title()),
                "sum",
            );
        let shows_part = |page| values_on(page).any(|element| counts_part(&element.text));
        if covers_records && shows_part(new.page) && !shows_part(old_page) {
            return Err(Objection::PartOfRecords);
        }
        Ok(())
    }

    /// Fails if a list has only the first of its old members, as it has before "Load more".
    pub(super) fn check_list_is_whole(&self, new: NewRead) -> Result<(), Objection> {
        match (self.value.as_array(), new.value.as_array()) {
            (Some(old), Some(new)) if new.len() < old.len() && old.starts_with(new) => {
                Err(Objection::ShorterList)
            }
            _ => Ok(()),
        }
    }

    /// New words beside a new number may change what it means, as "from" or "a month" would.
    pub(super) fn check_unit(&self, new: NewRead) -> Result<(), Objection> {
        let (Some(old_text), Some(new_text)) = (self.value.as_str(), new.value.as_str()) else {
            return Ok(());
        };
        let new_words = words_around(new.element, new.value);
        let keeps_words = new_words.is_empty()
            || only_repeats_label(&new_words, self.label())
            || is_same_text(&new_words, &words_around(self.element, self.value));

        if !keeps_words || has_other_unit(old_text, new_text) {
            return Err(Objection::OtherUnit);
        }
        Ok(())
    }
}

/// Returns the short texts without figures that `page` has, and `other` lacks.
fn notes_only_on<'p>(page: Option<&'p PageSnapshot>, other: Option<&PageSnapshot>) -> Vec<&'p str> {
    let other_texts: HashSet<&str> = values_on(other)
        .map(|element| element.text.as_str())
        .collect();
    values_on(page)
        .filter(|element| !element.is_control)
        .map(|element| element.text.as_str())
        .filter(|text| {
            text.len() <= MAX_NOTE_LENGTH
                && !text.contains(char::is_numeric)
                && !other_texts.contains(text)
        })
        .unique()
        .take(MAX_NOTES)
        .collect()
}
