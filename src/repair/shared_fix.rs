//! Makes the change that has repaired one skill to another that fails for the same cause.
//!
//! Nothing is searched for. The trials are guarded and judged by this skill's own baseline.

use super::candidate::{Candidate, Edit, Operation};
use super::job::Job;
use super::known::{KnownRepair, SharedFix};
use super::proof;
use super::rejection::Rejection;
use crate::outcome::Repair;
use crate::skills::{Action, Skill, Step};

/// The edits are not chosen by cost.
const EDIT_COST: f64 = 1.0;

/// Returns the repair that the fix amounts to for this skill, if it passes.
pub async fn prove(job: &Job<'_>, fix: &SharedFix) -> Result<Repair, Rejection> {
    let candidate = candidate_for(job.skill(), &fix.steps);
    if candidate.edits.is_empty() {
        return Err(Rejection::FixDoesNotApply);
    }
    proof::prove_repair(job, &candidate).await
}

/// Applies each known change to the first step of the skill that it fits, keeping their order.
fn candidate_for(skill: &Skill, changes: &[KnownRepair]) -> Candidate {
    let mut candidate = Candidate::default();
    let mut next_origin = 0;

    for known in changes {
        let mut remaining = skill.steps.iter().enumerate().skip(next_origin);
        let found = remaining.find_map(|(origin, planned)| {
            Some((origin, &planned.step, changed_step(&planned.step, known)?))
        });
        let Some((origin, old, new)) = found else {
            continue;
        };
        next_origin = origin + 1;

        let mut operations = Vec::new();
        for added in &known.added_before {
            operations.push(Operation::Insert {
                before: Some(origin),
                step: added.clone(),
                serves: None,
            });
        }
        if new != *old {
            operations.push(Operation::Replace(origin, new));
        }
        for added in &known.added_after {
            let before = Some(origin + 1).filter(|&next| next < skill.steps.len());
            operations.push(Operation::Insert {
                before,
                step: added.clone(),
                serves: Some(origin),
            });
        }

        let explanation = format!("`{old}` has changed as it did for {}.", known.skill);
        candidate
            .edits
            .push(Edit::new(EDIT_COST, explanation, operations));
    }
    candidate
}

/// Returns what a known change makes of a step, or `None` if it is about another element or field.
fn changed_step(step: &Step, known: &KnownRepair) -> Option<Step> {
    let KnownRepair {
        old_action: old,
        new_action: new,
        ..
    } = known;
    if step.action == *old {
        return Some(step.with_action(new.clone()));
    }

    // Another skill may type another value into the same field, or read it under another name.
    if let (Some(old_target), Some(new_target)) = (old.target(), new.target()) {
        let only_target_changes = step
            .with_action(old.clone())
            .with_target(new_target.clone())
            .action
            == *new;
        let is_same_element = step.action.target() == Some(old_target);
        return (only_target_changes && is_same_element)
            .then(|| step.with_target(new_target.clone()));
    }

    // Another skill may read the same field of a reply, from another address.
    let (Action::Request(own), Action::Request(old), Action::Request(new)) =
        (&step.action, old, new)
    else {
        return None;
    };
    let mut request = own.clone();
    if own.url == old.url {
        request.url = new.url.clone();
    }
    for pointer in request.read.values_mut() {
        let old_output = old
            .read
            .iter()
            .find(|(_, old_pointer)| *old_pointer == pointer);
        if let Some(new_pointer) = old_output.and_then(|(output, _)| new.read.get(output)) {
            *pointer = new_pointer.clone();
        }
    }
    (request != *own).then(|| step.with_action(Action::Request(request)))
}
