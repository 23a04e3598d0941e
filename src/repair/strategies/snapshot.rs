//! What a strategy sees of a failure: the step, the page, and what the baseline saw there.

use std::fmt::Display;
use std::time::Duration;

use indexmap::IndexMap;
use parking_lot::Mutex;

use crate::browser::{Element, SurveyedElement};
use crate::diagnostic::quoted;
use crate::http::FIRST_ERROR_STATUS;
use crate::locator::control_words::Dangers;
use crate::locator::generator::{LocatorGenerator, TargetPurpose};
use crate::locator::similarity::{is_same_text, split_words};
use crate::locator::syntax::Target;
use crate::repair::baseline::{BaselineView, MIN_DISTINCTIVE_LENGTH};
use crate::repair::candidate::{CandidateStep, Operation};
use crate::repair::guard::{GuardContext, Typing, check_element};
use crate::repair::matcher::suitability::{infer_element, is_suitable, shares_identity};
use crate::repair::matcher::{Ranked, rank};
use crate::repair::trials::{StepFailure, Stuck, Trial};
use crate::runner::{Execution, Fault, StepObservation};
use crate::skills::{Action, Gesture, Skill, Step};
use crate::template::{Expr, Template, TemplatePart};

const SURVEY_TIMEOUT: Duration = Duration::from_secs(60);

/// The state of a trial that got stuck.
pub struct FailureSnapshot<'a> {
    pub skill: &'a Skill,
    pub execution: &'a Execution<'a>,
    pub baseline: &'a BaselineView,
    pub steps: &'a [CandidateStep],

    /// The position of the step that failed. One past the last step stands for the contract.
    pub position: usize,

    /// How many edits in a row have led here without getting further.
    pub stalled_edits: usize,

    /// What each step before `position` did in this trial.
    pub observed: Vec<StepObservation>,

    pub page: Vec<SurveyedElement>,

    /// The site's front page, if a URL led to an error page, which may have no links of its own.
    pub front_page: Vec<Element>,

    failure: StepFailure,
    ruled_out: Mutex<Vec<String>>,
}

/// The last step that acted on the page.
#[derive(Clone, Copy)]
pub struct LastAction<'a> {
    pub step: &'a CandidateStep,

    /// What it did in this trial.
    pub observed: &'a StepObservation,

    /// What the old step that it serves did in the baseline.
    pub old: Option<&'a StepObservation>,
}

impl LastAction<'_> {
    pub fn action(&self) -> &Action {
        &self.step.step().action
    }

    /// Returns whether the step loaded something or led somewhere in the baseline, and not here.
    fn lost_its_effect(&self) -> bool {
        self.old.is_some_and(StepObservation::had_effect) && !self.observed.had_effect()
    }
}

impl<'a> FailureSnapshot<'a> {
    /// Surveys the page on which a trial got stuck.
    pub async fn capture(
        trial: &'a mut Trial<'_>,
        steps: &'a [CandidateStep],
        stuck: Stuck,
        stalled_edits: usize,
    ) -> Self {
        let observed = trial.execution.recording().steps;
        let hints = survey_hints(trial, steps.get(stuck.position));
        let page = survey(trial, &hints).await;
        let front_page = match step_that_opened_error_page(steps, &observed) {
            Some(step) => survey_front_page(trial, step, &hints).await,
            None => Vec::new(),
        };

        Self {
            skill: trial.skill,
            execution: &trial.execution,
            baseline: &trial.baseline,
            steps,
            position: stuck.position,
            stalled_edits,
            observed,
            page,
            front_page,
            failure: stuck.failure,
            ruled_out: Mutex::default(),
        }
    }

    /// Records why something was not tried, for the explanation of a search that fails.
    pub fn rule_out(&self, reason: impl Display) {
        self.ruled_out.lock().push(reason.to_string());
    }

    pub fn into_ruled_out(self) -> Vec<String> {
        self.ruled_out.into_inner()
    }
}

// What failed.
impl<'a> FailureSnapshot<'a> {
    /// Returns the step that failed, or `None` if the contract did.
    pub fn failed_step(&self) -> Option<&'a CandidateStep> {
        self.steps.get(self.position)
    }

    /// Returns the step that failed with its position in the old route, if it has one. An added
    /// step that fails is a dead end.
    pub fn failed_old_step(&self) -> Option<(usize, &'a CandidateStep)> {
        let step = self.failed_step()?;
        Some((step.origin?, step))
    }

    /// Returns the step that failed with its position in the old route, if no edit has changed it.
    pub fn failed_unedited_step(&self) -> Option<(usize, &'a CandidateStep)> {
        self.failed_old_step().filter(|(_, step)| !step.changed)
    }

    /// Returns what the step that failed did in the baseline.
    pub fn old_observation(&self) -> Option<&'a StepObservation> {
        self.baseline.observation(self.failed_step()?.origin)
    }

    pub fn fault(&self) -> Option<&Fault> {
        match &self.failure {
            StepFailure::Fault(fault) => Some(fault),
            StepFailure::ReadsOtherValue => None,
        }
    }

    /// Returns whether no element matched the step's target.
    pub fn is_missing(&self) -> bool {
        matches!(self.fault(), Some(Fault::Missing))
    }

    /// Returns whether the step's element is missing, and not merely renamed.
    pub fn is_gone(&self) -> bool {
        let step = self.failed_step();
        self.is_missing() && step.is_some_and(|step| self.sure_match(step).is_none())
    }

    pub fn last_action(&self) -> Option<LastAction<'_>> {
        let mut taken = self.steps.iter().zip(&self.observed);
        let (step, observed) = taken.rfind(|(_, observed)| observed.action.is_some())?;
        Some(LastAction {
            step,
            observed,
            old: self.baseline.observation(step.serves),
        })
    }

    /// Returns the last action, if it had an effect in the baseline and has none in this trial.
    pub fn ineffective_action(&self) -> Option<LastAction<'_>> {
        self.last_action().filter(LastAction::lost_its_effect)
    }

    /// Describes the site's own bug, if the last action led to an error. That is not drift, and
    /// going around it would hide an outage.
    pub fn site_bug(&self) -> Option<String> {
        let last = self.last_action()?;
        if matches!(last.action(), Action::Open(_) | Action::Request(_)) {
            return None;
        }

        let exceptions = self.execution.page()?.notices().exceptions;
        let exception = exceptions
            .iter()
            .find(|(action, _)| Some(*action) == last.observed.action);
        let old_status = last.old.and_then(|old| old.status);

        let symptom = if let Some(status @ FIRST_ERROR_STATUS..) = last.observed.status
            && old_status != Some(status)
        {
            format!("leads to a page that answers {status}")
        } else if let Some((_, exception)) = exception
            && last.lost_its_effect()
        {
            format!("does nothing but throw {}", quoted(exception))
        } else {
            return None;
        };
        Some(format!(
            "`{}` is there and {symptom}, which looks like the site's own bug",
            last.step.step()
        ))
    }

    /// Returns whether the site's bug is in a step of the old route, as it was written.
    pub fn is_old_control_broken(&self) -> bool {
        self.site_bug().is_some() && self.last_action().is_some_and(|last| !last.step.changed)
    }
}

// What is on the page.
impl FailureSnapshot<'_> {
    pub fn visible(&self) -> impl Iterator<Item = &SurveyedElement> {
        self.page.iter().filter(|item| item.element.visible)
    }

    /// Returns the visible controls that can be pressed.
    pub fn buttons(&self) -> impl Iterator<Item = &SurveyedElement> {
        self.visible().filter(|item| {
            let element = &item.element;
            let holds_choice = matches!(
                element.role.as_str(),
                "checkbox" | "radio" | "switch" | "combobox"
            );
            element.is_control && !element.editable && !holds_choice && !item.disabled
        })
    }

    /// Returns the control that shows a hidden element.
    pub fn opener_of(&self, item: &SurveyedElement) -> Option<&SurveyedElement> {
        let opener = item.opener.as_ref()?;
        self.page.iter().find(|other| other.handle == *opener)
    }

    /// Returns whether the baseline shows that an element was not beside the failed step's own.
    pub fn is_new(&self, element: &Element) -> bool {
        self.old_observation()
            .is_some_and(|old| !old.had_beside(element))
    }

    /// Returns whether an element submits the form that the last action filled in.
    pub fn submits_filled_form(&self, element: &Element) -> bool {
        if let Some(last) = self.last_action()
            && last.action().value().is_some()
            && let Some(field) = &last.observed.element
            && let (Some(filled), Some(own)) = (&field.form, &element.form)
        {
            return element.submits && own.id == filled.id;
        }
        false
    }

    /// Returns the element that a step had in the baseline, or else the one that its target
    /// describes.
    pub fn expected_element(&self, step: &CandidateStep) -> Option<Element> {
        let recorded = self.baseline.element(step.origin).cloned();
        recorded.or_else(|| infer_element(step.step(), &self.execution.scope))
    }

    /// Returns the elements among `items` that could take a step, the likeliest first.
    pub fn rank<'b>(
        &self,
        step: &CandidateStep,
        items: impl Iterator<Item = &'b SurveyedElement>,
    ) -> Vec<(&'b SurveyedElement, Ranked)> {
        let Some(expected) = self.expected_element(step) else {
            return Vec::new();
        };
        let action = &step.step().action;
        let keys: Vec<String> = self.values_in_target(action.target()).into_keys().collect();
        let suitable: Vec<&SurveyedElement> = items
            .filter(|item| is_suitable(action, &expected, &item.element, &keys))
            .collect();

        // What wraps a control has the same words, but is not the thing to press.
        let wraps_control = |element: &Element| {
            let mut controls = suitable.iter().filter(|other| other.element.is_control);
            !element.is_control
                && controls
                    .any(|other| is_same_text(other.element.name_or_text(), element.name_or_text()))
        };
        let mut candidates = suitable.clone();
        if expected.is_control {
            candidates.retain(|item| !wraps_control(&item.element));
        }

        let old = self.baseline.observation(step.origin);
        let was_neighbour = |element: &Element| old.is_some_and(|old| old.had_beside(element));
        let elements: Vec<&Element> = candidates.iter().map(|item| &item.element).collect();
        rank(&expected, &elements, was_neighbour)
            .into_iter()
            .map(|ranked| (candidates[ranked.index], ranked))
            .collect()
    }

    /// Returns a step's element if it is on this page, as written or surely under another name.
    pub async fn locate(&self, step: &CandidateStep) -> Option<&SurveyedElement> {
        let found = self.execution.find(step.step().action.target()?).await;
        match found.as_deref() {
            Ok([only]) => self.page.iter().find(|item| item.handle == *only),
            _ => self.sure_match(step),
        }
    }

    fn sure_match(&self, step: &CandidateStep) -> Option<&SurveyedElement> {
        let expected = self.expected_element(step)?;
        let (item, ranked) = *self.rank(step, self.visible()).first()?;
        (ranked.is_sure() && shares_identity(&expected, &item.element)).then_some(item)
    }
}

// Writing new steps.
impl FailureSnapshot<'_> {
    /// Returns a template's text in this trial.
    pub fn text(&self, template: &Template) -> Option<String> {
        self.execution.scope.text(template).ok()
    }

    /// Returns the expressions in some templates, keyed by their values in this trial.
    pub fn values_in<'b>(
        &self,
        templates: impl IntoIterator<Item = &'b Template>,
    ) -> IndexMap<String, Expr> {
        let mut values = IndexMap::new();
        for part in templates.into_iter().flat_map(Template::parts) {
            if let TemplatePart::Value(expression) = part
                && let Some(value) = self.text(&Template::from_iter([part.clone()]))
            {
                values.insert(value, expression.clone());
            }
        }
        values
    }

    /// Returns the expressions in a target, keyed by their values in this trial.
    pub fn values_in_target(&self, target: Option<&Target>) -> IndexMap<String, Expr> {
        self.values_in(target.into_iter().flat_map(Target::templates))
    }

    /// Returns a generator of targets that replace `old`, or with none of targets for new steps.
    pub fn generator<'b>(
        &'b self,
        purpose: TargetPurpose,
        old: Option<&'b Target>,
    ) -> LocatorGenerator<'b> {
        let old_element = self.old_observation().and_then(|old| old.element.as_ref());
        LocatorGenerator {
            finder: self.execution,
            purpose,
            old,
            required: self.values_in_target(old),
            old_name: old_element.map_or("", |element| element.name.trim_end_matches(':')),
        }
    }

    /// Returns a target by which a new step can act on an element.
    pub async fn target_for(&self, item: &SurveyedElement) -> Option<Target> {
        let generator = self.generator(TargetPurpose::Act, None);
        generator.targets(&item.handle, &item.element).await.pop()
    }

    /// Returns the dangers that the guard allows a replacement of `step` to have.
    pub fn allowed_dangers(&self, step: &CandidateStep) -> Dangers {
        GuardContext::for_step(self.skill, self.baseline, step).allowed_dangers()
    }

    /// Returns whether the guard would let a new step, which may serve an old one, be taken on an
    /// element. If not, the reason is recorded.
    pub fn guard_allows(&self, step: &Step, element: &Element, serves: Option<usize>) -> bool {
        let context = GuardContext::serving(self.skill, self.baseline, serves);
        let typing = Typing::of(step, &self.execution.scope);
        if let Err(refusal) = check_element(step, element, context, typing) {
            self.rule_out(refusal);
            return false;
        }
        true
    }

    /// Returns a new step on an element, if the element can be named and the step is safe.
    pub async fn new_step(
        &self,
        gesture: Gesture,
        item: &SurveyedElement,
        serves: Option<usize>,
    ) -> Option<Step> {
        let step = Step::from(Action::Point(gesture, self.target_for(item).await?));
        self.guard_allows(&step, &item.element, serves)
            .then_some(step)
    }

    /// Returns the operation that puts a step before the failed one, unless an earlier edit has
    /// put it there.
    pub fn insertion(&self, step: Step, serves: Option<usize>) -> Option<Operation> {
        let before = match self.failed_step() {
            Some(failed) => Some(failed.origin?),
            None => None,
        };

        let taken = self.steps[..self.position].iter().rev();
        let mut just_added = taken.take_while(|taken| taken.origin.is_none());
        if just_added.any(|added| added.step().action == step.action) {
            return None;
        }
        Some(Operation::Insert {
            before,
            step,
            serves,
        })
    }
}

/// Returns the words by which the survey picks the elements that may matter.
fn survey_hints(trial: &Trial<'_>, failed_step: Option<&CandidateStep>) -> Vec<String> {
    let mut texts: Vec<&str> = Vec::new();
    if let Some(old) = failed_step.and_then(|step| trial.baseline.element(step.origin)) {
        texts.extend([old.name_or_text(), &old.caption]);
        texts.extend(["href", "name", "id"].map(|name| old.attribute(name)));
    }
    texts.extend(trial.execution.scope.inputs.values().map(String::as_str));

    let all_words = texts.into_iter().flat_map(split_words);
    all_words
        .filter(|word| word.len() >= MIN_DISTINCTIVE_LENGTH)
        .collect()
}

async fn survey(trial: &Trial<'_>, hints: &[String]) -> Vec<SurveyedElement> {
    let Some(page) = trial.execution.page() else {
        return Vec::new();
    };
    page.set_call_timeout(SURVEY_TIMEOUT);
    page.survey(hints).await.unwrap_or_else(|error| {
        tracing::debug!("the page could not be surveyed: {error}");
        Vec::new()
    })
}

/// Returns the last step that acts, if it is an unedited `open` that was answered with an error.
fn step_that_opened_error_page<'a>(
    steps: &'a [CandidateStep],
    observed: &[StepObservation],
) -> Option<&'a CandidateStep> {
    let mut taken = steps.iter().zip(observed);
    let (step, observed) = taken.rfind(|(step, _)| step.step().action.interacts())?;

    let is_unedited_open = !step.changed && matches!(step.step().action, Action::Open(_));
    let got_error = matches!(observed.status, Some(FIRST_ERROR_STATUS..));
    (is_unedited_open && got_error).then_some(step)
}

/// Opens the site's front page in place of `open_step`, and returns its elements.
async fn survey_front_page(
    trial: &mut Trial<'_>,
    open_step: &CandidateStep,
    hints: &[String],
) -> Vec<Element> {
    let mut detour = open_step.clone();
    detour.changed = true;
    detour.planned.step.action = Action::Open(Template::default());
    if trial.take_detour(&detour).await.is_err() {
        return Vec::new();
    }

    let items = survey(trial, hints).await;
    items.into_iter().map(|item| item.element).collect()
}
