//! A change to one of the user's files.

use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use similar::TextDiff;

/// Both texts are the user's own, to the byte. The proof refuses an addition that holds a secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// From the workspace's root.
    pub path: String,
    pub before: String,
    pub after: String,
}

impl Change {
    /// A patch that `git apply` takes in the workspace's root.
    pub fn diff(&self) -> String {
        let (old, new) = (format!("a/{}", self.path), format!("b/{}", self.path));
        TextDiff::from_lines(&self.before, &self.after).unified_diff().header(&old, &new).to_string()
    }

    pub fn added_lines(&self) -> impl Iterator<Item = &str> {
        self.after.lines().filter(|line| !self.before.lines().any(|old| old == *line))
    }

    /// Whether the file is still as the repair found it.
    pub fn fits(&self, root: &Path) -> bool {
        std::fs::read_to_string(root.join(&self.path)).is_ok_and(|now| now == self.before)
    }

    pub fn write(&self, root: &Path) -> io::Result<()> {
        let path = root.join(&self.path).canonicalize()?;
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(root))?;
        file.write_all(self.after.as_bytes())?;
        file.as_file().set_permissions(path.metadata()?.permissions())?;
        file.persist(path)?;
        Ok(())
    }
}
