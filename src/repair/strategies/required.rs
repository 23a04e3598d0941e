//! A form has a new checkbox that must be ticked before it can be submitted.

use super::costs;
use super::new_step::ProposedEdit;
use super::situation::Situation;
use crate::browser::{Element, NotReady};
use crate::repair::candidate::{CandidateStep, Edit, Operation};
use crate::runner::Fault;
use crate::skills::Gesture;

/// Ticks every checkbox that keeps a form from being submitted.
pub fn tick_required_boxes(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let (submit_step, button) = refused_submit(situation)?;
    let before = Some(submit_step.origin?);
    let form_id = button.form.as_ref()?.id;

    let mut operations = Vec::new();
    let mut names = Vec::new();
    for (index, item) in situation.page().visible() {
        let field = &item.element;
        let is_in_form = field.form.as_ref().is_some_and(|form| form.id == form_id);
        if !item.blocks_form || !is_in_form {
            continue;
        }
        if field.role != "checkbox" {
            let reason = format!(
                "the form now needs {}, and the skill has no value for it",
                field.brief()
            );
            situation.rule_out("new_required_field", reason);
            return None;
        }

        operations.push(Operation::Insert {
            before,
            step: situation.added_step(Gesture::Check, index, None)?,
            serves: None,
        });
        names.push(field.brief());
    }

    if operations.is_empty() {
        return None;
    }
    let explanation = format!("The form now requires {}.", names.join(" and "));
    Some(vec![Edit::new(
        costs::TICK_REQUIRED_BOXES,
        explanation,
        operations,
    )])
}

/// Returns the step that could not submit a form, and its element: one that is disabled, or one
/// that had no effect.
fn refused_submit<'a>(situation: &Situation<'a>) -> Option<(&'a CandidateStep, &'a Element)> {
    if let Some(Fault::Unready(NotReady::Disabled)) = situation.fault() {
        let button = situation.locate(situation.failure.position)?;
        return Some((situation.failed_step()?, situation.element(button)));
    }
    let last = situation.ineffective_action()?;
    Some((last.step, last.observed.element.as_ref()?))
}
