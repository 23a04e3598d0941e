//! Takes steps with the route runner, under the action policy, and records those that work.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::error::{ToolError, ToolResult};
use super::pointers::stabilize_pointers;
use super::read_check::check_read;
use super::session::BrowserSession;
use super::truncate::truncate;
use crate::agent::approval::Risk;
use crate::agent::assignment::Purpose;
use crate::agent::attempt::Ending;
use crate::agent::policy::Intent;
use crate::agent::recorded_steps::RecordedStep;
use crate::browser::Element;
use crate::diagnostic::counted;
use crate::locator::syntax::TextMatcher;
use crate::outcome::Cause;
use crate::runner::{Execution, Fault, StepObservation, StepOptions, StepOutcome, StepPlace};
use crate::skills::{Action, Gesture, Irreversible, PlannedStep, Step};
use crate::template::{Bindings, Template, escape};

/// Stops a step that turns out to be irreversible, before it is taken without that mark.
#[derive(Debug, thiserror::Error)]
#[error("the step is irreversible")]
struct NotMarkedIrreversible;

/// How long a model's step waits for its element. The model has just seen the page, so an element
/// that is not there is not worth the step's whole timeout.
const MODEL_STEP_TIMEOUT: Duration = Duration::from_millis(1500);

/// How much of an output's value the model is shown.
const MAX_VALUE_CHARS: usize = 600;

/// The roles of the controls on which a click sets an option.
const CHOICE_ROLES: [&str; 6] = [
    "checkbox",
    "radio",
    "switch",
    "option",
    "menuitemcheckbox",
    "menuitemradio",
];

/// Where a step came from.
#[derive(Clone, Copy)]
pub enum StepSource<'a> {
    /// The model chose the step. If the step sends a form, this has the form's button.
    Model { submit_button: Option<&'a Element> },

    /// The step is the one at this index in the old route.
    OldRoute(usize),

    /// The step is from a route that is used, or it opens the site's front page.
    Trusted,
}

impl<'a> StepSource<'a> {
    fn is_model(self) -> bool {
        matches!(self, Self::Model { .. })
    }

    fn old_index(self) -> Option<usize> {
        match self {
            Self::OldRoute(index) => Some(index),
            _ => None,
        }
    }

    fn submit_button(self) -> Option<&'a Element> {
        match self {
            Self::Model { submit_button } => submit_button,
            _ => None,
        }
    }
}

/// Takes the steps of one attempt, and keeps their record.
pub struct StepExecutor {
    /// The steps that have worked.
    pub steps: Vec<RecordedStep>,

    /// The index of the first old step that has not been taken.
    pub next_old_step: usize,

    /// How many steps were taken before the model was asked, if the attempt began at a break.
    pub steps_of_head_start: Option<usize>,

    /// A `wait` for something that appeared while the doer paused. It is recorded before the next
    /// step, unless that step waits by itself.
    pub pending_wait: Option<Step>,

    /// Whether the contract was judged, and held, before an irreversible step.
    pub judged_before_commit: bool,
}

/// What the policy last decided about a step.
#[derive(Clone, Copy, Default)]
struct PolicyDecision {
    irreversible: bool,
    stands_in_for: Option<usize>,
}

/// A step that the runner has dealt with.
struct TakenStep {
    taken: StepOutcome,

    /// The index of the old step that it stands in for.
    stands_in_for: Option<usize>,
}

impl StepExecutor {
    pub fn starting_at(next_old_step: usize) -> Self {
        Self {
            steps: Vec::new(),
            next_old_step,
            steps_of_head_start: None,
            pending_wait: None,
            judged_before_commit: false,
        }
    }

    /// Prepares a model's step for the runner.
    ///
    /// While a broken route is being worked on, the step gets the bindings of the next old step.
    /// That matters if the route broke inside a `use`.
    pub fn plan(&self, session: &BrowserSession, step: Step) -> PlannedStep {
        match self.step_being_replaced(session) {
            Some(old) => PlannedStep {
                step,
                dependent_steps: 0,
                condition: None,
                branch: None,
                ..old.clone()
            },
            None => PlannedStep::without_file(
                step,
                self.steps.len() + 1,
                &session.execution.skill.files,
            ),
        }
    }

    /// Returns the bindings that [`Self::plan`] would give the next step.
    pub fn bindings(&self, session: &BrowserSession) -> Option<Arc<Bindings>> {
        self.step_being_replaced(session)?.bindings.clone()
    }

    /// Returns the next step of the old route, if the doer is working on a broken one.
    fn step_being_replaced<'a>(&self, session: &'a BrowserSession) -> Option<&'a PlannedStep> {
        match session.assignment.purpose {
            Purpose::Repair | Purpose::Fallback => {
                session.execution.skill.steps.get(self.next_old_step)
            }
            _ => None,
        }
    }

    /// Returns the last recorded step that acted on a page, and did not only wait or read.
    pub fn last_acting_step(&self) -> Option<&RecordedStep> {
        self.steps
            .iter()
            .rfind(|recorded| recorded.step.action.interacts())
    }

    /// Takes a step, records it if it works, and returns its description for the model.
    pub async fn take(
        &mut self,
        session: &mut BrowserSession<'_, '_>,
        mut planned: PlannedStep,
        source: StepSource<'_>,
    ) -> ToolResult {
        // A site that has turned us away is not sent a secret.
        session
            .execution
            .scope
            .bindings
            .clone_from(&planned.bindings);
        if types_secret(session.execution, &planned.step) {
            session.ensure_not_turned_away().await?;
        }
        if source.is_model() && planned.step.action.interacts() {
            require_step_approval(session, &planned.step, source).await?;
        }

        let page = session.execution.relative_url();
        let page_hash = session.view.page_hash;
        let outputs_before = session.execution.scope.outputs.clone();
        let performed = self.perform(session, &mut planned, source).await;

        // An error from this is returned last, so that a step that worked is still recorded.
        let refreshed = session.refresh_view().await;

        self.ensure_no_request_was_blocked(session, &planned.step)
            .await?;
        let outcome = match performed {
            Ok(outcome) => outcome,
            Err(fault) => {
                if matches!(fault, Fault::Missing)
                    && let Some(name) = quoted_name(&planned.step)
                    && session.assignment.texts.quotes(&name)
                {
                    session.missed_names.insert(name);
                }
                return Err(explain_fault(session, fault, &planned, source).await);
            }
        };

        let mut step = planned.step;
        if source.is_model() {
            stabilize_pointers(session, &mut step);
        }
        let observation = session
            .execution
            .recording()
            .steps
            .pop()
            .unwrap_or_default();
        if source.is_model()
            && let Action::Read(read) = &step.action
            && let Some(value) = &observation.value
            && let Err(refusal) = check_read(read, value)
        {
            session.execution.forget_last_step();
            session.execution.scope.outputs = outputs_before;
            return Err(refusal.into());
        }

        let navigated = observation.status.is_some();
        self.record(RecordedStep {
            step: step.clone(),
            origin: source.old_index(),
            stands_in_for: outcome.stands_in_for,
            page,
            page_hash,
            element: observation.element.as_ref().map(identity_of),
            is_choice: is_choice(&step, observation.element.as_ref()),
            navigated,
            wrote: observation.writes().next().is_some(),
        });

        if outcome.taken == StepOutcome::Previewed {
            return Err(ToolError::End(Ending::Previewed(step.to_string())));
        }
        if navigated && session.execution.shows_challenge().await {
            session.ensure_not_turned_away().await?;
        }
        refreshed?;
        Ok(describe_taken(session.execution, &step, outcome.taken))
    }

    /// Runs a step under the policy, and marks it irreversible if the policy says that it is.
    ///
    /// The runner may be called up to three times: to find out that the step is irreversible, to
    /// preview it, and to commit it.
    async fn perform(
        &mut self,
        session: &mut BrowserSession<'_, '_>,
        planned: &mut PlannedStep,
        source: StepSource<'_>,
    ) -> Result<TakenStep, Fault> {
        let assignment = session.assignment;
        let execution = &mut *session.execution;
        let contract = execution.skill.contract();
        let next_old_step = self.next_old_step;
        let types_secret = types_secret(execution, &planned.step);

        // The site is locked for one step at a time, so a slow model never keeps a check waiting.
        let _site_lock = if assignment.is_recorded() {
            Some(
                execution
                    .run_context
                    .lock_site(&execution.site, contract.timeout().0)
                    .await?,
            )
        } else {
            None
        };

        if let Some(origin) = source.old_index() {
            let is_changed = false;
            execution
                .reach(planned, StepPlace::Old { origin, is_changed })
                .await?;
        }

        let signatures = execution.signature_builder(&planned.step);
        let last_decision = Mutex::new(PolicyDecision::default());
        let supervisor = |step: &Step, observation: &StepObservation| {
            let authorization = assignment.policy.authorize(&Intent {
                step,
                element: observation.element.as_ref(),
                signatures: &signatures,
                submit_button: source.submit_button(),
                origin: source.old_index(),
                is_from_route: !source.is_model(),
                next_old_step,
                types_secret,
            })?;
            *last_decision.lock() = PolicyDecision {
                irreversible: authorization.irreversible,
                stands_in_for: authorization.stands_in_for,
            };

            // The loop below marks the step, and tries it again.
            if authorization.irreversible && !step.irreversible {
                return Err(NotMarkedIrreversible.into());
            }
            Ok(Some(authorization.gate))
        };

        let is_meant_to_wait = matches!(planned.step.action, Action::Wait { .. } | Action::Read(_));
        let fails_fast = source.is_model() && !is_meant_to_wait;
        let mut options = StepOptions {
            commit: false,
            idle_timeout: fails_fast.then_some(MODEL_STEP_TIMEOUT),
            supervisor: Some(&supervisor),
            takes_picture: false,
        };

        loop {
            let result = execution.take_step(planned, options).await;
            let decision = *last_decision.lock();
            match result {
                Err(Fault::Forbidden(_)) if decision.irreversible && !planned.step.irreversible => {
                    planned.step.irreversible = true;
                }
                Ok(StepOutcome::Previewed) if assignment.commit => {
                    // As in a route, a `preview` contract must hold before anything irreversible
                    // is sent.
                    if contract.irreversible == Irreversible::Preview && !self.judged_before_commit
                    {
                        execution.judge(assignment.case, None).await?;
                        self.judged_before_commit = true;
                    }
                    options.commit = true;
                }
                Ok(taken) => {
                    return Ok(TakenStep {
                        taken,
                        stands_in_for: decision.stands_in_for,
                    });
                }
                Err(fault) => return Err(fault),
            }
        }
    }

    async fn ensure_no_request_was_blocked(
        &self,
        session: &BrowserSession<'_, '_>,
        step: &Step,
    ) -> ToolResult<()> {
        // A request may come late, during a `wait` or a `read`. The last step that acted caused it.
        let cause = match self.last_acting_step() {
            Some(earlier) if !step.action.interacts() => &earlier.step,
            _ => step,
        };
        match session
            .assignment
            .policy
            .explain_blocked_request(cause)
            .await?
        {
            Some(explanation) => Err(ToolError::failed(explanation)),
            None => Ok(()),
        }
    }

    /// Records a step, after the pending `wait` if it needs one.
    fn record(&mut self, recorded: RecordedStep) {
        let action = &recorded.step.action;
        let waits_by_itself = action.target().is_some() && !matches!(action, Action::Read(_));

        // The pending `wait` is used up either way.
        if let Some(wait) = self.pending_wait.take()
            && !waits_by_itself
        {
            self.steps.push(RecordedStep {
                page: recorded.page.clone(),
                page_hash: recorded.page_hash,
                ..RecordedStep::from(wait)
            });
        }

        // A new step that stands in for an old one moves the old route past it.
        if recorded.origin.is_none()
            && let Some(replaced) = recorded.stands_in_for
        {
            self.next_old_step = self.next_old_step.max(replaced + 1);
        }
        self.steps.push(recorded);
    }
}

fn quoted_name(step: &Step) -> Option<String> {
    let element = step.action.target()?.last();
    match &element.name {
        Some(TextMatcher::Quoted(name)) if name.is_literal() && !element.is_selector() => {
            Some(name.with_placeholder(""))
        }
        _ => None,
    }
}

fn identity_of(element: &Element) -> String {
    format!("{} {} {}", element.path, element.role, element.name)
}

/// Returns whether a step sets a value or an option.
fn is_choice(step: &Step, element: Option<&Element>) -> bool {
    match &step.action {
        Action::Point(Gesture::Click, _) => {
            element.is_some_and(|element| CHOICE_ROLES.contains(&element.role.as_str()))
        }
        Action::Point(Gesture::Check | Gesture::Uncheck, _) | Action::Eval { .. } => true,
        action => action.value().is_some(),
    }
}

fn types_secret(execution: &Execution, step: &Step) -> bool {
    step.action
        .value()
        .is_some_and(|value| execution.scope.holds_secret(value))
}

/// Asks the user about a model's step, if the approval mode calls for it.
async fn require_step_approval(
    session: &BrowserSession<'_, '_>,
    step: &Step,
    source: StepSource<'_>,
) -> ToolResult<()> {
    let url = match &step.action {
        Action::Open(url) => Some(url),
        Action::Request(request) => Some(&request.url),
        _ => None,
    };
    let is_risky = url.is_some()
        || source.submit_button().is_some()
        || step.irreversible
        || step.action.value().is_some();
    let risk = if is_risky { Risk::High } else { Risk::Low };

    let host = url
        .and_then(|url| host_of(session.execution, url))
        .unwrap_or_else(|| session.host());
    session
        .require_approval(&step.describe(), &host, risk)
        .await
}

/// Returns the host that a step's URL leads to.
fn host_of(execution: &Execution, url: &Template) -> Option<String> {
    let rendered = execution.scope.render(url, escape::url).ok()?;
    let resolved = execution.site.resolve(&rendered).ok()?;
    resolved.host_str().map(String::from)
}

/// Decides whether the model may go on after a failed step, and what it is told.
///
/// A bot wall or a refused sign-in ends the attempt. So does an outage, unless the model chose the
/// step and can choose another.
async fn explain_fault(
    session: &BrowserSession<'_, '_>,
    fault: Fault,
    planned: &PlannedStep,
    source: StepSource<'_>,
) -> ToolError {
    if matches!(fault, Fault::Config(_) | Fault::Forbidden(_)) {
        return fault.into();
    }

    let failure = session.execution.diagnose(&fault, Some(planned)).await;
    match failure.cause {
        Cause::Drift if matches!(fault, Fault::BadResponse) => ToolError::failed(failure.message),
        Cause::Drift => fault.into(),
        Cause::SiteDown if source.is_model() => ToolError::failed(failure.message),
        cause => ToolError::halted(fault, cause, failure.message),
    }
}

/// Describes a step that worked, with the values that it read.
fn describe_taken(execution: &Execution, step: &Step, taken: StepOutcome) -> String {
    let mut description = step.describe();
    if taken == StepOutcome::Skipped {
        description += " (skipped)";
    }

    for name in step.action.outputs() {
        if let Some(value) = execution.scope.outputs.get(name) {
            let shown = truncate(&value.to_string(), MAX_VALUE_CHARS);
            description += &match value.as_array() {
                Some(items) => format!("\n{name} ({}) = {shown}", counted(items.len(), "item")),
                None => format!("\n{name} = {shown}"),
            };
        }
    }
    description
}
