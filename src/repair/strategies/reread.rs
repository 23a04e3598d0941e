//! A value is still on the page, but its read no longer finds it, or finds another.

use super::costs;
use super::new_step::{Aim, NewStep, ProposedEdit};
use super::situation::Situation;
use super::value_holders::find_holders;
use crate::repair::candidate::{Edit, Operation};
use crate::skills::{Action, ReadAction};

const MAX_EDITS: usize = 5;

/// Gives a read a new target.
pub fn reread(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let (origin, step) = situation.failed_unedited_step()?;
    let Action::Read(old) = &step.action else {
        return None;
    };
    let texts = situation.failure.texts.iter();
    let texts = texts.map(|(&index, text)| (index, text.as_str()));
    let holders = find_holders(situation, situation.failed_match()?, old, texts)?;

    let mut edits = Vec::new();
    for holder in holders.into_iter().take(MAX_EDITS) {
        let aim = Aim {
            allows_other_members: holder.is_column_with_old_header,
            ..situation.aim_in_place_of(&old.target, holder.index)
        };
        let read = Action::Read(ReadAction {
            pattern: holder.pattern,
            ..old.clone()
        });

        let cost = costs::REREAD + costs::PER_BETTER_CHOICE * edits.len() as f64;
        let explanation = format!(
            "The value `{}` has moved from {} to",
            old.output, old.target
        );
        let replacement = Operation::Replace(origin, NewStep::aimed(step.with_action(read), aim));
        edits.push(Edit::new(cost, explanation, [replacement]));
    }
    Some(edits)
}
