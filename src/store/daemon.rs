//! The daemon's hold on the store: its lock and, for the embedded store, the socket that it serves.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio_util::task::AbortOnDropHandle;

use super::backend::Backend;
use super::embedded::{self, Worker};
use super::error::StoreError;
use super::handle::{Storage, Store};
use super::lock::Lock;

const FOLDER_POLL_INTERVAL: Duration = Duration::from_secs(2);

/// Makes this process the workspace's only daemon, until the guard is dropped.
pub struct DaemonGuard {
    /// The handle that the daemon must use in place of the one that it started with.
    pub store: Store,

    /// The task that serves the embedded store to commands. PostgreSQL needs none.
    _server: Option<AbortOnDropHandle<()>>,

    _lock: Lock,
}

impl DaemonGuard {
    /// Takes the daemon's lock. If the store is embedded, it also opens and starts to serve it.
    pub async fn start(store: &Store) -> Result<Self, StoreError> {
        let lock = store.take_daemon_lock().await?;
        let Storage::Folder(state) = &store.storage else {
            return Ok(Self {
                store: store.clone(),
                _server: None,
                _lock: lock,
            });
        };

        let backend: Arc<dyn Backend> = Arc::new(Worker::exclusive(state)?);
        let server = embedded::serve(state, Arc::clone(&backend))?;
        Ok(Self {
            store: Store::with_backend(backend, state),
            _server: Some(server),
            _lock: lock,
        })
    }

    /// Waits until the embedded store's folder is deleted. On PostgreSQL this never returns.
    ///
    /// The daemon must then stop, as sled would go on writing to files that nobody can reach.
    pub async fn lost(&self) -> StoreError {
        let Storage::Folder(state) = &self.store.storage else {
            return std::future::pending().await;
        };

        wait_until_deleted(&state.path().join(embedded::FOLDER)).await;
        StoreError::Deleted(state.path().display().to_string())
    }
}

/// Waits until `folder` is gone, or another folder has taken its place.
async fn wait_until_deleted(folder: &Path) {
    // A command may make a new folder at once. While the old one is held open, the new one cannot
    // be given its inode.
    let original = File::open(folder).ok();
    let is_original = |inode: u64| match &original {
        Some(original) => original
            .metadata()
            .is_ok_and(|metadata| metadata.ino() == inode),
        // There is nothing to compare with, so only a missing folder can be noticed.
        None => true,
    };

    loop {
        match fs::metadata(folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return,
            Ok(metadata) if !is_original(metadata.ino()) => return,
            _ => tokio::time::sleep(FOLDER_POLL_INTERVAL).await,
        }
    }
}
