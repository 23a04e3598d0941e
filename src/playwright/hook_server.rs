//! Puts our hooks where a runner can load them, and accepts their connections.

use std::ffi::OsString;
use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use tempfile::TempDir;
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio_util::task::AbortOnDropHandle;

use super::protocol::{Connection, Greeting, ReporterEvent};
use crate::process::Environment;

static HOOKS: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/playwright/hooks");

/// Whoever can reach the sockets can drive the test's browser.
const PRIVATE_FOLDER: u32 = 0o700;

/// How much the hooks of a run do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HookMode {
    /// They only report results, which costs no time.
    Report,

    /// Each test also connects before its first call.
    ObserveTests,

    /// The program has no runner, and connects as if it were one test.
    ObserveScript,
}

pub enum HookEvent {
    Report(ReporterEvent),

    /// A test waits to be told its mode.
    Connected {
        key: String,
        connection: Connection,
    },
}

/// The private folder of one run, with the socket in it. Dropping this removes both.
pub struct HookServer {
    events: UnboundedReceiver<HookEvent>,
    accepting: Option<AbortOnDropHandle<()>>,
    folder: TempDir,
}

impl HookServer {
    pub fn start() -> io::Result<Self> {
        // The path of a socket has a short limit, so the prefix is short too.
        let folder = tempfile::Builder::new()
            .prefix("sk-")
            .permissions(Permissions::from_mode(PRIVATE_FOLDER))
            .tempdir()?;
        HOOKS.extract(folder.path())?;

        let listener = UnixListener::bind(folder.path().join("run.sock"))?;
        let (sender, events) = unbounded_channel();
        let accepting = tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(serve(stream, sender.clone()));
            }
        });
        Ok(Self {
            events,
            accepting: Some(AbortOnDropHandle::new(accepting)),
            folder,
        })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(super) fn reporter(&self) -> PathBuf {
        self.folder().join("node/reporter.js")
    }

    /// Adds the variables that load the hooks into Node and Python.
    pub fn add_variables(&self, environment: &mut Environment, mode: HookMode) {
        let mut set = |name: &str, value: OsString| environment.insert(name.to_owned(), value);
        set("SKILLKEEPER_RUN_FOLDER", self.folder().into());
        set("PYTHONDONTWRITEBYTECODE", "1".into());
        match mode {
            HookMode::ObserveScript => set("SKILLKEEPER_IS_SCRIPT", "1".into()),
            _ => set("PYTEST_PLUGINS", "skillkeeper_hooks.plugin".into()),
        };
        if mode != HookMode::Report {
            set("SKILLKEEPER_OBSERVES", "1".into());

            let preload = self.folder().join("node/preload.js");
            let option = format!("--require {}", serde_json::json!(preload));
            prepend(environment, "NODE_OPTIONS", option.into(), " ");
        }
        prepend(
            environment,
            "PYTHONPATH",
            self.folder().join("python").into(),
            ":",
        );
    }

    /// Returns the next event. After [`Self::stop_accepting`], it returns `None` once all are read.
    pub async fn next_event(&mut self) -> Option<HookEvent> {
        self.events.recv().await
    }

    pub(super) fn stop_accepting(&mut self) {
        self.accepting = None;
    }
}

fn prepend(environment: &mut Environment, name: &str, mut value: OsString, separator: &str) {
    if let Some(rest) = environment.get(name) {
        value.push(separator);
        value.push(rest);
    }
    environment.insert(name.to_owned(), value);
}

async fn serve(stream: UnixStream, events: UnboundedSender<HookEvent>) {
    let mut connection = Connection::new(stream);
    match connection.receive().await {
        Some(Greeting::Test { key }) => {
            let _ = events.send(HookEvent::Connected { key, connection });
        }
        Some(Greeting::Reporter) => {
            while let Some(event) = connection.receive().await {
                let _ = events.send(HookEvent::Report(event));
            }
        }
        None => {}
    }
}
