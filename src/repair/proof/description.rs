//! Describes an edit for the person who reviews it.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::outcome::StepChange;
use crate::repair::candidate::{Edit, Operation, old_step};
use crate::repair::judge::Witness;
use crate::skills::Skill;

const NEXT_STEP_WORKS: &str = "With it, the next step works again.";

/// Describes an edit. `witnesses` are those of a trial that passed, by the origins of their steps.
pub fn describe_edit(
    skill: &Skill,
    edit: &Edit,
    witnesses: Option<&BTreeMap<usize, Witness>>,
) -> StepChange {
    let describe_old = |origin: &usize| old_step(skill, *origin).step.describe();
    let mut before = Vec::new();
    let mut after = Vec::new();
    let mut position = None;

    for operation in &edit.operations {
        match operation {
            Operation::Replace(origin, step) => {
                position.get_or_insert(*origin);
                before.push(describe_old(origin));
                after.push(step.describe());
            }
            Operation::Insert { step, .. } => after.push(step.describe()),
            Operation::Remove(origin) => before.push(describe_old(origin)),
            Operation::Move { .. } => {}
        }
    }

    let join = |steps: Vec<String>| (!steps.is_empty()).then(|| steps.join("; "));
    StepChange {
        before: join(before),
        after: join(after),
        why: edit.explanation.clone(),
        witness: witnesses.and_then(|witnesses| describe_witnesses(edit, witnesses)),
        position,
        ..StepChange::default()
    }
}

fn describe_witnesses(edit: &Edit, witnesses: &BTreeMap<usize, Witness>) -> Option<String> {
    let only_clears_way =
        |operation: &Operation| matches!(operation, Operation::Insert { serves: None, .. });
    if edit.operations.iter().all(only_clears_way) {
        return Some(NEXT_STEP_WORKS.to_owned());
    }

    let origins = edit.operations.iter().filter_map(Operation::concerns);
    let sentences = origins
        .filter_map(|origin| witnesses.get(&origin))
        .unique()
        .join(" ");
    (!sentences.is_empty()).then_some(sentences)
}
