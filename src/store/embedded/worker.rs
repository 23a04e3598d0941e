//! The thread that does this process's reads and writes, so that they block no async thread.

use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use tokio::sync::{oneshot, watch};
use tokio::time::Instant;

use super::database::Database;
use super::socket::DaemonClient;
use crate::store::backend::{Backend, Entry, Operation, Response};
use crate::store::error::StoreError;
use crate::store::files::StateDir;

/// A command lets go of the store after this long without an operation.
const IDLE_TIMEOUT: Duration = Duration::from_millis(50);

/// How long to wait for another process to let go of the store.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

const BUSY_POLL_INTERVAL: Duration = Duration::from_millis(10);

/// A backend that passes each operation to a thread of its own. The thread ends when the worker is
/// dropped.
pub struct Worker {
    requests: mpsc::Sender<Request>,

    /// The time of the last commit. Only an exclusive worker knows it.
    last_commit: Option<watch::Receiver<Instant>>,
}

struct Request {
    operation: Operation,
    response: oneshot::Sender<Response>,
}

impl Worker {
    /// Starts a worker for a command, which holds the store only while it is busy with it.
    pub fn on_demand(state: StateDir) -> Self {
        let (sender, requests) = mpsc::channel();
        thread::spawn(move || run_on_demand(state, &requests));
        Self {
            requests: sender,
            last_commit: None,
        }
    }

    /// Starts a worker for the daemon, which keeps the database open for as long as it lives.
    pub fn exclusive(state: &StateDir) -> Result<Self, StoreError> {
        let database = retry_while_busy(|| Database::try_open(state))?;

        let (commit_times, last_commit) = watch::channel(Instant::now());
        let (sender, requests) = mpsc::channel();
        thread::spawn(move || run_exclusive(&database, requests, &commit_times));
        Ok(Self {
            requests: sender,
            last_commit: Some(last_commit),
        })
    }
}

#[async_trait::async_trait]
impl Backend for Worker {
    async fn call(&self, operation: Operation) -> Response {
        let (sender, response) = oneshot::channel();
        let request = Request {
            operation,
            response: sender,
        };
        self.requests.send(request).map_err(StoreError::failed)?;
        response.await.map_err(StoreError::failed)?
    }

    fn last_change(&self) -> Instant {
        match &self.last_commit {
            Some(last_commit) => *last_commit.borrow(),
            None => Instant::now(),
        }
    }
}

fn run_exclusive(
    database: &Database,
    requests: Receiver<Request>,
    commit_times: &watch::Sender<Instant>,
) {
    for request in requests {
        let response = database.apply(&request.operation);
        if matches!(request.operation, Operation::Commit(_)) {
            commit_times.send_replace(Instant::now());
        }

        // The caller may have stopped waiting.
        let _ = request.response.send(response);
    }
}

fn run_on_demand(state: StateDir, requests: &Receiver<Request>) {
    let mut access = OnDemandAccess {
        state,
        connection: None,
    };
    loop {
        let request = match requests.recv_timeout(IDLE_TIMEOUT) {
            Ok(request) => request,
            Err(_) => {
                // Let other processes have the store until there is more to do.
                access.connection = None;
                let Ok(request) = requests.recv() else {
                    return;
                };
                request
            }
        };

        let response = retry_while_busy(|| access.try_apply(&request.operation));

        // The caller may have stopped waiting.
        let _ = request.response.send(response);
    }
}

/// A command's way to the store, which connects when it is needed.
struct OnDemandAccess {
    state: StateDir,
    connection: Option<Connection>,
}

enum Connection {
    Direct(Database),
    Daemon(DaemonClient),
}

impl OnDemandAccess {
    /// Performs an operation, or returns `None` if the store cannot be reached at this moment.
    fn try_apply(&mut self, operation: &Operation) -> Result<Option<Vec<Entry>>, StoreError> {
        if self.connection.is_none() {
            self.connection = self.try_connect()?;
        }

        match &mut self.connection {
            None => Ok(None),
            Some(Connection::Direct(database)) => database.apply(operation).map(Some),
            Some(Connection::Daemon(daemon)) => {
                let Ok(response) = daemon.call(operation) else {
                    // The daemon may have stopped in the middle of the call. Sending the operation
                    // again is safe, as revisions refuse a repeat.
                    self.connection = None;
                    return Ok(None);
                };
                response.map(Some)
            }
        }
    }

    fn try_connect(&self) -> Result<Option<Connection>, StoreError> {
        if let Ok(daemon) = DaemonClient::connect(&self.state) {
            return Ok(Some(Connection::Daemon(daemon)));
        }

        let database = Database::try_open(&self.state)?;
        Ok(database.map(Connection::Direct))
    }
}

/// Repeats `attempt` for as long as it returns `None`, up to [`BUSY_TIMEOUT`].
fn retry_while_busy<T>(
    mut attempt: impl FnMut() -> Result<Option<T>, StoreError>,
) -> Result<T, StoreError> {
    let deadline = Instant::now() + BUSY_TIMEOUT;
    loop {
        if let Some(value) = attempt()? {
            return Ok(value);
        }
        if Instant::now() > deadline {
            return Err(StoreError::Busy);
        }
        thread::sleep(BUSY_POLL_INTERVAL);
    }
}
