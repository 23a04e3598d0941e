//! Which elements could take a step at all, and what to look for when there is no baseline.

use crate::browser::{Element, TEST_IDS};
use crate::locator::similarity::{mentions, overlap, same, words};
use crate::locator::syntax::Words;
use crate::skills::{Action, Gesture, Step};
use crate::template::Scope;

/// `keys` are the values of the templates in the step's target.
pub fn suits(action: &Action, old: &Element, new: &Element, keys: &[String]) -> bool {
    let is_choice = matches!(new.role.as_str(), "combobox" | "listbox") || new.tag == "select";
    let can_take_it = match action {
        Action::Fill(..) => {
            (new.editable && new.attribute("type") != "hidden") || is_choice || new.role == "slider"
        }
        Action::Select(..) => is_choice,
        Action::Upload(..) => new.attribute("type") == "file" || (new.is_control && !new.editable),
        Action::Point(Gesture::Check | Gesture::Uncheck, _) => matches!(
            new.role.as_str(),
            "checkbox" | "radio" | "switch" | "menuitemcheckbox" | "menuitemradio"
        ),
        Action::Point(..) | Action::Download { .. } if old.is_control && !old.editable => {
            !new.editable && !is_choice && (new.is_control || same(old.words(), new.words()))
        }
        _ => true,
    };
    let exposes_a_password = (old.attribute("type") == "password")
        != (new.attribute("type") == "password")
        && old.editable
        && !old.tag.is_empty();
    can_take_it && !exposes_a_password && keys.iter().all(|key| is_about(old, new, key))
}

/// A name that comes from an input must match whole, so that a missing product is not replaced by its neighbour.
pub fn is_about(old: &Element, new: &Element, key: &str) -> bool {
    let pieces = |element: &'_ Element| {
        [&element.name, &element.text, &element.section]
            .into_iter()
            .chain(&element.pieces)
            .chain(&element.record)
            .cloned()
            .collect::<Vec<_>>()
    };
    let same_link =
        old.attribute("href").len() > 1 && old.attribute("href") == new.attribute("href");
    let was_whole = same(old.words(), key);
    let is_whole =
        |piece: &String| same(piece, key) || (mentions(piece, key) && (!was_whole || same_link));
    pieces(new).iter().any(is_whole)
        || new
            .attributes
            .iter()
            .any(|(name, value)| name != "href" && same(value, key))
}

/// Whether more than its place speaks for an element. What has taken another's place is often another thing.
pub fn has_a_mark_of(old: &Element, new: &Element) -> bool {
    let marks = ["id", "name", "href", "autocomplete", "placeholder", "title"];
    let shares_markup = marks.iter().chain(&TEST_IDS).any(|name| {
        old.attribute(name).len() > usize::from(*name == "href")
            && same(old.attribute(name), new.attribute(name))
    });
    let sends_the_same = old.submits
        && new.submits
        && old.form.as_ref().map(|form| &form.action) == new.form.as_ref().map(|form| &form.action);
    let words_remain = overlap(old.words(), new.words()) > 0.5
        || (!old.editable && !old.words().is_empty() && mentions(new.words(), old.words()));
    shares_markup || sends_the_same || words_remain
}

/// It keeps the old control's words among its own, and its id but for one word that says what kind of thing it is.
pub fn is_heir_of(old: &Element, new: &Element) -> bool {
    let stem = |element: &Element| {
        let mut stem = words(element.attribute("id"));
        stem.pop_if(|last| [&element.role, &element.tag].contains(&&*last) || last == "btn");
        stem
    };
    !old.editable
        && !old.words().is_empty()
        && mentions(new.words(), old.words())
        && stem(old).len() > 1
        && stem(old) == stem(new)
}

/// The element that a target describes, as far as its words go.
pub fn imagined(step: &Step, scope: &Scope) -> Option<Element> {
    let part = step.action.target()?.last();
    let text = |words: &Words| {
        if let Words::Whole(template) = words {
            scope.text(template).ok()
        } else {
            None
        }
    };
    let name = part.name.as_ref().and_then(text).unwrap_or_default();
    let caption = part
        .filters
        .iter()
        .find(|(filter, _)| !filter.looks_inside())
        .and_then(|(_, words)| text(words));
    let mut element = Element {
        caption: caption.unwrap_or_default(),
        is_control: step.action.acts(),
        editable: step.action.value().is_some(),
        ..Element::default()
    };
    let marked = |mark: char| {
        name.rsplit(' ')
            .next()
            .unwrap_or_default()
            .split(mark)
            .skip(1)
            .filter_map(|rest| rest.split(['.', '#', ':', '[']).next())
            .map(String::from)
            .collect::<Vec<_>>()
    };
    match part.kind.as_str() {
        "css" => {
            element.classes = marked('.');
            element
                .attributes
                .extend(marked('#').pop().map(|id| ("id".to_owned(), id)));
        }
        "testid" => drop(element.attributes.insert("data-testid".into(), name)),
        "xpath" => {}
        kind => (element.role, element.name) = (kind.to_owned(), name),
    }
    Some(element)
}
