//! Logs, which go to standard error with secrets scrubbed. `SKILLKEEPER_LOG` sets the level.

use std::io::{self, Write};

use serde_json::Value;
use tracing_subscriber::EnvFilter;

use crate::diagnostic::one_line;
use crate::secret::{Scrubbed, scrub};

/// How much is logged by default, and in which format.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LogStyle {
    /// Only warnings and errors, as text.
    Command,
    DaemonText,
    DaemonJson,
}

pub fn start(style: LogStyle) {
    let default_level = match style {
        LogStyle::Command => "warn",
        LogStyle::DaemonText | LogStyle::DaemonJson => "info",
    };
    let level = std::env::var("SKILLKEEPER_LOG").unwrap_or_else(|_| default_level.to_owned());

    let subscriber = tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::new(format!("skillkeeper={level}")))
        .with_target(false)
        .with_ansi(false)
        .with_writer(move || ScrubbingWriter { style });

    // This fails only if the process has a subscriber already.
    let _ = if style == LogStyle::DaemonJson {
        subscriber.json().flatten_event(true).try_init()
    } else {
        subscriber.try_init()
    };
}

/// Writes each log event as one scrubbed line. Each call to `write` must hold one whole event.
struct ScrubbingWriter {
    style: LogStyle,
}

impl Write for ScrubbingWriter {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let line = if self.style == LogStyle::DaemonJson {
            let fields: Value = serde_json::from_slice(event)?;
            Scrubbed::new(&fields).into_inner().to_string()
        } else {
            one_line(&scrub(String::from_utf8_lossy(event)))
        };

        let _ = writeln!(io::stderr(), "{line}");
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
