//! Another skill of the site has met the same change, and its repair has been proven.

use super::costs;
use super::new_step::{NewStep, ProposedEdit};
use super::situation::Situation;
use crate::repair::candidate::{Edit, Operation};

/// Makes the change that repaired the same step of another skill.
pub fn repeat(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let (origin, step) = situation.failed_unedited_step()?;

    let mut edits = Vec::new();
    for known in situation.known_repairs {
        if known.old_action != step.action {
            continue;
        }

        let mut operations = Vec::new();
        for added in &known.added_before {
            operations.extend(situation.insert_before_failed(added.clone().into()));
        }
        if known.new_action != step.action {
            let new = NewStep::from(step.with_action(known.new_action.clone()));
            operations.push(Operation::Replace(origin, new));
        }
        if operations.is_empty() {
            continue;
        }

        let explanation = format!("`{step}` has changed as it did for {}.", known.skill);
        edits.push(Edit::new(costs::KNOWN_REPAIR, explanation, operations));
    }
    Some(edits)
}
