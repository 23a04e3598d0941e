//! Checks that no step replaces an output that an earlier one has set, as that would lose it.

use std::collections::HashMap;

use super::plan::{Branch, PlannedStep};
use crate::diagnostic::Diagnostic;
use crate::skills::step::Action;

/// Refuses two `read` steps into one output, and any other step that replaces an unused value.
pub fn check_outputs(steps: &[PlannedStep]) -> Result<(), Diagnostic> {
    let mut setters: HashMap<&str, Vec<usize>> = HashMap::new();

    for (position, planned) in steps.iter().enumerate() {
        for output in planned.step.action.outputs() {
            let earlier = setters.entry(output).or_default();
            let lost = earlier
                .iter()
                .find(|&&first| loses_value(steps, first, position, output));
            if let Some(&first) = lost {
                let number = steps[first].number;
                let error = planned
                    .place
                    .error(format!("step {number} already gives the output `{output}`"));
                return Err(
                    error.help("give each its own name, or read all pages of a list with `next`")
                );
            }
            earlier.push(position);
        }
    }
    Ok(())
}

fn loses_value(steps: &[PlannedStep], first: usize, second: usize, output: &str) -> bool {
    let earlier = &steps[first];
    let later = &steps[second];

    // A route that is used twice has one name for both of its results.
    let is_same_written_step =
        earlier.owner.id == later.owner.id && earlier.place.span == later.place.span;
    if is_same_written_step || exclude_each_other(steps, earlier, later) {
        return false;
    }

    let is_read = |planned: &PlannedStep| matches!(planned.step.action, Action::Read(_));
    let is_used = steps[first + 1..=second]
        .iter()
        .any(|planned| may_use(planned, output));
    (is_read(earlier) && is_read(later)) || !is_used
}

fn may_use(planned: &PlannedStep, output: &str) -> bool {
    let action = &planned.step.action;
    let mut templates = action.templates();
    templates.extend(
        planned
            .bindings
            .iter()
            .flat_map(|bindings| bindings.inputs.values().cloned()),
    );

    matches!(action, Action::Eval { source, .. } if source.contains(output))
        || templates
            .iter()
            .any(|template| template.names().any(|name| name == output))
}

/// Returns whether one step is under the `then` of an `if`, and the other under its `else`.
fn exclude_each_other(steps: &[PlannedStep], first: &PlannedStep, second: &PlannedStep) -> bool {
    let around_second = branches_around(steps, second);
    branches_around(steps, first).into_iter().any(|branch| {
        around_second.contains(&Branch {
            is_then: !branch.is_then,
            ..branch
        })
    })
}

fn branches_around(steps: &[PlannedStep], planned: &PlannedStep) -> Vec<Branch> {
    let outer = |branch: &Branch| {
        let if_step = steps
            .iter()
            .find(|step| step.condition == Some(branch.condition))?;
        if_step.branch
    };
    std::iter::successors(planned.branch, outer).collect()
}
