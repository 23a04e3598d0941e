//! The messages between skillkeeper and its hooks. Each is one line of JSON on a Unix socket.
//!
//! A reporter only sends [`ReporterEvent`]s. A test that is observed sends a [`TestMessage`] before
//! each call, and waits. It then answers each [`Command`] with [`Done`], until one lets it go on.

use std::path::PathBuf;

use futures::{SinkExt, StreamExt};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::net::UnixStream;
use tokio_util::codec::{Framed, LinesCodec};

use crate::skills::ListedTest;

const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// One connection from a hook.
pub struct Connection(Framed<UnixStream, LinesCodec>);

impl Connection {
    pub(super) fn new(stream: UnixStream) -> Self {
        let codec = LinesCodec::new_with_max_length(MAX_MESSAGE_BYTES);
        Self(Framed::new(stream, codec))
    }

    /// Sends a message. A hook that has gone shows in the next [`Self::receive`].
    pub async fn send(&mut self, message: &impl Serialize) {
        let line = serde_json::to_string(message).expect("a message is JSON");
        let _ = self.0.send(line).await;
    }

    /// Returns the next message, or `None` if the hook has gone. This may be canceled.
    pub async fn receive<T: DeserializeOwned>(&mut self) -> Option<T> {
        let line = self.0.next().await?.ok()?;
        serde_json::from_str(&line)
            .inspect_err(|error| tracing::warn!("a test's message cannot be read: {error}"))
            .ok()
    }

    /// Answers a test's [`Greeting`].
    pub async fn set_mode(&mut self, mode: Mode) {
        self.send(&serde_json::json!({"mode": mode})).await;
    }
}

/// The first message of a connection.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Greeting {
    Reporter,

    /// A test is about to make its first call. A script's key is empty.
    Test {
        key: String,
    },
}

/// What a test's hooks do with its calls.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// They let every call through.
    Ignore,

    /// They hold each call, and let the rest through once the connection closes.
    Check,

    /// They hold each call, and let no write through that cannot be held.
    Trial,

    /// They fail every call.
    Refuse,
}

/// What the runner reports.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ReporterEvent {
    /// The tests that are about to run, with absolute paths.
    Listed {
        tests: Vec<ListedTest>,
    },

    Began {
        key: String,
    },

    Ended(TestResult),

    /// Something failed outside any test.
    Error(TestError),
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TestResult {
    pub key: String,
    pub status: TestStatus,
    pub errors: Vec<TestError>,
    pub has_assertion: bool,
    pub duration_ms: u64,
    pub stdout: String,
    pub stderr: String,

    /// The path of Playwright's trace, which lasts for as long as the run's folder.
    pub trace: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TestStatus {
    /// The test ended as its author expects, which may be with a failure.
    Passed,
    Failed,
    TimedOut,
    Skipped,
    Interrupted,
}

#[derive(Clone, Deserialize)]
pub struct TestError {
    pub message: String,
    pub position: Option<Position>,
}

impl TestError {
    /// Returns the lines of the message that say something, without a terminal's colours.
    pub fn lines(&self) -> Vec<String> {
        let plain = anstream::adapter::strip_str(&self.message).to_string();
        let lines = plain.lines().map(str::trim).filter(|line| !line.is_empty());
        lines.map(String::from).collect()
    }
}

/// A place in the user's source.
#[derive(Clone, Deserialize)]
pub struct Position {
    pub file: PathBuf,

    /// Counted from 1.
    pub line: usize,

    /// Node counts UTF-16 units up to the method's name. Python counts bytes up to the call's end.
    pub column: usize,
}

/// What a test that is observed sends.
#[derive(Deserialize)]
#[serde(
    tag = "type",
    rename_all = "snake_case",
    rename_all_fields = "camelCase"
)]
pub enum TestMessage {
    Call(Box<Call>),

    /// A page is about to be closed, or the test has just failed.
    Closing {
        has_failed: bool,
        error: Option<TestError>,
    },

    Done(Done),
}

/// A call that a test is about to make. Methods and options have their JavaScript names.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    /// Every assertion is `expect`, with its details as the one argument.
    pub method: String,

    pub arguments: Vec<Value>,
    pub position: Option<Position>,

    /// The calls that built the locator, from the page on.
    pub links: Vec<Link>,

    /// Whether the call is like `page.click(selector)`. The selector is then its one link.
    #[serde(default)]
    pub takes_selector: bool,

    /// Set if the runner is to send a request by itself.
    pub request: Option<Request>,

    /// Chromium's id for the page.
    pub tab: Option<String>,

    /// The socket through which the test's browser is reached.
    pub browser: PathBuf,
}

#[derive(Clone, Deserialize)]
pub struct Link {
    pub method: String,
    pub arguments: Vec<Value>,
    pub position: Option<Position>,

    /// Playwright's selector for the chain up to here. A locator of a frame has none.
    pub selector: Option<String>,
}

#[derive(Clone, Deserialize)]
pub struct Request {
    pub method: String,
    pub url: String,

    /// Parameters that are added to the URL.
    pub query: String,

    /// The body, or `None` if it is not text.
    pub body: Option<String>,
}

/// The answer to a command.
#[derive(Default, Deserialize)]
pub struct Done {
    pub error: Option<String>,

    /// The HTTP status, if the call returned a response.
    pub status: Option<u16>,
}

/// What a test that is waiting is told to do. With no `links`, the call's own locator is meant.
#[derive(Serialize)]
#[serde(
    tag = "type",
    rename_all = "snake_case",
    rename_all_fields = "camelCase"
)]
pub enum Command {
    /// Sends an event to each element that a locator matches.
    Find { links: Option<Value>, event: String },

    /// Waits for the call's element, for as long as the call would. A failure is the call's own.
    Wait,

    /// Makes the call, and keeps what came of it.
    Perform {
        links: Option<Value>,
        limit_ms: Option<u64>,
    },

    /// Makes a call that the test lacks. With no `links`, it is one of the page or its keyboard.
    Act {
        links: Option<Value>,
        is_keyboard: bool,
        method: &'static str,
        arguments: Vec<Value>,
        limit_ms: u64,
    },

    /// Lets the test go on with what came of the call. A call that was not made is left out.
    Resume {
        /// The time that is added to the test's timeout.
        lost_ms: u64,
    },

    /// Fails the call.
    Abort,
}
