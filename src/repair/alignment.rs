//! Aligns recorded steps with those of the old route, so that old steps that work are kept as they
//! are. These are pure functions.

use super::candidate::{Candidate, Edit, Operation};
use super::words::{dangers_in_name, shares_content_word};
use crate::agent::RecordedStep;
use crate::locator::control_words::has_phrase_from;
use crate::locator::similarity::word_overlap;
use crate::skills::{PlannedStep, Skill, Step};

// The scores for pairing a recorded step with an old one. The last three are raised by up to 1 for
// the words that the two steps share.
const SCORE_TAKEN_AS_WRITTEN: f64 = 5.0;
const SCORE_SAME_ACTION: f64 = 4.0;
const SCORE_SAME_OUTPUT_OR_VALUE: f64 = 2.0;
const SCORE_SERVES_OLD_STEP: f64 = 1.5;
const SCORE_SAME_KIND: f64 = 0.5;

/// The cost of each edit. Nothing chooses among these edits by cost, so all have the same.
const EDIT_COST: f64 = 1.0;

/// Returns, for each recorded step, the position of the old step that it is or replaces.
///
/// The pairs keep their order, and have the highest total score of all pairings that do.
pub fn align(old: &[&Step], recording: &[RecordedStep]) -> Vec<Option<usize>> {
    // `best[row][column]` is the best total score of `old[row..]` with `recording[column..]`.
    let mut best = vec![vec![0.0_f64; recording.len() + 1]; old.len() + 1];
    let total_if_paired = |best: &[Vec<f64>], row: usize, column: usize| {
        let score = pair_score(row, old[row], &recording[column])?;
        Some(score + best[row + 1][column + 1])
    };
    for row in (0..old.len()).rev() {
        for column in (0..recording.len()).rev() {
            best[row][column] = total_if_paired(&best, row, column)
                .unwrap_or(0.0)
                .max(best[row + 1][column])
                .max(best[row][column + 1]);
        }
    }

    let mut pairs = vec![None; recording.len()];
    let mut row = 0;
    let mut column = 0;
    while row < old.len() && column < recording.len() {
        if best[row][column + 1] == best[row][column] {
            // Of several recorded steps that are equally good, the last takes the old step. Those
            // before it only open the way.
            column += 1;
        } else if total_if_paired(&best, row, column) == Some(best[row][column]) {
            pairs[column] = Some(row);
            row += 1;
            column += 1;
        } else {
            row += 1;
        }
    }
    pairs
}

/// Scores `recorded` as a replacement for the old step at `position`. Returns `None` if it cannot
/// be one.
fn pair_score(position: usize, old: &Step, recorded: &RecordedStep) -> Option<f64> {
    let new = &recorded.step;
    if recorded.origin == Some(position) {
        return Some(SCORE_TAKEN_AS_WRITTEN);
    }
    if old.action == new.action {
        return Some(SCORE_SAME_ACTION);
    }

    let is_another_old_step = recorded.origin.is_some();
    if is_another_old_step
        || old.irreversible != new.irreversible
        || old.action.outputs() != new.action.outputs()
    {
        return None;
    }

    let shared_words = word_overlap(&old.to_string(), &new.to_string());
    let enters_value = old.action.value().is_some();
    let enters_same_value = enters_value && old.action.value() == new.action.value();
    if !old.action.outputs().is_empty() || enters_same_value {
        return Some(SCORE_SAME_OUTPUT_OR_VALUE + shared_words);
    }
    if old.optional != new.optional || enters_value {
        return None;
    }
    if recorded.stands_in_for == Some(position) {
        return Some(SCORE_SERVES_OLD_STEP + shared_words);
    }

    let both_press = old.action.is_click_or_key_press() && new.action.is_click_or_key_press();
    if both_press || old.action.verb() == new.action.verb() {
        return Some(SCORE_SAME_KIND + shared_words);
    }
    None
}

/// Returns the candidate that turns the route and the cleanup of `old` into those of `new`.
pub fn candidate_between(old: &Skill, new: &Skill) -> Candidate {
    let between = |old: &[PlannedStep], new: &[PlannedStep]| {
        let old: Vec<&Step> = old.iter().map(|planned| &planned.step).collect();
        let recording: Vec<RecordedStep> = new
            .iter()
            .map(|planned| planned.step.clone().into())
            .collect();
        candidate_from(&old, &recording)
    };
    let mut candidate = between(&old.steps, &new.steps);
    if old.cleanup.is_empty() {
        return candidate;
    }

    let first = old.steps.len();
    let last = first + old.cleanup.len() - 1;
    for mut edit in between(&old.cleanup, &new.cleanup).edits {
        for operation in &mut edit.operations {
            shift_origins(operation, first, last);
        }
        candidate.edits.push(edit);
    }
    candidate
}

/// Turns an operation's positions in the cleanup into origins, which run from `first` to `last`.
fn shift_origins(operation: &mut Operation, first: usize, last: usize) {
    match operation {
        Operation::Replace(origin, _) | Operation::Remove(origin) => *origin += first,
        Operation::Move { step, before } => {
            *step += first;
            *before += first;
        }
        Operation::Insert { before, serves, .. } => {
            *before = before.map(|position| position + first);
            *serves = serves
                .map(|position| position + first)
                .or(before.is_none().then_some(last));
        }
    }
}

/// Returns whether the words of an added step suggest that it confirms or applies `previous`.
fn may_confirm(added: &Step, previous: &Step) -> bool {
    let name_in = |step: &Step| match step
        .action
        .target()
        .and_then(|target| target.last().name.as_ref())
    {
        Some(name) => name.template().with_placeholder(" "),
        None => String::new(),
    };
    let name = name_in(added);
    let says_yes = ["agree", "apply"]
        .iter()
        .any(|list| has_phrase_from(&name, list));
    let repeats_action = shares_content_word(&name, &name_in(previous))
        || !dangers_in_name(&name).is_disjoint(&dangers_in_name(&name_in(previous)));

    added.action.presses()
        && !added.optional
        && previous.action.target().is_some()
        && (says_yes || repeats_action)
}

/// Returns the candidate that turns the old steps into the recorded ones.
///
/// Each difference is an edit of its own, which can be taken back if the route passes without it.
pub fn candidate_from(old: &[&Step], recording: &[RecordedStep]) -> Candidate {
    let pairs = align(old, recording);
    let reached = irreversible_end(recording, &pairs).unwrap_or(old.len());
    let mut unpaired: Vec<usize> = (0..reached)
        .filter(|&origin| !pairs.contains(&Some(origin)) && !old[origin].optional)
        .collect();

    let mut edits = Vec::new();
    for (position, recorded) in recording.iter().enumerate() {
        let step = &recorded.step;
        if let Some(origin) = pairs[position] {
            edits.extend(replacement(origin, old[origin], step));
            continue;
        }

        let next_old_step = pairs[position..].iter().find_map(|pair| *pair);
        let moved = unpaired
            .iter()
            .position(|&origin| old[origin].action == step.action);
        if let Some(moved) = moved
            && let Some(before) = next_old_step
        {
            let explanation = format!("`{step}` now comes before `{}`.", old[before]);
            let operation = Operation::Move {
                step: unpaired.remove(moved),
                before,
            };
            edits.push(Edit::new(EDIT_COST, explanation, [operation]));
            continue;
        }

        // A step can only finish the work of one that comes before it.
        let previous = position.checked_sub(1).and_then(|previous| pairs[previous]);
        let serves = recorded
            .stands_in_for
            .or(previous.filter(|&origin| may_confirm(step, old[origin])))
            .filter(|&served| position > 0 && next_old_step.is_none_or(|next| served < next));
        let explanation = format!("The way now takes one more step, `{step}`.");
        let operation = Operation::Insert {
            before: next_old_step,
            step: step.clone(),
            serves,
        };
        edits.push(Edit::new(EDIT_COST, explanation, [operation]));
    }

    for origin in unpaired {
        let explanation = format!("`{}` is no longer on the way.", old[origin]);
        edits.push(Edit::new(
            EDIT_COST,
            explanation,
            [Operation::Remove(origin)],
        ));
    }
    Candidate { edits }
}

/// Returns the old step at which the recording ends, if it ends at an irreversible step.
///
/// The doer stops there, so its recording says nothing about the old steps that follow.
pub fn irreversible_end(recording: &[RecordedStep], pairs: &[Option<usize>]) -> Option<usize> {
    if recording.last()?.step.irreversible {
        *pairs.last()?
    } else {
        None
    }
}

/// Returns the edit that gives an old step a recorded step's action, unless nothing would change.
fn replacement(origin: usize, old: &Step, recorded: &Step) -> Option<Edit> {
    let new = Step {
        accept_dialog: old.accept_dialog || recorded.accept_dialog,
        timeout: old.timeout.max(recorded.timeout),
        ..old.with_action(recorded.action.clone())
    };
    if new == *old {
        return None;
    }

    let explanation = format!("`{old}` no longer does its part, and `{recorded}` does.");
    let operation = Operation::Replace(origin, new);
    Some(Edit::new(EDIT_COST, explanation, [operation]))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::repair::candidate::plain_steps;

    fn skill(steps: &str) -> Skill {
        Skill::from_texts(&[("job", "inputs: {a: x}", &format!("steps: [{steps}]"))]).unwrap()
    }

    /// Returns the route that comes of the old steps and the doer's, and how many edits it takes.
    fn repaired(old: &str, taken: &str) -> (String, usize) {
        let old = skill(old);
        let recording: Vec<RecordedStep> = skill(taken)
            .steps
            .into_iter()
            .map(|planned| planned.step.into())
            .collect();

        let candidate = candidate_from(&plain_steps(&old), &recording);
        let steps = candidate.steps(&old);
        let route = steps.iter().map(|step| step.step().describe()).join("; ");
        (route, candidate.edits.len())
    }

    #[test]
    fn a_replaced_step_keeps_its_marks_and_an_optional_one_stays() {
        let old = r#"open: /, {click: button "OK", optional: true}, {click: link "Shop", timeout: 30s}, {read: status, as: n}"#;
        let taken = r#"open: /, click: button "Menu", click: link "Store", {read: heading, as: n}"#;
        let route = r#"open: /; click: button "OK", optional: true; click: button "Menu"; click: link "Store", timeout: 30s; read: heading, as: n"#;
        assert_eq!(repaired(old, taken), (route.into(), 3));
    }

    #[test]
    fn steps_are_moved_and_dropped_and_those_after_an_irreversible_one_are_kept() {
        let old = r#"click: link "A", click: link "B", click: link "C", {fill: textbox, with: x}, {click: button "Pay", irreversible: true}, wait: status"#;
        let taken = r#"click: link "C", click: link "A", click: link "B", {click: button "Buy", irreversible: true}"#;
        let route = r#"click: link "C"; click: link "A"; click: link "B"; click: button "Buy", irreversible: true; wait: status"#;
        assert_eq!(repaired(old, taken), (route.into(), 3));
    }
}
