//! The element is behind a control or on another page, where the explorer has seen its like.

use itertools::Itertools;

use super::choose::choices_on;
use super::costs;
use super::failure::ExploredPage;
use super::moved_url;
use super::new_step::{NewStep, ProposedEdit};
use super::situation::Situation;
use super::step_match::StepMatch;
use super::value_holders::find_holders;
use crate::browser::PageSnapshot;
use crate::repair::candidate::{Edit, Operation};
use crate::repair::matcher::identity::{
    has_counterpart, has_related_name, keeps_name, shares_identity,
};
use crate::repair::pages::Arrival;
use crate::runner::Signature;
use crate::skills::{Action, Step};

const MAX_EDITS: usize = 4;

// How strongly a page suggests that it has the missing element, from 0 to 1.
const SURE: f64 = 1.0;
const SHARES_IDENTITY: f64 = 0.7;
const SHARES_WORD: f64 = 0.4;
const HAS_NEW_CONTROLS: f64 = 0.0;

/// Returns whether looking around may help with a failure.
pub fn may_be_elsewhere(situation: &Situation) -> bool {
    let is_lost =
        situation.is_missing() && situation.recorded().is_some() && !situation.failure.has_diverged;
    let has_cause_here =
        || situation.ineffective_action().is_some() || situation.announces_outage();
    moved_url::has_page_moved(situation) || (is_lost && !has_cause_here())
}

/// Returns whether an explored page is so promising that the explorer may stop.
pub fn has_found_successor(situation: &Situation, explored: &ExploredPage) -> bool {
    if moved_url::has_page_moved(situation) {
        return moved_url::is_old_page(situation, explored);
    }
    replaces_failed_step(situation, explored) || evidence_on(situation, explored) == Some(SURE)
}

/// Takes the explorer's steps before the failed one, or in its place.
pub fn follow_path(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let (origin, step) = situation.failed_old_step()?;
    let target = step.action.target()?;

    let mut edits = Vec::new();
    for explored in &situation.failure.explored {
        let is_by_controls = explored
            .path
            .iter()
            .all(|step| step.action.target().is_some());
        if !is_by_controls {
            continue;
        }
        let Some((last, first_steps)) = explored.path.split_last() else {
            continue;
        };
        let names = explored
            .path
            .iter()
            .filter_map(|step| step.action.target())
            .join(", then ");
        let insert = |step: &Step| situation.insert_before_failed(step.clone().into());

        if replaces_failed_step(situation, explored) {
            let new = NewStep::from(step.with_action(last.action.clone()));
            let operations = first_steps
                .iter()
                .filter_map(insert)
                .chain([Operation::Replace(origin, new)]);
            let explanation = format!("What {target} led to is now reached by {names}.");
            edits.push(Edit::new(
                costs::EXPLORED_PATH - SURE,
                explanation,
                operations,
            ));
        } else if let Some(evidence) = evidence_on(situation, explored) {
            let cost = costs::EXPLORED_PATH - evidence
                + costs::PER_BETTER_CHOICE * first_steps.len() as f64;
            let explanation = format!("{target} is now behind {names}.");
            edits.push(Edit::new(
                cost,
                explanation,
                explored.path.iter().filter_map(insert),
            ));
        }
    }
    edits.sort_by(|first, second| first.cost.total_cmp(&second.cost));
    edits.truncate(MAX_EDITS);
    Some(edits)
}

/// Returns whether the failed step only led to a page or a menu, and the explorer has reached that.
fn replaces_failed_step(situation: &Situation, explored: &ExploredPage) -> bool {
    opens_same_menu(situation, explored) || leads_to_same_page(situation, explored)
}

fn opens_same_menu(situation: &Situation, explored: &ExploredPage) -> bool {
    let Some(revealed) = situation.control_that_failed_step_revealed() else {
        return false;
    };
    let shows_it = |page: &PageSnapshot| {
        page.visible()
            .any(|(_, item)| keeps_name(revealed, &item.element))
    };
    explored.url == situation.failure.url && shows_it(&explored.page) && !shows_it(situation.page())
}

fn leads_to_same_page(situation: &Situation, explored: &ExploredPage) -> bool {
    let (Some((_, step)), Some(old)) = (situation.failed_unedited_step(), situation.recorded())
    else {
        return false;
    };
    let only_navigated = step.action.is_plain_click_or_hover()
        && !step.irreversible
        && old.observation.destination.is_some()
        && !old
            .observation
            .signatures
            .iter()
            .any(Signature::is_action_write)
        && situation
            .values_in(
                step.action
                    .target()
                    .into_iter()
                    .flat_map(|target| target.templates()),
            )
            .is_empty();

    let arrival = Arrival {
        from: Some(situation.page()),
        at: &explored.page,
    };
    let has_old_address = old
        .observation
        .after
        .as_ref()
        .is_some_and(|after| after.url == explored.url);
    only_navigated
        && explored.url != situation.failure.url
        && (has_old_address
            || situation.page_comparer().is_where_step_led(
                old,
                situation.baseline.case_match,
                arrival,
            ))
}

/// Returns how strongly an explored page suggests that it has the failed step's element.
fn evidence_on(situation: &Situation, explored: &ExploredPage) -> Option<f64> {
    let (_, step) = situation.failed_old_step()?;
    let page = &explored.page;
    let matched = situation.match_step(situation.failure.position, page)?;

    if let Action::Read(read) = &step.action {
        let texts = page
            .visible()
            .map(|(index, item)| (index, item.element.text.as_str()));
        let holders = find_holders(situation, &matched, read, texts)?;
        let is_revealed = |index| !has_counterpart(situation.page(), page.element(index));
        return Some(if is_revealed(holders.first()?.index) {
            SURE
        } else {
            SHARES_WORD
        });
    }

    let is_revealed =
        |&index: &usize| page.element(index).visible && !situation.shows_like(page.element(index));
    if choices_on(situation, step, page).iter().any(is_revealed) {
        return Some(SURE);
    }
    let ranking = matched.rank((0..page.elements.len()).filter(is_revealed));
    let evidence = ranking
        .iter()
        .filter_map(|ranked| evidence_of(&matched, ranked.index));

    // A menu of the same page may have the element under words that say nothing.
    let is_small_menu =
        explored.url == situation.failure.url && !ranking.is_empty() && matched.expected.is_control;
    evidence
        .max_by(f64::total_cmp)
        .or(is_small_menu.then_some(HAS_NEW_CONTROLS))
}

fn evidence_of(matched: &StepMatch, index: usize) -> Option<f64> {
    let expected = &matched.expected;
    let element = matched.page.element(index);
    if keeps_name(expected, element) {
        Some(SURE)
    } else if shares_identity(expected, element) {
        Some(SHARES_IDENTITY)
    } else {
        let is_like_text_area = expected.tag == "textarea" && element.tag == "textarea";
        (is_like_text_area || has_related_name(expected, element)).then_some(SHARES_WORD)
    }
}
