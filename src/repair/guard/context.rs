//! The old step that a step of a trial is held to.

use super::vetoes::{dangers_of, dangers_of_request};
use crate::browser::{Element, PageSnapshot};
use crate::locator::syntax::TextMatcher;
use crate::repair::baseline::{BaselineView, CaseMatch, RecordedStep};
use crate::repair::candidate::{CandidateStep, follows_opener, old_step, position_of};
use crate::repair::matcher::identity::has_namesake;
use crate::repair::matcher::records::{RecordKey, record_keys};
use crate::repair::requests::Tolerance;
use crate::repair::words::{Dangers, dangers_in_address, dangers_in_name};
use crate::runner::{Parameter, Signature, StepObservation};
use crate::skills::{Action, Skill, Step};
use crate::template::Scope;

/// The dangers that an irreversible step is assumed to have, unless it names others.
const DANGERS_OF_IRREVERSIBLE_STEP: [&str; 2] = ["pay", "send"];

/// How far a trial has left the old route before a step.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Departure {
    /// Every step so far is as its author wrote it, so the trial does what a check does.
    #[default]
    None,

    Edited,

    /// A control with another name was pressed, so the trial may be in another form or record.
    PressedRenamedControl,
}

/// What the guard knows about a step's place in the old route.
#[derive(Clone)]
pub struct GuardContext<'a> {
    pub skill: &'a Skill,
    pub baseline: &'a BaselineView,
    pub scope: &'a Scope,

    /// The origin of the old step that the step is, replaces or finishes.
    pub serves: Option<usize>,

    /// Whether the step differs from the one that the route's author wrote.
    pub changed: bool,

    /// Whether the old route has no such step.
    pub is_added: bool,

    /// The origins of the removed steps beside this one, whose work it may have taken over.
    pub merged: Vec<usize>,

    /// Whether the step may send a part of any reversible write, as a form that was split, joined or
    /// reordered does.
    pub reshapes_form: bool,

    /// Whether the step is the last that writes before an irreversible step.
    pub is_last_write: bool,

    pub departure: Departure,

    /// The parameters that must carry the values of changed fields, which have no witness yet.
    pub awaited_parameters: Vec<Parameter>,

    /// Whether a changed choice has no witness yet, so that only the very same write will do.
    pub follows_unwitnessed_choice: bool,

    /// Whether the step is taken only to see what it opens, and so may write nothing.
    pub only_looks: bool,

    /// What the added step just before this one did, if that may have opened a menu.
    pub opener: Option<&'a StepObservation>,
}

impl<'a> GuardContext<'a> {
    /// Returns the context of a new step, which may finish the work of the old step `serves`.
    pub fn for_added_step(
        skill: &'a Skill,
        baseline: &'a BaselineView,
        scope: &'a Scope,
        serves: Option<usize>,
    ) -> Self {
        Self {
            skill,
            baseline,
            scope,
            serves,
            changed: true,
            is_added: true,
            merged: Vec::new(),
            reshapes_form: true,
            is_last_write: false,
            departure: Departure::Edited,
            awaited_parameters: Vec::new(),
            follows_unwitnessed_choice: false,
            only_looks: false,
            opener: None,
        }
    }

    /// Returns the context of the step at `position` of a candidate.
    pub fn for_step(
        skill: &'a Skill,
        baseline: &'a BaselineView,
        scope: &'a Scope,
        steps: &[CandidateStep],
        position: usize,
    ) -> Self {
        let step = &steps[position];
        let merged = removed_beside(skill, steps, step.serves);
        Self {
            reshapes_form: step.origin.is_none() || !merged.is_empty() || was_reordered(steps),
            changed: step.changed,
            is_added: step.origin.is_none(),
            merged,
            is_last_write: last_write_before_irreversible(baseline, steps) == Some(position),
            ..Self::for_added_step(skill, baseline, scope, step.serves)
        }
    }

    /// Adds what the step before the one at `position` did, if it is an added opener.
    pub fn after(
        self,
        steps: &[CandidateStep],
        observed: &'a [StepObservation],
        position: usize,
    ) -> Self {
        let previous = if follows_opener(steps, position) {
            position.checked_sub(1)
        } else {
            None
        };
        Self {
            opener: previous.and_then(|previous| observed.get(previous)),
            ..self
        }
    }

    /// Returns whether an element belongs to the record of `key`.
    pub fn is_in_record(
        &self,
        key: &RecordKey,
        element: &Element,
        page: Option<&PageSnapshot>,
    ) -> bool {
        key.is_held_by(element, page) || self.is_in_menu_of(key, element)
    }

    /// Returns whether an element has come up because a control in the record of `key` was pressed.
    /// Such a menu is often drawn outside its row.
    pub fn is_in_menu_of(&self, key: &RecordKey, element: &Element) -> bool {
        let Some(opener) = self.opener else {
            return false;
        };
        let (Some(control), Some(page_before)) =
            (&opener.element, opener.surroundings.snapshot.as_deref())
        else {
            return false;
        };
        key.is_held_by(control, Some(page_before))
            && !has_namesake(page_before, element)
            && !element.in_column
    }

    /// Returns how far the trial has left the old route, counting this step's own edit.
    pub(super) fn departure_with_step(&self) -> Departure {
        if self.changed {
            return self.departure.max(Departure::Edited);
        }
        self.departure
    }

    pub fn old_step(&self) -> Option<&'a Step> {
        Some(&old_step(self.skill, self.serves?).step)
    }

    pub fn recorded(&self) -> Option<&'a RecordedStep> {
        self.baseline.step(self.serves)
    }

    pub(super) fn old_element(&self) -> Option<&'a Element> {
        self.recorded()?.element()
    }

    pub(super) fn old_page(&self) -> Option<&'a PageSnapshot> {
        self.recorded()?.surroundings()
    }

    /// Returns all that the old step sent, and the steps that were merged into it.
    pub(super) fn old_requests(&self) -> Vec<Signature> {
        let origins = self.serves.iter().chain(&self.merged);
        origins
            .filter_map(|&origin| self.baseline.observation(Some(origin)))
            .flat_map(|observation| observation.signatures.clone())
            .collect()
    }

    /// Returns whether a changed field may be another one, for all that is known so far.
    pub(super) fn has_unwitnessed_field(&self) -> bool {
        self.follows_unwitnessed_choice || !self.awaited_parameters.is_empty()
    }

    /// Returns whether the old step caused a write.
    pub(super) fn old_step_wrote(&self) -> bool {
        self.old_requests().iter().any(Signature::is_action_write)
    }

    /// Returns the keys of the record that the step must keep to. An added step has none.
    pub fn record_keys(&self) -> Vec<RecordKey> {
        match self.old_step() {
            Some(step) if !self.is_added => {
                record_keys(step, self.recorded(), self.scope, self.baseline.case_match)
            }
            _ => Vec::new(),
        }
    }

    /// Returns which values of a step's requests may differ from the baseline's.
    pub fn tolerance(&self, element: Option<&Element>, page: Option<&PageSnapshot>) -> Tolerance {
        let keys = self.record_keys();
        let is_in_same_record = element.is_some_and(|element| {
            !keys.is_empty() && keys.iter().all(|key| self.is_in_record(key, element, page))
        });

        // Each run cleans up a record of its own.
        let is_cleanup = self
            .serves
            .is_some_and(|origin| origin >= self.skill.steps.len());

        // An added step may confirm a step that has picked its record by a run's value.
        let target = self.old_step().and_then(|step| step.action.target());
        let picks_by_value =
            target.is_some_and(|target| target.templates().any(|template| !template.is_literal()));

        match self.baseline.case_match {
            CaseMatch::OtherCase => Tolerance::Data,
            CaseMatch::OtherInputs => Tolerance::Ids,
            CaseMatch::Exact if is_in_same_record || (is_cleanup && !self.changed) => {
                Tolerance::Ids
            }
            CaseMatch::Exact if self.is_added && picks_by_value => Tolerance::Ids,
            CaseMatch::Exact => Tolerance::None,
        }
    }

    /// Returns what the old step's control was called: in the baseline, or else in its target.
    pub fn old_name(&self) -> String {
        if let Some(element) = self.old_element() {
            return element.name_or_text().to_owned();
        }

        let target = self.old_step().and_then(|step| step.action.target());
        let Some(part) = target.map(|target| target.last()) else {
            return String::new();
        };
        match &part.name {
            Some(TextMatcher::Quoted(name)) if !part.is_selector() => {
                self.scope.text(name).unwrap_or_default()
            }
            _ => String::new(),
        }
    }

    /// Returns the dangers that the old step had, and that its replacement may therefore have.
    pub fn allowed_dangers(&self) -> Dangers {
        let mut dangers = self.old_element().map(dangers_of).unwrap_or_default();
        dangers.extend(self.old_requests().iter().flat_map(dangers_of_request));
        dangers.extend(dangers_in_name(&self.old_name()));

        let Some(step) = self.old_step() else {
            return dangers;
        };
        dangers.extend(match (&step.action, step.action.target()) {
            (Action::Open(url), _) => dangers_in_address(&url.with_placeholder("")),
            (_, Some(target)) => dangers_in_name(&target.last().to_string()),
            (_, None) => dangers_in_name(&step.to_string()),
        });

        let names_no_other_danger = dangers
            .iter()
            .all(|danger| DANGERS_OF_IRREVERSIBLE_STEP.contains(danger));
        if step.irreversible && names_no_other_danger {
            dangers.extend(DANGERS_OF_IRREVERSIBLE_STEP);
        }
        dangers
    }

    /// Returns what the baseline knows of each irreversible step, other than the one served.
    pub(super) fn irreversible_steps(&self) -> impl Iterator<Item = &'a RecordedStep> {
        let steps = self.baseline.steps();
        steps
            .filter(|&(origin, _)| Some(origin) != self.serves)
            .filter(|&(origin, _)| old_step(self.skill, origin).step.irreversible)
            .map(|(_, recorded)| recorded)
    }
}

fn was_reordered(steps: &[CandidateStep]) -> bool {
    !steps.iter().filter_map(|step| step.origin).is_sorted()
}

/// Returns the removed steps that stood between `origin` and the previous or next kept press.
fn removed_beside(skill: &Skill, steps: &[CandidateStep], origin: Option<usize>) -> Vec<usize> {
    let Some(origin) = origin else {
        return Vec::new();
    };
    let route_end = skill.steps.len();
    let part = if origin < route_end {
        0..route_end
    } else {
        route_end..route_end + skill.cleanup.len()
    };
    let is_kept_press = |other: &usize| {
        position_of(steps, *other).is_some_and(|position| steps[position].step().action.may_write())
    };

    let before = (part.start..origin)
        .rev()
        .take_while(|other| !is_kept_press(other));
    let after = (origin + 1..part.end).take_while(|other| !is_kept_press(other));
    before
        .chain(after)
        .filter(|&other| position_of(steps, other).is_none())
        .collect()
}

/// Returns the position of the last step before the first irreversible one that wrote before.
pub(super) fn last_write_before_irreversible(
    baseline: &BaselineView,
    steps: &[CandidateStep],
) -> Option<usize> {
    let irreversible = steps.iter().position(|step| step.step().irreversible)?;
    steps[..irreversible].iter().rposition(|step| {
        let requests = step.origin.map(|origin| baseline.own_requests(origin));
        requests.is_some_and(|requests| requests.iter().any(|request| request.may_write))
    })
}
