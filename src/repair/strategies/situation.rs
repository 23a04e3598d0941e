//! What a strategy sees: a failure, the candidate that met it, and the baseline.

use std::cell::{OnceCell, RefCell};

use indexmap::IndexMap;
use itertools::Itertools;

use super::failure::{FailureSnapshot, Symptom};
use super::new_step::{Aim, NewStep, stand_in_target};
use super::step_match::StepMatch;
use super::taken_action::TakenAction;
use crate::browser::{Element, PageSnapshot};
use crate::locator::syntax::Target;
use crate::repair::baseline::{BaselineView, RecordedStep};
use crate::repair::candidate::{CandidateStep, Operation};
use crate::repair::guard::{GuardContext, Typing, check_element};
use crate::repair::judge::Objection;
use crate::repair::known::KnownRepair;
use crate::repair::matcher::identity::has_namesake;
use crate::repair::pages::PageComparer;
use crate::repair::rejection::RuledOut;
use crate::runner::{Fault, Site};
use crate::skills::{Action, Gesture, Skill, Step};
use crate::template::{Expr, Scope, Template};

pub struct Situation<'a> {
    pub skill: &'a Skill,
    pub baseline: &'a BaselineView,

    /// The values of templates, with the bindings of the step that failed.
    pub scope: &'a Scope,

    pub site: &'a Site,
    pub steps: &'a [CandidateStep],
    pub failure: &'a FailureSnapshot,

    /// The changes that were proven for other skills of the site.
    pub known_repairs: &'a [KnownRepair],

    failed_match: OnceCell<Option<StepMatch<'a>>>,
    ruled_out: RefCell<Vec<RuledOut>>,
}

impl<'a> Situation<'a> {
    pub fn new(
        skill: &'a Skill,
        baseline: &'a BaselineView,
        (scope, site): (&'a Scope, &'a Site),
        steps: &'a [CandidateStep],
        failure: &'a FailureSnapshot,
    ) -> Self {
        Self {
            skill,
            baseline,
            scope,
            site,
            steps,
            failure,
            known_repairs: &[],
            failed_match: OnceCell::new(),
            ruled_out: RefCell::default(),
        }
    }

    pub fn with_known_repairs(self, known_repairs: &'a [KnownRepair]) -> Self {
        Self {
            known_repairs,
            ..self
        }
    }

    /// Records why something was not tried, for the explanation of a search that fails.
    pub fn rule_out(&self, kind: &'static str, reason: impl ToString) {
        let reason = reason.to_string();
        self.ruled_out.borrow_mut().push(RuledOut { kind, reason });
    }

    pub fn take_ruled_out(&self) -> Vec<RuledOut> {
        self.ruled_out.take()
    }
}

// What failed.
impl<'a> Situation<'a> {
    /// Returns the step that could not be taken, if the failure is that of a step.
    pub fn failed_step(&self) -> Option<&'a CandidateStep> {
        match self.failure.symptom {
            Symptom::Fault(_) | Symptom::OtherElement => self.steps.get(self.failure.position),
            Symptom::NoEffect | Symptom::Contract => None,
        }
    }

    /// Returns the step that failed with its origin. An added step that fails is a dead end.
    pub fn failed_old_step(&self) -> Option<(usize, &'a Step)> {
        let step = self.failed_step()?;
        Some((step.origin?, step.step()))
    }

    /// Returns the step that failed with its origin, if no edit has changed it.
    pub fn failed_unedited_step(&self) -> Option<(usize, &'a Step)> {
        let failed = self.failed_old_step()?;
        if self.steps[self.failure.position].changed {
            return None;
        }
        Some(failed)
    }

    /// Returns the failed step and those after it, to the end of the route or of the cleanup.
    pub fn remaining_steps(&self) -> &'a [CandidateStep] {
        let rest = &self.steps[self.failure.position..];
        let mut parts = rest.chunk_by(|first, second| first.is_cleanup == second.is_cleanup);
        parts.next().unwrap_or_default()
    }

    /// Returns what the step that failed did in the baseline.
    pub fn recorded(&self) -> Option<&'a RecordedStep> {
        self.baseline.step(self.failed_step()?.origin)
    }

    pub fn fault(&self) -> Option<&'a Fault> {
        match &self.failure.symptom {
            Symptom::Fault(fault) => Some(fault),
            _ => None,
        }
    }

    /// Returns whether the step's target finds nothing, or only another thing than it should.
    pub fn is_missing(&self) -> bool {
        matches!(
            self.failure.symptom,
            Symptom::Fault(Fault::Missing) | Symptom::OtherElement
        )
    }

    /// Returns whether the step's element is missing, and not merely renamed.
    pub fn is_gone(&self) -> bool {
        self.is_missing()
            && self
                .failed_match()
                .is_some_and(|matched| matched.sure_match().is_none())
    }

    /// Returns the next step's control, if the failed step is missing and only made that appear.
    pub fn control_that_failed_step_revealed(&self) -> Option<&'a Element> {
        let old = self.recorded()?;
        let step = self.failed_step()?.step();
        let next = self
            .baseline
            .element(self.remaining_steps().get(1)?.origin)?;
        let only_opened = step.action.is_plain_click_or_hover()
            && !step.irreversible
            && old.observation.destination.is_none()
            && !old
                .observation
                .signatures
                .iter()
                .any(|sent| sent.is_action_write());
        let was_hidden = !has_namesake(old.page_before()?, next);
        (self.is_missing() && only_opened && next.is_control && was_hidden).then_some(next)
    }

    pub fn taken_actions(&self) -> Vec<TakenAction<'a>> {
        TakenAction::all(self.baseline, self.steps, &self.failure.observed)
    }

    pub fn last_action(&self) -> Option<TakenAction<'a>> {
        self.taken_actions().pop()
    }

    /// Returns the last action, if it had an effect in the baseline and has none in this trial.
    pub fn ineffective_action(&self) -> Option<TakenAction<'a>> {
        let is_unwitnessed = matches!(self.failure.symptom, Symptom::NoEffect);
        self.last_action()
            .filter(|last| last.has_lost_effect || is_unwitnessed)
    }
}

// What is on the page.
impl<'a> Situation<'a> {
    pub fn page(&self) -> &'a PageSnapshot {
        &self.failure.page
    }

    pub fn element(&self, index: usize) -> &'a Element {
        self.page().element(index)
    }

    pub fn page_comparer(&self) -> PageComparer<'a> {
        PageComparer {
            run_id: &self.scope.run_id,
        }
    }

    /// Returns the elements that the target of the step at `position` finds.
    pub fn found_by(&self, position: usize) -> &'a [usize] {
        self.failure.found.get(&position).map_or(&[], Vec::as_slice)
    }

    /// Returns the failed step, matched against the page.
    pub fn failed_match(&self) -> Option<&StepMatch<'a>> {
        let matched = self.failed_match.get_or_init(|| {
            self.failed_step()?;
            self.match_step(self.failure.position, self.page())
        });
        matched.as_ref()
    }

    /// Returns the step at `position`, matched against any page.
    pub fn match_step<'p>(&self, position: usize, page: &'p PageSnapshot) -> Option<StepMatch<'p>>
    where
        'a: 'p,
    {
        StepMatch::new(self.steps[position].step(), self.context_of(position), page)
    }

    /// Returns whether the baseline shows that an element was not on the failed step's page.
    pub fn is_new(&self, index: usize) -> bool {
        self.failed_match()
            .is_some_and(|matched| matched.is_new(index))
    }

    /// Returns whether the failed step's page had no element of this one's role and name.
    pub fn is_new_or_renamed(&self, index: usize) -> bool {
        let old_page = self.recorded().and_then(|old| old.surroundings());
        old_page.is_some_and(|page| !has_namesake(page, self.element(index)))
    }

    /// Returns whether the page of the failure shows an element of this one's role and name.
    pub fn shows_like(&self, element: &Element) -> bool {
        has_namesake(self.page(), element)
    }

    /// Returns the element of the step that comes `count` steps after the failed one, in the same
    /// part of the route, if it is on this page.
    pub fn locate_next(&self, count: usize) -> Option<usize> {
        self.remaining_steps().get(count)?;
        self.locate(self.failure.position + count)
    }

    /// Returns the element of the step at `position` if it is on this page, as written or surely
    /// under another name.
    pub fn locate(&self, position: usize) -> Option<usize> {
        match self.found_by(position) {
            [only] => Some(*only),
            _ => self.match_step(position, self.page())?.sure_match(),
        }
    }

    /// Returns whether an element submits the form that the last action filled in.
    pub fn submits_filled_form(&self, element: &Element) -> bool {
        if let Some(last) = self.last_action()
            && let Some(field) = &last.observed.element
            && (last.action().value().is_some() || !last.action().presses())
            && let (Some(filled), Some(own)) = (&field.form, &element.form)
        {
            return element.submits && own.id == filled.id;
        }
        false
    }

    /// Returns whether the page announces an outage that the baseline never saw. A way around that
    /// is no repair.
    pub fn announces_outage(&self) -> bool {
        let old_pages: Vec<&PageSnapshot> = self.baseline.pages().collect();
        if old_pages.is_empty() {
            return false;
        }
        let Some(notice) = self.page_comparer().new_notice(self.page(), &old_pages) else {
            return false;
        };

        let objection = Objection::NewNotice(notice.to_owned());
        self.rule_out((&objection).into(), &objection);
        true
    }
}

// Writing new steps.
impl<'a> Situation<'a> {
    /// Returns a template's text in this trial.
    pub fn text(&self, template: &Template) -> Option<String> {
        self.scope.text(template).ok()
    }

    /// Returns the expressions in some templates, keyed by their values in this trial.
    pub fn values_in<'t>(
        &self,
        templates: impl IntoIterator<Item = &'t Template>,
    ) -> IndexMap<String, Expr> {
        let mut values = IndexMap::new();
        for expression in templates.into_iter().flat_map(Template::expressions) {
            if let Some(value) = self.text(&expression.clone().into()) {
                values.insert(value, expression.clone());
            }
        }
        values
    }

    /// Returns what the guard would know if the step at `position` were changed.
    pub fn context_of(&self, position: usize) -> GuardContext<'a> {
        let context =
            GuardContext::for_step(self.skill, self.baseline, self.scope, self.steps, position);
        GuardContext {
            changed: true,
            ..context.after(self.steps, &self.failure.observed, position)
        }
    }

    /// Returns the aim of a step that takes the place of one with the target `old`.
    pub fn aim_in_place_of(&self, old: &Target, index: usize) -> Aim {
        let mut required_values = self.values_in(old.templates());

        // The step before may have picked the record, and opened its menu or its page.
        let context = self.context_of(self.failure.position);
        let keys = context.record_keys();
        required_values.retain(|value, expression| {
            let Some(key) = keys.iter().find(|key| key.text == *value) else {
                return true;
            };
            let element = self.element(index);
            let is_picked = context.is_in_menu_of(key, element)
                || (key.is_title_of(self.page()) && self.has_earlier_step_with(expression));
            key.is_held_by(element, Some(self.page())) || !is_picked
        });

        Aim {
            old_target: Some(old.clone()),
            required_values,
            ends_explanation: true,
            ..Aim::at(index)
        }
    }

    fn has_earlier_step_with(&self, expression: &Expr) -> bool {
        let earlier = self.steps[..self.failure.position].iter();
        earlier
            .filter_map(|step| step.step().action.target())
            .flat_map(Target::templates)
            .any(|template| template.expressions().contains(expression))
    }

    /// Returns the aim of a step that opens a control of `page` for the failed step. If the control
    /// is in that step's record, its target picks the record as the old target does.
    pub fn aim_for_opener(&self, index: usize, page: &PageSnapshot) -> Aim {
        let old_target = self
            .failed_step()
            .and_then(|failed| failed.step().action.target());
        let keys = self
            .failed_match()
            .map(|matched| matched.context.record_keys())
            .unwrap_or_default();
        let is_in_record = !keys.is_empty()
            && keys
                .iter()
                .all(|key| key.is_held_by(page.element(index), Some(page)));

        match old_target {
            Some(old) if is_in_record => Aim {
                old_target: Some(old.clone()),
                required_values: self.values_in(old.templates()),
                ..Aim::at(index)
            },
            _ => Aim::at(index),
        }
    }

    /// Returns whether the guard would let `step` be taken on an element. If not, the reason is
    /// recorded.
    pub fn guard_allows(&self, step: &Step, index: usize, context: &GuardContext) -> bool {
        let found = (self.element(index), Some(self.page()));
        let Err(refusal) = check_element(step, found, context, Typing::of(step, self.scope)) else {
            return true;
        };
        self.rule_out((&refusal).into(), &refusal);
        false
    }

    /// Returns a new step on an element, unless the guard would refuse it or an earlier edit has
    /// just taken it. It may finish the work of the old step `serves`.
    pub fn added_step(
        &self,
        gesture: Gesture,
        index: usize,
        serves: Option<usize>,
    ) -> Option<NewStep> {
        let element = self.element(index);
        let step = Step::from(Action::Point(gesture, stand_in_target(element)));

        let taken = self.steps.iter().zip(&self.failure.observed).rev();
        let mut just_added = taken.take_while(|(taken, _)| taken.origin.is_none());
        let was_just_taken = just_added.any(|(added, observed)| {
            let is_same =
                |other: &Element| other.path == element.path && other.name == element.name;
            added.step().action.verb() == step.action.verb()
                && observed.element.as_ref().is_some_and(is_same)
        });

        let context = GuardContext::for_added_step(self.skill, self.baseline, self.scope, serves);
        let is_allowed = !was_just_taken && self.guard_allows(&step, index, &context);
        is_allowed.then(|| NewStep::aimed(step, Aim::at(index)))
    }

    /// Returns the operation that puts a step before the failed one.
    pub fn insert_before_failed(&self, step: NewStep) -> Option<Operation<NewStep>> {
        let (origin, _) = self.failed_old_step()?;
        Some(Operation::Insert {
            before: Some(origin),
            step,
            serves: None,
        })
    }

    /// Returns the operation that puts a step after `action`, to finish its work.
    pub fn insert_after(&self, action: TakenAction, step: NewStep) -> Operation<NewStep> {
        let later = self.steps[action.position + 1..].iter();
        let mut same_part = later.take_while(|next| next.is_cleanup == action.step.is_cleanup);
        Operation::Insert {
            before: same_part.find_map(|next| next.origin),
            step,
            serves: action.step.serves,
        }
    }
}
