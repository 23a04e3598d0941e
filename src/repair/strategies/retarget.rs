//! The element is still on the page, under another name or among new twins.

use itertools::Itertools;

use super::costs;
use super::failure::Symptom;
use super::new_step::{NewStep, ProposedEdit};
use super::situation::Situation;
use super::step_match::StepMatch;
use crate::browser::{Element, NotReady};
use crate::locator::similarity::{is_same_text, word_overlap};
use crate::repair::baseline::RecordedStep;
use crate::repair::candidate::{Edit, Operation};
use crate::repair::matcher::Ranked;
use crate::repair::matcher::identity::{
    has_namesake, has_related_name, keeps_name, shares_identity,
};
use crate::runner::Fault;
use crate::skills::{Action, Step};

const MAX_EDITS: usize = 4;

/// The odds above which a candidate is worth a trial. It is judged by what it does, so little need
/// speak for it.
const PLAUSIBLE: f64 = 0.02;

/// What a word of the old name counts for at least, from 0 to 1.
const EVIDENCE_OF_RELATED_NAME: f64 = 0.3;

/// With no baseline, an element must share more than this part of its words with the target.
const SIMILAR_NAME_OVERLAP: f64 = 0.65;

/// Gives a step a new target.
pub fn retarget(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let (origin, step) = situation.failed_unedited_step()?;
    if matches!(
        step.action,
        Action::Read(_) | Action::Wait { gone: true, .. }
    ) {
        return None;
    }
    let target = step.action.target()?;
    let matched = situation.failed_match()?;
    let found = situation.found_by(situation.failure.position);

    // A control that is there and broken is for the site to fix.
    let has_twins = matches!(situation.fault(), Some(Fault::Ambiguous { .. }));
    let ranking = match situation.failure.symptom {
        Symptom::Fault(Fault::Ambiguous { .. }) => matched.rank(found.iter().copied()),
        Symptom::Fault(Fault::Missing | Fault::Unready(NotReady::NotCheckable))
        | Symptom::OtherElement => {
            let visible = situation.page().visible().map(|(index, _)| index);
            matched.rank(visible.filter(|index| !found.contains(index)))
        }
        _ => return None,
    };
    let mut candidates = match situation.recorded() {
        Some(_) => plausible_candidates(situation, matched, &ranking),
        None => Vec::from_iter(singled_out_by_words(situation, matched, step, &ranking)),
    };
    candidates.sort_by(|first, second| first.cost.total_cmp(&second.cost));

    let explanation = if has_twins {
        format!("{target} now matches several elements, and the one that it meant is")
    } else {
        format!("{target} is now")
    };
    let edits = candidates
        .into_iter()
        .filter(|candidate| situation.guard_allows(step, candidate.index, &matched.context))
        .take(MAX_EDITS)
        .map(|candidate| {
            let new = NewStep::aimed(
                step.clone(),
                situation.aim_in_place_of(target, candidate.index),
            );
            Edit::new(
                candidate.cost,
                &explanation,
                [Operation::Replace(origin, new)],
            )
        });
    Some(edits.collect())
}

/// Aims the failed step at an element that somebody has chosen on an earlier visit to the page.
pub fn aim_at(situation: &Situation, element: &Element) -> Option<ProposedEdit> {
    let (origin, step) = situation.failed_unedited_step()?;
    let target = step.action.target()?;
    let index = situation.page().index_of(element)?;
    if !situation.guard_allows(step, index, &situation.failed_match()?.context) {
        return None;
    }

    let new = NewStep::aimed(step.clone(), situation.aim_in_place_of(target, index));
    Some(Edit::new(
        costs::RETARGET,
        format!("{target} is now"),
        [Operation::Replace(origin, new)],
    ))
}

struct Candidate {
    index: usize,
    cost: f64,
}

fn plausible_candidates(
    situation: &Situation,
    matched: &StepMatch,
    ranking: &[Ranked],
) -> Vec<Candidate> {
    let expected = &matched.expected;

    // A step that is not taken has no effect by which a guess could be judged.
    let may_guess = situation
        .failed_step()
        .is_some_and(|failed| !failed.step().irreversible);
    let keeps_label = |field: &Element| {
        keeps_name(expected, field) || is_same_text(&expected.caption, &field.name)
    };
    let has_namesake = ranking
        .iter()
        .any(|ranked| !expected.caption.is_empty() && keeps_label(situation.element(ranked.index)));

    let mut candidates = Vec::new();
    for ranked in ranking {
        let element = situation.element(ranked.index);
        let is_related = shares_identity(expected, element)
            || (expected.role == "button" && situation.submits_filled_form(element));

        // While a field has the old label, no other is worth typing into.
        if expected.editable && has_namesake && !keeps_label(element) {
            continue;
        }

        let similarity = (ranked.probability + ranked.share) / 2.0;
        let cost = if keeps_name(expected, element) {
            costs::RETARGET - (1.0 + ranked.share) / 2.0
        } else if has_related_name(expected, element) {
            costs::RETARGET - similarity.max(EVIDENCE_OF_RELATED_NAME)
        } else if is_related || ranked.probability > PLAUSIBLE {
            costs::RETARGET - similarity
        } else if (ranked.share > PLAUSIBLE || element.editable)
            && element.is_control
            && matched.is_new(ranked.index)
            && may_guess
        {
            costs::RETARGET_BLINDLY - ranked.share / 2.0
        } else {
            continue;
        };
        candidates.push(Candidate {
            index: ranked.index,
            cost: cost
                + cost_of_needless_opener(situation, element)
                + cost_of_taken_element(situation, expected, element),
        });
    }
    candidates
}

/// A step that was added to open something has not helped, if the element was shown without it.
fn cost_of_needless_opener(situation: &Situation, element: &Element) -> f64 {
    let opener = situation.last_action().filter(|last| {
        last.step.serves.is_none()
            && !last.step.step().optional
            && last.position + 1 == situation.failure.position
    });
    let page_before = opener.and_then(|opener| opener.observed.surroundings.snapshot.as_deref());
    if page_before.is_some_and(|page| has_namesake(page, element)) {
        costs::NEEDLESS_OPENER
    } else {
        0.0
    }
}

/// An element that an earlier step has used is the successor of that step's element. If the old page
/// showed that one beside the missing one, it is hardly the successor of both.
///
/// The order matters in a cleanup, where a blocked guess can cost the only page with the record.
fn cost_of_taken_element(situation: &Situation, expected: &Element, element: &Element) -> f64 {
    let Some(old_page) = situation.recorded().and_then(RecordedStep::page_before) else {
        return 0.0;
    };

    for taken in situation.taken_actions() {
        let old = taken.old.and_then(RecordedStep::element);
        if let (Some(old), Some(used)) = (old, &taken.observed.element)
            && keeps_name(used, element)
            && !keeps_name(old, expected)
            && has_namesake(old_page, old)
        {
            return costs::TAKEN_BY_OTHER_STEP;
        }
    }
    0.0
}

/// With no baseline nothing can be compared, so the route's words must single one element out.
fn singled_out_by_words(
    situation: &Situation,
    matched: &StepMatch,
    step: &Step,
    ranking: &[Ranked],
) -> Option<Candidate> {
    let indices = || ranking.iter().map(|ranked| ranked.index);
    let mut fitting: Vec<usize> = indices()
        .filter(|&index| is_named_alike(&matched.expected, situation.element(index)))
        .collect();

    // The one button of the form that was just filled in will do too. The guard still blocks any
    // write of its.
    let is_reversible_press = step.action.is_plain_click_or_hover() && !step.irreversible;
    if fitting.is_empty() && matched.expected.role == "button" && is_reversible_press {
        fitting.extend(
            indices().filter(|&index| situation.submits_filled_form(situation.element(index))),
        );
    }

    Some(Candidate {
        index: fitting.into_iter().exactly_one().ok()?,
        cost: costs::RETARGET - 1.0,
    })
}

fn is_named_alike(expected: &Element, element: &Element) -> bool {
    let words = element.name_or_text();
    if word_overlap(&expected.name, words) > SIMILAR_NAME_OVERLAP {
        return true;
    }

    [element.attribute("name"), words].into_iter().any(|name| {
        !name.is_empty()
            && (is_same_text(&expected.name, name) || is_same_text(expected.attribute("id"), name))
    })
}
