//! Removes old evidence and mail. Each is named by an id that sorts by time.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use bytesize::ByteSize;
use walkdir::WalkDir;

use super::StateDir;

const FOLDERS: [&str; 2] = ["evidence", "mail"];

pub struct Sweep {
    /// Whatever has an earlier id goes.
    pub before: String,
    /// So do the oldest of the rest, until they fit in this.
    pub size: ByteSize,
    pub spared: HashSet<String>,
}

struct Kept {
    id: String,
    size: u64,
    path: PathBuf,
}

impl Sweep {
    pub fn apply(&self, state: &StateDir) {
        let entries = FOLDERS
            .iter()
            .flat_map(|name| fs::read_dir(state.path().join(name)))
            .flatten()
            .flatten();
        let kept = entries.map(|entry| entry.path()).map(|path| Kept {
            id: path
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            size: WalkDir::new(&path)
                .into_iter()
                .flatten()
                .flat_map(|file| file.metadata())
                .map(|file| file.len())
                .sum(),
            path,
        });
        for Kept { path, .. } in self.choose(kept.collect()) {
            if let Err(error) = if path.is_dir() {
                fs::remove_dir_all(&path)
            } else {
                fs::remove_file(&path)
            } {
                tracing::warn!("cannot remove {}: {error}", path.display());
            }
        }
    }

    fn choose(&self, mut kept: Vec<Kept>) -> Vec<Kept> {
        kept.sort_by(|a, b| a.id.cmp(&b.id));
        let mut total: u64 = kept.iter().map(|kept| kept.size).sum();
        kept.retain(|kept| {
            let goes =
                !self.spared.contains(&kept.id) && (kept.id < self.before || total > self.size.0);
            total -= if goes { kept.size } else { 0 };
            goes
        });
        kept
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_go_by_age_and_then_by_size_unless_they_are_spared() {
        for (before, size, gone) in [
            ("a", 50, ""),
            ("d", 50, "ac"),
            ("a", 25, "acd"),
            ("z", 0, "acde"),
        ] {
            let kept = ["e", "a", "b", "c", "d"].map(|id| Kept {
                id: id.into(),
                size: 10,
                path: PathBuf::new(),
            });
            let sweep = Sweep {
                before: before.into(),
                size: ByteSize(size),
                spared: ["b".to_owned()].into(),
            };
            assert_eq!(
                sweep
                    .choose(kept.into())
                    .into_iter()
                    .map(|kept| kept.id)
                    .collect::<String>(),
                gone
            );
        }
    }
}
