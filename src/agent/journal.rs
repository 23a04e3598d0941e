//! The evidence folder of a job that uses a model.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};

use crate::clock;
use crate::secret::Scrubbed;
use crate::store::StateDir;

/// Writes a job's logs, transcripts and screenshots. All text is scrubbed of secrets.
///
/// A failed write is only logged, because it is no reason to throw away work that was paid for.
pub struct Journal {
    pub folder: PathBuf,
    state: StateDir,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum WriteMode {
    Append,
    Replace,
}

impl Journal {
    pub fn new(state: &StateDir, folder: PathBuf) -> Self {
        Self {
            folder,
            state: state.clone(),
        }
    }

    /// Appends an event to a log of JSON lines. `details` must be a JSON object.
    pub fn log(&self, file_name: &str, event: &str, mut details: Value) {
        details["at"] = json!(clock::now());
        details["event"] = event.into();

        let line = format!("{}\n", Scrubbed::new(&details));
        self.write(file_name, WriteMode::Append, line.as_bytes());
    }

    /// Saves a value as indented JSON.
    pub fn save_json(&self, file_name: &str, value: &impl Serialize) {
        let text = format!("{:#}\n", Scrubbed::new(&json!(value)));
        self.write(file_name, WriteMode::Replace, text.as_bytes());
    }

    /// Saves a screenshot whose secrets are already masked.
    pub fn save_screenshot(&self, file_name: &str, masked_png: &[u8]) {
        self.write(file_name, WriteMode::Replace, masked_png);
    }

    fn write(&self, file_name: &str, mode: WriteMode, content: &[u8]) {
        if let Err(error) = self.try_write(file_name, mode, content) {
            tracing::warn!("{file_name} was not kept: {error}");
        }
    }

    fn try_write(&self, file_name: &str, mode: WriteMode, content: &[u8]) -> io::Result<()> {
        self.state.folder("evidence")?;
        fs::create_dir_all(&self.folder)?;

        let mut file = File::options()
            .create(true)
            .write(true)
            .append(mode == WriteMode::Append)
            .truncate(mode == WriteMode::Replace)
            .open(self.folder.join(file_name))?;
        file.write_all(content)
    }
}
