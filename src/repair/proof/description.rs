//! Describes an edit for the person who reviews it.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::outcome::StepChange;
use crate::repair::candidate::{Edit, Operation, old_step};
use crate::repair::judge::Witness;
use crate::skills::{Action, Skill, Step};

const NEXT_STEP_WORKS: &str = "With it, the next step works again.";

/// Describes an edit. `witnesses` are those of a trial that passed, by the origins of their steps.
pub fn describe_edit(
    skill: &Skill,
    edit: &Edit,
    witnesses: Option<&BTreeMap<usize, Witness>>,
) -> StepChange {
    let describe_old = |origin: &usize| describe_step(skill, &old_step(skill, *origin).step);
    let mut before = Vec::new();
    let mut after = Vec::new();
    let mut position = None;

    for operation in &edit.operations {
        match operation {
            Operation::Replace(origin, step) => {
                position.get_or_insert(*origin);
                before.push(describe_old(origin));
                after.push(describe_step(skill, step));
            }
            Operation::Insert { step, .. } => after.push(describe_step(skill, step)),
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

/// A test's source has no name for what it reads, so the name of that output is left out.
fn describe_step(skill: &Skill, step: &Step) -> String {
    match &step.action {
        Action::Read(read) if skill.steps_are_calls => format!("read: {}", read.target),
        _ => step.describe(),
    }
}

/// Joins the changes of calls that share a locator, as they are one edit to a test's source.
pub fn join_changes_of_one_locator(changes: Vec<StepChange>) -> Vec<StepChange> {
    let mut joined: Vec<StepChange> = Vec::new();
    for change in changes {
        let Some(first) = joined.iter_mut().find(|other| other.why == change.why) else {
            joined.push(change);
            continue;
        };

        let witnesses = first.witness.take().into_iter().chain(change.witness);
        first.witness = witnesses
            .unique()
            .reduce(|all, next| format!("{all} {next}"));
    }
    joined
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
