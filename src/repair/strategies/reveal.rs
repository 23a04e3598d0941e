//! The element is in the page, hidden in a menu, a tab or a folded section.
//!
//! A menu that is built only when it opens is for the explorer to find.

use itertools::Itertools;

use super::costs;
use super::new_step::{NewStep, ProposedEdit};
use super::situation::Situation;
use super::step_match::StepMatch;
use super::value_holders::find_holders;
use crate::locator::similarity::is_same_text;
use crate::repair::candidate::Edit;
use crate::repair::candidate::Operation;
use crate::repair::matcher::identity::keeps_name;
use crate::repair::matcher::identity::shares_identity;
use crate::skills::{Action, Gesture, Step};

const MAX_OPENERS: usize = 3;

/// The share of the odds above which a hidden element may be the missing one.
const PLAUSIBLE_SHARE: f64 = 0.05;

/// Opens a control that shows a hidden element which resembles the missing one.
pub fn open_hiding_place(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let (_, step) = situation.failed_old_step()?;
    let target = step.action.target()?;
    let matched = situation.failed_match()?;
    if !situation.is_gone() {
        return None;
    }

    let openers = hidden_matches(situation, matched, step)
        .into_iter()
        .filter_map(|(hidden, share)| Some((situation.page().elements[hidden].opener?, share)))
        .unique_by(|(opener, _)| *opener);

    let mut edits = Vec::new();
    for (opener, share) in openers.take(MAX_OPENERS) {
        // What does not say that it opens on a click may open under the pointer, which is the safer
        // thing to try.
        let gestures: &[Gesture] = if situation.page().elements[opener].is_opener {
            &[Gesture::Click]
        } else {
            &[Gesture::Hover, Gesture::Click]
        };

        for &gesture in gestures {
            if let Some(new) = opening_step(situation, gesture, opener) {
                let explanation = format!(
                    "{target} is now behind {}.",
                    situation.element(opener).brief()
                );
                let cost = costs::OPENER_OF_HIDDEN_MATCH - share;
                edits.push(Edit::new(
                    cost,
                    explanation,
                    situation.insert_before_failed(new),
                ));
            }
        }
    }
    Some(edits)
}

/// Handles a control that shows only while the pointer is on its row or card.
pub fn hover_over_record(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let (_, step) = situation.failed_old_step()?;
    let matched = situation.failed_match()?;
    let keys = matched.context.record_keys();
    let page = situation.page();
    if keys.is_empty() || !situation.is_gone() {
        return None;
    }

    let hidden = page
        .elements
        .iter()
        .map(|item| &item.element)
        .find(|element| {
            !element.visible
                && keeps_name(&matched.expected, element)
                && keys.iter().all(|key| key.is_held_by(element, Some(page)))
        })?;
    let (title, _) = page.visible().find(|(_, item)| {
        let text = &item.element.text;
        let is_with_control = item.element.record == hidden.record || *text == hidden.section;
        is_with_control && is_same_text(text, &keys[0].text)
    })?;

    let hover = opening_step(situation, Gesture::Hover, title)?;
    let explanation = format!(
        "{} now shows only under the pointer.",
        step.action.target()?
    );
    Some(vec![Edit::new(
        costs::HOVER_OVER_RECORD,
        explanation,
        situation.insert_before_failed(hover),
    )])
}

/// Handles a step that only opened a menu for the next one, by aiming it at what opens that menu now.
pub fn retarget_opener(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let (origin, step) = situation.failed_unedited_step()?;
    let target = step.action.target()?;
    let revealed = situation.control_that_failed_step_revealed()?;

    let namesakes = situation
        .page()
        .elements
        .iter()
        .filter(|item| keeps_name(revealed, &item.element));
    let context = situation.context_of(situation.failure.position);
    let mut edits = Vec::new();
    for opener in namesakes
        .filter_map(|item| item.opener)
        .unique()
        .take(MAX_OPENERS)
    {
        if situation.guard_allows(step, opener, &context) {
            let new = NewStep::aimed(step.clone(), situation.aim_in_place_of(target, opener));
            let replacement = Operation::Replace(origin, new);
            edits.push(Edit::new(
                costs::OPENER_OF_NEXT_CONTROL,
                format!("{target} is now"),
                [replacement],
            ));
        }
    }
    Some(edits)
}

/// Returns a step that opens a control for the failed step. If the control is in that step's
/// record, its target picks the record as the old target does.
pub fn opening_step(situation: &Situation, gesture: Gesture, opener: usize) -> Option<NewStep> {
    let mut new = situation.added_step(gesture, opener, None)?;
    new.aim = Some(situation.aim_for_opener(opener, situation.page()));
    Some(new)
}

/// Returns the hidden elements that may be the missing one, each with its share of the odds.
fn hidden_matches(situation: &Situation, matched: &StepMatch, step: &Step) -> Vec<(usize, f64)> {
    let page = situation.page();
    let hidden = || (0..page.elements.len()).filter(|&index| page.elements[index].opener.is_some());

    let mut matches = Vec::new();
    if let Action::Read(read) = &step.action {
        let texts = hidden().map(|index| (index, page.element(index).text.as_str()));
        let holders = find_holders(situation, matched, read, texts).unwrap_or_default();
        matches.extend(holders.iter().map(|holder| (holder.index, 1.0)));
    }
    for ranked in matched.rank(hidden()) {
        if ranked.share > PLAUSIBLE_SHARE
            && shares_identity(&matched.expected, page.element(ranked.index))
        {
            matches.push((ranked.index, ranked.share));
        }
    }
    matches
}
