//! One step of a trial, beside what the baseline knows of the old step.

use super::evidence::Judge;
use crate::browser::{Element, PageSnapshot};
use crate::repair::baseline::RecordedStep;
use crate::repair::candidate::{CandidateStep, old_step};
use crate::repair::guard::{GuardContext, is_same_control};
use crate::repair::pages::{PageChange, PageComparer};
use crate::repair::requests::{Comparer, is_heartbeat, is_telemetry};
use crate::runner::{Signature, StepObservation};
use crate::skills::{Action, Gesture, Step};

/// A step that has been taken, and that has a recording.
pub struct TakenStep<'a> {
    pub judge: Judge<'a>,
    pub position: usize,
    pub step: &'a CandidateStep,
    pub observed: &'a StepObservation,
    pub origin: usize,
    pub old_step: &'a Step,
    pub old: &'a RecordedStep,
    pub context: GuardContext<'a>,
}

impl<'a> TakenStep<'a> {
    pub fn new(judge: Judge<'a>, position: usize) -> Option<Self> {
        let step = &judge.steps[position];
        let origin = step.origin?;
        Some(Self {
            judge,
            position,
            step,
            observed: judge.observed.get(position)?,
            origin,
            old_step: &old_step(judge.skill, origin).step,
            old: judge.baseline.step(Some(origin))?,
            context: GuardContext::for_step(
                judge.skill,
                judge.baseline,
                judge.scope,
                judge.steps,
                position,
            )
            .after(judge.steps, judge.observed, position),
        })
    }

    /// Returns whether the step is irreversible, and was found ready but not taken.
    pub fn is_previewed(&self) -> bool {
        self.step.step().irreversible && self.observed.action.is_none()
    }

    /// Returns whether the old step entered a value or made a choice.
    pub fn enters_value(&self) -> bool {
        enters_value(&self.old_step.action)
    }

    /// Returns the old element and the new one, if both steps have one.
    pub fn elements(&self) -> Option<(&'a Element, &'a Element)> {
        Some((self.old.element()?, self.observed.element.as_ref()?))
    }

    /// Returns the page on which the step found its element.
    pub fn page_before(&self) -> Option<&'a PageSnapshot> {
        self.observed.surroundings.snapshot.as_deref()
    }

    /// Returns what the added step just before this one pressed, unless it only closed a banner or
    /// led to the old step's own page.
    pub fn opener(&self) -> Option<&'a Element> {
        let position = self.position.checked_sub(1)?;
        let previous = &self.judge.steps[position];
        let observed = &self.judge.observed[position];

        let opens = previous.serves.is_none() && !previous.step().optional;
        let leads_to_old_page =
            observed.destination.is_some() && self.observed.page == self.old.observation.page;
        if !opens || leads_to_old_page {
            return None;
        }
        observed.element.as_ref()
    }

    pub fn is_same_control(&self) -> bool {
        let found = self
            .observed
            .element
            .as_ref()
            .map(|element| (element, self.page_before()));
        is_same_control(self.step.step(), found, &self.context)
    }

    /// Returns the observations of this step and of all that have followed it.
    pub fn since(&self) -> &'a [StepObservation] {
        &self.judge.observed[self.position..]
    }

    /// Returns the requests that this step and those after it have caused.
    pub fn sent(&self) -> Vec<&'a Signature> {
        caused_requests(self.since())
    }

    /// Returns the addresses to which this step and those after it have led.
    pub fn destinations(&self) -> impl Iterator<Item = &'a Signature> {
        self.since()
            .iter()
            .filter_map(|observed| observed.destination.as_ref())
    }

    pub fn old_requests(&self) -> Vec<&'a Signature> {
        self.judge.baseline.own_requests(self.origin)
    }

    pub fn old_writes(&self) -> Vec<&'a Signature> {
        let mut requests = self.old_requests();
        requests.retain(|request| request.may_write);
        requests
    }

    pub fn has_lost_write(&self) -> bool {
        !self.old_writes().is_empty() && !self.sent().iter().any(|sent| sent.may_write)
    }

    /// Returns whether the old step sent a request or led to another address.
    pub fn old_step_reached_site(&self) -> bool {
        !self.old_requests().is_empty() || self.old.observation.destination.is_some()
    }

    pub fn has_reached_site(&self) -> bool {
        !self.sent().is_empty() || self.destinations().next().is_some()
    }

    pub fn comparer(&self) -> Comparer<'static> {
        let element = self.observed.element.as_ref();
        Comparer {
            tolerance: self.context.tolerance(element, self.page_before()),
            ..Comparer::default()
        }
    }

    pub fn pages(&self) -> PageComparer<'a> {
        PageComparer {
            run_id: &self.judge.scope.run_id,
        }
    }

    /// Returns what the old step changed in its page.
    pub fn old_change(&self) -> Option<PageChange> {
        Some(
            self.pages()
                .change(self.old.page_before()?, self.old.page_after.as_deref()?),
        )
    }

    /// Returns what has changed in the page since this step began.
    pub fn new_change(&self) -> Option<PageChange> {
        Some(self.pages().change(self.page_before()?, self.judge.page?))
    }

    /// Returns the recording of the next old step of the candidate.
    pub fn next_recorded(&self) -> Option<&'a RecordedStep> {
        let mut later = self.judge.steps[self.position + 1..].iter();
        let next =
            later.find(|step| step.origin.is_some() && step.is_cleanup == self.step.is_cleanup)?;
        self.judge.baseline.step(next.origin)
    }
}

pub fn enters_value(action: &Action) -> bool {
    action.value().is_some()
        || matches!(action, Action::Point(Gesture::Check | Gesture::Uncheck, _))
}

/// Returns the requests that the actions of some steps have caused, apart from telemetry.
pub fn caused_requests(observed: &[StepObservation]) -> Vec<&Signature> {
    observed
        .iter()
        .flat_map(|observation| &observation.signatures)
        .filter(|sent| !sent.is_background && !is_heartbeat(sent) && !is_telemetry(sent))
        .collect()
}
