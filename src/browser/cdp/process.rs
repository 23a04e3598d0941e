//! Finds and starts Chromium.
//!
//! It speaks over a pipe, so it ends by itself if we are killed. It has its own process group,
//! because launchers are often scripts that do not `exec`.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use chromiumoxide::detection::{self, DetectionOptions};
use command_fds::{CommandFdExt, FdMapping};
use rustix::process::{Pid, Signal, geteuid, kill_process_group, test_kill_process_group};
use tokio::process::{Child, Command};

use super::Settings;
use super::profile::{Profile, is_snap};
use super::transport::Transport;
use crate::diagnostic::{Diagnostic, one_line};

const FLAGS: &str = include_str!("flags.txt");
const LOG: &str = "browser.log";
const REMEDY: &str = "install Chromium (apt-get install chromium-headless-shell), or name one in SKILLKEEPER_BROWSER";
const SANDBOX_REMEDY: &str =
    "its sandbox needs user namespaces: allow them, or in a container set SKILLKEEPER_SANDBOX=off";

pub struct Process {
    child: Child,
    group: Option<Pid>,
    pub program: PathBuf,
    pub profile: Profile,
}

impl Process {
    pub fn start(settings: &Settings) -> Result<(Self, Transport), Diagnostic> {
        let program = find(settings)?;
        let failed = |error: io::Error| {
            Diagnostic::new(format!("cannot start {}: {error}", program.display())).help(REMEDY)
        };
        let profiles = Profile::parent_for(&program);
        let profile = Profile::create(&profiles).map_err(failed)?;
        let mut command = Command::new(&program);
        command.args(FLAGS.lines().filter(|line| line.starts_with("--")));
        command.args(settings.page_tools.then_some("--enable-features=WebMCP"));
        command.arg(format!(
            "--user-data-dir={}",
            profile.path().join("data").display()
        ));
        command.args((!settings.headed).then_some("--headless"));
        // Chromium refuses its sandbox to root. Everyone else keeps it, unless they say otherwise.
        let is_unsandboxed =
            geteuid().is_root() || std::env::var("SKILLKEEPER_SANDBOX").is_ok_and(|it| it == "off");
        command.args(is_unsandboxed.then_some("--no-sandbox"));
        // Chromium makes a socket there, and a path under a snap's folder can be too long for one.
        if !is_snap(&program) {
            command.env("TMPDIR", profile.path());
        }
        command
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(Stdio::null());
        command.stderr(File::create(profile.path().join(LOG)).map_err(failed)?);
        for name in &settings.secret_names {
            command.env_remove(name);
        }
        if let Some(ca_file) = &settings.ca_file {
            profile.trust(ca_file)?;
            command.env("HOME", profile.path());
        }

        let (its_input, our_output) = io::pipe().map_err(failed)?;
        let (our_input, its_output) = io::pipe().map_err(failed)?;
        let pipes = [(its_input.into(), 3), (its_output.into(), 4)];
        let mappings = pipes.map(|(parent_fd, child_fd)| FdMapping {
            parent_fd,
            child_fd,
        });
        command
            .fd_mappings(mappings.into())
            .expect("two different descriptors");
        let child = command.spawn().map_err(failed)?;
        let transport =
            Transport::over_pipes(our_input.into(), our_output.into()).map_err(failed)?;
        tokio::task::spawn_blocking(move || Profile::sweep(&profiles));
        let group = child.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        Ok((
            Self {
                child,
                group,
                program,
                profile,
            },
            transport,
        ))
    }

    /// For a browser that never answered.
    pub fn obituary(&self) -> Diagnostic {
        let log = fs::read_to_string(self.profile.path().join(LOG)).unwrap_or_default();
        let said = log
            .lines()
            .find(|line| line.contains("FATAL"))
            .or(log.lines().rfind(|line| !line.trim().is_empty()));
        let error = Diagnostic::new(format!(
            "{} did not start as a browser",
            self.program.display()
        ));
        let remedy = if log.contains("sandbox") {
            SANDBOX_REMEDY
        } else {
            REMEDY
        };
        said.into_iter()
            .fold(error, |error, line| error.note("it said", one_line(line)))
            .help(remedy)
    }

    /// Returns once nothing is left to write to the profile folder, so that removing it succeeds.
    pub async fn end(mut self) {
        let Some(group) = self.group.take() else {
            return;
        };
        let _ = kill_process_group(group, Signal::KILL);
        let _ = self.child.wait().await;
        for _ in 0..100 {
            if fs::remove_dir_all(self.profile.path()).is_ok()
                || test_kill_process_group(group).is_err()
            {
                break;
            }
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Some(group) = self.group {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}

fn find(settings: &Settings) -> Result<PathBuf, Diagnostic> {
    if let Some(program) = &settings.program {
        return which::which(program).map_err(|_| {
            Diagnostic::new(format!("there is no browser at {program}")).help(REMEDY)
        });
    }
    let shells = ["chromium-headless-shell", "chrome-headless-shell"]
        .into_iter()
        .filter(|_| !settings.headed);
    let shell = shells.into_iter().find_map(|name| which::which(name).ok());
    let remedy = if settings.headed {
        "a window needs the full browser: apt-get install chromium"
    } else {
        REMEDY
    };
    let full = || detection::default_executable(DetectionOptions::default()).ok();
    shell
        .or_else(full)
        .ok_or_else(|| Diagnostic::new("no browser was found").help(remedy))
}
