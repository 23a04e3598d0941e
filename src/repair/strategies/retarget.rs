//! The element is still on the page, under another name or among new twins.

use itertools::Itertools;

use super::snapshot::FailureSnapshot;
use super::strategy::Strategy;
use crate::browser::{Element, NotReady, SurveyedElement};
use crate::locator::generator::TargetPurpose;
use crate::locator::similarity::{is_same_text, word_overlap};
use crate::locator::syntax::Target;
use crate::repair::candidate::{Edit, Operation};
use crate::repair::matcher::Ranked;
use crate::repair::matcher::suitability::{is_successor, shares_identity};
use crate::runner::Fault;
use crate::skills::{Action, Step};

const MAX_EDITS: usize = 3;

/// The probability above which a guess is worth a trial. A guess is tested by what it does, so
/// little need speak for it.
const PLAUSIBLE: f64 = 0.02;

/// The share of the odds that a sure match needs. Where a mistake would not show, the runner-up
/// must be far behind.
const CLEAR_LEAD: f64 = 0.9;

/// With no baseline, an element must share more than this part of its words with the target.
const SIMILAR_NAME_OVERLAP: f64 = 0.65;

/// The highest cost. The ranking lowers it by up to 1.
const COST: f64 = 2.0;

/// Gives a step a new target.
pub struct Retarget;

#[async_trait::async_trait]
impl Strategy for Retarget {
    async fn propose(&self, failure: &FailureSnapshot<'_>) -> Option<Vec<Edit>> {
        let (origin, failed) = failure.failed_unedited_step()?;
        let step = failed.step();
        if matches!(
            step.action,
            Action::Read(_) | Action::Wait { gone: true, .. }
        ) {
            return None;
        }
        let target = step.action.target()?;

        // A control that is there and broken is for the site to fix, so only one that is missing or
        // has twins is replaced.
        let twins = match failure.fault()? {
            Fault::Missing | Fault::Unready(NotReady::NotCheckable) => None,
            Fault::Ambiguous { .. } => Some(failure.execution.find(target).await.ok()?),
            _ => return None,
        };
        let mut items: Vec<&SurveyedElement> = failure.visible().collect();
        if let Some(twins) = &twins {
            items.retain(|item| twins.contains(&item.handle));
        }
        let matches = Matches {
            failure,
            step,
            expected: failure.expected_element(failed)?,
            ranking: failure.rank(failed, items.into_iter()),
        };

        let mut edits = Vec::new();
        for (item, ranked) in matches.plausible() {
            tracing::debug!("{:.2} for {}", ranked.probability, item.element.brief());
            if !failure.guard_allows(step, &item.element, Some(origin)) {
                continue;
            }
            let is_guess = !matches.is_sure(item, ranked);
            if is_guess && !can_be_tested(failure, step) {
                let element = item.element.brief();
                failure.rule_out(format!("{element} is not surely the same element"));
                continue;
            }
            let Some(new) = new_target(failure, target, item).await else {
                continue;
            };

            let explanation = if twins.is_some() {
                format!(
                    "{target} now matches several elements, and the one that it meant is {new}."
                )
            } else {
                format!("{target} is now {new}.")
            };
            let cost = COST - (ranked.probability + ranked.share) / 2.0;
            let replacement = Operation::Replace(origin, step.with_target(new));
            edits.push(Edit {
                is_guess,
                ..Edit::new(cost, explanation, [replacement])
            });
        }
        Some(edits)
    }
}

/// The elements that could take the failed step, the likeliest first.
struct Matches<'a> {
    failure: &'a FailureSnapshot<'a>,
    step: &'a Step,
    expected: Element,
    ranking: Vec<(&'a SurveyedElement, Ranked)>,
}

impl<'a> Matches<'a> {
    fn plausible(&self) -> Vec<(&'a SurveyedElement, Ranked)> {
        let ranking = self.ranking.iter().copied();
        ranking
            .filter(|&(item, ranked)| self.is_plausible(item, ranked))
            .take(MAX_EDITS)
            .collect()
    }

    fn is_plausible(&self, item: &SurveyedElement, ranked: Ranked) -> bool {
        let element = &item.element;
        if ranked.probability > PLAUSIBLE {
            return true;
        }
        if ranked.share > PLAUSIBLE && shares_identity(&self.expected, element) {
            return true;
        }
        if self.failure.old_observation().is_none() {
            return self.is_sure_by_words(item);
        }
        self.expected.role == "button"
            && self.failure.submits_filled_form(element)
            && self.failure.is_new(element)
    }

    fn is_sure(&self, item: &SurveyedElement, ranked: Ranked) -> bool {
        if self.failure.old_observation().is_none() {
            return self.is_sure_by_words(item);
        }

        let is_new_successor =
            |other: &Element| self.failure.is_new(other) && is_successor(&self.expected, other);
        if self.is_only(item, is_new_successor) {
            return true;
        }

        // A button that keeps its words needs only to have no rival.
        let is_likely =
            ranked.is_sure() || (is_reversible_press(self.step) && ranked.probability > PLAUSIBLE);
        is_likely && ranked.share > CLEAR_LEAD && shares_identity(&self.expected, &item.element)
    }

    /// With no baseline there is little to rank by, so the words must single one element out.
    fn is_sure_by_words(&self, item: &SurveyedElement) -> bool {
        let is_named_alike = |other: &Element| is_named_alike(&self.expected, other);
        if self
            .ranking
            .iter()
            .any(|(other, _)| is_named_alike(&other.element))
        {
            return self.is_only(item, is_named_alike);
        }

        // The one button of the form that was just filled in will do too. The guard still blocks
        // any write of its.
        self.expected.role == "button"
            && is_reversible_press(self.step)
            && self.is_only(item, |other| self.failure.submits_filled_form(other))
    }

    /// Returns whether `item` is the only one of the matches for which `test` holds.
    fn is_only(&self, item: &SurveyedElement, test: impl Fn(&Element) -> bool) -> bool {
        let passing = self
            .ranking
            .iter()
            .filter(|(other, _)| test(&other.element));
        passing
            .exactly_one()
            .is_ok_and(|(only, _)| only.handle == item.handle)
    }
}

fn is_named_alike(expected: &Element, element: &Element) -> bool {
    let words = element.name_or_text();
    let has_same_words = !expected.name.is_empty() && is_same_text(&expected.name, words);
    if has_same_words || word_overlap(&expected.name, words) > SIMILAR_NAME_OVERLAP {
        return true;
    }

    [element.attribute("name"), words].into_iter().any(|name| {
        !name.is_empty()
            && (is_same_text(&expected.name, name) || is_same_text(expected.attribute("id"), name))
    })
}

async fn new_target(
    failure: &FailureSnapshot<'_>,
    old: &Target,
    item: &SurveyedElement,
) -> Option<Target> {
    let mut element = item.element.clone();
    let is_picked_by_input = !failure.values_in_target(Some(old)).is_empty();
    if is_picked_by_input && has_temporary_role(failure, item) {
        element.role = "generic".to_owned();
    }

    let generator = failure.generator(TargetPurpose::Act, Some(old));
    generator.targets(&item.handle, &element).await.pop()
}

/// A list may give a role only to its current item. Another input would pick an item without it.
fn has_temporary_role(failure: &FailureSnapshot, item: &SurveyedElement) -> bool {
    let path_without_indices = |item: &SurveyedElement| {
        let path = &item.element.path;
        path.replace(|character: char| character.is_ascii_digit(), "")
    };
    let is_peer = |other: &&SurveyedElement| {
        other.handle != item.handle
            && path_without_indices(other) == path_without_indices(item)
            && other.element.classes == item.element.classes
    };

    let peers: Vec<&SurveyedElement> = failure.visible().filter(is_peer).collect();
    !peers.is_empty()
        && peers
            .iter()
            .all(|peer| peer.element.role != item.element.role)
}

/// Returns whether the baseline says what must follow from a step, so that a wrong guess would
/// show.
///
/// A wrong field would not show, and nor would an irreversible step, which is never taken.
fn can_be_tested(failure: &FailureSnapshot, step: &Step) -> bool {
    let Some(old) = failure.old_observation() else {
        return false;
    };
    let next_step = failure.steps.get(failure.position + 1);
    let next_element = next_step.and_then(|next| failure.baseline.element(next.origin));
    let revealed_next = next_element.is_some_and(|next| next.is_control && !old.had_beside(next));

    is_reversible_press(step) && (old.had_effect() || revealed_next)
}

fn is_reversible_press(step: &Step) -> bool {
    step.action.is_plain_click_or_hover() && !step.irreversible
}
