//! The process that runs a test or a script for one trial.

use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;

use crate::diagnostic::Diagnostic;
use crate::outcome::FileChange;
use crate::playwright::{
    HookMode, HookServer, Launch, LaunchEvent, Mode, Project, ProjectCopy, ReporterEvent,
    RunnerFailure, SourceFiles, TestMessage, TestResult, TestStatus,
};
use crate::process::Environment;
use crate::runner::fault::Fault;
use crate::runner::programs::start::{
    build_command, cannot_start, code_folder, program_environment, project_of,
};
use crate::runner::run_context::RunContext;
use crate::runner::test_connection::TestConnection;
use crate::skills::Skill;
use crate::store::FileLock;
use crate::template::Scope;

/// How a test or a script has ended.
#[derive(Clone)]
pub enum Ending {
    /// It has passed, and printed this.
    Passed(String),

    /// It has failed, for this reason.
    Failed(String),

    NotRun(Diagnostic),
}

/// Dropping this kills the process.
pub struct TrialProcess {
    launch: Launch,
    pub files: SourceFiles,
    pub connection: Option<Arc<TestConnection>>,

    /// The key of the test. That of a script is empty.
    key: String,

    /// The first result of the test, or else of one that failed before it.
    result: Option<TestResult>,

    failure: RunnerFailure,
    ending: Option<Ending>,
    _copy: Option<ProjectCopy>,
    _turn: FileLock,
}

impl TrialProcess {
    /// Starts a skill's test or script. With `changes`, it runs in a copy of its files.
    pub async fn start(
        run_context: &RunContext,
        skill: &Skill,
        scope: &Scope,
        changes: &[FileChange],
    ) -> Result<Self, Fault> {
        let (original, relative_dir) = code_folder(skill);
        let turn = Launch::wait_for_turn(&run_context.state, &original).await?;

        let commit = false;
        let mut environment = program_environment(&run_context.vault, skill, scope, commit)?;

        let mut copy = None;
        if !changes.is_empty() {
            let copied = ProjectCopy::new(&original, &relative_dir, changes)
                .map_err(|error| Diagnostic::new(format!("cannot copy the tests: {error}")))?;
            copied.add_variables(&mut environment)?;
            copy = Some(copied);
        }
        let dir = copy.as_ref().map_or(original, |copy| copy.dir.clone());

        Ok(Self {
            files: SourceFiles::new(&dir, &relative_dir),
            launch: launch(skill, dir, environment)?,
            connection: None,
            key: skill
                .test()
                .map(|test| test.listed.key.clone())
                .unwrap_or_default(),
            result: None,
            failure: RunnerFailure::default(),
            ending: None,
            _copy: copy,
            _turn: turn,
        })
    }

    /// Waits until the test makes a call or closes a page, or else until the process has ended.
    pub async fn next_message(&mut self) -> Result<TestMessage, Ending> {
        let mut connection = self.connection.clone();
        loop {
            if let Some(ending) = &self.ending {
                return Err(ending.clone());
            }

            let from_test = async { connection.as_ref()?.next_message().await };
            tokio::select! {
                Some(message) = from_test => return Ok(message),
                event = self.launch.next_event() => self.handle(event).await,
            }
            connection.clone_from(&self.connection);
        }
    }

    async fn handle(&mut self, event: LaunchEvent) {
        match event {
            LaunchEvent::Connected {
                key,
                mut connection,
            } => {
                if key != self.key {
                    connection.set_mode(Mode::Ignore).await;
                } else if self.connection.is_some() {
                    // This is a retry, or a second process of a script, and would have no guard.
                    connection.set_mode(Mode::Refuse).await;
                } else {
                    connection.set_mode(Mode::Trial).await;
                    self.connection = Some(Arc::new(TestConnection::new(connection)));
                }
            }
            LaunchEvent::Report(ReporterEvent::Ended(result)) => {
                if result.key == self.key
                    || matches!(result.status, TestStatus::Failed | TestStatus::TimedOut)
                {
                    self.result.get_or_insert(result);
                }
            }
            LaunchEvent::Report(ReporterEvent::Error(error)) => self.failure.errors.push(error),
            LaunchEvent::Report(_) => {}
            LaunchEvent::Exited => {
                self.failure.output = self.launch.finish().await;
                self.ending = Some(self.find_ending());
            }
        }
    }

    fn find_ending(&self) -> Ending {
        let output = &self.failure.output;
        if self.key.is_empty() {
            return match output.status {
                Some(status) if status.success() => Ending::Passed(output.stdout.clone()),
                _ => Ending::Failed(self.failure.to_diagnostic("the command fails").title),
            };
        }

        let Some(result) = &self.result else {
            return Ending::NotRun(self.failure.to_diagnostic("the test did not run"));
        };
        let error = result
            .errors
            .first()
            .map(|error| error.lines())
            .unwrap_or_default();
        let reason = error.first().map_or("it was skipped", String::as_str);
        match result.status {
            _ if result.key != self.key => {
                Ending::Failed(format!("a test that must run before it fails: {reason}"))
            }
            TestStatus::Passed => Ending::Passed(result.stdout.clone()),
            _ => Ending::Failed(format!("the test fails: {reason}")),
        }
    }
}

fn launch(skill: &Skill, dir: PathBuf, mut environment: Environment) -> Result<Launch, Fault> {
    if skill.test().is_none() {
        let hooks = HookServer::start()?;
        hooks.add_variables(&mut environment, HookMode::ObserveScript);
        let command = build_command(skill, &dir, &environment);
        return Ok(Launch::with_hooks(command, hooks).map_err(|error| cannot_start(skill, &error))?);
    }

    let (test, project) = project_of(skill)?;
    let project = Project { dir, ..project };
    Ok(Launch::for_trial(
        &project,
        &test.selection().collect_vec(),
        environment,
    )?)
}
