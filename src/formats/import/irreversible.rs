//! Marks the imported steps that pay, order, send or delete, so that a check stops before them.

use crate::diagnostic::{Diagnostic, Source};
use crate::locator::meaning::{dangers_in, is_irreversible, says};
use crate::skills::dangers_of_action;
use crate::skills::{Action, Bundle, Respliced, Route, Step};

/// Whether any of the selectors that a tool recorded for a control says that it pays, orders, sends or deletes.
pub fn is_named_by<'a>(selectors: impl IntoIterator<Item = &'a str>) -> bool {
    selectors
        .into_iter()
        .any(|selector| is_irreversible(&dangers_in(words_of(selector))))
}

/// Marks the steps that say so in their own words, and Enter in a field such as an amount.
fn mark(steps: &mut [Step]) {
    let mut is_in_a_sending_field = false;
    for step in steps {
        if let Some(target) = step.action.target() {
            is_in_a_sending_field = says(&target.to_string(), "sent by enter");
        }
        let is_enter = matches!(&step.action, Action::Press(chord) if chord.is_enter());
        step.irreversible |= is_enter && is_in_a_sending_field;

        // A page is opened to look at it, as is the form at `/send`.
        let is_navigation = matches!(step.action, Action::Open(_));
        step.irreversible |= !is_navigation && is_irreversible(&dangers_of_action(&step.action));
    }
}

/// Does the same in the route of a skill that came as a folder, and keeps its comments.
pub fn mark_in(files: &mut Bundle, route: &Route) -> Result<(), Diagnostic> {
    let mut steps: Vec<Step> = route
        .steps
        .iter()
        .map(|written| written.step.clone())
        .collect();
    mark(&mut steps);
    if route.steps.iter().map(|written| &written.step).eq(&steps) {
        return Ok(());
    }

    let Source { path, .. } = &*route.source;
    let marked: Vec<Respliced> = steps
        .into_iter()
        .zip(0..)
        .map(|(step, at)| Respliced {
            step,
            old: Some(at),
        })
        .collect();
    let text = route.resplice(&marked).ok_or_else(|| {
        Diagnostic::new(format!(
            "{path} has a step that pays, sends or deletes, and it cannot be marked"
        ))
        .help("add `irreversible: true` to that step, and import it again")
    })?;
    files.add(path.rsplit('/').next().unwrap_or(path), text);
    Ok(())
}

/// What the new owner must know of the marks.
pub fn notes<'a>(steps: impl IntoIterator<Item = &'a Step>) -> Vec<String> {
    let marked = steps
        .into_iter()
        .zip(1..)
        .filter(|(step, _)| step.irreversible);
    let mut notes: Vec<String> = marked
        .map(|(step, number)| format!("step {number} (`{step}`) is marked `irreversible`"))
        .collect();
    if !notes.is_empty() {
        notes.push(
            "a check stops before such a step and judges the page there, so expect what that page shows; \
             if a step can be repeated safely, take its mark away"
                .into(),
        );
    }
    notes
}

/// Drops what a selector has around its words, such as `aria/` and `[role="button"]`.
fn words_of(selector: &str) -> &str {
    let prefixes = [
        "aria/",
        "text/",
        "linkText=",
        "link=",
        "id=",
        "name=",
        "css=",
    ];
    let words = prefixes
        .iter()
        .find_map(|prefix| selector.strip_prefix(prefix))
        .unwrap_or(selector);
    words.split("[role=").next().unwrap_or(words)
}

#[cfg(test)]
mod tests {
    use super::*;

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
        for (selectors, wanted) in cases {
            assert_eq!(
                is_named_by(selectors.iter().copied()),
                wanted,
                "{selectors:?}"
            );
        }
    }
}
