//! A virtual X display, with a mouse and a keyboard.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use rustix::process::Signal;

use super::process::ChildGuard;
use super::workspace::Workspace;

pub struct Screen {
    server: ChildGuard,
    display: String,
}

impl Screen {
    /// Starts a display, and makes the workspace's browser open its windows there.
    pub fn start_for(workspace: &mut Workspace) -> Self {
        let mut server = ChildGuard::spawn(
            Command::new("Xvfb")
                .args(["-displayfd", "1"])
                .args(["-nolisten", "tcp"])
                .args(["-screen", "0", "1400x1000x24"])
                .stdout(Stdio::piped())
                .stderr(Stdio::null()),
        );

        // Xvfb picks a free display, and prints its number once it is ready.
        let stdout = BufReader::new(server.child.stdout.take().unwrap());
        let number = stdout.lines().next().unwrap().unwrap();
        let display = format!(":{number}");

        workspace.set_env("DISPLAY", &display);
        workspace.set_env("SKILLKEEPER_BROWSER", "chromium");
        Self { server, display }
    }

    /// Moves the mouse or presses keys.
    pub fn xdotool(&self, arguments: &[&str]) {
        let status = Command::new("xdotool")
            .args(arguments)
            .env("DISPLAY", &self.display)
            .status()
            .unwrap();
        assert!(status.success());
    }
}

impl Drop for Screen {
    /// Stops the server with SIGTERM, so that it removes its socket.
    fn drop(&mut self) {
        self.server.signal(Signal::TERM);
        let _ = self.server.child.wait();
    }
}
