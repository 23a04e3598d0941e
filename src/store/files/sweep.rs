//! Removes old evidence, mail and downloads from the state folder.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::PathBuf;

use bytesize::ByteSize;
use walkdir::WalkDir;

use super::downloads::Downloads;
use super::state_dir::StateDir;

/// The folders that are swept. Each item in them is named by an id that sorts by time.
const SWEPT_FOLDERS: [&str; 2] = ["evidence", "mail"];

/// The limits on how much evidence and mail is kept.
pub struct Sweep {
    /// Every item with an earlier id than this is removed.
    pub before: String,

    /// The oldest of the other items are removed too, until all that is left fits in this size.
    pub max_size: ByteSize,

    /// The ids of the items that are never removed.
    pub protected: HashSet<String>,
}

/// A file or a folder that is kept or removed as a whole.
struct Item {
    id: String,
    size: u64,
    path: PathBuf,
}

impl Sweep {
    /// Removes what is past the limits. A failure is logged, and does not stop the sweep.
    pub fn apply(&self, state: &StateDir) {
        Downloads::new(state).remove_expired();

        let paths = SWEPT_FOLDERS
            .iter()
            .flat_map(|folder| state.paths_in(folder));
        let items = paths.map(Item::measure).collect();

        for item in self.select_for_removal(items) {
            if let Err(error) = item.remove() {
                tracing::warn!("cannot remove {}: {error}", item.path.display());
            }
        }
    }

    /// Returns the items to remove, oldest first.
    fn select_for_removal(&self, mut items: Vec<Item>) -> Vec<Item> {
        items.sort_by(|left, right| left.id.cmp(&right.id));
        let mut total_size: u64 = items.iter().map(|item| item.size).sum();

        let mut selected = Vec::new();
        for item in items {
            if self.protected.contains(&item.id) {
                continue;
            }
            if item.id < self.before || total_size > self.max_size.0 {
                total_size -= item.size;
                selected.push(item);
            }
        }
        selected
    }
}

impl Item {
    fn measure(path: PathBuf) -> Self {
        let id = path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let size = WalkDir::new(&path)
            .into_iter()
            .flatten()
            .filter_map(|entry| entry.metadata().ok())
            .map(|metadata| metadata.len())
            .sum();
        Self { id, size, path }
    }

    fn remove(&self) -> io::Result<()> {
        if self.path.is_dir() {
            fs::remove_dir_all(&self.path)
        } else {
            fs::remove_file(&self.path)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the ids that a sweep removes from five items of size 10, of which `b` is protected.
    fn removed(before: &str, max_size: u64) -> String {
        let items = ["e", "a", "b", "c", "d"].map(|id| Item {
            id: id.into(),
            size: 10,
            path: PathBuf::new(),
        });
        let sweep = Sweep {
            before: before.into(),
            max_size: ByteSize(max_size),
            protected: ["b".to_owned()].into(),
        };

        let selected = sweep.select_for_removal(items.into());
        selected.into_iter().map(|item| item.id).collect()
    }

    #[test]
    fn the_oldest_are_removed_by_age_and_then_by_size_unless_they_are_protected() {
        assert_eq!(removed("a", 50), "");
        assert_eq!(removed("d", 50), "ac");
        assert_eq!(removed("a", 25), "acd");
        assert_eq!(removed("z", 0), "acde");
    }
}
