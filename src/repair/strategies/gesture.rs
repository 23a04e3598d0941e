//! The same thing is done with another gesture.

use super::costs;
use super::new_step::{Aim, NewStep, ProposedEdit, stand_in_target};
use super::situation::Situation;
use crate::repair::candidate::{Edit, Operation};
use crate::skills::{Action, Gesture};

const MAX_BUTTONS: usize = 2;

/// Handles a field that Enter no longer submits, by clicking a button after it.
pub fn enter_to_click(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let last = situation.ineffective_action()?;
    if !matches!(last.action(), Action::Press(chord) if chord.is_enter()) {
        return None;
    }
    let origin = last.step.origin?;
    let field = last.observed.element.as_ref()?;
    let field_index = situation.page().index_of(field)?;

    let buttons = situation.page().buttons();
    let buttons =
        buttons.filter(|(index, item)| *index > field_index && item.element.role == "button");

    let mut edits = Vec::new();
    for (index, item) in buttons.take(MAX_BUTTONS) {
        let click = last.step.step().with_action(Action::Point(
            Gesture::Click,
            stand_in_target(&item.element),
        ));
        if !situation.guard_allows(&click, index, &situation.context_of(last.position)) {
            continue;
        }

        let explanation = format!(
            "Enter no longer sends {}, and {} does.",
            field.brief(),
            item.element.brief()
        );
        let cost = costs::OTHER_GESTURE + costs::PER_BETTER_CHOICE * edits.len() as f64;
        let replacement = Operation::Replace(origin, NewStep::aimed(click, Aim::at(index)));
        edits.push(Edit::new(cost, explanation, [replacement]));
    }
    Some(edits)
}

/// Handles a button that is gone, because Enter now submits the field before it.
pub fn click_to_enter(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let (origin, step) = situation.failed_unedited_step()?;
    let Action::Point(Gesture::Click, target) = &step.action else {
        return None;
    };
    let last = situation.last_action()?;
    let field = last.observed.element.as_ref()?;

    // Enter presses the form's own button, which is then the thing to judge.
    let mut buttons = situation.page().buttons();
    let has_button = buttons.any(|(_, item)| situation.submits_filled_form(&item.element));
    let follows_typing =
        matches!(last.action(), Action::Fill(..) | Action::Type(_)) && field.tag != "textarea";
    if !follows_typing
        || has_button
        || step.irreversible
        || situation.recorded().is_none()
        || !situation.is_gone()
    {
        return None;
    }

    let enter = step.with_action(Action::Press("Enter".parse().ok()?));
    let explanation = format!("{target} is gone, and Enter now sends {}.", field.brief());
    let replacement = Operation::Replace(origin, enter.into());
    Some(vec![Edit::new(
        costs::CLICK_TO_ENTER,
        explanation,
        [replacement],
    )])
}

/// Handles a link that became an item of a list, which one click only selects.
pub fn click_to_double_click(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let last = situation.ineffective_action()?;
    let Action::Point(Gesture::Click, target) = last.action() else {
        return None;
    };

    // A link or a button that needs two clicks is broken.
    let clicked = last.observed.element.as_ref()?;
    if matches!(
        clicked.role.as_str(),
        "link" | "button" | "menuitem" | "tab"
    ) {
        return None;
    }

    let double_click = last
        .step
        .step()
        .with_action(Action::Point(Gesture::DoubleClick, target.clone()));
    let replacement = Operation::Replace(last.step.origin?, double_click.into());
    let explanation = format!("{target} now opens on a double click.");
    Some(vec![Edit::new(
        costs::OTHER_GESTURE,
        explanation,
        [replacement],
    )])
}
