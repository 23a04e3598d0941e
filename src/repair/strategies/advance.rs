//! The site has gained a step: one more page, or one more stage of a form.

use super::snapshot::FailureSnapshot;
use super::strategy::Strategy;
use crate::browser::{Element, SurveyedElement};
use crate::locator::control_words::has_phrase_from;
use crate::locator::similarity::{is_same_page, without_query};
use crate::repair::candidate::Edit;
use crate::runner::StepObservation;
use crate::skills::Gesture;

const MAX_EDITS: usize = 3;

const COST_LINK_TO_OLD_PAGE: f64 = 1.0;
const COST_SUBMIT: f64 = 1.5;
const COST_DECLINE: f64 = 1.6;
const COST_CONTINUE: f64 = 1.8;
const COST_LINK_TO_PARENT: f64 = 2.2;

/// Presses a control that may lead on to the missing element.
pub struct Advance;

#[async_trait::async_trait]
impl Strategy for Advance {
    async fn propose(&self, failure: &FailureSnapshot<'_>) -> Option<Vec<Edit>> {
        let old = failure.old_observation()?;
        let is_on_error_page = !failure.front_page.is_empty();
        if !failure.is_gone() || failure.ineffective_action().is_some() || is_on_error_page {
            return None;
        }

        let url = failure.execution.relative_url();
        let path = without_query(&url);
        let situation = Situation {
            failure,
            old,
            path,
            is_new_page: failure
                .baseline
                .observations()
                .all(|observation| !is_same_page(&observation.page, path)),
            has_just_filled: failure.last_action()?.action().value().is_some(),
        };

        let mut controls: Vec<(&SurveyedElement, f64)> = failure
            .buttons()
            .filter_map(|item| Some((item, situation.cost_of(&item.element)?)))
            .collect();
        controls.sort_by(|(_, first), (_, second)| first.total_cmp(second));

        let mut edits = Vec::new();
        for (item, cost) in controls.into_iter().take(MAX_EDITS) {
            if let Some(step) = failure.new_step(Gesture::Click, item, None).await
                && let Some(insertion) = failure.insertion(step, None)
            {
                let control = item.element.brief();
                let explanation = format!("There is one more step on {path}: {control}.");
                edits.push(Edit::new(cost, explanation, [insertion]));
            }
        }
        Some(edits)
    }
}

/// What decides which controls may lead on.
struct Situation<'a> {
    failure: &'a FailureSnapshot<'a>,

    /// What the failed step did in the baseline.
    old: &'a StepObservation,

    /// The path of the current page.
    path: &'a str,

    /// Whether the baseline never saw the current page.
    is_new_page: bool,

    has_just_filled: bool,
}

impl Situation<'_> {
    /// Returns the cost of pressing a control, or `None` if nothing suggests that it leads on.
    fn cost_of(&self, control: &Element) -> Option<f64> {
        let href = control.attribute("href");
        let link = without_query(href);

        // A link within the page, such as "Skip to content", leads nowhere.
        if href.len() > 1 && link.is_empty() {
            return None;
        }
        if self.is_new_page && link == without_query(&self.old.page) && link != self.path {
            return Some(COST_LINK_TO_OLD_PAGE);
        }

        // A missing field is worth submitting half a form for. A missing button is not replaced
        // this way.
        let missing = self.old.element.as_ref();
        let misses_field = missing.is_some_and(|element| element.editable || !element.is_control);
        if misses_field && self.failure.submits_filled_form(control) {
            return Some(COST_SUBMIT);
        }

        if !self.old.had_beside(control) {
            if self.is_new_page && has_phrase_from(control.name_or_text(), "decline") {
                return Some(COST_DECLINE);
            }
            if (self.is_new_page || self.has_just_filled)
                && has_phrase_from(control.name_or_text(), "onward")
            {
                return Some(COST_CONTINUE);
            }
        }

        let missing_link = missing.map_or("", |element| without_query(element.attribute("href")));
        let leads_to_parent = missing_link
            .strip_prefix(link.trim_end_matches('/'))
            .is_some_and(|rest| rest.len() > 1 && rest.starts_with('/'));
        if link.len() > 1 && link != self.path && leads_to_parent {
            return Some(COST_LINK_TO_PARENT);
        }
        None
    }
}
