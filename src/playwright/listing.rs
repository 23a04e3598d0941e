//! Lists the tests of a project. That takes its runner seconds, so the list is kept in the state folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::hook_server::HookMode;
use super::launch::{Launch, LaunchEvent, RunnerFailure};
use super::project::{Project, Purpose};
use super::protocol::ReporterEvent;
use super::sources;
use crate::diagnostic::Diagnostic;
use crate::process::Environment;
use crate::secret::{PlainData, Scrubbed};
use crate::skills::ListedTest;
use crate::store::{StateDir, write_private};

/// pytest's exit code when it finds no test.
const NO_TESTS_COLLECTED: i32 = 5;

/// The tests of a project.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Listing {
    pub tests: Vec<ListedTest>,

    /// A hash of the project's source files.
    pub sources_digest: String,

    /// The fingerprint of the source files when they were listed.
    fingerprint: String,

    /// Why the files cannot be listed as they are now. The tests are then those last listed.
    #[serde(skip)]
    pub error: Option<Diagnostic>,
}

impl PlainData for Listing {}

/// Returns the tests of a project. `environment` is needed only if its files have changed.
pub fn list_tests(
    project: &Project,
    cache: &Path,
    state: &StateDir,
    environment: Result<Environment, Diagnostic>,
    timeout: Duration,
) -> Listing {
    let fingerprint = format!("{:x}", sources::fingerprint(&project.dir));
    let cached: Listing = fs::read(cache)
        .ok()
        .and_then(|json| serde_json::from_slice(&json).ok())
        .unwrap_or_default();
    if cached.fingerprint == fingerprint && !cached.tests.is_empty() {
        return cached;
    }

    let sources_digest = sources::digest(&project.dir);
    match environment.and_then(|environment| list_in_thread(project, environment, timeout)) {
        Ok(tests) => {
            let listing = Listing {
                tests,
                sources_digest,
                fingerprint,
                error: None,
            };
            save(&listing, cache, state);
            listing
        }
        Err(error) => Listing {
            sources_digest,
            error: Some(error),
            ..cached
        },
    }
}

/// Returns the file that keeps a project's listing in a deployment. The default one has no name.
pub fn cache_path(project: &Project, state: &StateDir, deployment: Option<&str>) -> PathBuf {
    let deployment = deployment.unwrap_or_default();
    let digest = hex::encode(Sha256::digest(format!("{project:?}{deployment}")));
    state.path().join(format!("tests/{digest:.16}.json"))
}

/// Keeps a listing, unless a title holds a secret. Without the file, the tests are listed again.
fn save(listing: &Listing, path: &Path, state: &StateDir) {
    if Scrubbed::new(listing).tests != listing.tests {
        return;
    }
    let json = serde_json::to_vec(listing).expect("a listing is JSON");
    if let Err(error) = state
        .folder("tests")
        .and_then(|_| write_private(path, &json))
    {
        tracing::debug!("the list of tests was not kept: {error}");
    }
}

/// A workspace is loaded by blocking code, also inside a runtime, so this needs a thread of its own.
fn list_in_thread(
    project: &Project,
    environment: Environment,
    timeout: Duration,
) -> Result<Vec<ListedTest>, Diagnostic> {
    let list = || {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|error| Diagnostic::new(format!("cannot list the tests: {error}")))?;
        runtime.block_on(ask_runner(project, environment, timeout))
    };
    std::thread::scope(|scope| scope.spawn(list).join().expect("listing does not panic"))
}

async fn ask_runner(
    project: &Project,
    environment: Environment,
    timeout: Duration,
) -> Result<Vec<ListedTest>, Diagnostic> {
    let mut launch = Launch::start(project, Purpose::List, environment, HookMode::Report)?;
    let mut listed = None;
    let mut errors = Vec::new();

    let read_events = async {
        loop {
            match launch.next_event().await {
                LaunchEvent::Report(ReporterEvent::Listed { tests }) => listed = Some(tests),
                LaunchEvent::Report(ReporterEvent::Error(error)) => errors.push(error),
                LaunchEvent::Exited => break,
                _ => {}
            }
        }
    };
    // A runner that is still running shows in its output, which then has no status.
    let _ = tokio::time::timeout(timeout, read_events).await;

    let output = launch.finish().await;
    let code = output.status.and_then(|status| status.code());
    match listed {
        Some(mut tests) if errors.is_empty() && matches!(code, Some(0 | NO_TESTS_COLLECTED)) => {
            for test in &mut tests {
                if let Ok(relative) = test.file.strip_prefix(&project.dir) {
                    test.file = relative.to_owned();
                }
            }
            Ok(tests)
        }
        _ => Err(RunnerFailure { errors, output }.to_diagnostic("the tests cannot be listed")),
    }
}
