//! A change to one of the user's files.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use similar::{TextDiff, TextMerge};
use tempfile::NamedTempFile;

use crate::diagnostic::Diagnostic;

/// The whole text of a file, before and after a change.
///
/// Neither text is scrubbed, because both must match the user's file byte for byte. Instead, the
/// proof rejects a change that adds a secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileChange {
    /// The file's path, relative to the workspace's root.
    pub path: String,

    /// The old text, or `None` for a new file.
    pub before: Option<String>,

    pub after: String,
}

impl FileChange {
    /// Returns a patch that `git apply` accepts in the workspace's root.
    pub fn diff(&self) -> String {
        let old_name = match self.before {
            Some(_) => format!("a/{}", self.path),
            None => "/dev/null".to_owned(),
        };
        let new_name = format!("b/{}", self.path);

        TextDiff::from_lines(self.old_text(), &self.after)
            .unified_diff()
            .header(&old_name, &new_name)
            .to_string()
    }

    /// Returns whether the file is a skill's contract.
    pub fn is_contract(&self) -> bool {
        self.path.ends_with("/check.yaml")
    }

    /// Returns the old text, which is empty for a new file.
    pub fn old_text(&self) -> &str {
        self.before.as_deref().unwrap_or_default()
    }

    /// Returns the lines of the new text that are nowhere in the old text.
    pub fn added_lines(&self) -> impl Iterator<Item = &str> {
        self.after
            .lines()
            .filter(|line| !self.old_text().lines().any(|old| old == *line))
    }

    /// Returns whether the file on disk still has the old text.
    pub fn still_applies(&self, root: &Path) -> bool {
        fs::read_to_string(root.join(&self.path)).ok() == self.before
    }

    /// Returns whether the file on disk has the new text.
    pub fn is_applied(&self, root: &Path) -> bool {
        fs::read_to_string(root.join(&self.path)).is_ok_and(|text| text == self.after)
    }

    /// Returns both lists of changes as one, or `None` if they differ about the same lines.
    pub fn merge_all(first: &[Self], second: &[Self]) -> Option<Vec<Self>> {
        let mut merged = first.to_vec();
        for change in second {
            match merged.iter_mut().find(|other| other.path == change.path) {
                Some(other) => other.after = other.text_merged_with(change)?,
                None => merged.push(change.clone()),
            }
        }
        Some(merged)
    }

    fn text_merged_with(&self, other: &Self) -> Option<String> {
        let merge =
            TextMerge::from_lines(self.old_text(), self.after.as_str(), other.after.as_str());
        (self.before == other.before && !merge.is_conflicted()).then(|| merge.to_string())
    }

    /// Writes `changes` to the workspace. Writes nothing if any of the files has been edited.
    pub fn apply_all(changes: &[Self], root: &Path) -> Result<(), Diagnostic> {
        for change in changes {
            if !change.still_applies(root) {
                let path = &change.path;
                let message = format!("{path} was edited meanwhile, so nothing was written");
                return Err(Diagnostic::new(message).help("run the command again"));
            }
        }

        for change in changes {
            if let Err(error) = change.write(root) {
                let message = format!("cannot write {}: {error}", change.path);
                return Err(Diagnostic::new(message));
            }
        }
        Ok(())
    }

    /// Writes the new text to disk.
    pub fn write(&self, root: &Path) -> io::Result<()> {
        let path = root.join(&self.path);
        if self.before.is_none() {
            fs::create_dir_all(path.parent().unwrap_or(root))?;
            return File::create_new(path)?.write_all(self.after.as_bytes());
        }

        // Replace the file atomically. Keep its permissions, and any symbolic link to it.
        let path = path.canonicalize()?;
        let mut replacement = NamedTempFile::new_in(path.parent().unwrap_or(root))?;
        replacement.write_all(self.after.as_bytes())?;

        let permissions = path.metadata()?.permissions();
        replacement.as_file().set_permissions(permissions)?;
        replacement.persist(path)?;
        Ok(())
    }
}
