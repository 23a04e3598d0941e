//! A change to one of the user's files.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use similar::TextDiff;

/// Both texts are the user's own, to the byte. The proof refuses an addition that holds a secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// From the workspace's root.
    pub path: String,
    /// A new file has none.
    pub before: Option<String>,
    pub after: String,
}

impl Change {
    /// A patch that `git apply` takes in the workspace's root.
    pub fn diff(&self) -> String {
        let old = self
            .before
            .as_ref()
            .map_or("/dev/null".into(), |_| format!("a/{}", self.path));
        let new = format!("b/{}", self.path);
        TextDiff::from_lines(self.old_text(), &self.after)
            .unified_diff()
            .header(&old, &new)
            .to_string()
    }

    pub fn old_text(&self) -> &str {
        self.before.as_deref().unwrap_or_default()
    }

    pub fn added_lines(&self) -> impl Iterator<Item = &str> {
        self.after
            .lines()
            .filter(|line| !self.old_text().lines().any(|old| old == *line))
    }

    /// Whether the file is still as the repair found it.
    pub fn fits(&self, root: &Path) -> bool {
        fs::read_to_string(root.join(&self.path)).ok() == self.before
    }

    pub fn write(&self, root: &Path) -> io::Result<()> {
        let path = root.join(&self.path);
        if self.before.is_none() {
            fs::create_dir_all(path.parent().unwrap_or(root))?;
            return fs::File::create_new(path)?.write_all(self.after.as_bytes());
        }
        let path = path.canonicalize()?;
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(root))?;
        file.write_all(self.after.as_bytes())?;
        file.as_file()
            .set_permissions(path.metadata()?.permissions())?;
        file.persist(path)?;
        Ok(())
    }
}
