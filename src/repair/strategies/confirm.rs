//! An action has begun to ask for a confirmation.

use super::snapshot::FailureSnapshot;
use super::strategy::Strategy;
use crate::browser::SurveyedElement;
use crate::diagnostic::quoted;
use crate::locator::control_words::{dangers_in_text, has_phrase_from};
use crate::locator::similarity::word_overlap;
use crate::repair::candidate::{Edit, Operation};
use crate::skills::{Gesture, Step};

const MAX_BUTTONS: usize = 4;

const COST_ACCEPT_DIALOG: f64 = 1.0;
const COST_LIKELY_BUTTON: f64 = 0.9;
const COST_OTHER_BUTTON: f64 = 1.7;

/// Accepts the browser's own dialog.
pub struct AcceptDialog;

#[async_trait::async_trait]
impl Strategy for AcceptDialog {
    async fn propose(&self, failure: &FailureSnapshot<'_>) -> Option<Vec<Edit>> {
        let dismissed = failure.execution.page()?.notices().dismissed_dialogs;

        let mut edits = Vec::new();
        for (step, observed) in failure.steps.iter().zip(&failure.observed) {
            if observed.had_effect() {
                continue;
            }
            let dialog = dismissed
                .iter()
                .find(|(action, _)| Some(*action) == observed.action);
            let Some((_, question)) = dialog else {
                continue;
            };

            let allowed = failure.allowed_dangers(step);
            if let Some(danger) = dangers_in_text(question).difference(&allowed).next() {
                failure.rule_out(format!(
                    "the question {} means \"{danger}\", which the old step did not",
                    quoted(question)
                ));
                continue;
            }
            let Some(origin) = step.origin else {
                continue;
            };

            let accepting = Step {
                accept_dialog: true,
                ..step.step().clone()
            };
            let explanation = format!("The page now asks {}.", quoted(question));
            let replacement = Operation::Replace(origin, accepting);
            edits.push(Edit::new(COST_ACCEPT_DIALOG, explanation, [replacement]));
        }
        Some(edits)
    }
}

/// Presses a button in a dialog of the page's. That button must then do what the old step did.
pub struct ConfirmInPage;

#[async_trait::async_trait]
impl Strategy for ConfirmInPage {
    async fn propose(&self, failure: &FailureSnapshot<'_>) -> Option<Vec<Edit>> {
        let last = failure.ineffective_action()?;
        let serves = Some(last.step.origin?);
        let pressed = last.observed.element.as_ref();
        let pressed_words = pressed.map_or("", |element| element.name_or_text());

        let buttons: Vec<&SurveyedElement> = failure
            .buttons()
            .filter(|item| {
                item.in_overlay && !has_phrase_from(item.element.name_or_text(), "decline")
            })
            .take(MAX_BUTTONS)
            .collect();

        let mut edits = Vec::new();
        for button in buttons {
            let words = button.element.name_or_text();
            let is_likely = has_phrase_from(words, "agree")
                || has_phrase_from(words, "onward")
                || word_overlap(pressed_words, words) > 0.0;
            let cost = if is_likely {
                COST_LIKELY_BUTTON
            } else {
                COST_OTHER_BUTTON
            };

            if let Some(step) = failure.new_step(Gesture::Click, button, serves).await
                && let Some(insertion) = failure.insertion(step, serves)
            {
                let explanation = format!(
                    "`{}` must now be confirmed with {}.",
                    last.step.step(),
                    button.element.brief()
                );
                edits.push(Edit::new(cost, explanation, [insertion]).into_guess());
            }
        }
        Some(edits)
    }
}
