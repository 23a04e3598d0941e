//! Logs, on standard error and scrubbed like everything else. `SKILLKEEPER_LOG` sets the level.

use std::io::{self, Write};

use tracing_subscriber::EnvFilter;

use crate::diagnostic::one_line;
use crate::secret::scrub;

/// Takes one whole event at a time.
struct Scrubbing;

impl Write for Scrubbing {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let _ = writeln!(io::stderr(), "{}", one_line(&scrub(String::from_utf8_lossy(event))));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn start(verbose: bool) {
    let level =
        std::env::var("SKILLKEEPER_LOG").unwrap_or_else(|_| if verbose { "info" } else { "warn" }.into());
    let filter = EnvFilter::new(format!("skillkeeper={level}"));
    let _ = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_target(false)
        .with_ansi(false)
        .with_writer(|| Scrubbing)
        .try_init();
}
