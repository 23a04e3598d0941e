//! An exclusive lock on a file, which the system releases when its holder dies.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

/// A lock between the processes of one machine. Dropping it releases it.
#[derive(Debug)]
pub struct FileLock(File);

impl FileLock {
    /// Locks the file at `path`, creating it if need be. Returns `None` if it is locked already.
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

impl Drop for FileLock {
    fn drop(&mut self) {
        // A child between `fork` and `exec` shares the descriptor, so closing ours may not be
        // enough.
        let _ = self.0.unlock();
    }
}
