//! The names of evidence files that one module writes and another reads.
//!
//! For any case but the first, the file's name has a prefix before this.

/// The screenshot of the page on which a run failed.
pub const FAILURE_SCREENSHOT: &str = "failure.png";

/// The same, if the page showed nothing. It is not worth attaching to a message.
pub const BLANK_SCREENSHOT: &str = "blank-page.png";

/// The requests of an attempt that failed, and what its console showed.
pub const NETWORK_LOG: &str = "network.har";
pub const CONSOLE_LOG: &str = "console.txt";

/// The outline of the page on which a run failed.
pub const FAILURE_OUTLINE: &str = "page.txt";

/// The end of what a command or a test printed.
pub const PRINTED_OUTPUT: &str = "output.txt";

/// What the user's own agent did and said.
pub const AGENT_TRANSCRIPT: &str = "transcript.txt";

/// Playwright's trace of a test that failed.
pub const PLAYWRIGHT_TRACE: &str = "trace.zip";

/// The turns that a model took.
pub const MODEL_TURNS: &str = "turns.json";

/// Returns the name of the picture of the element that the step at `position` has used.
pub fn element_picture(position: usize) -> String {
    format!("element-{:03}.png", position + 1)
}
