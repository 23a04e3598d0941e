//! The same thing is done with another gesture.

use super::snapshot::FailureSnapshot;
use super::strategy::Strategy;
use crate::browser::SurveyedElement;
use crate::repair::candidate::{Edit, Operation};
use crate::skills::{Action, Gesture};

const MAX_BUTTONS: usize = 2;

const COST: f64 = 1.0;
const COST_PER_LATER_BUTTON: f64 = 0.5;

/// Handles a field that Enter no longer submits, by clicking a button after it.
pub struct PressToClick;

#[async_trait::async_trait]
impl Strategy for PressToClick {
    async fn propose(&self, failure: &FailureSnapshot<'_>) -> Option<Vec<Edit>> {
        let last = failure.ineffective_action()?;
        if !matches!(last.action(), Action::Press(chord) if chord.is_enter()) {
            return None;
        }
        let origin = last.step.origin?;
        let field = last.observed.element.as_ref()?;

        let buttons: Vec<&SurveyedElement> = failure
            .visible()
            .skip_while(|item| item.element.path != field.path)
            .filter(|item| item.element.role == "button" && !item.disabled)
            .take(MAX_BUTTONS)
            .collect();

        let mut edits = Vec::new();
        for button in buttons {
            let Some(click) = failure.new_step(Gesture::Click, button, Some(origin)).await else {
                continue;
            };
            let explanation = format!(
                "Enter no longer sends {}, and {} does.",
                field.brief(),
                button.element.brief()
            );
            let cost = COST + COST_PER_LATER_BUTTON * edits.len() as f64;
            let replacement =
                Operation::Replace(origin, last.step.step().with_action(click.action));
            edits.push(Edit::new(cost, explanation, [replacement]).into_guess());
        }
        Some(edits)
    }
}

/// Handles a link that became an item of a list, which one click only selects.
pub struct ClickToDoubleClick;

#[async_trait::async_trait]
impl Strategy for ClickToDoubleClick {
    async fn propose(&self, failure: &FailureSnapshot<'_>) -> Option<Vec<Edit>> {
        let last = failure.ineffective_action()?;
        let Action::Point(Gesture::Click, target) = last.action() else {
            return None;
        };

        // A link or a button that needs two clicks is broken.
        let clicked = last.observed.element.as_ref()?;
        if matches!(clicked.role.as_str(), "link" | "button") {
            return None;
        }

        let double_click = Action::Point(Gesture::DoubleClick, target.clone());
        let replacement = Operation::Replace(
            last.step.origin?,
            last.step.step().with_action(double_click),
        );
        let explanation = format!("{target} now opens on a double click.");
        Some(vec![
            Edit::new(COST, explanation, [replacement]).into_guess(),
        ])
    }
}
