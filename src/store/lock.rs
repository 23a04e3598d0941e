//! A lock between processes, which the system releases when its holder dies.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::time::Duration;

use tokio::time::{Instant, sleep};

#[derive(Debug)]
pub struct FileLock(File);

impl FileLock {
    pub fn try_take(path: &Path) -> io::Result<Option<Self>> {
        let file = File::options().create(true).truncate(false).write(true).open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// Gives nothing if the lock is still held after `patience`.
    pub async fn take(path: &Path, patience: Duration) -> io::Result<Option<Self>> {
        let deadline = Instant::now() + patience;
        loop {
            match Self::try_take(path)? {
                None if Instant::now() < deadline => sleep(Duration::from_millis(20)).await,
                lock => return Ok(lock),
            }
        }
    }
}

/// A child between `fork` and `exec` shares the descriptor, so closing ours may not be enough.
impl Drop for FileLock {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}
