//! Starting, finding and ending the processes of a test.

use std::fs;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};

use rustix::process::{Pid, Signal, kill_process};

/// A child process that is killed when this value is dropped.
pub struct ChildGuard {
    pub child: Child,
}

impl ChildGuard {
    pub fn spawn(command: &mut Command) -> Self {
        match command.spawn() {
            Ok(child) => Self { child },
            Err(error) => panic!("{command:?}: {error}; `make test` installs what the tests need"),
        }
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn wait(&mut self) -> ExitStatus {
        self.child.wait().unwrap()
    }
}

impl Drop for ChildGuard {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub struct Process {
    pub id: Pid,
    pub name: String,
}

/// Returns the live processes whose working folder is inside `folder`.
///
/// With a workspace's scratch folder, these are all the processes that its commands started.
pub fn processes_in(folder: &Path) -> Vec<Process> {
    let mut processes = Vec::new();
    for entry in fs::read_dir("/proc").unwrap().flatten() {
        let number = entry.file_name().to_string_lossy().parse().ok();
        let Some(id) = number.and_then(Pid::from_raw) else {
            continue;
        };
        let Ok(working_folder) = fs::read_link(entry.path().join("cwd")) else {
            continue;
        };

        if working_folder.starts_with(folder) {
            let name = fs::read_to_string(entry.path().join("comm")).unwrap_or_default();
            processes.push(Process {
                id,
                name: name.trim().to_owned(),
            });
        }
    }
    processes
}

/// Returns a command for a program that `scripts/install` put in `.tools`, or that is on `PATH`.
pub fn tool(name: &str) -> Command {
    let installed = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join(".tools/bin")
        .join(name);
    if installed.exists() {
        Command::new(installed)
    } else {
        Command::new(name)
    }
}
