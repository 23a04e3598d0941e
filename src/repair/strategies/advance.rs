//! The site has gained a step: one more page, or one more stage of a form.

use super::costs;
use super::moved_url::is_on_error_page;
use super::new_step::ProposedEdit;
use super::situation::Situation;
use crate::locator::control_words::has_phrase_from;
use crate::locator::similarity::{is_same_page, page_path, without_query};
use crate::repair::candidate::Edit;
use crate::runner::StepObservation;
use crate::skills::Gesture;

const MAX_EDITS: usize = 3;

/// Presses a control that may lead on to the missing element.
pub fn press_onward(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let old = &situation.recorded()?.observation;
    let last = situation.last_action()?;
    let has_earlier_cause =
        situation.failure.has_diverged || last.has_lost_effect || is_on_error_page(situation);
    if !situation.is_gone() || has_earlier_cause || situation.announces_outage() {
        return None;
    }

    let path = without_query(&situation.failure.url);
    let mut old_steps = situation.baseline.steps();
    let stage = Stage {
        situation,
        old,
        path,
        is_new_page: has_new_heading(situation)
            || old_steps.all(|(_, step)| !is_same_page(&step.observation.page, path)),
        has_just_filled: last.action().value().is_some() || !last.action().presses(),
    };

    let buttons = situation.page().buttons();
    let mut controls: Vec<(usize, f64)> = buttons
        .filter_map(|(index, _)| Some((index, stage.cost_of(index)?)))
        .collect();
    controls.sort_by(|(_, first), (_, second)| first.total_cmp(second));

    let mut edits = Vec::new();
    for (index, cost) in controls.into_iter().take(MAX_EDITS) {
        if let Some(new) = situation.added_step(Gesture::Click, index, None) {
            let explanation = format!(
                "There is one more step on {path}: {}.",
                situation.element(index).brief()
            );
            edits.push(Edit::new(
                cost,
                explanation,
                [situation.insert_before_failed(new)?],
            ));
        }
    }
    Some(edits)
}

/// An application may show an offer or a notice in place of a page, at that page's own address.
fn has_new_heading(situation: &Situation) -> bool {
    let heading = &situation.page().landmark.heading;
    let mut old_pages = situation.baseline.pages().peekable();
    !heading.is_empty()
        && old_pages.peek().is_some()
        && old_pages.all(|old| old.landmark.heading != *heading)
}

/// What decides which controls may lead on.
struct Stage<'s, 'a> {
    situation: &'s Situation<'a>,

    /// What the failed step did in the baseline.
    old: &'a StepObservation,

    /// The path of the current page.
    path: &'a str,

    /// Whether the baseline never saw the current page.
    is_new_page: bool,

    has_just_filled: bool,
}

impl Stage<'_, '_> {
    /// Returns the cost of pressing a control, or `None` if nothing suggests that it leads on.
    fn cost_of(&self, index: usize) -> Option<f64> {
        let control = self.situation.element(index);
        let href = control.attribute("href");
        let link = without_query(href);

        // A link within the page, such as "Skip to content", leads nowhere.
        if href.len() > 1 && link.is_empty() {
            return None;
        }
        if self.is_new_page && link == page_path(&self.old.page) && link != self.path {
            return Some(costs::LINK_TO_OLD_PAGE);
        }

        // A missing field is worth submitting half a form for. A missing button is not replaced
        // this way.
        let missing = self.old.element.as_ref();
        let misses_field = missing.is_some_and(|element| {
            element.editable || !element.is_control || element.tag == "select"
        });
        if misses_field && self.situation.submits_filled_form(control) {
            return Some(costs::SUBMIT_FIRST_HALF);
        }

        if self.situation.is_new(index) {
            let words = control.name_or_text();
            if self.is_new_page && has_phrase_from(words, "decline") {
                return Some(costs::DECLINE_NEW_PAGE);
            }
            if has_phrase_from(words, "onward") && (self.is_new_page || self.has_just_filled) {
                return Some(costs::CONTINUE);
            }
        }

        let missing_link = missing.map_or("", |element| without_query(element.attribute("href")));
        let leads_to_parent = missing_link
            .strip_prefix(link.trim_end_matches('/'))
            .is_some_and(|rest| rest.len() > 1 && rest.starts_with('/'));
        (link.len() > 1 && link != self.path && leads_to_parent).then_some(costs::LINK_TO_PARENT)
    }
}
