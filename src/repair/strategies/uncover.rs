//! A banner or a dialog has come between the visitor and the page.

use super::snapshot::FailureSnapshot;
use super::strategy::Strategy;
use crate::browser::{Element, NotReady, SurveyedElement};
use crate::locator::control_words::has_phrase_from;
use crate::repair::candidate::Edit;
use crate::runner::Fault;
use crate::skills::{Action, Gesture};

const MAX_BUTTONS: usize = 3;

const COST_DECLINE: f64 = 1.0;
const COST_AGREE: f64 = 1.2;
const COST_OTHER_BUTTON: f64 = 1.8;
const COST_ESCAPE: f64 = 2.2;

/// Dismisses what covers the page.
pub struct Uncover;

#[async_trait::async_trait]
impl Strategy for Uncover {
    async fn propose(&self, failure: &FailureSnapshot<'_>) -> Option<Vec<Edit>> {
        let is_covered = matches!(failure.fault()?, Fault::Unready(NotReady::Covered { .. }));
        failure.failed_old_step()?;
        if !is_covered && !may_be_behind_modal(failure) {
            return None;
        }

        let mut buttons: Vec<(&SurveyedElement, f64)> = Vec::new();
        for item in failure.buttons() {
            if !item.in_overlay || leaves_page(&item.element) {
                continue;
            }
            match cost_by_words(&item.element) {
                Some(cost) => buttons.push((item, cost)),
                None if is_covered => buttons.push((item, COST_OTHER_BUTTON)),
                None => {}
            }
        }
        buttons.sort_by(|(_, first), (_, second)| first.total_cmp(second));

        let mut edits = Vec::new();
        for (button, cost) in buttons.into_iter().take(MAX_BUTTONS) {
            let Some(mut step) = failure.new_step(Gesture::Click, button, None).await else {
                continue;
            };
            // Banners come and go, so the route must work without this one too.
            step.optional = true;
            if let Some(insertion) = failure.insertion(step, None) {
                edits.push(Edit::new(
                    cost,
                    explain(&button.element.brief()),
                    [insertion],
                ));
            }
        }

        let escape = Action::Press("Escape".parse().ok()?);
        if is_covered && let Some(insertion) = failure.insertion(escape.into(), None) {
            edits.push(Edit::new(COST_ESCAPE, explain("Escape"), [insertion]));
        }
        Some(edits)
    }
}

fn explain(control: &str) -> String {
    format!("Something now covers the page until {control} is pressed.")
}

/// A modal dialog takes the rest of the page out of the accessibility tree, so what it covers is
/// reported as missing. A dialog that the baseline had at this step is not the cause.
fn may_be_behind_modal(failure: &FailureSnapshot) -> bool {
    let had_this_dialog = failure.old_observation().is_some_and(|old| {
        let mut buttons = failure.buttons();
        buttons.any(|item| item.in_overlay && old.had_beside(&item.element))
    });
    failure.is_missing() && failure.ineffective_action().is_none() && !had_this_dialog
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
        Some(COST_DECLINE)
    } else if has_phrase_from(&text, "agree") || has_phrase_from(&text, "onward") {
        Some(COST_AGREE)
    } else {
        None
    }
}
