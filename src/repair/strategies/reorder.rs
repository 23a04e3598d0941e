//! The site asks for things in another order.

use super::snapshot::FailureSnapshot;
use super::strategy::Strategy;
use crate::browser::NotReady;
use crate::locator::similarity::without_query;
use crate::repair::candidate::{CandidateStep, Edit, Operation};
use crate::runner::Fault;

const COST_MOVE_PAGE: f64 = 1.3;
const COST_MOVE_FIELD: f64 = 2.8;

/// Moves later steps, whose fields are on this page, before the failed one.
pub struct Reorder;

#[async_trait::async_trait]
impl Strategy for Reorder {
    async fn propose(&self, failure: &FailureSnapshot<'_>) -> Option<Vec<Edit>> {
        let (before, failed) = failure.failed_old_step()?;
        let is_unready = matches!(
            failure.fault(),
            Some(Fault::Unready(
                NotReady::Disabled | NotReady::NoOption { .. }
            ))
        );
        if !(failure.is_gone() || is_unready) || failure.ineffective_action().is_some() {
            return None;
        }

        let old_page = |step: &CandidateStep| {
            let old = failure.baseline.observation(step.origin)?;
            Some(without_query(&old.page))
        };
        let failed_page = old_page(failed)?;

        // Nothing moves from beyond an irreversible step.
        let later = &failure.steps[failure.position + 1..];
        let movable = later
            .iter()
            .take_while(|step| !step.step().irreversible)
            .count();
        let groups: Vec<&[CandidateStep]> = later[..movable]
            .chunk_by(|first, second| old_page(first) == old_page(second))
            .collect();

        let mut edits = Vec::new();
        for group in groups {
            // The steps of one page move together. Only a field shows that this is their page, as
            // links are everywhere.
            let Some(field) = group
                .iter()
                .find(|step| step.step().action.value().is_some())
            else {
                continue;
            };
            if failure.locate(field).await.is_none() {
                continue;
            }

            let explanation = format!("`{}` now comes before `{}`.", field.step(), failed.step());
            let move_up = |step: &CandidateStep| {
                let step = step.origin?;
                Some(Operation::Move { step, before })
            };
            let edit = if old_page(field) == Some(failed_page) {
                // On one page, a field may have come to depend on a choice that came after it.
                Edit::new(COST_MOVE_FIELD, explanation, move_up(field))
            } else {
                Edit::new(
                    COST_MOVE_PAGE,
                    explanation,
                    group.iter().filter_map(move_up),
                )
            };
            edits.push(edit);
        }
        Some(edits)
    }
}
