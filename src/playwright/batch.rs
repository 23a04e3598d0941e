//! Runs the tests that are due together in one process, since starting the runner takes seconds.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, timeout_at};

use super::hook_server::HookMode;
use super::launch::{Launch, LaunchEvent, RunnerFailure};
use super::project::{Project, Purpose};
use super::protocol::{Connection, Mode, ReporterEvent, TestResult, TestStatus};
use crate::diagnostic::Diagnostic;
use crate::process::Environment;
use crate::skills::{ListedTest, SuiteTest};
use crate::store::StateDir;

/// A batch starts once no further test has been asked for during this time.
const GATHERING_TIME: Duration = Duration::from_millis(120);

/// The titles of a batch must fit in one argument of a command.
const MAX_BATCH_SIZE: usize = 300;

/// A larger trace is not kept.
const MAX_TRACE_BYTES: u64 = 64 << 20;

/// Whether a test's calls are to be observed, which slows it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Observation {
    Never,

    /// Only if no other test shares its process.
    IfAlone,

    Always,
}

/// A test to run once.
pub struct TestRequest {
    pub test: Arc<SuiteTest>,
    pub project: Project,
    pub environment: Environment,
    pub observation: Observation,
    pub keeps_trace: bool,
    pub timeout: Duration,
}

/// What became of a test.
pub enum TestOutcome {
    Ended {
        result: TestResult,

        /// Playwright's trace, with any secrets still in it.
        trace: Option<Vec<u8>>,
    },

    /// It did not run, because this test had to run before it and failed.
    Blocked(TestResult),

    /// It did not end within its timeout.
    Hung,

    NotRun(Diagnostic),
}

/// The way to a test that has been asked for.
pub struct PendingTest {
    /// Gives the test's connection, if it is observed and makes a call.
    pub connection: oneshot::Receiver<Connection>,

    /// Gives the outcome once the runner has ended. Dropping this gives up on the test.
    pub outcome: oneshot::Receiver<TestOutcome>,
}

struct Entry {
    request: TestRequest,
    connection: Option<oneshot::Sender<Connection>>,
    outcome: oneshot::Sender<TestOutcome>,
}

/// The tests of one batch have the same contract, the same files and the same options.
#[derive(Clone, PartialEq, Eq, Hash)]
struct BatchKey {
    suite: String,
    dir: PathBuf,
    keeps_trace: bool,
}

/// Gathers the tests that are asked for into batches.
#[derive(Clone, Default)]
pub struct Batches {
    waiting: Arc<Mutex<HashMap<BatchKey, Vec<Entry>>>>,
}

impl Batches {
    pub fn submit(&self, request: TestRequest, state: &StateDir) -> PendingTest {
        let key = BatchKey {
            suite: request.test.suite.clone(),
            dir: request.test.dir.clone(),
            keeps_trace: request.keeps_trace,
        };
        let (connection_sender, connection) = oneshot::channel();
        let (outcome_sender, outcome) = oneshot::channel();

        let mut waiting = self.waiting.lock();
        let entries = waiting.entry(key.clone()).or_default();
        entries.push(Entry {
            request,
            connection: Some(connection_sender),
            outcome: outcome_sender,
        });
        if entries.len() == 1 {
            tokio::spawn(self.clone().gather_and_run(key, state.clone()));
        }
        PendingTest {
            connection,
            outcome,
        }
    }

    async fn gather_and_run(self, key: BatchKey, state: StateDir) {
        let mut count = 0;
        while count < self.waiting_count(&key) {
            count = self.waiting_count(&key);
            sleep(GATHERING_TIME).await;
        }

        let turn = Launch::wait_for_turn(&state, &key.dir).await;
        let mut entries = self.waiting.lock().remove(&key).unwrap_or_default();
        if let Err(error) = &turn {
            return refuse_all(entries, error);
        }

        while !entries.is_empty() {
            let batch = take_batch(&mut entries);
            entries.extend(run_batch(batch).await);
        }
    }

    fn waiting_count(&self, key: &BatchKey) -> usize {
        self.waiting.lock().get(key).map_or(0, Vec::len)
    }
}

/// Takes the entries for one process. A test that was asked for twice runs twice.
fn take_batch(entries: &mut Vec<Entry>) -> Vec<Entry> {
    let mut batch: Vec<Entry> = Vec::new();
    for entry in std::mem::take(entries) {
        let is_repeat = batch.iter().any(|other| other.key() == entry.key());
        if is_repeat || batch.len() == MAX_BATCH_SIZE {
            entries.push(entry);
        } else {
            batch.push(entry);
        }
    }
    batch
}

fn refuse_all(entries: Vec<Entry>, error: &Diagnostic) {
    for entry in entries {
        let _ = entry.outcome.send(TestOutcome::NotRun(error.clone()));
    }
}

impl Entry {
    fn key(&self) -> &str {
        &self.request.test.listed.key
    }
}

/// Runs a batch, and returns the entries that another test's hanging has kept from running.
async fn run_batch(mut entries: Vec<Entry>) -> Vec<Entry> {
    let is_alone = entries.len() == 1;
    for entry in &mut entries {
        let observation = entry.request.observation;
        if observation == Observation::Never || (observation == Observation::IfAlone && !is_alone) {
            entry.connection = None;
        }
    }

    let mut launch = match launch(&entries) {
        Ok(launch) => launch,
        Err(error) => {
            refuse_all(entries, &error);
            return Vec::new();
        }
    };
    let mut progress = Progress::default();
    if let Err(error) = progress.follow(&mut launch, &mut entries).await {
        refuse_all(entries, &error);
        return Vec::new();
    }
    progress.failure.output = launch.finish().await;

    let has_hung_entry = entries.iter().any(|entry| progress.has_hung(entry.key()));
    let mut unfinished = Vec::new();
    for entry in entries {
        if has_hung_entry && progress.may_run_again(&entry.request.test) {
            unfinished.push(entry);
        } else {
            let _ = entry.outcome.send(progress.outcome_of(&entry.request.test));
        }
    }
    unfinished
}

fn launch(entries: &[Entry]) -> Result<Launch, Diagnostic> {
    let selections = entries
        .iter()
        .flat_map(|entry| entry.request.test.selection());
    let tests: Vec<&ListedTest> = selections.unique_by(|test| &test.key).collect();

    let mode = if entries.iter().any(|entry| entry.connection.is_some()) {
        HookMode::ObserveTests
    } else {
        HookMode::Report
    };
    let first = &entries[0].request;
    let purpose = Purpose::Check {
        tests: &tests,
        keeps_trace: first.keeps_trace,
    };
    Launch::start(&first.project, purpose, first.environment.clone(), mode)
}

/// What the runner has reported so far.
#[derive(Default)]
struct Progress {
    /// When each test that is running began, by its key.
    running: HashMap<String, Instant>,

    /// The first result of each test. A `describe` block may ask for retries, whatever the flags.
    results: HashMap<String, TestResult>,

    /// The key of the test that ran past its timeout.
    hung: Option<String>,

    failure: RunnerFailure,
}

impl Progress {
    /// Follows the runner until it ends, hangs, or is no longer wanted.
    async fn follow(
        &mut self,
        launch: &mut Launch,
        entries: &mut [Entry],
    ) -> Result<(), Diagnostic> {
        let timeout = entries[0].request.timeout;

        while entries.iter().any(|entry| !entry.outcome.is_closed()) {
            let oldest = self.running.iter().min_by_key(|(_, began)| **began);
            let deadline = oldest.map_or(Instant::now(), |(_, began)| *began) + timeout;
            let Ok(event) = timeout_at(deadline, launch.next_event()).await else {
                self.hung = oldest.map(|(key, _)| key.clone());
                break;
            };

            match event {
                LaunchEvent::Exited => break,
                LaunchEvent::Connected { key, connection } => {
                    self.greet(entries, &key, connection).await
                }
                LaunchEvent::Report(ReporterEvent::Listed { tests }) => {
                    ensure_irreversible_tests_are_wanted(entries, &tests)?
                }
                LaunchEvent::Report(ReporterEvent::Began { key }) => {
                    self.running.insert(key, Instant::now());
                }
                LaunchEvent::Report(ReporterEvent::Ended(result)) => {
                    self.running.remove(&result.key);
                    self.results.entry(result.key.clone()).or_insert(result);
                }
                LaunchEvent::Report(ReporterEvent::Error(error)) => self.failure.errors.push(error),
            }
        }
        Ok(())
    }

    async fn greet(&self, entries: &mut [Entry], key: &str, mut connection: Connection) {
        let entry = entries.iter_mut().find(|entry| entry.key() == key);
        let is_irreversible = entry
            .as_ref()
            .is_some_and(|entry| entry.request.test.is_irreversible);

        match entry.and_then(|entry| entry.connection.take()) {
            Some(sender) => {
                connection.set_mode(Mode::Check).await;
                let _ = sender.send(connection);
            }
            // An irreversible test is always observed, so this is a retry of it.
            None if is_irreversible => connection.set_mode(Mode::Refuse).await,
            None => connection.set_mode(Mode::Ignore).await,
        }
    }

    fn has_hung(&self, key: &str) -> bool {
        self.hung.as_deref() == Some(key)
    }

    fn may_run_again(&self, test: &SuiteTest) -> bool {
        let key = &test.listed.key;
        let needs_hung_test = test.listed.prerequisites().any(|key| self.has_hung(key));
        !self.results.contains_key(key)
            && !self.has_hung(key)
            && !needs_hung_test
            && !test.is_irreversible
    }

    fn outcome_of(&self, test: &SuiteTest) -> TestOutcome {
        let listed = &test.listed;
        let result = self.results.get(&listed.key);
        let failed_before = listed
            .prerequisites()
            .filter_map(|key| self.results.get(key))
            .find(|result| matches!(result.status, TestStatus::Failed | TestStatus::TimedOut));

        match (result, failed_before) {
            (Some(result), _) if result.status != TestStatus::Skipped => ended(result),
            (_, Some(failed)) => TestOutcome::Blocked(failed.clone()),
            (Some(skipped), None) => ended(skipped),
            _ if listed
                .prerequisites()
                .chain([&listed.key])
                .any(|key| self.has_hung(key)) =>
            {
                TestOutcome::Hung
            }
            _ => TestOutcome::NotRun(self.failure.to_diagnostic("the test did not run")),
        }
    }
}

fn ended(result: &TestResult) -> TestOutcome {
    let is_small = |path: &&PathBuf| {
        path.metadata()
            .is_ok_and(|file| file.len() <= MAX_TRACE_BYTES)
    };
    let path = result.trace.as_ref().filter(is_small);
    TestOutcome::Ended {
        trace: path.and_then(|path| std::fs::read(path).ok()),
        result: result.clone(),
    }
}

/// Stops a runner that is about to run an irreversible test which was not asked for as one. The test
/// may have been tagged since it was listed, or have a title that the runner takes for another.
fn ensure_irreversible_tests_are_wanted(
    entries: &[Entry],
    listed: &[ListedTest],
) -> Result<(), Diagnostic> {
    let tests = entries.iter().map(|entry| &entry.request.test);
    let wanted: Vec<&String> = tests
        .filter(|test| test.is_irreversible)
        .flat_map(|test| test.listed.prerequisites().chain([&test.listed.key]))
        .collect();

    match listed
        .iter()
        .find(|test| test.is_tagged_irreversible() && !wanted.contains(&&test.key))
    {
        Some(test) => {
            let title = format!(
                "no test was run, because the irreversible `{}` would have run too",
                test.title
            );
            Err(Diagnostic::new(title)
                .help("check again, and if this stays, give that test another title"))
        }
        None => Ok(()),
    }
}
