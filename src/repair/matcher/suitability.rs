//! Which elements could take a step at all, and what to look for when there is no baseline.

use crate::browser::Element;
use crate::locator::similarity::is_same_text;
use crate::locator::syntax::TextMatcher;
use crate::skills::{Action, Gesture, Step};
use crate::template::Scope;

/// Returns whether `new` could take an action in place of `old`.
pub fn is_suitable(action: &Action, old: &Element, new: &Element) -> bool {
    // An element that was inferred from a target has no tag, and nothing is known of its type.
    let is_known_field = old.editable && !old.tag.is_empty();
    if is_known_field && is_password_field(old) != is_password_field(new) {
        return false;
    }

    match action {
        Action::Fill(..) => {
            let is_text_field = new.editable && new.attribute("type") != "hidden";
            let took_text = old.tag == "textarea" || old.role == "searchbox";
            if new.role == "slider" {
                return !took_text;
            }
            is_text_field || is_list(new)
        }
        Action::Select(..) => is_list(new),
        Action::Upload(..) => new.attribute("type") == "file" || (new.is_control && !new.editable),
        Action::Point(Gesture::Check | Gesture::Uncheck, _) => is_checkable(new),
        Action::Point(..) | Action::Download { .. } if old.is_control && !old.editable => {
            let is_field = new.editable || new.tag == "select";
            !is_field && (new.is_control || is_same_text(old.name_or_text(), new.name_or_text()))
        }
        _ => true,
    }
}

pub fn is_password_field(field: &Element) -> bool {
    field.attribute("type") == "password"
}

/// Returns whether an element is a list from which `select` can choose.
pub fn is_list(element: &Element) -> bool {
    matches!(element.role.as_str(), "combobox" | "listbox") || element.tag == "select"
}

pub fn is_checkable(element: &Element) -> bool {
    matches!(
        element.role.as_str(),
        "checkbox" | "radio" | "switch" | "menuitemcheckbox" | "menuitemradio"
    )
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
