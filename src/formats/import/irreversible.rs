//! Marks the imported steps that pay, order, send or delete, so that a check stops before them.

use super::files::base_name;
use crate::diagnostic::Diagnostic;
use crate::locator::control_words::{dangers_in_text, has_phrase_from, is_irreversible};
use crate::skills::{
    Action, FolderContents, Route, SplicedStep, Step, StepList, dangers_of_action, sends_form,
};

/// What the recorders put before the words of a selector.
const SELECTOR_PREFIXES: [&str; 7] = [
    "aria/",
    "text/",
    "linkText=",
    "link=",
    "id=",
    "name=",
    "css=",
];

/// Returns whether any selector that was recorded for a control says that it pays, orders, sends or
/// deletes.
pub fn is_suggested_by<'a>(selectors: impl IntoIterator<Item = &'a str>) -> bool {
    selectors
        .into_iter()
        .any(|selector| is_irreversible(&dangers_in_text(selector_words(selector))))
}

/// Marks the irreversible steps of `route` in its file in `files`, and keeps the file's comments.
pub fn mark_route(files: &mut FolderContents, route: &Route) -> Result<(), Diagnostic> {
    let original_steps = route.steps.iter().map(|written| &written.step);
    let mut steps: Vec<Step> = original_steps.clone().cloned().collect();
    mark_steps(&mut steps);
    if original_steps.eq(&steps) {
        return Ok(());
    }

    let mut marked = Vec::new();
    for (index, step) in steps.into_iter().enumerate() {
        marked.push(SplicedStep {
            step,
            old_index: Some(index),
        });
    }

    let path = &route.source.path;
    let Some(text) = route.splice(StepList::Steps, &marked) else {
        let error = Diagnostic::new(format!(
            "{path} has a step that pays, sends or deletes, and it cannot be marked"
        ));
        return Err(error.help("add `irreversible: true` to that step, and import it again"));
    };
    files.add(base_name(path), text);
    Ok(())
}

/// Returns notes for the skill's new owner on the steps that are marked irreversible.
pub fn notes(route: &Route) -> Vec<String> {
    let mut notes = Vec::new();
    for (number, written) in (1..).zip(&route.steps) {
        let step = &written.step;
        if step.irreversible {
            notes.push(format!("step {number} (`{step}`) is marked `irreversible`"));
        }
    }

    if !notes.is_empty() {
        let advice = "a check stops before such a step and judges the page there, \
            so expect what that page shows; \
            if a step can be repeated safely, take its mark away";
        notes.push(advice.into());
    }
    notes
}

/// Marks the steps whose own words say that they are irreversible, Enter in a field that it sends,
/// such as an amount, and a click such as "Reply" that sends its form.
fn mark_steps(steps: &mut [Step]) {
    let mut enter_would_send = false;
    for step in steps.iter_mut() {
        if let Some(target) = step.action.target() {
            enter_would_send = has_phrase_from(&target.to_string(), "sent by enter");
        }

        let is_enter = matches!(&step.action, Action::Press(chord) if chord.is_enter());
        if is_enter && enter_would_send {
            step.irreversible = true;
        }

        // Opening a page only shows it, even if it is the form at `/send`.
        let is_navigation = matches!(step.action, Action::Open(_));
        if !is_navigation && is_irreversible(&dangers_of_action(&step.action)) {
            step.irreversible = true;
        }
    }

    // Whether a click sends its form depends on the marks of the steps after it.
    for index in (0..steps.len()).rev() {
        if sends_form(steps, index) {
            steps[index].irreversible = true;
        }
    }
}

/// Drops what a selector has around its words, such as `aria/` and `[role="button"]`.
fn selector_words(selector: &str) -> &str {
    let unprefixed = SELECTOR_PREFIXES
        .iter()
        .find_map(|prefix| selector.strip_prefix(prefix))
        .unwrap_or(selector);

    match unprefixed.split_once("[role=") {
        Some((words, _)) => words,
        None => unprefixed,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::Source;

    #[test]
    fn reply_and_checkout_are_marked_unless_they_open_a_form() {
        let reply = r#"{click: button "Reply"}"#;
        let checkout = r#"{click: button "Checkout"}"#;
        let fill = "{fill: textbox, with: Hello}";
        let routes = [
            (vec![reply, fill, reply], vec![2]),
            (vec![fill, "{press: Tab}", checkout, fill], vec![2]),
            (vec![checkout, "{wait: heading}"], vec![0]),
            (vec![checkout, r#"{click: button "Place order"}"#], vec![1]),
            (
                vec![fill, r#"{click: button "Find"}"#, checkout, fill],
                vec![],
            ),
            (vec![r#"{click: link "Checkout help"}"#], vec![]),
        ];
        for (lines, expected) in routes {
            let text = format!("steps: [{}]", lines.join(", "));
            let route = Route::parse(Source::new("route.yaml", &text)).unwrap();
            let mut steps: Vec<Step> = route.steps.into_iter().map(|parsed| parsed.step).collect();

            mark_steps(&mut steps);

            let marked: Vec<usize> = (0..steps.len())
                .filter(|&index| steps[index].irreversible)
                .collect();
            assert_eq!(marked, expected, "{text}");
        }
    }

    #[test]
    fn any_selector_of_a_control_can_mark_it() {
        let cases = [
            (&["aria/Order[role=\"button\"]"][..], true),
            (
                &["id=b7", "xpath=//button[contains(.,'Place order')]"],
                true,
            ),
            (&["#deleteAccount"], true),
            (
                &["linkText=Order history", "css=li:nth-child(2) > a"],
                false,
            ),
            (&["aria/Log out"], false),
        ];
        for (selectors, expected) in cases {
            assert_eq!(
                is_suggested_by(selectors.iter().copied()),
                expected,
                "{selectors:?}"
            );
        }
    }
}
