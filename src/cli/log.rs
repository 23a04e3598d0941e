//! Logs, on standard error and scrubbed like everything else. `SKILLKEEPER_LOG` sets the level.

use std::io::{self, Write};

use tracing_subscriber::EnvFilter;

use crate::diagnostic::one_line;
use crate::secret::{Scrubbed, scrub};

/// Takes one whole event at a time.
struct Scrubbing {
    json: bool,
}

impl Write for Scrubbing {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let line = match self.json {
            true => Scrubbed::new(&serde_json::from_slice::<serde_json::Value>(event)?)
                .into_inner()
                .to_string(),
            false => one_line(&scrub(String::from_utf8_lossy(event))),
        };
        let _ = writeln!(io::stderr(), "{line}");
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A daemon says more than a command, and with `--json` says it as JSON.
pub fn start(is_daemon: bool, json: bool) {
    let level = std::env::var("SKILLKEEPER_LOG")
        .unwrap_or_else(|_| if is_daemon { "info" } else { "warn" }.into());
    let (filter, json) = (
        EnvFilter::new(format!("skillkeeper={level}")),
        json && is_daemon,
    );
    let logs = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_target(false)
        .with_ansi(false)
        .with_writer(move || Scrubbing { json });
    let _ = if json {
        logs.json().flatten_event(true).try_init()
    } else {
        logs.try_init()
    };
}
