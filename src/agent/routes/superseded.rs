//! Leaves out each step whose work a later step does again.

use crate::agent::recorded_steps::RecordedStep;
use crate::skills::{Action, ReadAction};

pub(super) fn without_superseded(steps: &[RecordedStep]) -> Vec<RecordedStep> {
    // Going backwards, each step is compared only with the later steps that stay.
    let mut kept: Vec<RecordedStep> = Vec::new();
    for step in steps.iter().rev() {
        if !is_superseded(step, &kept) {
            kept.insert(0, step.clone());
        }
    }
    kept
}

fn is_superseded(recorded: &RecordedStep, later_steps: &[RecordedStep]) -> bool {
    match &recorded.step.action {
        Action::Read(ReadAction { output, .. }) | Action::Compute { output, .. } => {
            is_overwritten_before_use(output, later_steps)
        }
        Action::Request(request) if !recorded.wrote && !request.read.is_empty() => {
            let mut outputs = request.read.keys();
            outputs.all(|name| is_overwritten_before_use(name, later_steps))
        }
        Action::Fill(..) | Action::Select(..) => is_set_again(recorded, later_steps),
        Action::Point(..) => is_taken_with_other_target(recorded, later_steps),
        _ => false,
    }
}

fn is_overwritten_before_use(output: &str, later_steps: &[RecordedStep]) -> bool {
    for later in later_steps {
        if later.uses_output(output) {
            return false;
        }
        if later.sets_output(output) {
            return true;
        }
    }
    false
}

/// Returns whether a field is set again, with nothing but other fields set in between.
///
/// Any other step there may have used the first value, as Enter does in a field for tags.
fn is_set_again(recorded: &RecordedStep, later_steps: &[RecordedStep]) -> bool {
    let action = &recorded.step.action;
    let is_same_field = |later: &RecordedStep| {
        later.step.action.verb() == action.verb()
            && (later.step.action.target() == action.target() || has_same_element(later, recorded))
    };

    for (index, later) in later_steps.iter().enumerate() {
        if is_same_field(later) {
            return !recorded.wrote || index == 0;
        }
        let is_about_other_field =
            later.step.action.value().is_some() || (index > 0 && later.is_choice);
        if !is_about_other_field || later.has_lasting_effect() || later.page != recorded.page {
            return false;
        }
    }
    false
}

/// Returns whether the doer has acted on the same element again, to give it a better target.
///
/// With the same target, the step is meant twice, as a click on "One more" may be.
fn is_taken_with_other_target(recorded: &RecordedStep, later_steps: &[RecordedStep]) -> bool {
    if recorded.has_lasting_effect() || recorded.navigated || recorded.origin.is_some() {
        return false;
    }

    let action = &recorded.step.action;
    later_steps
        .iter()
        .take_while(|later| later.page == recorded.page && !later.has_lasting_effect())
        .any(|later| {
            later.step.action.verb() == action.verb()
                && later.step.action.target() != action.target()
                && has_same_element(later, recorded)
        })
}

fn has_same_element(first: &RecordedStep, second: &RecordedStep) -> bool {
    first.element.is_some() && first.element == second.element && first.page == second.page
}
