//! Named locks between processes. The system or PostgreSQL releases a lock when its holder dies.

use std::time::Duration;

use sqlx::Connection;
use sqlx::pool::PoolConnection;
use tokio::time::{Instant, sleep};

use super::embedded::DaemonClient;
use super::error::StoreError;
use super::files::FileLock;
use super::handle::{Storage, Store};

/// The name of the lock that is held by the one process that claims slots, repairs, proposes and
/// notifies.
pub const DAEMON_LOCK: &str = "daemon";

const FILE_POLL_INTERVAL: Duration = Duration::from_millis(20);
const POSTGRES_POLL_INTERVAL: Duration = Duration::from_millis(100);
const PING_INTERVAL: Duration = Duration::from_secs(1);

/// A lock counts as lost after this long without an answer, which is well before the server would
/// give it to another process.
const PING_TIMEOUT: Duration = Duration::from_secs(10);

/// A lock that excludes every other process that uses the same store. Dropping it releases it.
pub enum Lock {
    File {
        _file: FileLock,
    },

    /// A PostgreSQL advisory lock, which belongs to this connection.
    Advisory(PoolConnection<sqlx::Postgres>),
}

impl Lock {
    /// Waits until another process may have the lock, as after PostgreSQL has restarted.
    ///
    /// A file lock cannot be lost, so for one of those this never returns.
    pub async fn lost(&mut self) {
        let Self::Advisory(connection) = self else {
            return std::future::pending().await;
        };

        while let Ok(Ok(())) = tokio::time::timeout(PING_TIMEOUT, connection.ping()).await {
            sleep(PING_INTERVAL).await;
        }
        connection.close_on_drop();
    }
}

impl Store {
    /// Takes the lock called `name`, or returns `None` if it is still held after `timeout`.
    pub async fn lock(&self, name: &str, timeout: Duration) -> Result<Option<Lock>, StoreError> {
        let deadline = Instant::now() + timeout;
        let poll_interval = match self.storage {
            Storage::Folder(_) => FILE_POLL_INTERVAL,
            Storage::Postgres(_) => POSTGRES_POLL_INTERVAL,
        };

        loop {
            let lock = self.try_lock(name).await?;
            if lock.is_some() || Instant::now() >= deadline {
                return Ok(lock);
            }
            sleep(poll_interval).await;
        }
    }

    /// Returns whether a daemon is running on this store.
    pub async fn has_daemon(&self) -> Result<bool, StoreError> {
        match &self.storage {
            Storage::Folder(state) => Ok(DaemonClient::connect(state).is_ok()),
            Storage::Postgres(postgres) => postgres.is_locked(DAEMON_LOCK).await,
        }
    }

    /// Takes the daemon's lock, or fails at once if a daemon holds it.
    pub(super) async fn take_daemon_lock(&self) -> Result<Lock, StoreError> {
        let lock = self.lock(DAEMON_LOCK, Duration::ZERO).await?;
        lock.ok_or(StoreError::DaemonRunning)
    }

    async fn try_lock(&self, name: &str) -> Result<Option<Lock>, StoreError> {
        match &self.storage {
            Storage::Folder(state) => {
                let file = FileLock::try_take(&state.lock_path(name)?)?;
                Ok(file.map(|file| Lock::File { _file: file }))
            }
            Storage::Postgres(postgres) => {
                let connection = postgres.try_lock(name).await?;
                Ok(connection.map(Lock::Advisory))
            }
        }
    }
}
