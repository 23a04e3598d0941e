//! Tells whether an element belongs to the record that the old one belonged to: the same row, list
//! item or card.

use itertools::Itertools;
use percent_encoding::percent_decode_str;

use super::identity::twins_of;
use crate::browser::{Element, PageSnapshot};
use crate::locator::similarity::{find_whole_words, is_same_text, mentions};
use crate::locator::syntax::{Target, TargetPart};
use crate::repair::baseline::{CaseMatch, MIN_DISTINCTIVE_LENGTH, RecordedStep};
use crate::repair::pages::is_one_text;
use crate::skills::{Action, Step};
use crate::template::{Scope, Template};

/// What a CSS selector or an XPath has if it counts elements.
const POSITIONS_IN_SELECTORS: [&str; 4] = [":first-", ":nth-", "[1]", "nth="];

/// A control with this many separate texts is a record, such as a message in a list.
pub const MIN_PIECES_OF_RECORD: usize = 3;

/// A text that picks out one record among others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordKey {
    pub text: String,

    /// Whether the key is one of the run's values. Otherwise it is the title of the old record.
    pub is_run_value: bool,

    /// What stood around the key in the old record's text, such as `Order` in `Order 17`.
    old_affixes: Vec<String>,
}

/// Returns the keys of the record that an old step acted on or read from.
pub fn record_keys(
    step: &Step,
    recorded: Option<&RecordedStep>,
    scope: &Scope,
    case_match: CaseMatch,
) -> Vec<RecordKey> {
    let old = recorded.and_then(RecordedStep::element);
    let mut values = values_in_target(step, scope);

    // A list spans records. A field's form is no record, whatever it shows.
    let reads_list = matches!(&step.action, Action::Read(read) if read.all);
    let is_in_record = !reads_list && old.is_some_and(|old| !old.editable || old.in_column);
    if is_in_record && let Some(old) = old {
        let run_values = scope.inputs.values().chain([&scope.run_id]);
        let is_shown = |value: &&String| {
            let mut others = old.record.iter().filter(|piece| **piece != old.text);
            value.len() >= MIN_DISTINCTIVE_LENGTH && others.any(|piece| mentions(piece, value))
        };
        if is_one_of_several(recorded) || !step.action.interacts() {
            values.extend(run_values.filter(is_shown).cloned());
        }
    }

    let mut keys: Vec<RecordKey> = values
        .into_iter()
        .unique()
        .map(|text| RecordKey {
            old_affixes: old.map(|old| affixes(old, &text)).unwrap_or_default(),
            text,
            is_run_value: true,
        })
        .collect();

    let has_fixed_record = is_in_record
        && case_match == CaseMatch::Exact
        && is_one_of_several(recorded)
        && recorded.is_some_and(|recorded| !recorded.observation.record_is_data);
    let title = old.map_or("", Element::record_title);
    if keys.is_empty() && has_fixed_record && !title.is_empty() {
        keys.push(RecordKey {
            text: title.to_owned(),
            is_run_value: false,
            old_affixes: Vec::new(),
        });
    }
    keys
}

/// Returns whether the old element was one among its like, so that only its record told it apart.
pub fn is_one_of_several(recorded: Option<&RecordedStep>) -> bool {
    let Some(recorded) = recorded else {
        return false;
    };
    let Some(old) = recorded.element() else {
        return false;
    };
    if old.in_column {
        return true;
    }
    if old.is_control {
        return !twins_of(old, recorded.surroundings()).is_empty();
    }

    // Values in cards are alike if they have the same label in the same place.
    let mut others = recorded
        .surroundings()
        .into_iter()
        .flat_map(PageSnapshot::visible);
    others.any(|(_, item)| is_peer(&item.element, old) && item.element.caption == old.caption)
}

/// Returns the values of the templates in a step's target, apart from one that the step enters.
fn values_in_target(step: &Step, scope: &Scope) -> Vec<String> {
    let Some(target) = step.action.target() else {
        return Vec::new();
    };
    let entered = step.action.value();

    let expressions = target.templates().flat_map(Template::expressions);
    expressions
        .filter(|used| entered.is_none_or(|entered| !entered.expressions().contains(used)))
        .filter_map(|expression| scope.text(&expression.clone().into()).ok())
        .collect()
}

impl RecordKey {
    /// Returns whether `element` belongs to this key's record.
    ///
    /// A record that only mentions the key is another one: `Test Lab` is not `Test`. The words
    /// around the key are accepted if the old record had them too, or if the page's other records
    /// have them.
    pub fn is_held_by(&self, element: &Element, page: Option<&PageSnapshot>) -> bool {
        let mut attributes = element.attributes.iter();
        if attributes.any(|(name, value)| name != "href" && is_same_text(value, &self.text)) {
            return true;
        }
        if texts_of(element).any(|text| is_same_text(text, &self.text)) {
            return true;
        }

        let affixes = affixes(element, &self.text);
        if affixes.is_empty() {
            return false;
        }
        let peers: Vec<&Element> = page
            .into_iter()
            .flat_map(PageSnapshot::visible)
            .map(|(_, item)| &item.element)
            .filter(|other| is_peer(other, element))
            .collect();
        let is_id = self
            .text
            .contains(|character: char| character.is_ascii_digit());

        affixes.iter().any(|affix| {
            let has_affix = |peer: &&Element| texts_of(peer).any(|text| has_words_of(text, affix));
            let is_on_every_record = if peers.is_empty() {
                is_id
            } else {
                peers.iter().all(has_affix)
            };
            let was_on_old_record = self
                .old_affixes
                .iter()
                .any(|old| old == affix || is_phrase_of(old, affix));
            was_on_old_record || is_on_every_record
        })
    }

    /// Returns whether this key is the title of a card, or of a page, that `element` is on.
    ///
    /// This is weaker than [`Self::is_held_by`], since a card may hold other records.
    pub fn is_title_over(&self, element: &Element, page: &PageSnapshot) -> bool {
        let is_card_title = |title: &Element| {
            let card = common_path(title, element);
            let mut other_titles = peers_of(title, page).peekable();
            other_titles.peek().is_some() && other_titles.all(|other| !other.path.starts_with(card))
        };
        self.titles_on(page).any(is_card_title) || (self.is_title_of(page) && !element.in_column)
    }

    /// Returns whether a page is about this key's record alone, by its address or a title.
    pub fn is_title_of(&self, page: &PageSnapshot) -> bool {
        let address = percent_decode_str(&page.landmark.url).decode_utf8_lossy();
        let is_only_title = |title: &Element| {
            !title.is_control && !title.in_column && peers_of(title, page).next().is_none()
        };
        address.ends_with(&format!("/{}", self.text)) || self.titles_on(page).any(is_only_title)
    }

    /// Returns the elements that show the key, with no other words but a note in brackets.
    fn titles_on<'p>(&self, page: &'p PageSnapshot) -> impl Iterator<Item = &'p Element> {
        let elements = page.visible().map(|(_, item)| &item.element);
        elements.filter(|element| {
            let title = match element.text.split_once(" (") {
                Some((title, note)) if note.contains(char::is_numeric) => title,
                _ => &element.text,
            };
            is_one_text(element) && is_same_text(title, &self.text)
        })
    }
}

/// Returns the elements in the same place as `element` in the page's structure, with another text.
fn peers_of<'p>(element: &'p Element, page: &'p PageSnapshot) -> impl Iterator<Item = &'p Element> {
    let shape = element.path_shape();
    let elements = page.visible().map(|(_, item)| &item.element);
    elements.filter(move |other| {
        other.tag == element.tag
            && other.classes == element.classes
            && other.text != element.text
            && other.path_shape() == shape
    })
}

/// Returns the path of the innermost element that contains both.
fn common_path<'e>(first: &'e Element, second: &Element) -> &'e str {
    let steps = first
        .path
        .split_inclusive(']')
        .zip(second.path.split_inclusive(']'));
    let shared = steps.take_while(|(first, second)| first == second);
    &first.path[..shared.map(|(step, _)| step.len()).sum()]
}

fn texts_of(element: &Element) -> impl Iterator<Item = &String> {
    [&element.name, &element.text, &element.section]
        .into_iter()
        .chain(&element.pieces)
        .chain(&element.record)
}

/// Returns the words around `key` in each of an element's texts that mentions it.
fn affixes(element: &Element, key: &str) -> Vec<String> {
    let words_around = |text: &String| {
        let span = find_whole_words(text, key)?;
        let rest = format!("{} {}", &text[..span.start], &text[span.end..]);
        let words = rest.split(|character: char| !character.is_alphabetic());
        Some(
            words
                .filter(|word| !word.is_empty())
                .join(" ")
                .to_lowercase(),
        )
    };
    texts_of(element).filter_map(words_around).collect()
}

/// Returns whether `words` are several words that stand together in `text`. A redesign may show a
/// record's title apart from the text that used to follow it.
fn is_phrase_of(text: &str, words: &str) -> bool {
    words.contains(' ') && mentions(text, words)
}

fn has_words_of(text: &str, words: &str) -> bool {
    words.split_whitespace().all(|word| mentions(text, word))
}

/// Returns whether two elements have the same place in two different records.
pub fn is_peer(first: &Element, second: &Element) -> bool {
    first.tag == second.tag
        && first.record != second.record
        && first.path_shape() == second.path_shape()
}

/// Where an element's record stands in its list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ListPosition {
    /// How many records come before it.
    pub index: usize,

    pub length: usize,
}

/// Returns the position of an element's record, among those that have such an element.
pub fn position_in_list(element: &Element, page: &PageSnapshot) -> Option<ListPosition> {
    let elements = page.visible().map(|(_, item)| &item.element);
    let members = elements.filter(|other| other.path == element.path || is_peer(other, element));
    let records: Vec<&Vec<String>> = members.map(|member| &member.record).dedup().collect();
    let index = records
        .iter()
        .position(|record| !record.is_empty() && **record == element.record)?;
    Some(ListPosition {
        index,
        length: records.len(),
    })
}

/// Returns whether a target picks its record by position, and by nothing that the record says.
pub fn picks_by_position(target: &Target) -> bool {
    let has_position = |part: &TargetPart| {
        let text = part.to_string();
        part.nth.is_some()
            || (part.is_selector()
                && POSITIONS_IN_SELECTORS
                    .iter()
                    .any(|position| text.contains(position)))
    };
    let mut filters = target.parts.iter().flat_map(|part| &part.filters);
    target.parts.iter().any(has_position)
        && !filters.any(|(filter, _)| filter.looks_inside())
        && target.templates().all(Template::is_literal)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::fixtures::{button, in_row, page};

    #[test]
    fn a_row_that_only_mentions_the_key_is_another_record() {
        for (key, titles, expected) in [
            ("Test", ["Test", "Acme"], true),
            ("Test", ["Test Lab Ltd", "Acme"], false),
            ("K17", ["Order K17", "Order K18"], true),
            ("K17", ["Refund for K17", "K18"], false),
            ("K17", ["K170", "K18"], false),
        ] {
            let key = RecordKey {
                text: key.into(),
                is_run_value: true,
                old_affixes: Vec::new(),
            };
            let rows = page(titles.map(|title| in_row(title, button("Delete"))));
            assert_eq!(
                key.is_held_by(rows.element(0), Some(&rows)),
                expected,
                "{titles:?}"
            );
        }
    }
}
