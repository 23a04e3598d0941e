//! A running program, and the end of what it prints.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};
use tokio::task::JoinHandle;

use super::group::{ProcessGroup, kill_descendants};

/// At least this much of the end of each stream is kept.
const KEPT_BYTES: usize = 1 << 20;

/// How long to wait for the pipes to close. A process that left the group may still hold them.
const PIPE_TIMEOUT: Duration = Duration::from_secs(2);

/// A program in a process group of its own. Dropping this kills it and all that it has started.
pub struct Program {
    child: Child,
    group: Option<ProcessGroup>,
    stdout: JoinHandle<String>,
    stderr: JoinHandle<String>,
}

/// What a program left behind.
#[derive(Clone, Default)]
pub struct ProgramOutput {
    /// How it ended, or `None` if it was killed while it ran.
    pub status: Option<ExitStatus>,

    pub stdout: String,
    pub stderr: String,
}

impl Program {
    pub fn start(mut command: Command) -> io::Result<Self> {
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());

        let group = ProcessGroup::start()?;
        let mut child = group.spawn(&mut command)?;
        Ok(Self {
            stdout: tokio::spawn(read_tail(child.stdout.take())),
            stderr: tokio::spawn(read_tail(child.stderr.take())),
            group: Some(group),
            child,
        })
    }

    /// Waits until the program has ended. This may be canceled, and called again.
    pub async fn wait(&mut self) {
        // Waiting fails only for a process that is no child of ours.
        let _ = self.child.wait().await;
    }

    /// Kills whatever still runs, and returns what the program has left. Call this only once.
    pub async fn finish(&mut self) -> ProgramOutput {
        let status = self.child.try_wait().ok().flatten();
        self.kill();

        let streams = futures::future::try_join(&mut self.stdout, &mut self.stderr);
        let (stdout, stderr) = match tokio::time::timeout(PIPE_TIMEOUT, streams).await {
            Ok(Ok(texts)) => texts,
            _ => Default::default(),
        };
        ProgramOutput {
            status,
            stdout,
            stderr,
        }
    }

    fn kill(&mut self) {
        if let Some(group) = self.group.take() {
            if let Some(id) = self.child.id() {
                kill_descendants(id);
            }
            drop(group);
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Reads a stream to its end, and keeps the last of it.
async fn read_tail(stream: Option<impl AsyncRead + Unpin>) -> String {
    let Some(mut stream) = stream else {
        return String::new();
    };

    let mut tail = Vec::new();
    while let Ok(count) = stream.read_buf(&mut tail).await
        && count > 0
    {
        if tail.len() > 2 * KEPT_BYTES {
            tail.drain(..KEPT_BYTES);
        }
    }
    String::from_utf8_lossy(&tail).into_owned()
}
