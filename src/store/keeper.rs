//! The thread that does this process's reads and writes, off the async threads.
//!
//! Only one process can open sled. A daemon holds it for good and lends it over a socket. A
//! command asks the daemon if there is one, and otherwise holds sled only while it is busy with it.

use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use tokio::sync::{oneshot, watch};
use tokio::time::Instant;

use super::StateDir;
use super::embedded::Embedded;
use super::protocol::{Backend, Operation, Reply, StoreError};
use super::socket::Borrowed;

const LINGER: Duration = Duration::from_millis(50);
const PATIENCE: Duration = Duration::from_secs(30);

type Job = (Operation, oneshot::Sender<Reply>);

pub struct Keeper {
    jobs: mpsc::Sender<Job>,
    /// Known only while it holds the store for good.
    last_commit: Option<watch::Receiver<Instant>>,
}

enum Access {
    Own(Embedded),
    Daemon(Borrowed),
}

impl Keeper {
    pub fn on_demand(state: StateDir) -> Self {
        Self::start(move |jobs| {
            let mut access = None;
            while let Some((operation, reply)) = jobs.recv_timeout(LINGER).ok().or_else(|| {
                access = None;
                jobs.recv().ok()
            }) {
                let _ = reply.send(apply(&state, &mut access, &operation));
            }
        })
    }

    pub fn holding(state: &StateDir) -> Result<Self, StoreError> {
        let embedded = wait_for(|| Embedded::try_open(state))?;
        let (commits, last_commit) = watch::channel(Instant::now());
        let keeper = Self::start(move |jobs| {
            for (operation, reply) in jobs {
                let applied = embedded.apply(&operation);
                if matches!(operation, Operation::Commit(_)) {
                    commits.send_replace(Instant::now());
                }
                let _ = reply.send(applied);
            }
        });
        Ok(Self {
            last_commit: Some(last_commit),
            ..keeper
        })
    }

    fn start(work: impl FnOnce(Receiver<Job>) + Send + 'static) -> Self {
        let (sender, jobs) = mpsc::channel();
        thread::spawn(move || work(jobs));
        Self {
            jobs: sender,
            last_commit: None,
        }
    }
}

#[async_trait::async_trait]
impl Backend for Keeper {
    async fn call(&self, operation: Operation) -> Reply {
        let (reply, answer) = oneshot::channel();
        self.jobs
            .send((operation, reply))
            .map_err(StoreError::failed)?;
        answer.await.map_err(StoreError::failed)?
    }

    fn last_change(&self) -> Instant {
        self.last_commit
            .as_ref()
            .map_or_else(Instant::now, |at| *at.borrow())
    }
}

/// A daemon may stop in the middle of a call. Sending it again is safe, as revisions refuse a repeat.
fn apply(state: &StateDir, access: &mut Option<Access>, operation: &Operation) -> Reply {
    wait_for(|| {
        if access.is_none() {
            *access = match Borrowed::connect(state) {
                Ok(daemon) => Some(Access::Daemon(daemon)),
                Err(_) => Embedded::try_open(state)?.map(Access::Own),
            };
        }
        match access {
            None => Ok(None),
            Some(Access::Own(embedded)) => embedded.apply(operation).map(Some),
            Some(Access::Daemon(daemon)) => daemon
                .call(operation)
                .inspect_err(|_| *access = None)
                .ok()
                .transpose(),
        }
    })
}

fn wait_for<T>(
    mut attempt: impl FnMut() -> Result<Option<T>, StoreError>,
) -> Result<T, StoreError> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match attempt()? {
            Some(value) => return Ok(value),
            None if Instant::now() > deadline => return Err(StoreError::Busy),
            None => thread::sleep(Duration::from_millis(10)),
        }
    }
}
