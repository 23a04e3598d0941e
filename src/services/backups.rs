//! Keeps recent backups of a store on sled, in `.skillkeeper/backups/`.

use std::fs::{self, DirEntry};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use bytesize::ByteSize;

use crate::clock;
use crate::records::write_backup;
use crate::store::{BACKUPS_FOLDER, StateDir, Store, StoreError};

/// The latest backup of each of this many days is kept.
const DAYS_KEPT: usize = 3;

/// A large store is backed up less often, so that backups cost about the same whatever its size.
const INTERVAL_PER_MEGABYTE: Duration = Duration::from_mins(10);

const MAX_INTERVAL: Duration = Duration::from_hours(24);

/// A backup must not be what fills the disk.
const SPACE_TO_LEAVE: ByteSize = ByteSize::mb(200);

/// Writes the daemon's own backups.
#[derive(Clone, Copy)]
pub struct Backups<'a> {
    pub(super) state: &'a StateDir,
    pub(super) store: &'a Store,
}

impl Backups<'_> {
    /// Backs up a store on sled, if it has changed and its last backup is old enough.
    pub async fn back_up_if_due(&self) -> Result<(), StoreError> {
        if self.store.postgres().is_some() {
            return Ok(());
        }

        let earlier = backup_files(self.state);
        let latest = earlier.last();
        if latest.is_some_and(|latest| !self.is_outdated(latest)) {
            return Ok(());
        }

        let space_needed = latest.map_or(0, |latest| latest.size) + SPACE_TO_LEAVE.0;
        if self
            .state
            .free_space()
            .is_some_and(|free| free.0 < space_needed)
        {
            return Ok(());
        }

        // Backups are ordered by a number, since the clock may be set back.
        let number = latest.map_or(0, |latest| latest.number) + 1;
        let name = format!("{number:06}-{}.jsonl", clock::today());
        write_backup(self.store, &self.state.folder(BACKUPS_FOLDER)?.join(name)).await?;

        for backup in superseded(&earlier) {
            fs::remove_file(&backup.path)?;
        }
        Ok(())
    }

    fn is_outdated(&self, backup: &BackupFile) -> bool {
        let Ok(age) = backup.written_at.elapsed() else {
            // The clock has been set back.
            return true;
        };

        let megabytes = backup.size as f64 / ByteSize::mb(1).0 as f64;
        let interval = INTERVAL_PER_MEGABYTE.mul_f64(megabytes).min(MAX_INTERVAL);
        let store_has_changed = self.store.last_change().elapsed() < age;
        age > interval && store_has_changed
    }
}

/// Returns the path of the daemon's newest backup.
pub fn latest_backup(state: &StateDir) -> Option<PathBuf> {
    backup_files(state).pop().map(|backup| backup.path)
}

/// One backup, named `NUMBER-DATE.jsonl`.
struct BackupFile {
    number: u64,
    path: PathBuf,
    size: u64,
    written_at: SystemTime,
}

impl BackupFile {
    fn read(entry: DirEntry) -> Option<Self> {
        let name = entry.file_name();
        let stem = name.to_str()?.strip_suffix(".jsonl")?;
        let number = stem.split('-').next()?.parse().ok()?;

        let metadata = entry.metadata().ok()?;
        Some(Self {
            number,
            path: entry.path(),
            size: metadata.len(),
            written_at: metadata.modified().ok()?,
        })
    }

    fn is_from_today(&self) -> bool {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        name.contains(&clock::today().to_string())
    }
}

/// Returns the daemon's backups, oldest first.
fn backup_files(state: &StateDir) -> Vec<BackupFile> {
    let Ok(entries) = fs::read_dir(state.path().join(BACKUPS_FOLDER)) else {
        return Vec::new();
    };

    let mut backups: Vec<BackupFile> = entries.flatten().filter_map(BackupFile::read).collect();
    backups.sort_by_key(|backup| backup.number);
    backups
}

/// Returns the backups that a new one replaces: today's, and those beyond the days that are kept.
fn superseded(earlier: &[BackupFile]) -> Vec<&BackupFile> {
    let (mut superseded, other_days): (Vec<_>, Vec<_>) =
        earlier.iter().partition(|backup| backup.is_from_today());
    superseded.extend(other_days.into_iter().rev().skip(DAYS_KEPT - 1));
    superseded
}
