//! A process group that cannot outlive us, so that a skill's command leaves nothing running.

use std::io;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process_group};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};
use tokio::process::{Child, Command};

/// Waits for its standard input to close, and then kills its own process group.
const WATCHDOG_SCRIPT: &str = "read -r _; kill -s KILL 0";

/// A process group that is killed when this value is dropped, or when our process dies.
///
/// Its leader is a shell that reads from a pipe, whose other end closes when we exit.
pub struct ProcessGroup {
    id: Pid,
    _leader: Child,
}

impl ProcessGroup {
    pub fn start() -> io::Result<Self> {
        let leader = Command::new("/bin/sh")
            .args(["-c", WATCHDOG_SCRIPT])
            .env_clear()
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let id = leader
            .id()
            .and_then(|id| Pid::from_raw(id.cast_signed()))
            .ok_or(io::ErrorKind::NotFound)?;

        Ok(Self {
            id,
            _leader: leader,
        })
    }

    /// Starts a command in this group.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.process_group(self.id.as_raw_pid()).spawn()
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        let _ = kill_process_group(self.id, Signal::KILL);
    }
}

/// Kills all that a running process has started. Test runners put browsers and web servers in
/// process groups of their own.
pub fn kill_descendants(id: u32) {
    let Ok(mut system) = System::new() else {
        return;
    };
    let only_parents = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::All, false, only_parents);

    let mut parents = vec![sysinfo::Pid::from_u32(id)];
    while let Some(parent) = parents.pop() {
        for (&child, process) in system.processes() {
            if process.parent() == Some(parent) {
                process.kill();
                parents.push(child);
            }
        }
    }
}
