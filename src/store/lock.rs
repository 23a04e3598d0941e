//! Locks between processes, which the system or PostgreSQL releases when their holder dies.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::time::Duration;

use sqlx::Connection;
use sqlx::pool::PoolConnection;
use tokio::time::{Instant, sleep, timeout};

use super::record::Home;
use super::socket::Borrowed;
use super::{Store, StoreError};

/// Held by the one process that claims slots, repairs, proposes and tells.
pub const DAEMON: &str = "daemon";
const PING: Duration = Duration::from_secs(1);
/// Well before the server would give the lock to another.
const SILENCE: Duration = Duration::from_secs(10);

/// It holds for every process that uses the same store.
pub enum Lock {
    File { _file: FileLock },
    Advisory(PoolConnection<sqlx::Postgres>),
}

#[derive(Debug)]
pub struct FileLock(File);

impl Store {
    /// Gives nothing if the lock is still held after `patience`.
    pub async fn lock(&self, name: &str, patience: Duration) -> Result<Option<Lock>, StoreError> {
        let deadline = Instant::now() + patience;
        loop {
            let (lock, pause) = match &self.home {
                Home::Folder(state) => (
                    FileLock::try_take(&state.lock(name)?)?.map(|_file| Lock::File { _file }),
                    20,
                ),
                Home::Postgres(postgres) => {
                    (postgres.try_lock(name).await?.map(Lock::Advisory), 100)
                }
            };
            if lock.is_some() || Instant::now() >= deadline {
                return Ok(lock);
            }
            sleep(Duration::from_millis(pause)).await;
        }
    }

    pub async fn has_daemon(&self) -> Result<bool, StoreError> {
        match &self.home {
            Home::Folder(state) => Ok(Borrowed::connect(state).is_ok()),
            Home::Postgres(postgres) => postgres.is_locked(DAEMON).await,
        }
    }
}

impl Lock {
    /// Returns when another may have it, as after PostgreSQL has restarted.
    pub async fn lost(&mut self) {
        let Self::Advisory(connection) = self else {
            return std::future::pending().await;
        };
        while matches!(timeout(SILENCE, connection.ping()).await, Ok(Ok(()))) {
            sleep(PING).await;
        }
        connection.close_on_drop();
    }
}

impl FileLock {
    pub fn try_take(path: &Path) -> io::Result<Option<Self>> {
        let file = File::options()
            .create(true)
            .truncate(false)
            .write(true)
            .open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}

/// A child between `fork` and `exec` shares the descriptor, so closing ours may not be enough.
impl Drop for FileLock {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}
