//! The site asks for things in another order.

use super::costs;
use super::new_step::ProposedEdit;
use super::situation::Situation;
use crate::browser::NotReady;
use crate::locator::similarity::without_query;
use crate::repair::candidate::{Edit, Operation};
use crate::repair::judge::enters_value;
use crate::runner::Fault;

/// Moves later steps, whose fields are on this page, before the failed one.
pub fn move_steps_up(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let (before, failed) = situation.failed_old_step()?;
    let is_unready = matches!(
        situation.fault(),
        Some(Fault::Unready(
            NotReady::Disabled | NotReady::NoOption { .. }
        ))
    );
    if !(situation.is_gone() || is_unready) || situation.ineffective_action().is_some() {
        return None;
    }

    let steps = situation.steps;
    let start = situation.failure.position;
    let failed_stage = old_stage(situation, start)?;

    // Nothing moves from beyond an irreversible step.
    let later = situation.remaining_steps()[1..].iter();
    let movable = later.take_while(|step| !step.step().irreversible).count();
    let positions: Vec<usize> = (start + 1..=start + movable).collect();

    let mut edits = Vec::new();
    for group in positions
        .chunk_by(|&first, &second| old_stage(situation, first) == old_stage(situation, second))
    {
        // The steps of one page move together. Only a field shows that this is their page, as
        // links are everywhere.
        let field = group
            .iter()
            .copied()
            .find(|&position| enters_value(&steps[position].step().action));
        let Some(field) = field.filter(|&field| situation.locate(field).is_some()) else {
            continue;
        };

        let explanation = format!("`{}` now comes before `{failed}`.", steps[field].step());
        let move_up = |&position: &usize| {
            let step = steps[position].origin?;
            Some(Operation::Move { step, before })
        };
        edits.push(if old_stage(situation, field) == Some(failed_stage) {
            // On one page, a field may have come to depend on a choice that came after it.
            Edit::new(costs::MOVE_FIELD, explanation, move_up(&field))
        } else {
            Edit::new(
                costs::MOVE_PAGE,
                explanation,
                group.iter().filter_map(move_up),
            )
        });
    }
    Some(edits)
}

/// Returns the path and the heading under which the step at `position` was taken in the baseline.
fn old_stage<'a>(situation: &Situation<'a>, position: usize) -> Option<(&'a str, &'a str)> {
    let old = situation.baseline.step(situation.steps[position].origin)?;
    let heading = old.page_before().map_or("", |page| &page.landmark.heading);
    Some((without_query(&old.observation.page), heading))
}
