//! A banner or a dialog has come between the visitor and the page.

use super::costs;
use super::new_step::ProposedEdit;
use super::situation::Situation;
use crate::browser::{Element, NotReady};
use crate::locator::control_words::has_phrase_from;
use crate::repair::candidate::Edit;
use crate::runner::Fault;
use crate::skills::{Action, Gesture, Step};

const MAX_BUTTONS: usize = 3;

/// Dismisses what covers the page.
pub fn dismiss_overlay(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let is_covered = matches!(situation.fault()?, Fault::Unready(NotReady::Covered { .. }));

    // What an action has brought up in place of its effect is a confirmation, and not a banner.
    if situation.ineffective_action().is_some() || !(is_covered || may_be_behind_modal(situation)) {
        return None;
    }

    let mut buttons = Vec::new();
    for (index, item) in situation.page().buttons() {
        let cost =
            cost_by_words(&item.element).or(is_covered.then_some(costs::OTHER_BUTTON_OF_OVERLAY));
        if item.in_overlay && !leaves_page(&item.element) {
            buttons.extend(cost.map(|cost| (index, cost)));
        }
    }
    buttons.sort_by(|(_, first), (_, second)| first.total_cmp(second));

    let mut edits = Vec::new();
    for (index, cost) in buttons.into_iter().take(MAX_BUTTONS) {
        if let Some(mut new) = situation.added_step(Gesture::Click, index, None) {
            // Banners come and go, so the route must work without this one too.
            new.step.optional = true;
            let explanation = explain(&situation.element(index).brief());
            edits.push(Edit::new(
                cost,
                explanation,
                [situation.insert_before_failed(new)?],
            ));
        }
    }

    let escape = Step::from(Action::Press("Escape".parse().ok()?));
    let has_just_escaped = situation
        .last_action()
        .is_some_and(|last| *last.action() == escape.action);
    if is_covered && !has_just_escaped {
        let insertion = situation.insert_before_failed(escape.into())?;
        edits.push(Edit::new(costs::ESCAPE, explain("Escape"), [insertion]));
    }
    Some(edits)
}

fn explain(control: &str) -> String {
    format!("Something now covers the page until {control} is pressed.")
}

/// A modal dialog takes the rest of the page out of the accessibility tree, so what it covers is
/// reported as missing. A dialog that the baseline had at this step is not the cause.
fn may_be_behind_modal(situation: &Situation) -> bool {
    let old_page = situation.recorded().and_then(|old| old.page_before());
    let had_dialog = match old_page {
        Some(old_page) => old_page.has_overlay(),
        None => situation.recorded().is_some(),
    };
    let mut buttons = situation.page().buttons();
    let is_same_dialog =
        had_dialog && buttons.any(|(index, item)| item.in_overlay && !situation.is_new(index));
    situation.is_missing() && !is_same_dialog
}

fn leaves_page(button: &Element) -> bool {
    let href = button.attribute("href");
    !href.is_empty() && !href.starts_with('#') && !href.starts_with("javascript:")
}

/// Returns the cost of a button whose words, or lack of them, suggest that it closes a dialog.
fn cost_by_words(button: &Element) -> Option<f64> {
    let text = format!("{} {}", button.name_or_text(), button.attribute("title"));
    let is_icon = !text.contains(char::is_alphanumeric);

    if is_icon || has_phrase_from(text.trim(), "decline") {
        Some(costs::DECLINE_OVERLAY)
    } else if has_phrase_from(&text, "agree") || has_phrase_from(&text, "onward") {
        Some(costs::AGREE_TO_OVERLAY)
    } else {
        None
    }
}
