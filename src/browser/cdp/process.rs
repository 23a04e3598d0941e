//! Starts Chromium, and ends it.
//!
//! The browser talks to us over pipes, so it exits by itself if we are killed. It gets its own
//! process group, because launchers are often scripts that do not `exec`.

use std::fs::{self, File};
use std::io;
use std::os::fd::RawFd;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use command_fds::{CommandFdExt, FdMapping};
use rustix::process::{Pid, Signal, geteuid, kill_process_group, test_kill_process_group};
use tokio::process::{Child, Command};

use super::discovery::{INSTALL_HELP, find_program};
use super::profile::{Profile, is_snap};
use super::transport::Transport;
use crate::browser::settings::Settings;
use crate::diagnostic::{Diagnostic, one_line};

const FLAGS: &str = include_str!("flags.txt");

/// The file in the profile folder that receives the browser's standard error.
const LOG_FILE: &str = "browser.log";

// The descriptors on which Chromium reads commands and writes its messages.
const BROWSER_INPUT_FD: RawFd = 3;
const BROWSER_OUTPUT_FD: RawFd = 4;

const MAX_REMOVAL_ATTEMPTS: usize = 100;
const REMOVAL_INTERVAL: Duration = Duration::from_millis(5);

const SANDBOX_HELP: &str =
    "its sandbox needs user namespaces: allow them, or in a container set SKILLKEEPER_SANDBOX=off";

/// A browser that we started. Dropping this kills it.
pub struct Process {
    child: Child,

    /// The browser's process group, until it has been killed.
    group: Option<Pid>,

    pub program: PathBuf,
    pub profile: Profile,
}

impl Process {
    /// Starts a browser in a new profile, and returns it with the pipes to it.
    pub fn start(settings: &Settings) -> Result<(Self, Transport), Diagnostic> {
        let program = find_program(settings)?;
        let start_error = |error: io::Error| {
            Diagnostic::new(format!("cannot start {}: {error}", program.display()))
                .help(INSTALL_HELP)
        };

        let profiles_folder = Profile::parent_for(&program);
        let profile = Profile::create(&profiles_folder).map_err(start_error)?;
        profile.write_preferences().map_err(start_error)?;
        let log = File::create(profile.path().join(LOG_FILE)).map_err(start_error)?;
        if let Some(ca_file) = &settings.ca_file {
            profile.trust_certificates(ca_file)?;
        }

        let mut command = Command::new(&program);
        add_flags(&mut command, settings, &profile);
        set_environment(&mut command, settings, &program, &profile);
        command
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(log);
        let (child, transport) = spawn_with_pipes(command).map_err(start_error)?;

        tokio::task::spawn_blocking(move || Profile::remove_abandoned(&profiles_folder));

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

    /// Explains from its log why the browser never responded.
    pub fn explain_failed_start(&self) -> Diagnostic {
        let log = fs::read_to_string(self.profile.path().join(LOG_FILE)).unwrap_or_default();
        let fatal_line = log.lines().find(|line| line.contains("FATAL"));
        let last_line = log.lines().rfind(|line| !line.trim().is_empty());

        let mut diagnostic = Diagnostic::new(format!(
            "{} did not start as a browser",
            self.program.display()
        ));
        if let Some(line) = fatal_line.or(last_line) {
            diagnostic = diagnostic.note("it said", one_line(line));
        }

        let help = if log.contains("sandbox") {
            SANDBOX_HELP
        } else {
            INSTALL_HELP
        };
        diagnostic.help(help)
    }

    /// Kills the browser, and waits until its profile folder can be removed.
    pub async fn kill(mut self) {
        let Some(group) = self.group.take() else {
            return;
        };
        let _ = kill_process_group(group, Signal::KILL);
        let _ = self.child.wait().await;

        // The other processes of the group may still be writing to the folder.
        for _ in 0..MAX_REMOVAL_ATTEMPTS {
            let is_removed = fs::remove_dir_all(self.profile.path()).is_ok();
            if is_removed || has_exited(group) {
                break;
            }
            tokio::time::sleep(REMOVAL_INTERVAL).await;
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

fn has_exited(group: Pid) -> bool {
    test_kill_process_group(group).is_err()
}

fn add_flags(command: &mut Command, settings: &Settings, profile: &Profile) {
    command.args(FLAGS.lines().filter(|line| line.starts_with("--")));
    if settings.page_tools {
        command.arg("--enable-features=WebMCP");
    }

    let data_folder = profile.data_folder();
    command.arg(format!("--user-data-dir={}", data_folder.display()));
    if !settings.headed {
        command.arg("--headless");
    }

    // Chromium refuses its sandbox to root. Everyone else keeps it, unless they turn it off.
    let is_turned_off = std::env::var("SKILLKEEPER_SANDBOX").is_ok_and(|value| value == "off");
    if geteuid().is_root() || is_turned_off {
        command.arg("--no-sandbox");
    }
}

fn set_environment(command: &mut Command, settings: &Settings, program: &Path, profile: &Profile) {
    // Chromium makes a socket in `TMPDIR`. A path under a snap's folder can be too long for one.
    if !is_snap(program) {
        command.env("TMPDIR", profile.path());
    }

    for name in &settings.secret_names {
        command.env_remove(name);
    }

    // Chromium looks for trusted certificates under its home folder.
    if settings.ca_file.is_some() {
        command.env("HOME", profile.path());
    }
}

fn spawn_with_pipes(mut command: Command) -> io::Result<(Child, Transport)> {
    let (browser_input, to_browser) = io::pipe()?;
    let (from_browser, browser_output) = io::pipe()?;
    let mappings = vec![
        FdMapping {
            parent_fd: browser_input.into(),
            child_fd: BROWSER_INPUT_FD,
        },
        FdMapping {
            parent_fd: browser_output.into(),
            child_fd: BROWSER_OUTPUT_FD,
        },
    ];
    command
        .fd_mappings(mappings)
        .expect("two different descriptors");

    let child = command.spawn()?;
    let transport = Transport::over_pipes(from_browser.into(), to_browser.into())?;
    Ok((child, transport))
}
