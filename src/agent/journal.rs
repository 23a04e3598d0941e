//! The evidence folder of a job with a model.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};

use crate::clock;
use crate::secret::Scrubbed;
use crate::store::StateDir;

pub struct Journal {
    pub folder: PathBuf,
    state: StateDir,
}

impl Journal {
    pub fn new(state: &StateDir, folder: PathBuf) -> Self {
        Self {
            folder,
            state: state.clone(),
        }
    }

    /// Adds a line to a log, such as `memory.jsonl`.
    pub fn log(&self, name: &str, event: &str, mut details: Value) {
        (details["at"], details["event"]) = (json!(clock::now()), event.into());
        self.write(
            name,
            true,
            format!("{}\n", Scrubbed::new(&details)).as_bytes(),
        );
    }

    pub fn keep(&self, name: &str, value: &impl Serialize) {
        self.write(
            name,
            false,
            format!("{:#}\n", Scrubbed::new(&json!(value))).as_bytes(),
        );
    }

    pub fn keep_picture(&self, name: &str, masked: &[u8]) {
        self.write(name, false, masked);
    }

    /// Evidence that cannot be kept is no reason to throw away work that was paid for.
    fn write(&self, name: &str, append: bool, content: &[u8]) {
        let written = || -> io::Result<()> {
            self.state.folder("evidence")?;
            fs::create_dir_all(&self.folder)?;
            let mut options = File::options();
            options
                .create(true)
                .write(true)
                .append(append)
                .truncate(!append);
            options.open(self.folder.join(name))?.write_all(content)
        };
        written().unwrap_or_else(|error| tracing::warn!("{name} was not kept: {error}"));
    }
}
