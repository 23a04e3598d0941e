//! Decides which of a form's defaults a trial may send, although the old route did not.

use crate::browser::{Element, PageSnapshot, SnapshotElement};
use crate::repair::words::{Veto, changed_meaning, dangers_in_name, names_cost};

/// Returns the names of the visible fields in the form of `control`, apart from those whose
/// preselected choice costs money, names a danger or covers everyone.
pub fn fields_with_harmless_defaults(
    control: Option<&Element>,
    page: Option<&PageSnapshot>,
) -> Vec<String> {
    let Some((control, Some(form))) = control.map(|control| (control, &control.form)) else {
        return Vec::new();
    };

    let items = page.into_iter().flat_map(|page| &page.elements);
    let harmful: Vec<&str> = items
        .filter(|item| preselected_words(item).is_some_and(|words| may_do_harm(&words)))
        .map(|item| item.element.attribute("name"))
        .collect();

    let mut names = form.fields.clone();
    names.retain(|name| {
        !form.hidden.contains_key(name)
            && name != control.attribute("name")
            && !harmful.contains(&name.as_str())
    });
    names
}

/// Returns the words of the choice that a field has made, if it has made one.
fn preselected_words(item: &SnapshotElement) -> Option<String> {
    match item.element.selected_option() {
        Some(option) => Some(option.label.clone()),
        None => item.is_selected.then(|| item.element.name.clone()),
    }
}

fn may_do_harm(choice: &str) -> bool {
    let covers_more = matches!(changed_meaning("", choice), Some(Veto::WiderScope { .. }));
    covers_more || names_cost(choice) || !dangers_in_name(choice).is_empty()
}
