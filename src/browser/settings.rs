//! Which browser to use, and how to start it.

use std::path::PathBuf;

/// How a browser is started. Contexts share a browser only if their settings are equal.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// A program, or the `ws://` URL of a remote browser. By default, `PATH` is searched.
    pub program: Option<String>,

    /// Whether the browser shows a window.
    pub headed: bool,

    /// Whether pages may offer WebMCP tools. A visitor's browser does not allow that, so a check
    /// never does.
    pub page_tools: bool,

    /// A PEM file with more certificate authorities to trust.
    pub ca_file: Option<PathBuf>,

    /// The environment variables that the browser must not inherit.
    pub secret_names: Vec<String>,
}

impl Settings {
    /// Returns the WebSocket URL of the browser, if it is a remote one.
    pub(super) fn remote_url(&self) -> Option<&str> {
        self.program
            .as_deref()
            .filter(|program| program.starts_with("ws://") || program.starts_with("wss://"))
    }
}
