//! A display of its own, with a mouse and a keyboard.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use rustix::process::Signal;

use super::{Running, Workspace};

pub struct Screen {
    server: Running,
    display: String,
}

impl Screen {
    /// The workspace's windows open on it.
    pub fn of(workspace: &mut Workspace) -> Self {
        let arguments = [
            "-displayfd",
            "1",
            "-nolisten",
            "tcp",
            "-screen",
            "0",
            "1400x1000x24",
        ];
        let mut server = Running::start(
            Command::new("Xvfb")
                .args(arguments)
                .stdout(Stdio::piped())
                .stderr(Stdio::null()),
        );
        let number = BufReader::new(server.0.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        let display = format!(":{number}");
        workspace.env.extend([
            ("DISPLAY".to_owned(), display.clone()),
            ("SKILLKEEPER_BROWSER".to_owned(), "chromium".to_owned()),
        ]);
        Self { server, display }
    }

    /// The words of one `xdotool` command.
    pub fn input(&self, words: &[&str]) {
        assert!(
            Command::new("xdotool")
                .args(words)
                .env("DISPLAY", &self.display)
                .status()
                .unwrap()
                .success()
        );
    }
}

impl Drop for Screen {
    /// So that it removes its socket.
    fn drop(&mut self) {
        self.server.signal(Signal::TERM);
        let _ = self.server.0.wait();
    }
}
