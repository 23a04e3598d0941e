//! Moves a test on from call to call, as a trial takes its steps.
//!
//! In a search, the old source runs, and a candidate's changes are made in its place. In a proof, the
//! edited source runs, and nothing is substituted.

use std::sync::Arc;
use std::time::Duration;

use super::process::{Ending, TrialProcess};
use super::script::{Recognition, Script};
use crate::browser::{ContextOptions, DialogAnswer, Gate};
use crate::diagnostic::quoted;
use crate::outcome::Cause;
use crate::playwright::{Call, Command, RecordedCall, TestMessage, translate};
use crate::runner::fault::Fault;
use crate::runner::run_context::RunContext;
use crate::runner::site_client::SiteClient;
use crate::runner::test_calls::{join_browser, perform, set_variables};
use crate::runner::test_connection::TestConnection;
use crate::skills::{PlannedStep, Skill, Step};
use crate::template::Scope;

/// A test gets this many times what it took by itself in the baseline, on top of a step's timeout.
const USUAL_GAPS: u32 = 3;

/// How long a test that is stopped gets for its teardown.
const TEARDOWN_TIMEOUT: Duration = Duration::from_secs(30);

/// Where a step stands among a test's own calls.
#[derive(Clone, Copy)]
pub enum StepPlace {
    /// It is the old step `origin`, or has replaced it.
    Old { origin: usize, is_changed: bool },

    /// It is added just before the old step with this origin.
    Before(usize),

    /// It is added just after the step before it.
    AfterPrevious,
}

/// How a step is to be taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    /// The test makes the call at which it waits.
    OwnCall,

    /// The test makes that call with the step's target.
    OtherLocator,

    /// The step is taken in place of that call.
    Substitute,

    /// The step is taken while the test waits.
    Extra,

    /// The test does not make this step's call in this run.
    Absent,
}

/// The parts of an execution that a test's trial works on.
pub struct TrialParts<'a> {
    pub run_context: &'a RunContext,
    pub skill: &'a Skill,
    pub client: &'a mut SiteClient,
    pub scope: &'a mut Scope,
}

/// A call at which the test waits.
pub struct HeldCall {
    pub call: Box<Call>,
    pub recorded: RecordedCall,
    state: CallState,

    /// The index in the baseline of the step that it has been taken for.
    index: Option<usize>,
}

enum CallState {
    Waiting,
    Done,

    /// It is a step, and has found its element with another value or state.
    Unmet(String),
}

/// Where the test is.
#[derive(Default)]
enum Stop {
    /// It runs by itself, or has not started.
    #[default]
    Running,

    AtCall(Box<HeldCall>),

    /// It has failed between two calls, for this reason, and its page is still open.
    Failed(String),

    Ended(Ending),
}

/// A test in a trial.
pub struct TestTrial {
    script: Script,
    process: Option<TrialProcess>,
    stop: Stop,
    is_edited: bool,
    keeps_large_responses: bool,

    /// The step that the test has been moved to, and how to take it.
    prepared: Option<(Step, Task)>,

    /// The gate for a call that acts, and is none of the candidate's steps.
    pub gate_for_unknown_calls: Option<Gate>,
}

impl TestTrial {
    /// Creates a trial, and gives `scope` the values that the test's variables last had.
    pub fn new(calls: &[RecordedCall], scope: &mut Scope, keeps_large_responses: bool) -> Self {
        for (index, call) in calls.iter().enumerate() {
            set_variables(scope, index, call);
        }
        Self {
            script: Script::new(calls),
            process: None,
            stop: Stop::Running,
            is_edited: false,
            keeps_large_responses,
            prepared: None,
            gate_for_unknown_calls: None,
        }
    }

    /// Lets the test run until `planned` is due. The first step starts the test.
    pub async fn reach(
        &mut self,
        parts: &mut TrialParts<'_>,
        planned: &PlannedStep,
        place: StepPlace,
    ) -> Result<(), Fault> {
        if self.process.is_none() {
            let changes = &planned.owner.code_changes;
            self.is_edited = !changes.is_empty();
            self.process = Some(
                TrialProcess::start(parts.run_context, parts.skill, parts.scope, changes).await?,
            );
        }

        self.prepared = None;
        let task = match place {
            StepPlace::Old { origin, is_changed } => {
                self.reach_old_step(parts, planned, origin, is_changed)
                    .await?
            }
            // An optional step is written as a handler, which Playwright calls by itself.
            _ if self.is_edited && planned.step.optional => Task::Absent,
            _ if self.is_edited => {
                self.run_to(parts, None, true).await?;
                Task::OwnCall
            }
            StepPlace::Before(origin) => {
                self.run_to(parts, self.script.index_of(origin), false)
                    .await?;
                Task::Extra
            }
            StepPlace::AfterPrevious => Task::Extra,
        };
        self.prepared = Some((planned.step.clone(), task));
        Ok(())
    }

    async fn reach_old_step(
        &mut self,
        parts: &mut TrialParts<'_>,
        planned: &PlannedStep,
        origin: usize,
        is_changed: bool,
    ) -> Result<Task, Fault> {
        let index = self.script.index_of(origin).ok_or(Fault::Missing)?;
        let is_held = self.held().is_some_and(|held| held.index == Some(index));
        if !is_held && !self.is_edited && self.script.has_passed(index) {
            // The candidate takes the steps in another order, and this call was left out.
            return Ok(Task::Extra);
        }
        if !is_held
            && !self
                .run_to(parts, Some(index), is_changed && self.is_edited)
                .await?
        {
            return if is_changed {
                Err(never_made())
            } else {
                Ok(Task::Absent)
            };
        }

        if let Stop::AtCall(held) = &mut self.stop {
            held.state = CallState::Waiting;
        }
        if !is_changed || self.is_edited {
            return Ok(Task::OwnCall);
        }

        let old = &parts.skill.steps[origin].step;
        let target = planned.step.action.target();
        let has_only_new_target = target
            .is_some_and(|target| old.with_target(target.clone()).action == planned.step.action);
        Ok(if has_only_new_target {
            Task::OtherLocator
        } else {
            Task::Substitute
        })
    }

    /// Lets the test run until it waits at the baseline's call `wanted`. With `is_new`, it is a call
    /// that an edit has written instead. Returns false if the test has gone past that place.
    async fn run_to(
        &mut self,
        parts: &mut TrialParts<'_>,
        wanted: Option<usize>,
        is_new: bool,
    ) -> Result<bool, Fault> {
        loop {
            self.wait_for_call(parts).await?;
            let Stop::AtCall(held) = &mut self.stop else {
                return if is_new { Err(never_made()) } else { Ok(false) };
            };

            let recognition = match held.index {
                Some(index) => Recognition::Step(index),
                None => self.script.recognise(&held.recorded),
            };
            let is_wanted = match wanted {
                _ if is_new => held.recorded.may_be_step() && self.script.is_new(&held.recorded),
                // Edited source may have the calls in another order.
                Some(wanted) if self.is_edited && !matches!(recognition, Recognition::Other(_)) => {
                    self.script.call(wanted).key == held.recorded.key
                }
                _ => wanted.is_some_and(|wanted| recognition == Recognition::Step(wanted)),
            };

            if is_wanted {
                held.index = wanted;
                if let Some(index) = wanted {
                    self.script.pass(index);
                    set_variables(parts.scope, index, &held.recorded);
                }
                return Ok(true);
            }
            match recognition {
                Recognition::Step(index) if wanted.is_none_or(|wanted| index > wanted) => {
                    return if is_new { Err(never_made()) } else { Ok(false) };
                }
                Recognition::Other(index) if wanted.is_none_or(|wanted| index > wanted) => {
                    self.pass_call(parts, Recognition::Unknown).await?;
                }
                _ => self.pass_call(parts, recognition).await?,
            }
        }
    }

    /// Deals with a call that is not the step which is due. An action that the candidate lacks is
    /// left out, and any other call is made as it is written.
    async fn pass_call(
        &mut self,
        parts: &mut TrialParts<'_>,
        recognition: Recognition,
    ) -> Result<(), Fault> {
        let test = self.connection()?;
        let Stop::AtCall(held) = &mut self.stop else {
            return Ok(());
        };
        let is_left_out =
            matches!(recognition, Recognition::Step(_)) && held.recorded.acts() && !self.is_edited;

        if !is_left_out {
            if held.recorded.acts() {
                use_gate(parts.client, self.gate_for_unknown_calls.clone());
            }
            let limit = Some(
                parts
                    .client
                    .step_timeout
                    .max(Duration::from_millis(held.recorded.timeout_ms.unwrap_or(0))),
            );
            let done = perform(parts.client, &test, &held.call, None, limit).await?;

            // The test may catch a failure that the baseline has too, or one that it has never had.
            let is_expected_to_hold = match recognition {
                Recognition::Step(_) => true,
                Recognition::Other(index) => !self.script.call(index).may_be_step(),
                Recognition::Unknown => false,
            };
            if is_expected_to_hold && let Some(error) = done.error {
                return Err(unmet(held.describe_failure(&error)));
            }
        }

        held.state = CallState::Done;
        if let Recognition::Step(index) | Recognition::Other(index) = recognition {
            self.script.pass(index);
        }
        Ok(())
    }

    /// Lets the test go on from a call that is done, until it waits at another or has ended.
    async fn wait_for_call(&mut self, parts: &mut TrialParts<'_>) -> Result<(), Fault> {
        loop {
            match &self.stop {
                Stop::AtCall(held) => match &held.state {
                    CallState::Waiting => return Ok(()),
                    CallState::Unmet(message) => return Err(unmet(message.clone())),
                    CallState::Done => self.resume().await?,
                },
                Stop::Ended(Ending::Passed(_)) => return Ok(()),
                Stop::Ended(Ending::NotRun(error)) => return Err(error.clone().into()),
                Stop::Failed(reason) | Stop::Ended(Ending::Failed(reason)) => {
                    return Err(unmet(reason.clone()));
                }
                Stop::Running => self.receive(parts).await?,
            }
        }
    }

    async fn resume(&mut self) -> Result<(), Fault> {
        self.stop = Stop::Running;
        self.connection()?
            .release(&Command::Resume { lost_ms: 0 })
            .await;
        Ok(())
    }

    async fn receive(&mut self, parts: &mut TrialParts<'_>) -> Result<(), Fault> {
        let process = self.process.as_mut().ok_or(Fault::Missing)?;

        // Starting and ending may include a web server and other tests.
        let is_between_calls = process.connection.is_some() && self.script.has_calls_ahead();
        let timeout = if is_between_calls {
            parts.client.step_timeout
                + USUAL_GAPS * Duration::from_millis(self.script.longest_gap_ms())
        } else {
            parts.skill.contract().timeout().0
        };
        let Ok(message) = tokio::time::timeout(timeout, process.next_message()).await else {
            return Err(unmet(
                "the test waits for something that does not come".to_owned(),
            ));
        };
        parts.client.test.clone_from(&process.connection);

        match message {
            Err(ending) => self.stop = Stop::Ended(ending),
            Ok(TestMessage::Closing {
                has_failed: true,
                error,
            }) => {
                let reason = error.and_then(|error| error.lines().into_iter().next());
                self.stop = Stop::Failed(format!("the test fails: {}", reason.unwrap_or_default()));
            }
            Ok(TestMessage::Closing { .. } | TestMessage::Done(_)) => self.resume().await?,
            Ok(TestMessage::Call(call)) => {
                let recorded = translate(&call, &mut process.files);
                let options = ContextOptions {
                    gated: true,
                    keeps_large_responses: self.keeps_large_responses,
                    ..ContextOptions::default()
                };
                let joined = join_browser(parts.client, &call, options).await;
                self.stop = Stop::AtCall(Box::new(HeldCall {
                    call,
                    recorded,
                    state: CallState::Waiting,
                    index: None,
                }));
                joined.map_err(|_| {
                    Fault::Internal(
                        Cause::Browser,
                        "the test's browser cannot be guarded".to_owned(),
                    )
                })?;
            }
        }
        Ok(())
    }

    /// Lets the test run to its end. Returns what it has printed, if it passes.
    pub async fn finish(&mut self, parts: &mut TrialParts<'_>) -> Result<String, Fault> {
        loop {
            self.wait_for_call(parts).await?;
            let recognition = match &self.stop {
                Stop::AtCall(held) => match held.index {
                    Some(index) => Recognition::Step(index),
                    None => self.script.recognise(&held.recorded),
                },
                Stop::Ended(Ending::Passed(printed)) => return Ok(printed.clone()),
                _ => continue,
            };
            self.pass_call(parts, recognition).await?;
        }
    }

    /// Stops a test that has not ended. Its teardown runs, and may send what `gate` lets through.
    pub async fn stop(&mut self, client: &mut SiteClient, gate: Option<Gate>) {
        let Some(mut process) = self.process.take() else {
            return;
        };
        let Some(test) = process.connection.clone() else {
            return;
        };
        match std::mem::take(&mut self.stop) {
            Stop::AtCall(_) => test.release(&Command::Abort).await,
            Stop::Failed(_) => test.release(&Command::Resume { lost_ms: 0 }).await,
            Stop::Running | Stop::Ended(_) => return,
        }

        use_gate(client, gate);
        let follow_teardown = async {
            while let Ok(message) = process.next_message().await {
                let mut command = Command::Resume { lost_ms: 0 };
                if let TestMessage::Call(call) = message {
                    let limit = Some(client.step_timeout);
                    let is_guarded = call.request.is_some() || client.page.is_some();
                    if !is_guarded || perform(client, &test, &call, None, limit).await.is_err() {
                        command = Command::Abort;
                    }
                }
                test.release(&command).await;
            }
        };
        // A teardown that hangs is killed with the process.
        let _ = tokio::time::timeout(TEARDOWN_TIMEOUT, follow_teardown).await;
    }

    /// Returns how to take a step. One that the test was not moved to is taken while it waits.
    pub fn task_for(&self, step: &Step) -> Task {
        match &self.prepared {
            Some((prepared, task)) if prepared.action == step.action => *task,
            _ => Task::Extra,
        }
    }

    /// Returns whether the test waits at a call, and so could go on with other steps.
    pub fn can_go_on(&self) -> bool {
        self.process.is_none() || self.held().is_some()
    }

    pub fn held(&self) -> Option<&HeldCall> {
        match &self.stop {
            Stop::AtCall(held) => Some(held),
            _ => None,
        }
    }

    /// Returns the connection, if the test waits and so takes commands.
    pub fn waiting_connection(&self) -> Result<Arc<TestConnection>, Fault> {
        match self.stop {
            Stop::AtCall(_) | Stop::Failed(_) => self.connection(),
            Stop::Running | Stop::Ended(_) => {
                Err(Fault::Ineffective("the test is not waiting".to_owned()))
            }
        }
    }

    fn connection(&self) -> Result<Arc<TestConnection>, Fault> {
        let connection = self
            .process
            .as_ref()
            .and_then(|process| process.connection.clone());
        connection.ok_or_else(never_made)
    }

    /// Notes that the call at which the test waits has been dealt with. `error` is its own failure.
    pub fn complete_call(&mut self, error: Option<&str>) {
        self.prepared = None;
        if let Stop::AtCall(held) = &mut self.stop {
            held.state = match error {
                Some(error) => CallState::Unmet(held.describe_failure(error)),
                None => CallState::Done,
            };
        }
    }
}

impl HeldCall {
    fn describe_failure(&self, error: &str) -> String {
        let site = self.recorded.site.as_ref();
        let place = site.map_or_else(
            || "the test".to_owned(),
            |site| format!("{}:{}", site.file.display(), site.line),
        );
        if self.recorded.is_assertion() {
            return format!("the assertion at {place} does not hold");
        }
        format!(
            "{place} fails: {}",
            quoted(error.lines().next().unwrap_or_default())
        )
    }
}

/// Has `gate` decide on the requests from here on, if there is one.
fn use_gate(client: &mut SiteClient, gate: Option<Gate>) {
    if gate.is_none() {
        return;
    }
    client.http.gate.clone_from(&gate);
    if let Some(page) = &client.page {
        page.set_gate(gate);
        page.start_action(client.latest_action, DialogAnswer::Dismiss);
        page.end_action();
    }
}

fn unmet(message: String) -> Fault {
    Fault::Unmet {
        message,
        span: 0..0,
    }
}

fn never_made() -> Fault {
    Fault::Ineffective("is never made by the test".to_owned())
}
