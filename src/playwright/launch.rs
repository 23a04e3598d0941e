//! One run of a runner or a script, with our hooks in it.

use std::path::Path;
use std::time::Duration;

use itertools::Itertools;
use sha2::{Digest, Sha256};
use tokio::process::Command;

use super::hook_server::{HookEvent, HookMode, HookServer};
use super::project::{Project, Purpose};
use super::protocol::{Connection, ReporterEvent, TestError};
use crate::diagnostic::Diagnostic;
use crate::process::{Environment, Program, ProgramOutput};
use crate::secret::scrub;
use crate::skills::ListedTest;
use crate::store::{FileLock, StateDir};

const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// How long the last messages may take to arrive once the program has ended.
const LAST_EVENTS_TIMEOUT: Duration = Duration::from_secs(2);

/// How many lines of a runner's complaint are shown.
const MAX_COMPLAINT_LINES: usize = 6;

pub enum LaunchEvent {
    Report(ReporterEvent),

    /// A test waits to be told its mode.
    Connected {
        key: String,
        connection: Connection,
    },

    /// The program has ended, and has no more events.
    Exited,
}

/// A running program. Dropping this kills it, and removes all that it has saved.
pub struct Launch {
    program: Program,
    hooks: HookServer,
    has_exited: bool,
}

impl Launch {
    /// Starts a trial of the last of `tests`. The others must run before it.
    pub fn for_trial(
        project: &Project,
        tests: &[&ListedTest],
        environment: Environment,
    ) -> Result<Self, Diagnostic> {
        let mut environment = environment;
        // This turns off the plugin `pytest-timeout`, as the trial has its own deadlines.
        environment.insert("PYTEST_TIMEOUT".into(), "0".into());
        Self::start(
            project,
            Purpose::Trial { tests },
            environment,
            HookMode::ObserveTests,
        )
    }

    pub(super) fn start(
        project: &Project,
        purpose: Purpose,
        mut environment: Environment,
        mode: HookMode,
    ) -> Result<Self, Diagnostic> {
        let hooks = HookServer::start().map_err(cannot_start)?;
        hooks.add_variables(&mut environment, mode);

        if let Purpose::Check { tests, .. } | Purpose::Trial { tests } = purpose {
            let keys: Vec<&str> = tests.iter().map(|test| test.key.as_str()).collect();
            let selection = serde_json::json!(keys).to_string();
            std::fs::write(hooks.folder().join("selection.json"), selection)
                .map_err(cannot_start)?;
        }
        let command = project.command(purpose, &environment, &hooks)?;
        Self::with_hooks(command, hooks).map_err(cannot_start)
    }

    /// Starts a command whose environment already loads `hooks`.
    pub fn with_hooks(command: Command, hooks: HookServer) -> std::io::Result<Self> {
        Ok(Self {
            program: Program::start(command)?,
            hooks,
            has_exited: false,
        })
    }

    /// Returns the next event. This may be canceled.
    pub async fn next_event(&mut self) -> LaunchEvent {
        let mut event = None;
        if !self.has_exited {
            tokio::select! {
                next = self.hooks.next_event() => event = next,
                () = self.program.wait() => {}
            }
        }
        if event.is_none() {
            self.has_exited = true;
            self.hooks.stop_accepting();
            let last = tokio::time::timeout(LAST_EVENTS_TIMEOUT, self.hooks.next_event());
            event = last.await.ok().flatten();
        }

        match event {
            Some(HookEvent::Report(report)) => LaunchEvent::Report(report),
            Some(HookEvent::Connected { key, connection }) => {
                LaunchEvent::Connected { key, connection }
            }
            None => LaunchEvent::Exited,
        }
    }

    /// Kills whatever still runs, and returns what the program has left. Call this only once.
    pub async fn finish(&mut self) -> ProgramOutput {
        self.program.finish().await
    }

    /// Waits until nothing else runs the tests in `dir`. They may share a port and saved sign-ins.
    pub async fn wait_for_turn(state: &StateDir, dir: &Path) -> Result<FileLock, Diagnostic> {
        let digest = hex::encode(Sha256::digest(dir.as_os_str().as_encoded_bytes()));
        let path = state
            .lock_path(&format!("tests-{digest:.16}"))
            .map_err(cannot_start)?;
        loop {
            if let Some(lock) = FileLock::try_take(&path).map_err(cannot_start)? {
                return Ok(lock);
            }
            tokio::time::sleep(LOCK_POLL_INTERVAL).await;
        }
    }
}

fn cannot_start(error: std::io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot start the tests: {error}"))
}

/// Why a runner has not run a test, in its own words.
#[derive(Clone, Default)]
pub struct RunnerFailure {
    /// What it has reported outside any test.
    pub errors: Vec<TestError>,

    pub output: ProgramOutput,
}

impl RunnerFailure {
    /// Returns the error. `title` says what could not be done.
    pub fn to_diagnostic(&self, title: &str) -> Diagnostic {
        let lines = self.complaint();
        let Some((first, rest)) = lines.split_first() else {
            let ending = match self.output.status {
                Some(status) => format!("the runner ended with {status}"),
                None => "the runner did not end within `timeout`".to_owned(),
            };
            return Diagnostic::new(format!("{title}: {ending}"));
        };

        let mut error = Diagnostic::new(format!("{title}: {first}"));
        if !rest.is_empty() {
            error = error.note("details", rest.join("\n"));
        }
        error.help(
            "see that the tests run by hand in `playwright.dir`, \
             and name each variable that they read under `secrets` or `playwright.env`",
        )
    }

    /// Returns the lines of the first reported error, or else of what the runner printed.
    fn complaint(&self) -> Vec<String> {
        if self.output.status.is_none() && self.errors.is_empty() {
            return Vec::new();
        }
        let printed = TestError {
            message: format!("{}\n{}", self.output.stderr, self.output.stdout),
            position: None,
        };
        let error = self.errors.first().unwrap_or(&printed);

        let mut lines = error.lines();
        lines.retain(|line| !line.starts_with("at "));

        // A traceback names its error last, and Node shows the line of source before it.
        let names_error = |line: &String| line.contains("Error:") || line.contains("error:");
        let start = lines.iter().position(names_error).unwrap_or(0);
        let mut lines = lines.drain(start..).take(MAX_COMPLAINT_LINES).collect_vec();

        if let Some(position) = &error.position {
            lines.push(format!("at {}:{}", position.file.display(), position.line));
        }
        lines.iter().map(|line| scrub(line).into_inner()).collect()
    }
}
