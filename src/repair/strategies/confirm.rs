//! An action has begun to ask for a confirmation, or a choice must now be applied.

use super::costs;
use super::new_step::ProposedEdit;
use super::situation::Situation;
use super::taken_action::TakenAction;
use crate::browser::SnapshotElement;
use crate::diagnostic::quoted;
use crate::locator::control_words::has_phrase_from;
use crate::repair::candidate::{Edit, Operation};
use crate::repair::guard::check_question;
use crate::repair::judge::{caused_requests, enters_value};
use crate::repair::matcher::identity::{has_counterpart, has_namesake};
use crate::repair::words::shares_content_word;
use crate::skills::{Gesture, Step};

const MAX_BUTTONS: usize = 3;

/// Accepts the browser's own dialog.
pub fn accept_dialog(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let mut edits = Vec::new();
    for taken in situation.taken_actions() {
        let mut dialogs = situation.failure.dismissed_dialogs.iter();
        let dialog = dialogs.find(|(action, _)| Some(*action) == taken.observed.action);
        let has_effect = !caused_requests(std::slice::from_ref(taken.observed)).is_empty();
        let (Some((_, question)), Some(origin), false) = (dialog, taken.step.origin, has_effect)
        else {
            continue;
        };

        if let Err(refusal) = check_question(question, &situation.context_of(taken.position)) {
            situation.rule_out((&refusal).into(), &refusal);
            continue;
        }
        let accepting = Step {
            accept_dialog: true,
            ..taken.step.step().clone()
        };
        let explanation = format!("The page now asks {}.", quoted(question));
        let replacement = Operation::Replace(origin, accepting.into());
        edits.push(Edit::new(costs::ACCEPT_DIALOG, explanation, [replacement]));
    }
    Some(edits)
}

/// Presses a button that has come with the last action. That button must then do what the old step
/// did.
pub fn press_confirmation(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let last = situation
        .ineffective_action()
        .or_else(|| choice_in_new_panel(situation))?;
    let serves = Some(last.step.serves?);

    let mut buttons: Vec<(usize, f64)> = situation
        .page()
        .buttons()
        .filter_map(|(index, item)| Some((index, cost_of(situation, last, item)?)))
        .collect();
    buttons.sort_by(|(_, first), (_, second)| first.total_cmp(second));

    let mut edits = Vec::new();
    for (index, cost) in buttons.into_iter().take(MAX_BUTTONS) {
        if let Some(new) = situation.added_step(Gesture::Click, index, serves) {
            let button = situation.element(index).brief();
            let explanation = format!(
                "`{}` must now be confirmed with {button}.",
                last.step.step()
            );
            edits.push(Edit::new(
                cost,
                explanation,
                [situation.insert_after(last, new)],
            ));
        }
    }
    Some(edits)
}

/// Returns the last action if it entered a value, and the old route had no step that sent it.
///
/// A page that filtered by itself sent nothing, so nothing shows that an effect is lost.
fn choice_in_new_panel<'a>(situation: &Situation<'a>) -> Option<TakenAction<'a>> {
    let last = situation.last_action()?;
    let old = last.old?;
    let filtered_by_itself = match (old.page_before(), &old.page_after) {
        (Some(before), Some(after)) => situation
            .page_comparer()
            .change(before, after)
            .is_more_than_selection(),
        _ => false,
    };
    (enters_value(last.action()) && filtered_by_itself).then_some(last)
}

/// Returns the cost of pressing a button, or `None` if nothing suggests that it confirms.
fn cost_of(situation: &Situation, last: TakenAction, button: &SnapshotElement) -> Option<f64> {
    let words = button.element.name_or_text();
    let pressed = last.observed.element.as_ref();
    let old_page = last.old.and_then(|old| old.surroundings());
    let is_new = old_page.is_some_and(|page| !has_counterpart(page, &button.element));
    let is_pressed_one = pressed.is_some_and(|pressed| {
        pressed.path == button.element.path && pressed.name == button.element.name
    });
    if has_phrase_from(words, "decline") || is_pressed_one || !(button.in_overlay || is_new) {
        return None;
    }

    let is_likely = if enters_value(last.action()) {
        let applies = has_phrase_from(words, "apply") && !has_phrase_from(words, "undo");
        applies || situation.submits_filled_form(&button.element)
    } else {
        let page_before = last.observed.surroundings.snapshot.as_deref();
        let was_there = page_before.is_some_and(|page| has_namesake(page, &button.element));
        let repeats_action = !was_there
            && pressed.is_some_and(|pressed| shares_content_word(pressed.name_or_text(), words));
        repeats_action
            || ["agree", "onward"]
                .iter()
                .any(|list| has_phrase_from(words, list))
    };
    if is_likely {
        return Some(costs::LIKELY_CONFIRMATION);
    }
    button.in_overlay.then_some(costs::OTHER_CONFIRMATION)
}
