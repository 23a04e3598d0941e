//! Watches a test that runs as it is written. It never changes what a call does.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use crate::browser::{ContextOptions, ElementHandle, LoadState};
use crate::clock;
use crate::outcome::Cause;
use crate::playwright::{
    Call, CallKind, Command, Connection, Position, RecordedCall, SourceFiles, TestMessage,
    translate,
};
use crate::runner::baseline::{CaseRecording, StepObservation};
use crate::runner::evidence::PageFileNames;
use crate::runner::execution::Execution;
use crate::runner::fault::Fault;
use crate::runner::steps::context::only_match;
use crate::runner::steps::options::{StepOptions, StepOutcome};
use crate::runner::test_calls::{
    join_browser, perform, read_value, remember_password, set_variables,
};
use crate::runner::test_connection::{TestConnection, if_any_is_visible};
use crate::runner::triage::diagnosis::find_cause;
use crate::skills::{Action, PlannedStep};

/// A test with more calls gets no baseline.
const MAX_CALLS: usize = 2000;

/// How often an element is looked for again if the page replaces it while it is described.
const MAX_LOOKS: usize = 3;

/// What the page showed when a test failed.
pub struct SeenFailure {
    pub cause: Cause,

    /// What explains the failure, if that is not the failed call itself.
    pub explanation: Option<String>,

    /// What was wrong with the element of the call that failed, if its runner does not say.
    pub label: Option<String>,

    /// The call that failed, if one did.
    pub position: Option<Position>,

    /// The number of its step.
    pub step: Option<usize>,

    pub controls: Vec<String>,
    pub cookies: Vec<String>,
}

/// The latest call, if it has failed.
struct FailedCall {
    call: Box<Call>,
    recorded: RecordedCall,
    planned: PlannedStep,
    error: String,
}

pub struct Watcher<'a> {
    pub execution: Execution<'a>,
    pub failure: Option<SeenFailure>,

    /// The time that was spent on our side.
    pub lost_time: Duration,

    files: SourceFiles,

    /// Whether a baseline is wanted, and nothing has made it incomplete.
    is_recording: bool,

    /// Whether the test's browser cannot be joined.
    is_shut_out: bool,

    calls: Vec<RecordedCall>,
    failed_call: Option<FailedCall>,

    /// The last action and the index of its observation, until the page shows what it led to.
    unfinished_action: Option<(PlannedStep, usize)>,

    /// The time that the test's own waiting has taken during the current call.
    own_time: Duration,
}

impl<'a> Watcher<'a> {
    pub fn new(execution: Execution<'a>, files: SourceFiles, is_recording: bool) -> Self {
        Self {
            execution,
            failure: None,
            lost_time: Duration::ZERO,
            files,
            is_recording,
            is_shut_out: false,
            calls: Vec::new(),
            failed_call: None,
            unfinished_action: None,
            own_time: Duration::ZERO,
        }
    }

    /// Follows a test until it has failed or gone. After that, its calls are let through.
    pub async fn watch(&mut self, connection: Connection) {
        let test = Arc::new(TestConnection::new(connection));
        self.execution.client.test = Some(Arc::clone(&test));

        let mut resumed_at = Instant::now();
        while self.failure.is_none()
            && let Some(message) = test.next_message().await
        {
            let held_at = Instant::now();
            self.own_time = Duration::ZERO;
            let is_waiting = match message {
                TestMessage::Call(call) => self.on_call(&test, call, held_at - resumed_at).await,
                TestMessage::Closing { has_failed, .. } => {
                    self.on_closing(&test, has_failed).await;
                    true
                }
                TestMessage::Done(_) => false,
            };

            let lost = held_at.elapsed().saturating_sub(self.own_time);
            self.lost_time += lost;
            if is_waiting {
                let lost_ms = clock::millis(lost);
                test.release(&Command::Resume { lost_ms }).await;
            }
            resumed_at = Instant::now();
        }
        self.execution.client.test = None;
    }

    /// Returns the baseline of a test that has passed. It has no calls if it is incomplete.
    pub fn recording(&self) -> CaseRecording {
        if !self.is_recording {
            return CaseRecording::default();
        }
        CaseRecording {
            calls: self.calls.clone(),
            ..self.execution.recording()
        }
    }

    /// Has a call made. Returns whether the test still waits at it, and has not run out of time.
    async fn on_call(&mut self, test: &TestConnection, call: Box<Call>, gap: Duration) -> bool {
        let mut recorded = translate(&call, &mut self.files);
        recorded.gap_ms = clock::millis(gap);
        self.join_browser(&call).await;

        let index = self.calls.len();
        let number = self.execution.step_runner().log.observations.len() + 1;
        let planned = recorded.to_planned(index, number, &self.execution.skill.files);
        set_variables(&mut self.execution.scope, index, &recorded);
        self.execution.scope.bindings.clone_from(&planned.bindings);

        let started = Instant::now();
        let mut observation = StepObservation {
            step: planned.step.describe(),
            ..StepObservation::default()
        };
        let made = if recorded.acts() {
            self.act(test, &call, &planned, &mut observation).await
        } else {
            self.look(test, &call, &recorded, &planned, &mut observation)
                .await
        };
        observation.duration_ms = clock::millis(started.elapsed());

        let is_waiting = !matches!(made, Err(None));
        self.failed_call = None;
        match made {
            Ok(is_step) => {
                recorded.is_step = is_step;
                if is_step {
                    self.add_step(planned, observation);
                }
            }
            Err(error) => {
                self.failed_call = Some(FailedCall {
                    call,
                    recorded: recorded.clone(),
                    planned,
                    error: error.unwrap_or_default(),
                });
            }
        }

        self.is_recording &= self.calls.len() < MAX_CALLS;
        if self.calls.len() < MAX_CALLS {
            self.calls.push(recorded);
        }
        is_waiting
    }

    async fn join_browser(&mut self, call: &Call) {
        if !self.is_shut_out
            && let Err(error) =
                join_browser(&mut self.execution.client, call, ContextOptions::default()).await
        {
            tracing::debug!("the test's browser cannot be joined: {error}");
            self.is_shut_out = true;
            self.is_recording = false;
            self.execution.client.page = None;
        }
    }

    /// Makes an action, and returns that it is a step. The error is the call's own, or `None` if
    /// the test has ended meanwhile.
    async fn act(
        &mut self,
        test: &TestConnection,
        call: &Call,
        planned: &PlannedStep,
        observation: &mut StepObservation,
    ) -> Result<bool, Option<String>> {
        // As in a route, an action begins only once its element is there. Until then, the traffic
        // is the previous action's.
        let has_element = planned.step.action.target().is_some() && !self.is_shut_out;
        if has_element {
            let started = Instant::now();
            let waited = test.ask(&Command::Wait).await;
            self.own_time += started.elapsed();
            observation.wait_ms = clock::millis(started.elapsed());
            waited
                .map_err(|_| None)?
                .error
                .map_or(Ok(()), |error| Err(Some(error)))?;
        }

        self.finish_action().await;
        observation.page = self.execution.client.relative_url();
        let enters_text = matches!(planned.step.action, Action::Fill(..));
        let mut element = None;
        if has_element && (self.is_recording || enters_text) {
            element = self
                .observe(test, planned, observation, Visibility::Any)
                .await
                .pop();
        }
        if enters_text && let Some(field) = &observation.element {
            remember_password(call, field);
        }

        let mut runner = self.execution.step_runner();
        let mut context = runner.context(planned, StepOptions::default(), observation);
        if let Some(field) = &element {
            // A field that has just been replaced is masked by its value alone.
            let _ = context.protect_secret(field).await;
        }
        context.begin_action(None).await.map_err(|_| None)?;

        let made = self.perform(test, call).await;
        if let Some(page) = &self.execution.client.page {
            page.end_action();
        }
        made.map(|()| true)
    }

    /// Makes a call that only looks, and returns whether it is a step.
    async fn look(
        &mut self,
        test: &TestConnection,
        call: &Call,
        recorded: &RecordedCall,
        planned: &PlannedStep,
        observation: &mut StepObservation,
    ) -> Result<bool, Option<String>> {
        let started = Instant::now();
        self.perform(test, call).await?;
        observation.wait_ms = clock::millis(started.elapsed());
        observation.page = self.execution.client.relative_url();
        if !recorded.may_be_step() || !self.is_recording {
            return Ok(recorded.may_be_step());
        }

        self.finish_action().await;
        let handles = self
            .observe(test, planned, observation, Visibility::Visible)
            .await;
        if let Action::Read(read) = &planned.step.action {
            observation.value = read_value(&handles, read).await.ok().flatten();
        }
        Ok(!handles.is_empty())
    }

    async fn perform(&mut self, test: &TestConnection, call: &Call) -> Result<(), Option<String>> {
        let started = Instant::now();
        let done = perform(&mut self.execution.client, test, call, None, None).await;
        self.own_time += started.elapsed();
        done.map_err(|_| None)?
            .error
            .map_or(Ok(()), |error| Err(Some(error)))
    }

    /// Describes the first element of the call's locator, and returns those that the step uses.
    async fn observe(
        &mut self,
        test: &TestConnection,
        planned: &PlannedStep,
        observation: &mut StepObservation,
        visibility: Visibility,
    ) -> Vec<ElementHandle> {
        let reads_all = matches!(&planned.step.action, Action::Read(read) if read.all);
        let mut runner = self.execution.step_runner();
        let mut context = runner.context(planned, StepOptions::default(), observation);

        for _ in 0..MAX_LOOKS {
            let Ok(page) = context.page() else { break };
            let Ok(mut matches) = test.find(page, None).await else {
                continue;
            };
            if !reads_all {
                matches.truncate(1);
            }

            let handles = match visibility {
                Visibility::Visible => if_any_is_visible(matches),
                Visibility::Any => matches.into_iter().map(|element| element.handle).collect(),
            };
            let Some(first) = handles.first() else { break };
            if context.observe(first).await.is_ok() {
                return handles;
            }
        }
        Vec::new()
    }

    fn add_step(&mut self, planned: PlannedStep, observation: StepObservation) {
        let log = self.execution.step_runner().log;
        let action_index = observation.action.map(|_| log.observations.len());
        log.begin_step(&planned);
        log.end_step(&planned, StepOutcome::Done, observation);

        if let Some(index) = action_index
            && !matches!(planned.step.action, Action::Request(_))
        {
            self.unfinished_action = Some((planned, index));
        }
    }

    /// Notes what the last action has led to. The test is not held until then, as that would
    /// change what it sees.
    async fn finish_action(&mut self) {
        let Some((planned, index)) = self.unfinished_action.take() else {
            return;
        };
        let runner = self.execution.step_runner();
        let page = runner.client.page.as_ref();
        if page.is_none_or(|page| page.load_state() == LoadState::Leaving) {
            return;
        }

        let action = &planned.step.action;
        let mut observation = runner.log.observations[index].clone();
        let mut scope = runner.scope.clone();
        scope.bindings.clone_from(&planned.bindings);

        // There is a page, so this cannot fail.
        let _ = runner
            .observe_resulting_page(action, &mut observation)
            .await;
        runner
            .sign_in
            .follow(action, &observation, runner.client, &scope)
            .await;
        runner.log.observations[index] = observation;
    }

    async fn on_closing(&mut self, test: &TestConnection, has_failed: bool) {
        self.finish_action().await;
        if has_failed {
            self.failure = Some(self.examine_failure(test).await);
        } else if self.is_recording {
            self.execution.record_final_page().await;
        }
    }

    async fn examine_failure(&mut self, test: &TestConnection) -> SeenFailure {
        let failed = self.failed_call.take();
        let fault = match &failed {
            Some(failed) => self.fault_of(test, failed).await,
            None => unmet(),
        };

        let planned = failed.as_ref().map(|failed| &failed.planned);
        let (finding, controls) =
            find_cause(&self.execution.failure_context(), &fault, planned).await;
        let cookies = self.execution.credentials_in_cookies().await;

        let mut runner = self.execution.step_runner();
        runner
            .save_failed_page(&fault, PageFileNames::FAILURE)
            .await;
        if let Some(planned) = planned {
            runner.log.begin_step(planned);
        }

        let target = planned.and_then(|planned| planned.step.action.target());
        let label = match (target, &fault) {
            (Some(target), Fault::Missing | Fault::Ambiguous { .. }) => Some(format!(
                "{target} {fault} on {}",
                runner.client.relative_url()
            )),
            _ => None,
        };
        SeenFailure {
            cause: finding.cause,
            explanation: finding.explanation,
            label,
            step: planned.map(|planned| planned.number),
            position: failed.and_then(|failed| failed.call.position),
            controls,
            cookies,
        }
    }

    async fn fault_of(&self, test: &TestConnection, failed: &FailedCall) -> Fault {
        let recorded = &failed.recorded;
        let ineffective = || Fault::Ineffective(failed.error.clone());
        if recorded.target.is_none() {
            let loads = matches!(
                failed.planned.step.action,
                Action::Open(_) | Action::Go(_) | Action::Request(_)
            );
            return if loads { Fault::Loading } else { ineffective() };
        }
        let Some(page) = &self.execution.client.page else {
            return ineffective();
        };
        if page.load_state() == LoadState::Leaving {
            return Fault::Loading;
        }

        let matches = match test.find(page, None).await {
            Ok(matches) => if_any_is_visible(matches),
            Err(Fault::Hung) => return Fault::Hung,
            Err(_) => Vec::new(),
        };
        let takes_several =
            recorded.takes_selector || matches!(recorded.kind, CallKind::Read { all: true, .. });
        match only_match(matches).await {
            _ if recorded.kind == CallKind::Absence => unmet(),
            Err(Fault::Missing) => Fault::Missing,
            Err(ambiguous @ Fault::Ambiguous { .. })
                if !takes_several && !recorded.is_assertion() =>
            {
                ambiguous
            }
            _ if recorded.is_assertion() => unmet(),
            _ => ineffective(),
        }
    }
}

/// Which of a locator's matches count.
#[derive(Clone, Copy)]
enum Visibility {
    Any,
    Visible,
}

/// The runner has the words for an assertion that does not hold.
fn unmet() -> Fault {
    Fault::Unmet {
        message: String::new(),
        span: 0..0,
    }
}
