use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

/// A child that ends with the test.
pub struct Running(pub Child);

impl Running {
    pub fn start(command: &mut Command) -> Self {
        Self(command.spawn().unwrap_or_else(|error| {
            panic!("{command:?}: {error}; `make test` installs what the tests need")
        }))
    }

    pub fn signal(&self, signal: rustix::process::Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.0), signal).unwrap();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The limit only ends a test that would hang. It measures nothing.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(90);
    while !holds() {
        assert!(Instant::now() < deadline, "{what} never happened");
        std::thread::sleep(Duration::from_millis(50));
    }
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port()
}

/// The live processes that work in a folder, as all that a test's program starts do.
pub fn processes_in(folder: &Path) -> Vec<(i32, String)> {
    let inside = |entry: std::fs::DirEntry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        let is_inside = std::fs::read_link(entry.path().join("cwd"))
            .ok()?
            .starts_with(folder);
        is_inside.then(|| {
            (
                id,
                std::fs::read_to_string(entry.path().join("comm"))
                    .unwrap_or_default()
                    .trim()
                    .to_owned(),
            )
        })
    };
    std::fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter_map(inside)
        .collect()
}

/// A program that `scripts/install` may have put in `.tools`.
pub fn tool(name: &str) -> Command {
    let own = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join(".tools/bin")
        .join(name);
    Command::new(if own.exists() {
        own.as_os_str()
    } else {
        name.as_ref()
    })
}

/// The body of a 200 from loopback. `request` is a method and a path.
pub fn fetch(port: u16, request: &str, body: &str) -> Option<String> {
    send(port, request, "", body)
}

/// The same, with a token for the API.
pub fn fetch_with_token(port: u16, token: &str, request: &str, body: &str) -> Option<String> {
    send(
        port,
        request,
        &format!("authorization: Bearer {token}\r\n"),
        body,
    )
}

fn send(port: u16, request: &str, headers: &str, body: &str) -> Option<String> {
    let mut stream = TcpStream::connect(("127.0.0.1", port)).ok()?;
    let kind = if body.is_empty() {
        ""
    } else {
        "content-type: application/json\r\n"
    };
    let head = format!(
        "{request} HTTP/1.0\r\nhost: 127.0.0.1\r\n{headers}{kind}content-length: {}",
        body.len()
    );
    write!(stream, "{head}\r\n\r\n{body}").ok()?;

    let mut reply = String::new();
    stream.read_to_string(&mut reply).ok()?;
    reply
        .split_once("\r\n\r\n")
        .filter(|(head, _)| head.split(' ').nth(1) == Some("200"))
        .map(|(_, body)| body.to_owned())
}

/// By the format's own validator.
#[track_caller]
pub fn assert_is_agent_skill(folder: &Path) {
    let output = tool("agentskills")
        .arg("validate")
        .arg(folder)
        .output()
        .expect("`make test` installs it");
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}
