//! The daemon's store, lent to commands over a Unix socket as lines of JSON.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt};
use tokio::net::UnixListener;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use super::keeper::Keeper;
use super::protocol::{Backend, Operation, Reply, StoreError};
use super::record::Home;
use super::{DAEMON, Lock, StateDir, Store};

const NAME: &str = "daemon.sock";
/// The kernel's limit is 104 or 108 bytes.
const LONGEST_PATH: usize = 100;
const DEADLINE: Duration = Duration::from_secs(30);
const WATCH: Duration = Duration::from_secs(2);

/// Makes this process the workspace's one daemon, for as long as it is kept.
pub struct Lender {
    pub store: Store,
    /// PostgreSQL needs none.
    _server: Option<AbortOnDropHandle<()>>,
    _lock: Lock,
}

impl Lender {
    pub async fn start(store: &Store) -> Result<Self, StoreError> {
        let lock = store
            .lock(DAEMON, Duration::ZERO)
            .await?
            .ok_or(StoreError::DaemonRunning)?;
        let Home::Folder(state) = &store.home else {
            return Ok(Self {
                store: store.clone(),
                _server: None,
                _lock: lock,
            });
        };
        let keeper: Arc<dyn Backend> = Arc::new(Keeper::holding(state)?);
        let listener = with_address(state, |address| {
            let _ = fs::remove_file(address);
            UnixListener::bind(address)
        })?;
        let server = tokio::spawn(accept(listener, Arc::clone(&keeper)));
        Ok(Self {
            store: Store::new(keeper, state),
            _server: Some(AbortOnDropHandle::new(server)),
            _lock: lock,
        })
    }

    /// Returns if the store's folder is deleted. sled would go on writing to files that nobody can reach.
    pub async fn lost(&self) -> StoreError {
        let Home::Folder(state) = &self.store.home else {
            return std::future::pending().await;
        };
        let folder = state.path().join("store");
        // A command may make a new folder at once. While the old one is open, the new one cannot take its number.
        let held = File::open(&folder);
        let number = |file: io::Result<fs::Metadata>| {
            file.map(|file| file.ino()).map_err(|error| error.kind())
        };
        let own = held.as_ref().ok().map(|held| number(held.metadata()));
        loop {
            match number(fs::metadata(&folder)) {
                Err(io::ErrorKind::NotFound) => break,
                Ok(found) if own.is_some_and(|own| own != Ok(found)) => break,
                _ => tokio::time::sleep(WATCH).await,
            }
        }
        StoreError::Deleted(state.path().display().to_string())
    }
}

async fn accept(listener: UnixListener, backend: Arc<dyn Backend>) {
    let mut clients = JoinSet::new();
    loop {
        match listener.accept().await {
            Ok((stream, _)) => drop(clients.spawn(answer(stream, Arc::clone(&backend)))),
            Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
        }
        while clients.try_join_next().is_some() {}
    }
}

async fn answer(mut stream: tokio::net::UnixStream, backend: Arc<dyn Backend>) -> io::Result<()> {
    let (reader, mut writer) = stream.split();
    let mut lines = tokio::io::BufReader::new(reader).lines();
    while let Some(line) = lines.next_line().await? {
        let reply = match serde_json::from_str(&line) {
            Ok(operation) => backend.call(operation).await,
            Err(_) => Err(StoreError::failed(
                "the running daemon is of another version; restart it",
            )),
        };
        writer
            .write_all((serde_json::to_string(&reply)? + "\n").as_bytes())
            .await?;
    }
    Ok(())
}

pub struct Borrowed(BufReader<UnixStream>);

impl Borrowed {
    pub fn connect(state: &StateDir) -> io::Result<Self> {
        let stream = with_address(state, |address| UnixStream::connect(address))?;
        stream.set_read_timeout(Some(DEADLINE))?;
        Ok(Self(BufReader::new(stream)))
    }

    pub fn call(&mut self, operation: &Operation) -> io::Result<Reply> {
        self.0
            .get_mut()
            .write_all((serde_json::to_string(operation)? + "\n").as_bytes())?;
        let mut line = String::new();
        self.0.read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }
}

/// A workspace may lie too deep for a socket's address. Then a link to its folder gives a short one.
fn with_address<T>(state: &StateDir, work: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let address = state.path().join(NAME);
    if address.as_os_str().len() <= LONGEST_PATH {
        return work(&address);
    }
    // Not in `TMPDIR`, which may be too deep itself.
    let folder = tempfile::Builder::new()
        .permissions(fs::Permissions::from_mode(0o700))
        .tempdir_in("/tmp")?;
    let link = folder.path().join("state");
    symlink(state.path(), &link)?;
    work(&link.join(NAME))
}
