//! The old step that a step of a trial is held to.

use crate::browser::Element;
use crate::locator::control_words::{Dangers, dangers_in_text, dangers_in_url, dangers_of_element};
use crate::locator::syntax::TextMatcher;
use crate::repair::baseline::BaselineView;
use crate::repair::candidate::CandidateStep;
use crate::runner::StepObservation;
use crate::skills::{Skill, Step};

/// The dangers that an irreversible step is assumed to have, unless it names others.
const DANGERS_OF_IRREVERSIBLE_STEP: [&str; 2] = ["pay", "send"];

/// What the guard knows about the old step that a step serves.
#[derive(Clone, Copy)]
pub struct GuardContext<'a> {
    pub old_step: Option<&'a Step>,

    /// What the old step did in the baseline.
    pub observation: Option<&'a StepObservation>,

    /// Whether the step differs from the one that the route's author wrote.
    pub changed: bool,
}

impl<'a> GuardContext<'a> {
    /// The context of a new step that serves no old one.
    pub const UNRELATED: Self = Self {
        old_step: None,
        observation: None,
        changed: true,
    };

    /// Returns the context of a new step that serves the old step at position `serves`.
    pub fn serving(skill: &'a Skill, baseline: &'a BaselineView, serves: Option<usize>) -> Self {
        Self {
            old_step: serves.map(|position| &skill.steps[position].step),
            observation: baseline.observation(serves),
            changed: true,
        }
    }

    /// Returns the context of a step of a candidate.
    pub fn for_step(skill: &'a Skill, baseline: &'a BaselineView, step: &CandidateStep) -> Self {
        Self {
            changed: step.changed,
            ..Self::serving(skill, baseline, step.serves)
        }
    }

    /// Returns the dangers that the old step had, and that its replacement may therefore have.
    pub fn allowed_dangers(&self) -> Dangers {
        let mut dangers = self
            .old_element()
            .map(dangers_of_element)
            .unwrap_or_default();
        for endpoint in self.old_requests() {
            dangers.extend(dangers_in_url(endpoint));
        }

        let Some(step) = self.old_step else {
            return dangers;
        };
        let written = match step.action.target() {
            Some(target) => target.last().to_string(),
            None => step.to_string(),
        };
        dangers.extend(dangers_in_text(&written));
        if let Some(name) = self.old_target_name() {
            dangers.extend(dangers_in_text(&name));
        }

        let names_no_other_danger = dangers
            .iter()
            .all(|danger| DANGERS_OF_IRREVERSIBLE_STEP.contains(danger));
        if step.irreversible && names_no_other_danger {
            dangers.extend(DANGERS_OF_IRREVERSIBLE_STEP);
        }
        dangers
    }

    pub(super) fn old_element(&self) -> Option<&'a Element> {
        self.observation?.element.as_ref()
    }

    /// Returns the endpoints that the old step requested.
    pub(super) fn old_requests(&self) -> &'a [String] {
        match self.observation {
            Some(observation) => &observation.requests,
            None => &[],
        }
    }

    /// Returns the name by which the old step finds its element, unless it uses a selector or a
    /// pattern.
    pub(super) fn old_target_name(&self) -> Option<String> {
        let part = self.old_step?.action.target()?.last();
        match &part.name {
            Some(TextMatcher::Quoted(name)) if !part.is_selector() => Some(name.to_string()),
            _ => None,
        }
    }
}
