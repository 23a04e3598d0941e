//! A value is where it was, but has gained other words around it.

use super::costs;
use super::new_step::ProposedEdit;
use super::patterns::extract_number;
use super::situation::Situation;
use crate::diagnostic::quoted;
use crate::repair::candidate::{CandidateStep, Edit, Operation};
use crate::runner::StepObservation;
use crate::skills::{Action, ReadAction};

/// Gives each such read a pattern that extracts its value.
pub fn add_patterns(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let taken = situation.steps.iter().zip(&situation.failure.observed);
    let edits = taken.filter_map(|(step, observed)| add_pattern(situation, step, observed));
    Some(edits.collect())
}

fn add_pattern(
    situation: &Situation,
    step: &CandidateStep,
    observed: &StepObservation,
) -> Option<ProposedEdit> {
    let Action::Read(read @ ReadAction { pattern: None, .. }) = &step.step().action else {
        return None;
    };
    let old_value = situation
        .baseline
        .observation(step.origin)?
        .value
        .as_ref()?;
    let text = observed.value.as_ref()?.as_str()?;
    let (pattern, _) = extract_number(old_value.as_str()?, text)?;

    if read.has_fields() {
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
    let replacement = Operation::Replace(step.origin?, new.into());
    Some(Edit::new(costs::ADD_PATTERN, explanation, [replacement]))
}
