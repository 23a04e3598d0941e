//! A value is where it was, but has gained other words around it.

use super::snapshot::FailureSnapshot;
use super::strategy::Strategy;
use crate::diagnostic::quoted;
use crate::repair::candidate::{CandidateStep, Edit, Operation};
use crate::repair::judge::extract_number;
use crate::runner::StepObservation;
use crate::skills::{Action, ReadAction};

const COST: f64 = 1.0;

/// Gives a read a pattern that extracts its value.
pub struct Extract;

#[async_trait::async_trait]
impl Strategy for Extract {
    async fn propose(&self, failure: &FailureSnapshot<'_>) -> Option<Vec<Edit>> {
        let taken = failure.steps.iter().zip(&failure.observed);
        let edits = taken.filter_map(|(step, observed)| add_pattern(failure, step, observed));
        Some(edits.collect())
    }
}

fn add_pattern(
    failure: &FailureSnapshot,
    step: &CandidateStep,
    observed: &StepObservation,
) -> Option<Edit> {
    let Action::Read(read @ ReadAction { pattern: None, .. }) = &step.step().action else {
        return None;
    };
    let old = failure.baseline.observation(step.origin)?;
    let old_value = old.value.as_ref()?.as_str()?;
    let text = observed.value.as_ref()?.as_str()?;

    // New words beside a new number may change what it means, as "from" or "a month" would.
    let (pattern, value) = extract_number(old_value, text)?;
    if value != old_value {
        return None;
    }

    let new = step.step().with_action(Action::Read(ReadAction {
        pattern: Some(pattern),
        ..read.clone()
    }));
    let explanation = format!(
        "`{}` now stands among other words: {}.",
        read.output,
        quoted(text)
    );
    Some(Edit::new(
        COST,
        explanation,
        [Operation::Replace(step.origin?, new)],
    ))
}
