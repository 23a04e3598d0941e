//! A form has a new checkbox that must be ticked before it can be submitted.

use super::snapshot::FailureSnapshot;
use super::strategy::Strategy;
use crate::browser::{Element, NotReady};
use crate::repair::candidate::{CandidateStep, Edit, Operation};
use crate::runner::Fault;
use crate::skills::Gesture;

const COST: f64 = 1.0;

/// Ticks every checkbox that keeps a form from being submitted.
pub struct TickRequired;

#[async_trait::async_trait]
impl Strategy for TickRequired {
    async fn propose(&self, failure: &FailureSnapshot<'_>) -> Option<Vec<Edit>> {
        let (submit_step, button) = refused_submit(failure).await?;
        let before = submit_step.origin?;
        let form_id = button.form.as_ref()?.id;

        let mut operations = Vec::new();
        let mut names = Vec::new();
        for item in failure.visible() {
            let field = &item.element;
            let is_in_form = field.form.as_ref().is_some_and(|form| form.id == form_id);
            if !item.blocks_form || !is_in_form {
                continue;
            }
            if field.role != "checkbox" {
                failure.rule_out(format!(
                    "the form now needs {}, and the skill has no value for it",
                    field.brief()
                ));
                return None;
            }

            let step = failure.new_step(Gesture::Check, item, None).await?;
            operations.push(Operation::Insert {
                before: Some(before),
                step,
                serves: None,
            });
            names.push(field.brief());
        }

        if operations.is_empty() {
            return None;
        }
        let explanation = format!("The form now requires {}.", names.join(" and "));
        Some(vec![Edit::new(COST, explanation, operations)])
    }
}

/// Returns the step that could not submit a form, and its element: one that is disabled, or one
/// that had no effect.
async fn refused_submit<'a>(
    failure: &'a FailureSnapshot<'_>,
) -> Option<(&'a CandidateStep, &'a Element)> {
    if let Fault::Unready(NotReady::Disabled) = failure.fault()? {
        let step = failure.failed_step()?;
        return Some((step, &failure.locate(step).await?.element));
    }
    let last = failure.ineffective_action()?;
    Some((last.step, last.observed.element.as_ref()?))
}
