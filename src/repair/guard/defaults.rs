//! Decides which of a form's defaults a trial may send, although the old route did not.

use super::context::GuardContext;
use super::refusal::Refusal;
use crate::browser::{Element, PageSnapshot, SnapshotElement};
use crate::locator::control_words::has_phrase_from;
use crate::repair::matcher::identity::{is_same_label, keeps_name};
use crate::repair::words::{Veto, changed_meaning, dangers_in_name, names_cost, names_period};

/// Returns the names of the visible fields in the form of `control`.
pub fn visible_fields(control: Option<&Element>) -> Vec<String> {
    let Some((control, Some(form))) = control.map(|control| (control, &control.form)) else {
        return Vec::new();
    };
    let mut names = form.fields.clone();
    names.retain(|name| !form.hidden.contains_key(name) && name != control.attribute("name"));
    names
}

/// Refuses to send a form that has a new field, whose preset choice may do harm.
pub fn check_presets(
    control: &Element,
    page: &PageSnapshot,
    context: &GuardContext,
) -> Result<(), Refusal> {
    let form_of = |element: &Element| element.form.as_ref().map(|form| form.id);
    let only_searches = has_phrase_from(control.name_or_text(), "search");

    for (_, item) in page.visible() {
        if let Some(choice) = preset_choice(item)
            && form_of(&item.element) == form_of(control)
            && (is_binding(choice) || (covers_everyone(choice) && !only_searches))
            && !was_offered_before(&item.element, choice, context)
        {
            let choice = choice.to_owned();
            return Err(Refusal::HarmfulChoice { choice });
        }
    }
    Ok(())
}

/// Refuses to tick a box that the old route did not, if that may do harm.
pub fn check_added_choice(checkbox: &Element) -> Result<(), Refusal> {
    let choice = checkbox.name_or_text();
    if is_binding(choice) || names_period(choice) {
        let choice = choice.to_owned();
        return Err(Refusal::HarmfulChoice { choice });
    }
    Ok(())
}

/// Returns the words of the choice that a field has made, if it has made one.
fn preset_choice(item: &SnapshotElement) -> Option<&str> {
    match item.element.selected_option() {
        Some(option) => Some(&option.label),
        None => (item.is_selected && item.element.role != "tab").then_some(&item.element.name),
    }
}

fn is_binding(choice: &str) -> bool {
    names_cost(choice) || has_phrase_from(choice, "binding") || !dangers_in_name(choice).is_empty()
}

fn covers_everyone(choice: &str) -> bool {
    matches!(changed_meaning("", choice), Some(Veto::WiderScope { .. }))
}

/// Returns whether the baseline has seen the field, or one with the same choice.
fn was_offered_before(field: &Element, choice: &str, context: &GuardContext) -> bool {
    let name = field.attribute("name");
    let items = context.baseline.pages().flat_map(|page| &page.elements);
    items.map(|item| &item.element).any(|old| {
        let has_choice = old
            .options
            .iter()
            .any(|option| is_same_label(&option.label, choice));
        let has_same_name = !name.is_empty() && old.attribute("name") == name;
        old.is_control && (has_same_name || has_choice || keeps_name(old, field))
    })
}
