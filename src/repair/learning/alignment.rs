//! Sets the doer's steps beside the old route's, so that old steps that work are kept as they are. It is a pure function.

use crate::agent::RecordedStep;
use crate::locator::similarity::overlap;
use crate::repair::draft::{Amendment, Change, Draft};
use crate::skills::{Action, Gesture, Step};

/// For each deed, the old step that it is or replaces. Pairs keep their order, and are the best that do.
pub fn align(old: &[&Step], deeds: &[RecordedStep]) -> Vec<Option<usize>> {
    let mut best = vec![vec![0.0f64; deeds.len() + 1]; old.len() + 1];
    let paired = |best: &[Vec<f64>], at: usize, deed: usize| {
        kinship(at, old[at], &deeds[deed]).map(|kinship| kinship + best[at + 1][deed + 1])
    };
    for at in (0..old.len()).rev() {
        for deed in (0..deeds.len()).rev() {
            best[at][deed] = paired(&best, at, deed)
                .unwrap_or(0.0)
                .max(best[at + 1][deed])
                .max(best[at][deed + 1]);
        }
    }
    let (mut pairs, mut at, mut deed) = (vec![None; deeds.len()], 0, 0);
    while at < old.len() && deed < deeds.len() {
        // Of several that are as good, the last takes the old step: those before it open the way.
        if best[at][deed + 1] == best[at][deed] {
            deed += 1;
        } else if paired(&best, at, deed) == Some(best[at][deed]) {
            (pairs[deed], at, deed) = (Some(at), at + 1, deed + 1);
        } else {
            at += 1;
        }
    }
    pairs
}

fn kinship(at: usize, old: &Step, deed: &RecordedStep) -> Option<f64> {
    let (was, is) = (&old.action, &deed.step.action);
    let presses = |action: &Action| {
        matches!(action, Action::Press(_) | Action::Download { .. })
            || matches!(action, Action::Point(gesture, _) if *gesture != Gesture::Hover)
    };
    let wording = overlap(&old.to_string(), &deed.step.to_string());
    match () {
        () if deed.origin == Some(at) => Some(5.0),
        () if was == is => Some(4.0),
        () if deed.origin.is_some()
            || old.irreversible != deed.step.irreversible
            || was.outputs() != is.outputs() =>
        {
            None
        }
        () if !was.outputs().is_empty() || (was.value().is_some() && was.value() == is.value()) => {
            Some(2.0 + wording)
        }
        () if old.optional != deed.step.optional || was.value().is_some() => None,
        () if deed.serves == Some(at) => Some(1.5 + wording),
        () if (presses(was) && presses(is)) || was.verb() == is.verb() => Some(0.5 + wording),
        () => None,
    }
}

/// Each difference is an amendment of its own, which can be taken back if the route passes without it.
pub fn draft(old: &[&Step], deeds: &[RecordedStep]) -> Draft {
    let (pairs, mut amendments) = (align(old, deeds), Vec::new());
    let mut amend = |why: String, change| amendments.push(Amendment::new(1.0, why, [change]));
    // The doer stopped at an irreversible step, and says nothing of what follows it.
    let reached = deeds
        .last()
        .filter(|last| last.step.irreversible)
        .and(pairs.last().copied().flatten())
        .unwrap_or(old.len());
    let mut left: Vec<usize> = (0..reached)
        .filter(|&at| !pairs.contains(&Some(at)) && !old[at].optional)
        .collect();
    for (place, (deed, pair)) in deeds.iter().zip(&pairs).enumerate() {
        let (step, before) = (&deed.step, pairs[place..].iter().find_map(|pair| *pair));
        let moved = left.iter().position(|&at| old[at].action == step.action);
        match (*pair, moved.zip(before)) {
            (Some(at), _) => {
                let accept_dialog = old[at].accept_dialog || step.accept_dialog;
                let new = Step {
                    accept_dialog,
                    timeout: old[at].timeout.max(step.timeout),
                    ..old[at].doing(step.action.clone())
                };
                if new != *old[at] {
                    amend(
                        format!("`{}` no longer does its part, and `{step}` does.", old[at]),
                        Change::Replace(at, new),
                    );
                }
            }
            (None, Some((moved, before))) => amend(
                format!("`{step}` now comes before `{}`.", old[before]),
                Change::Move {
                    step: left.remove(moved),
                    before,
                },
            ),
            (None, None) => {
                let serves = deed
                    .serves
                    .filter(|&serves| place > 0 && before.is_none_or(|before| serves < before));
                amend(
                    format!("The way now takes one more step, `{step}`."),
                    Change::Insert {
                        before,
                        step: step.clone(),
                        serves,
                    },
                )
            }
        }
    }
    left.into_iter().for_each(|at| {
        amend(
            format!("`{}` is no longer on the way.", old[at]),
            Change::Drop(at),
        )
    });
    Draft(amendments)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::skills::Skill;

    /// The route that comes of the old steps and the doer's, and how many amendments that takes.
    fn mended(old: &str, taken: &str) -> (String, usize) {
        let skill = |steps: &str| {
            Skill::from_texts(&[("job", "inputs: {a: x}", &format!("steps: [{steps}]"))]).unwrap()
        };
        let (old, deeds) = (
            skill(old),
            skill(taken)
                .steps
                .into_iter()
                .map(|planned| RecordedStep::from(planned.step))
                .collect::<Vec<_>>(),
        );
        let draft = draft(
            &Vec::from_iter(old.steps.iter().map(|planned| &planned.step)),
            &deeds,
        );
        (
            draft
                .links(&old)
                .iter()
                .map(|link| link.step().describe())
                .collect::<Vec<_>>()
                .join("; "),
            draft.0.len(),
        )
    }

    #[test]
    fn a_replaced_step_keeps_its_marks_and_an_optional_one_stays() {
        let old = r#"open: /, {click: button "OK", optional: true}, {click: link "Shop", timeout: 30s}, {read: status, as: n}"#;
        let taken = r#"open: /, click: button "Menu", click: link "Store", {read: heading, as: n}"#;
        let route = r#"open: /; click: button "OK", optional: true; click: button "Menu"; click: link "Store", timeout: 30s; read: heading, as: n"#;
        assert_eq!(mended(old, taken), (route.into(), 3));
    }

    #[test]
    fn steps_are_moved_and_dropped_and_those_after_an_irreversible_one_are_kept() {
        let old = r#"click: link "A", click: link "B", click: link "C", {fill: textbox, with: x}, {click: button "Pay", irreversible: true}, wait: status"#;
        let taken = r#"click: link "C", click: link "A", click: link "B", {click: button "Buy", irreversible: true}"#;
        let route = r#"click: link "C"; click: link "A"; click: link "B"; click: button "Buy", irreversible: true; wait: status"#;
        assert_eq!(mended(old, taken), (route.into(), 3));
    }
}
