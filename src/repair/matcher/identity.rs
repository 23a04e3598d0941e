//! What two elements must share, beyond their place, to count as the same.

use crate::browser::{Element, Form, PageSnapshot, TEST_ID_ATTRIBUTES};
use crate::locator::similarity::{is_same_text, mentions, split_words, word_overlap};
use crate::repair::words::{content_stems, shares_content_word};

/// The attributes, besides test ids, that say what an element is for.
const PURPOSE_ATTRIBUTES: [&str; 5] = ["name", "autocomplete", "placeholder", "itemprop", "title"];

/// An element that shares more than this part of its words with the old one has kept them.
const KEPT_WORDS_OVERLAP: f64 = 0.5;

/// The signs that are part of a label: `Price (€)` is not `Price ($)`, nor is `Date ↑` `Date ↓`.
const MEANINGFUL_SIGNS: [char; 12] = ['%', '‰', '$', '€', '£', '¥', '₹', '°', '↑', '↓', '▲', '▼'];

/// Returns whether two names or labels are the same. A count in brackets, as in `Inbox (3)`,
/// changes by itself and is left out.
pub fn is_same_label(first: &str, second: &str) -> bool {
    let first = without_count(first);
    let second = without_count(second);
    is_same_text(first, second)
        && first
            .matches(MEANINGFUL_SIGNS)
            .eq(second.matches(MEANINGFUL_SIGNS))
}

fn without_count(label: &str) -> &str {
    match label.split_once('(') {
        Some((words, rest)) if rest.trim_end_matches(')').parse::<u64>().is_ok() => words,
        _ => label,
    }
}

/// Returns whether `new` has the whole name that `old` had.
pub fn keeps_name(old: &Element, new: &Element) -> bool {
    let old_name = old.name_or_text();
    if old_name.is_empty() {
        return false;
    }

    // An icon may keep its words as a tooltip, and a control may gain a longer name for screen
    // readers while it shows the same words.
    let names = [new.name_or_text(), &new.text, new.attribute("title")];
    let shows_other_words =
        new.text.contains(char::is_alphanumeric) && !is_same_label(old_name, &new.text);
    let had_name_as_tooltip =
        !old.attribute("title").is_empty() && is_same_label(old.attribute("title"), names[0]);
    is_same_label(old_name, names[0])
        || had_name_as_tooltip
        || (!shows_other_words && names.iter().any(|name| is_same_label(old_name, name)))
}

/// Returns whether `new` keeps the name of `old`, and cannot be mistaken for a twin.
///
/// If either page has other controls of that name, the surroundings must single the pair out.
pub fn is_certain_namesake(
    (old, old_page): (&Element, Option<&PageSnapshot>),
    (new, new_page): (&Element, Option<&PageSnapshot>),
) -> bool {
    if !keeps_name(old, new) {
        return false;
    }

    let mut twins = twins_of(old, old_page);
    twins.extend(twins_of(new, new_page));
    let contexts: [fn(&Element) -> &str; 4] = [
        Element::record_title,
        |element| &element.section,
        |element| &element.caption,
        |element| element.form.as_ref().map_or("", |form| &form.action),
    ];
    let singles_out = |context: fn(&Element) -> &str| {
        is_same_text(context(old), context(new))
            && !context(old).is_empty()
            && twins
                .iter()
                .all(|twin| !is_same_text(context(twin), context(old)))
    };
    twins.is_empty() || contexts.into_iter().any(singles_out)
}

/// Returns whether `new` is in another form than `old` was, or under a heading about another thing.
pub fn is_elsewhere((old, old_page): (&Element, Option<&PageSnapshot>), new: &Element) -> bool {
    if let (Some(old_form), Some(new_form)) = (&old.form, &new.form)
        && is_other_form(old_form, new_form)
    {
        return true;
    }

    let old_words = content_stems(&old.section);
    let new_words = content_stems(&new.section);
    if new.in_main_section || old_words.is_subset(&new_words) || new_words.is_subset(&old_words) {
        return false;
    }

    // A page may gain subheadings. One that it had already was over something else.
    let mut old_elements = old_page.into_iter().flat_map(PageSnapshot::visible);
    !old.in_main_section || old_elements.any(|(_, item)| item.element.section == new.section)
}

/// Returns whether a form goes to another address, and has lost half of the old one's fields.
fn is_other_form(old: &Form, new: &Form) -> bool {
    let visible = old
        .fields
        .iter()
        .filter(|name| !old.hidden.contains_key(*name));
    let (kept, lost): (Vec<_>, Vec<_>) = visible.partition(|name| new.fields.contains(name));
    old.action != new.action && !lost.is_empty() && lost.len() >= kept.len()
}

/// Returns the other visible elements that have the role and the name of `element`, and do not
/// lead to the same place.
pub fn twins_of<'a>(element: &Element, page: Option<&'a PageSnapshot>) -> Vec<&'a Element> {
    let link = element.attribute("href");
    let is_twin = |other: &&Element| {
        let has_same_link = link.len() > 1 && other.attribute("href") == link;

        // Two icons with no name are alike only if their markup is.
        let is_alike = !element.name_or_text().is_empty()
            || other.classes == element.classes
            || other.path_shape() == element.path_shape();
        other.role == element.role
            && is_same_text(other.name_or_text(), element.name_or_text())
            && is_alike
            && !other.is_nested_with(element)
            && !has_same_link
    };

    let visible = page.into_iter().flat_map(PageSnapshot::visible);
    visible
        .map(|(_, item)| &item.element)
        .filter(is_twin)
        .collect()
}

/// Returns whether a page shows a control with the name, the link or the purpose of `element`, or a
/// value with its label.
pub fn has_counterpart(page: &PageSnapshot, element: &Element) -> bool {
    let link = element.attribute("href");
    let is_counterpart = |other: &Element| {
        if !element.is_control {
            let has_same_label =
                !element.caption.is_empty() && is_same_label(&element.caption, &other.caption);
            return has_same_label || is_same_text(&element.text, &other.text);
        }
        let has_same_link = link.len() > 1 && other.attribute("href") == link;
        let has_same_name = keeps_name(element, other) && other.editable == element.editable;
        other.is_control
            && (has_same_link || has_same_name || shared_purpose(element, other).is_some())
    };
    elements_on_screen(page).any(is_counterpart)
}

/// Returns whether a page shows an element with the role and the name of `element`.
pub fn has_namesake(page: &PageSnapshot, element: &Element) -> bool {
    elements_on_screen(page)
        .any(|other| other.role == element.role && other.name_or_text() == element.name_or_text())
}

/// Returns the visible elements, apart from those that are hidden by being moved off to the left, as
/// closed menus and drawers often are.
fn elements_on_screen(page: &PageSnapshot) -> impl Iterator<Item = &Element> {
    let elements = page.visible().map(|(_, item)| &item.element);
    elements.filter(|element| {
        let [left, _, width, _] = element.place;
        left >= 0 || left + width > 0
    })
}

/// Returns the attribute that says what both elements are for, if they share one.
pub fn shared_purpose(old: &Element, new: &Element) -> Option<&'static str> {
    let is_shared = |name: &&str| {
        let value = old.attribute(name);
        !matches!(value, "" | "on" | "off")
            && !is_positional(value)
            && is_same_text(value, new.attribute(name))
    };
    let mut attributes = PURPOSE_ATTRIBUTES.into_iter().chain(TEST_ID_ATTRIBUTES);
    attributes.find(is_shared)
}

/// Returns whether a name only numbers its field, as `field_2` and `answers[0]` do.
pub fn is_positional(name: &str) -> bool {
    let words = split_words(name);
    let ends_in_number = words
        .last()
        .is_some_and(|word| word.ends_with(char::is_numeric));
    ends_in_number && words.len() <= 2
}

/// Returns whether two elements have the same id, apart from a last word for their kind.
pub fn shares_id(old: &Element, new: &Element) -> bool {
    let words_of = |element: &Element| {
        let mut words = split_words(element.attribute("id"));
        words.pop_if(|last| *last == element.role || *last == element.tag || last == "btn");
        words
    };

    // A numbered id is a position, as in `field-2`.
    let old_words = words_of(old);
    let is_numbered = old
        .attribute("id")
        .contains(|character: char| character.is_ascii_digit());
    !old_words.is_empty() && !is_numbered && old_words == words_of(new)
}

/// Returns whether the name of `new` has a word of the name of `old`. An icon with no name is known
/// by the words of its id, so `tab-history-button` is related to "Order history".
pub fn has_related_name(old: &Element, new: &Element) -> bool {
    let old_words = match old.name_or_text() {
        "" => split_words(old.attribute("id")).join(" "),
        name => name.to_owned(),
    };
    shares_content_word(&old_words, new.name_or_text())
}

/// Returns whether more than its position speaks for `new`. What has taken another element's place
/// is often another thing.
pub fn shares_identity(old: &Element, new: &Element) -> bool {
    // A link to `/` or `#` identifies nothing.
    let link = old.attribute("href");
    let shares_link = link.len() > 1 && link == new.attribute("href");

    let form_action = |element: &Element| element.form.as_ref().map(|form| form.action.clone());
    let submits_same_form = old.submits && new.submits && form_action(old) == form_action(new);

    let old_words = old.name_or_text();
    let keeps_words = word_overlap(old_words, new.name_or_text()) > KEPT_WORDS_OVERLAP
        || (new.is_control && mentions(new.name_or_text(), old_words));

    shares_link
        || submits_same_form
        || keeps_words
        || shares_id(old, new)
        || shared_purpose(old, new).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::fixtures::{button, in_row, page};

    #[test]
    fn a_count_is_no_part_of_a_label_and_a_unit_is() {
        assert!(is_same_label("Inbox (3)", "inbox"));
        assert!(!is_same_label("Price (€)", "Price ($)"));
        assert!(!is_same_label("Top 10", "Top 20"));
    }

    #[test]
    fn the_twin_that_is_left_is_not_the_namesake_of_the_one_that_went() {
        let edit = |person| in_row(person, button("Edit"));
        let old = page([edit("Ann"), edit("Joe")]);
        let new = page([edit("Joe")]);

        let is_namesake = |index| {
            is_certain_namesake(
                (old.element(index), Some(&old)),
                (new.element(0), Some(&new)),
            )
        };
        assert!(!is_namesake(0));
        assert!(is_namesake(1));
    }
}
