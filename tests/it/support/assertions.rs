//! Assertions that say what they found when they fail.

use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::process::tool;

/// This limit only ends a test that would hang. It measures nothing.
const MAX_WAIT: Duration = Duration::from_secs(90);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Waits until `condition` is true. `event` names it in the failure.
#[track_caller]
pub fn eventually(event: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + MAX_WAIT;
    while !condition() {
        assert!(Instant::now() < deadline, "{event} never happened");
        std::thread::sleep(POLL_INTERVAL);
    }
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "`{part}` is in:\n{text}");
}

/// Returns the text of a JSON value that must be a string.
#[track_caller]
pub fn string(value: &Value) -> &str {
    let Value::String(text) = value else {
        panic!("{value} is not a string");
    };
    text
}

/// Asserts that the Agent Skills format's own validator accepts a folder.
#[track_caller]
pub fn assert_is_agent_skill(folder: &Path) {
    let output = tool("agentskills")
        .arg("validate")
        .arg(folder)
        .output()
        .expect("`make test` installs agentskills");
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}
