//! The element has moved into a menu, a tab or a folded section.

use super::snapshot::FailureSnapshot;
use super::strategy::Strategy;
use crate::browser::{Element, SurveyedElement};
use crate::locator::similarity::word_overlap;
use crate::repair::candidate::{CandidateStep, Edit};
use crate::repair::matcher::suitability::shares_identity;
use crate::skills::Gesture;

const MAX_HIDDEN_MATCHES: usize = 3;
const MAX_OPENED_BLINDLY: usize = 6;

/// The share of the odds above which a hidden element may be the missing one.
const PLAUSIBLE_SHARE: f64 = 0.05;

// The highest costs. Evidence lowers each by up to 1.
const COST_KNOWN_OPENER: f64 = 2.0;
const COST_BLIND_OPENER: f64 = 2.6;

/// Opens a control that may hide the missing element.
pub struct Reveal;

struct Opener<'a> {
    item: &'a SurveyedElement,
    cost: f64,
}

#[async_trait::async_trait]
impl Strategy for Reveal {
    async fn propose(&self, failure: &FailureSnapshot<'_>) -> Option<Vec<Edit>> {
        let (_, failed) = failure.failed_old_step()?;
        if !failure.is_gone() {
            return None;
        }
        let target = failed.step().action.target()?;
        let expected = failure.expected_element(failed)?;

        let mut openers = known_openers(failure, failed, &expected);
        if openers.is_empty() {
            openers = blind_openers(failure, &expected);
        }

        let mut edits = Vec::new();
        for Opener { item, cost } in openers {
            // What does not say that it opens on a click may open under the pointer, which is the
            // safer thing to try.
            let gestures: &[Gesture] = if item.is_opener {
                &[Gesture::Click]
            } else {
                &[Gesture::Hover, Gesture::Click]
            };

            for &gesture in gestures {
                if let Some(step) = failure.new_step(gesture, item, None).await
                    && let Some(insertion) = failure.insertion(step, None)
                {
                    let explanation = format!("{target} is now behind {}.", item.element.brief());
                    edits.push(Edit::new(cost, explanation, [insertion]));
                }
            }
        }
        Some(edits)
    }
}

/// Returns the controls that show a hidden element that resembles the missing one.
fn known_openers<'a>(
    failure: &'a FailureSnapshot,
    failed: &CandidateStep,
    expected: &Element,
) -> Vec<Opener<'a>> {
    let ranking = failure.rank(failed, failure.page.iter());

    let mut openers = Vec::new();
    for (hidden, ranked) in ranking.into_iter().take(MAX_HIDDEN_MATCHES) {
        if ranked.share > PLAUSIBLE_SHARE
            && shares_identity(expected, &hidden.element)
            && let Some(item) = failure.opener_of(hidden)
        {
            let cost = COST_KNOWN_OPENER - ranked.share;
            openers.push(Opener { item, cost });
        }
    }
    openers
}

/// Returns the closed menus, the likeliest first. Many menus are built only when they open, so
/// their names are the only hint as to which holds the element.
fn blind_openers<'a>(failure: &'a FailureSnapshot, expected: &Element) -> Vec<Opener<'a>> {
    let hint = format!(
        "{} {} {}",
        expected.name_or_text(),
        expected.caption,
        expected.section
    );
    let depth = failure.stalled_edits;

    let mut openers = Vec::new();
    for item in failure.buttons() {
        // Once a menu is open, only its own submenus are tried.
        let is_next_level = depth == 0 || item.element.role == "menuitem";
        if item.is_opener && is_next_level {
            let cost =
                COST_BLIND_OPENER + depth as f64 - word_overlap(&hint, item.element.name_or_text());
            openers.push(Opener { item, cost });
        }
    }

    openers.sort_by(|first, second| first.cost.total_cmp(&second.cost));
    openers.truncate(MAX_OPENED_BLINDLY);
    openers
}
