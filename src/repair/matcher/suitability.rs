//! Rules that go with the ranking: which elements could take a step at all, what is evidence beyond
//! position, and what to look for when there is no baseline.

use crate::browser::{Element, TEST_ID_ATTRIBUTES};
use crate::locator::similarity::{is_same_text, mentions, split_words, word_overlap};
use crate::locator::syntax::TextMatcher;
use crate::skills::{Action, Gesture, Step};
use crate::template::Scope;

/// The attributes, besides test ids, that identify an element.
const IDENTIFYING_ATTRIBUTES: [&str; 6] =
    ["id", "name", "href", "autocomplete", "placeholder", "title"];

/// An element that shares more than this part of its words with the old one has kept them.
const KEPT_WORDS_OVERLAP: f64 = 0.5;

/// Returns whether `new` could take an action in place of `old`.
///
/// `keys` are the values of the templates in the step's target.
pub fn is_suitable(action: &Action, old: &Element, new: &Element, keys: &[String]) -> bool {
    // An element that was inferred from a target has no tag, and nothing is known of its type.
    let is_known_field = old.editable && !old.tag.is_empty();
    let is_password = |field: &Element| field.attribute("type") == "password";
    if is_known_field && is_password(old) != is_password(new) {
        return false;
    }
    can_take(action, old, new) && keys.iter().all(|key| is_about(old, new, key))
}

fn can_take(action: &Action, old: &Element, new: &Element) -> bool {
    let is_list = matches!(new.role.as_str(), "combobox" | "listbox") || new.tag == "select";

    match action {
        Action::Fill(..) => {
            (new.editable && new.attribute("type") != "hidden") || is_list || new.role == "slider"
        }
        Action::Select(..) => is_list,
        Action::Upload(..) => new.attribute("type") == "file" || (new.is_control && !new.editable),
        Action::Point(Gesture::Check | Gesture::Uncheck, _) => matches!(
            new.role.as_str(),
            "checkbox" | "radio" | "switch" | "menuitemcheckbox" | "menuitemradio"
        ),
        Action::Point(..) | Action::Download { .. } if old.is_control && !old.editable => {
            !new.editable
                && !is_list
                && (new.is_control || is_same_text(old.name_or_text(), new.name_or_text()))
        }
        _ => true,
    }
}

/// Returns whether `new` belongs to the item that the input value `key` names.
///
/// A name that was the whole input must match whole again, so that a missing product is not
/// replaced by its neighbour.
pub fn is_about(old: &Element, new: &Element, key: &str) -> bool {
    let old_href = old.attribute("href");
    let has_same_link = old_href.len() > 1 && old_href == new.attribute("href");
    let may_be_part = !is_same_text(old.name_or_text(), key) || has_same_link;

    let is_in_text = [&new.name, &new.text, &new.section]
        .into_iter()
        .chain(&new.pieces)
        .chain(&new.record)
        .any(|text| is_same_text(text, key) || (may_be_part && mentions(text, key)));

    let mut attributes = new.attributes.iter();
    is_in_text || attributes.any(|(name, value)| name != "href" && is_same_text(value, key))
}

/// Returns whether more than its position speaks for `new`. What has taken another element's place
/// is often another thing.
pub fn shares_identity(old: &Element, new: &Element) -> bool {
    let shares_attribute = IDENTIFYING_ATTRIBUTES
        .iter()
        .chain(&TEST_ID_ATTRIBUTES)
        .any(|&name| {
            let value = old.attribute(name);
            // A link to `/` or `#` identifies nothing.
            let is_trivial = value.is_empty() || (name == "href" && value.len() == 1);
            !is_trivial && is_same_text(value, new.attribute(name))
        });

    let old_action = old.form.as_ref().map(|form| &form.action);
    let new_action = new.form.as_ref().map(|form| &form.action);
    let submits_same_form = old.submits && new.submits && old_action == new_action;

    let has_similar_words =
        word_overlap(old.name_or_text(), new.name_or_text()) > KEPT_WORDS_OVERLAP;
    shares_attribute || submits_same_form || has_similar_words || extends_words(old, new)
}

/// Returns whether `new` keeps the old control's words among its own, and its id apart from a last
/// word that says what kind of element it is.
pub fn is_successor(old: &Element, new: &Element) -> bool {
    let old_stem = id_stem(old);
    extends_words(old, new) && old_stem.len() > 1 && old_stem == id_stem(new)
}

fn extends_words(old: &Element, new: &Element) -> bool {
    !old.editable
        && !old.name_or_text().is_empty()
        && mentions(new.name_or_text(), old.name_or_text())
}

fn id_stem(element: &Element) -> Vec<String> {
    let mut stem = split_words(element.attribute("id"));
    stem.pop_if(|last| *last == element.role || *last == element.tag || last == "btn");
    stem
}

/// Returns the element that a step's target describes, as far as its words go.
pub fn infer_element(step: &Step, scope: &Scope) -> Option<Element> {
    let part = step.action.target()?.last();
    let text = |words: &TextMatcher| match words {
        TextMatcher::Quoted(template) => scope.text(template).ok(),
        TextMatcher::Pattern { .. } => None,
    };

    let name = part.name.as_ref().and_then(text).unwrap_or_default();
    let caption_filter = part
        .filters
        .iter()
        .find(|(filter, _)| !filter.looks_inside());
    let caption = caption_filter.and_then(|(_, words)| text(words));
    let mut element = Element {
        caption: caption.unwrap_or_default(),
        is_control: step.action.interacts(),
        editable: step.action.value().is_some(),
        ..Element::default()
    };

    match part.kind.as_str() {
        "css" => {
            element.classes = names_in_selector(&name, '.');
            if let Some(id) = names_in_selector(&name, '#').pop() {
                element.attributes.insert("id".to_owned(), id);
            }
        }
        "testid" => {
            element.attributes.insert("data-testid".to_owned(), name);
        }
        "xpath" => {}
        role => {
            element.role = role.to_owned();
            element.name = name;
        }
    }
    Some(element)
}

/// Returns the names that follow `sigil` in the last compound of a CSS selector.
fn names_in_selector(selector: &str, sigil: char) -> Vec<String> {
    let last_compound = selector.rsplit(' ').next().unwrap_or_default();
    last_compound
        .split(sigil)
        .skip(1)
        .filter_map(|rest| rest.split(['.', '#', ':', '[']).next())
        .map(String::from)
        .collect()
}
