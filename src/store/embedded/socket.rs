//! Both ends of the Unix socket over which the daemon serves its store to commands.
//!
//! A client sends an [`Operation`] as one line of JSON, and gets a [`Response`] as one line.

use std::fs::{self, Permissions};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt};
use tokio::net::UnixListener;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use crate::store::backend::{Backend, Operation, Response};
use crate::store::error::StoreError;
use crate::store::files::{OWNER_ONLY, StateDir};

const SOCKET_NAME: &str = "daemon.sock";

/// The kernel's limit on a socket's path is 104 or 108 bytes.
const MAX_SOCKET_PATH_BYTES: usize = 100;

const RESPONSE_TIMEOUT: Duration = Duration::from_secs(30);
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(100);

/// Serves `backend` on the socket in `state`, until the returned handle is dropped.
///
/// The caller must hold the daemon's lock, as any socket that is already there is replaced.
pub fn serve(state: &StateDir, backend: Arc<dyn Backend>) -> io::Result<AbortOnDropHandle<()>> {
    let listener = with_socket_path(state, |path| {
        let _ = fs::remove_file(path);
        UnixListener::bind(path)
    })?;

    let server = tokio::spawn(accept_clients(listener, backend));
    Ok(AbortOnDropHandle::new(server))
}

async fn accept_clients(listener: UnixListener, backend: Arc<dyn Backend>) {
    let mut clients = JoinSet::new();
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                clients.spawn(serve_client(stream, Arc::clone(&backend)));
            }
            Err(_) => tokio::time::sleep(ACCEPT_RETRY_DELAY).await,
        }

        // Forget the clients that have disconnected.
        while clients.try_join_next().is_some() {}
    }
}

async fn serve_client(
    mut stream: tokio::net::UnixStream,
    backend: Arc<dyn Backend>,
) -> io::Result<()> {
    let (reader, mut writer) = stream.split();
    let mut lines = tokio::io::BufReader::new(reader).lines();

    while let Some(line) = lines.next_line().await? {
        let response = match serde_json::from_str(&line) {
            Ok(operation) => backend.call(operation).await,
            Err(_) => Err(StoreError::failed(
                "the running daemon is of another version; restart it",
            )),
        };
        writer.write_all(json_line(&response)?.as_bytes()).await?;
    }
    Ok(())
}

/// A blocking connection to the store of a running daemon.
pub struct DaemonClient {
    stream: BufReader<UnixStream>,
}

impl DaemonClient {
    /// Connects to the daemon. This fails if none is running.
    pub fn connect(state: &StateDir) -> io::Result<Self> {
        let stream = with_socket_path(state, |path| UnixStream::connect(path))?;
        stream.set_read_timeout(Some(RESPONSE_TIMEOUT))?;
        Ok(Self {
            stream: BufReader::new(stream),
        })
    }

    /// Sends an operation and waits for the response. The outer error is the connection's.
    pub fn call(&mut self, operation: &Operation) -> io::Result<Response> {
        let request = json_line(operation)?;
        self.stream.get_mut().write_all(request.as_bytes())?;

        let mut response = String::new();
        self.stream.read_line(&mut response)?;
        Ok(serde_json::from_str(&response)?)
    }
}

fn json_line(message: &impl Serialize) -> serde_json::Result<String> {
    Ok(serde_json::to_string(message)? + "\n")
}

/// Calls `work` with a path to the socket that is short enough for the kernel.
///
/// If the workspace lies too deep, the path goes through a temporary link to the state folder.
fn with_socket_path<T>(
    state: &StateDir,
    work: impl FnOnce(&Path) -> io::Result<T>,
) -> io::Result<T> {
    let path = state.path().join(SOCKET_NAME);
    if path.as_os_str().len() <= MAX_SOCKET_PATH_BYTES {
        return work(&path);
    }

    // The link is not put in `TMPDIR`, which may be too deep itself.
    let folder = tempfile::Builder::new()
        .permissions(Permissions::from_mode(OWNER_ONLY))
        .tempdir_in("/tmp")?;
    let link = folder.path().join("state");
    symlink(state.path(), &link)?;
    work(&link.join(SOCKET_NAME))
}
