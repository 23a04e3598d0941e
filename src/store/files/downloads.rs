//! The files that jobs have downloaded for their callers.
//!
//! Unlike evidence, such a file keeps its tokens. It is therefore never uploaded or listed with a
//! run, and is removed after a day.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::state_dir::{StateDir, safe_file_name, write_private};

/// The folder in the state folder that has a folder of downloads for each run.
const FOLDER: &str = "downloads";

/// How long a caller has to collect a file.
const LIFETIME: Duration = Duration::from_hours(24);

/// The downloads on this machine.
pub struct Downloads<'a> {
    state: &'a StateDir,
}

impl<'a> Downloads<'a> {
    pub fn new(state: &'a StateDir) -> Self {
        Self { state }
    }

    /// Saves a file of a run, and returns its path. A name that is taken gets a number before it.
    pub fn save(&self, run_id: &str, name: &str, content: &[u8]) -> io::Result<PathBuf> {
        // A workspace with no daemon has nothing else that would remove them.
        self.remove_expired();

        self.state.folder(&folder_of(run_id))?;
        let mut path = self.path(run_id, name);
        let mut number = 1;
        while path.exists() {
            number += 1;
            path = self.path(run_id, &format!("{number}-{name}"));
        }

        write_private(&path, content)?;
        Ok(path)
    }

    /// Returns the path of a file of a run. Neither argument can lead out of the downloads.
    pub fn path(&self, run_id: &str, name: &str) -> PathBuf {
        let folder = self.state.path().join(folder_of(run_id));
        folder.join(safe_file_name(name))
    }

    /// Returns the paths of a run's files.
    pub fn paths(&self, run_id: &str) -> impl Iterator<Item = PathBuf> + use<> {
        self.state.paths_in(&folder_of(run_id))
    }

    /// Removes the files whose time is up. A failure is logged.
    pub fn remove_expired(&self) {
        for folder in self.state.paths_in(FOLDER) {
            if has_expired(&folder)
                && let Err(error) = fs::remove_dir_all(&folder)
            {
                tracing::warn!("cannot remove {}: {error}", folder.display());
            }
        }
    }
}

fn folder_of(run_id: &str) -> String {
    format!("{FOLDER}/{}", safe_file_name(run_id))
}

fn has_expired(folder: &Path) -> bool {
    let Ok(modified) = fs::metadata(folder).and_then(|metadata| metadata.modified()) else {
        return false;
    };
    modified.elapsed().is_ok_and(|age| age > LIFETIME)
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn two_downloads_with_one_name_are_both_kept() {
        let workspace = tempfile::tempdir().unwrap();
        let state = StateDir::of(workspace.path());
        let downloads = Downloads::new(&state);

        let first = downloads.save("run", "invoice.pdf", b"March").unwrap();
        let second = downloads.save("run", "invoice.pdf", b"April").unwrap();

        assert_eq!(fs::read(first).unwrap(), b"March");
        assert_eq!(fs::read(second).unwrap(), b"April");
    }

    #[test]
    fn a_download_is_removed_after_a_day() {
        let workspace = tempfile::tempdir().unwrap();
        let state = StateDir::of(workspace.path());
        let downloads = Downloads::new(&state);
        let old = downloads.save("first", "keys.csv", b"a").unwrap();
        let recent = downloads.save("second", "keys.csv", b"b").unwrap();

        let old_folder = fs::File::open(old.parent().unwrap()).unwrap();
        old_folder
            .set_modified(SystemTime::now() - Duration::from_hours(25))
            .unwrap();
        downloads.remove_expired();

        assert!(!old.exists());
        assert!(recent.exists());
    }
}
