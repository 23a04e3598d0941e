//! Compares one step of a trial with the old step that it replaces.

use super::json_fields::compare_fields;
use super::reads::{OldRead, ReadMismatch};
use crate::browser::Element;
use crate::http::FIRST_ERROR_STATUS;
use crate::locator::similarity::{is_same_page, is_same_text, without_query};
use crate::repair::baseline::{BaselineView, CaseMatch};
use crate::repair::candidate::CandidateStep;
use crate::repair::matcher::suitability::is_about;
use crate::runner::StepObservation;
use crate::skills::{Action, RequestAction, Skill};
use crate::template::{Scope, Template, escape};

/// Judges the steps of one trial. Each method takes a step and what it was observed to do.
pub struct StepJudge<'a> {
    pub skill: &'a Skill,
    pub baseline: &'a BaselineView,
    pub scope: &'a Scope,
    pub case_index: usize,
}

impl StepJudge<'_> {
    /// Checks that each output of the step is the same thing as in the baseline.
    pub fn check_reads(
        &self,
        step: &CandidateStep,
        observed: &StepObservation,
    ) -> Result<(), ReadMismatch> {
        let action = &step.step().action;

        // A read that was moved and changed is a new step, but it still gives the old one's output.
        let origin = step.origin.or_else(|| {
            let mut old_steps = self.skill.steps.iter();
            old_steps.rposition(|old| old.step.action.outputs() == action.outputs())
        });
        let Some(origin) = origin else {
            return Ok(());
        };

        let old = self.baseline.observation(Some(origin));
        match (&self.skill.steps[origin].step.action, action) {
            (_, Action::Read(_)) => self.check_page_read(old, observed),
            (Action::Request(old_request), Action::Request(new_request)) => {
                self.check_response_reads(old, old_request, new_request)
            }
            _ => Ok(()),
        }
    }

    fn check_page_read(
        &self,
        old: Option<&StepObservation>,
        observed: &StepObservation,
    ) -> Result<(), ReadMismatch> {
        if self.has_own_recording()
            && let Some(observation) = old
            && let Some(element) = &observed.element
            && let Some(value) = &observed.value
        {
            let old_read = OldRead {
                observation,
                case_match: self.baseline.case_match,
                inputs: &self.scope.inputs,
            };
            old_read.compare(element, value)?;
        }
        Ok(())
    }

    fn check_response_reads(
        &self,
        old: Option<&StepObservation>,
        old_request: &RequestAction,
        new_request: &RequestAction,
    ) -> Result<(), ReadMismatch> {
        let old_response = old.and_then(|old| old.response.as_ref());
        let render = |pointer: &Template| {
            let rendered = self.scope.render(pointer, escape::json_pointer);
            rendered.unwrap_or_default()
        };

        for (output, new_pointer) in &new_request.read {
            let old_pointer = &old_request.read[output];
            if old_pointer != new_pointer {
                compare_fields(
                    old_response,
                    self.baseline.case_match,
                    &render(old_pointer),
                    &render(new_pointer),
                    &self.scope.outputs[output],
                )?;
            }
        }
        Ok(())
    }

    /// Returns whether a changed step acts on the item that the inputs in its old target name, and
    /// not on a neighbour.
    pub fn acts_on_same_item(&self, step: &CandidateStep, observed: &StepObservation) -> bool {
        let action = &step.step().action;
        if !step.changed || !action.interacts() {
            return true;
        }
        let (Some(origin), Some(new_element)) = (step.origin, &observed.element) else {
            return true;
        };
        let Some(old_target) = self.skill.steps[origin].step.action.target() else {
            return true;
        };

        for expression in old_target.templates().flat_map(Template::expressions) {
            // A value that the step enters does not have to be in its element's name.
            let is_entered = action
                .value()
                .is_some_and(|value| value.expressions().any(|used| used == expression));
            if is_entered {
                continue;
            }
            let Ok(key) = self.scope.text(&expression.clone().into()) else {
                continue;
            };

            // With no baseline, the input is taken to have been the element's whole name.
            let assumed = Element {
                name: key.clone(),
                ..Element::default()
            };
            let old_element = self.baseline.element(Some(origin)).unwrap_or(&assumed);
            if !is_about(old_element, new_element, &key) {
                return false;
            }
        }
        true
    }

    /// Returns whether the step did what the old one did: it made the same write, or led to the
    /// same page, or did neither.
    pub fn has_same_effect(&self, step: &CandidateStep, observed: &StepObservation) -> bool {
        if !self.has_own_recording() {
            return true;
        }
        let Some(old) = self.baseline.observation(step.serves) else {
            return true;
        };

        if old.writes().next().is_some() {
            let is_repeated = |old_write: &String| {
                let mut new_writes = observed.writes();
                new_writes.any(|new_write| is_same_page(old_write, new_write))
            };
            return old.writes().any(is_repeated);
        }
        if old.had_effect() {
            let succeeded = observed
                .status
                .is_none_or(|status| status < FIRST_ERROR_STATUS);
            return succeeded && leads_to_same_page(old, observed);
        }
        observed.status.is_none()
    }

    /// A holdout has no recording of its own to compare with, so the other cases decide.
    fn has_own_recording(&self) -> bool {
        self.baseline.case_match == CaseMatch::Exact || self.case_index == 0
    }
}

/// Returns whether two steps end on the same page, by its URL or else by its heading.
fn leads_to_same_page(old: &StepObservation, new: &StepObservation) -> bool {
    let (Some(old_end), Some(new_end)) = (&old.after, &new.after) else {
        return false;
    };
    if !new.had_effect() {
        return false;
    }

    // For a step that stayed on its page, only the query shows that it did anything.
    let old_stayed = without_query(&old_end.url) == without_query(&old.page);
    let queries_agree = old_end.url.contains('?') == new_end.url.contains('?');
    if is_same_page(&old_end.url, &new_end.url) && (queries_agree || !old_stayed) {
        return true;
    }

    let new_stayed = without_query(&new_end.url) == without_query(&new.page);
    !new_stayed && !old_end.heading.is_empty() && is_same_text(&old_end.heading, &new_end.heading)
}
