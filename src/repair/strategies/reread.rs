//! A value is still on the page, but its read no longer finds it, or finds another.

use super::costs;
use super::new_step::{Aim, NewStep, ProposedEdit};
use super::situation::Situation;
use super::value_holders::find_holders;
use crate::repair::candidate::{Edit, Operation};
use crate::repair::judge::is_distinctive;
use crate::runner::Fault;
use crate::skills::{Action, ReadAction, strings_in};

const MAX_EDITS: usize = 5;

/// Gives a read a new target.
pub fn reread(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let (origin, step) = situation.failed_unedited_step()?;
    let Action::Read(old) = &step.action else {
        return None;
    };
    if old.has_fields() || matches!(situation.fault(), Some(Fault::MissingPart(_))) {
        return reread_records(situation);
    }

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
        let explanation = if situation.skill.steps_are_calls {
            format!("The value has moved from {} to", old.target)
        } else {
            format!(
                "The value `{}` has moved from {} to",
                old.output, old.target
            )
        };
        let replacement = Operation::Replace(origin, NewStep::aimed(step.with_action(read), aim));
        edits.push(Edit::new(cost, explanation, [replacement]));
    }
    Some(edits)
}

/// Aims a read of records, or of pages, at an element that has one of its old values.
///
/// The targets of its rows, its fields and its pager are then found around that element.
fn reread_records(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let (origin, step) = situation.failed_unedited_step()?;
    let old_texts = strings_in(situation.recorded()?.observation.value.as_ref()?);

    let texts = situation.failure.texts.iter();
    let holders =
        texts.filter(|(_, text)| is_distinctive(text) && old_texts.contains(&text.as_str()));
    let found = situation.found_by(situation.failure.position).last();
    let index = holders.map(|(index, _)| index).min().or(found)?;

    let explanation = "The list has other markup or other words, and has the same records.";
    let replacement = Operation::Replace(
        origin,
        NewStep::aimed(
            step.clone(),
            Aim {
                is_at_record: true,
                ..Aim::at(*index)
            },
        ),
    );
    Some(vec![Edit::new(costs::REREAD, explanation, [replacement])])
}
