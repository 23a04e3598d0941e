//! Writes backups to files, and keeps a recent one of a store on sled in `.skillkeeper/backups/`.

use std::fs;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bytesize::ByteSize;

use super::{Pipeline, back_up};
use crate::clock;
use crate::store::{BACKUPS, StateDir, Store, StoreError};

/// The latest backup of each of this many days is kept.
const DAYS_KEPT: usize = 3;
/// A large store is backed up less often, so that the backups cost about the same whatever its size.
const INTERVAL_PER_MEGABYTE: Duration = Duration::from_mins(10);
const MAX_INTERVAL: Duration = Duration::from_hours(24);
/// A backup must not be what fills the disk.
const SPACE_TO_LEAVE: ByteSize = ByteSize::mb(200);

/// One of the daemon's own backups.
struct Backup {
    number: u64,
    path: PathBuf,
    size: u64,
    written_at: SystemTime,
}

impl Pipeline {
    /// Backs up a store on sled, if it has changed and its last backup is old enough.
    pub async fn back_up_if_due(&self) -> Result<(), StoreError> {
        if self.store.postgres().is_some() {
            return Ok(());
        }
        let state = &self.workspace.state;
        let earlier = backups_in(state);
        if let Some(latest) = earlier.last()
            && !self.is_outdated(latest)
        {
            return Ok(());
        }
        let expected_size = earlier.last().map_or(0, |latest| latest.size);
        if state
            .free_space()
            .is_some_and(|free| free.0 < expected_size + SPACE_TO_LEAVE.0)
        {
            return Ok(());
        }

        // A number orders them, since the clock may be set back.
        let number = earlier.last().map_or(0, |latest| latest.number) + 1;
        let name = format!("{number:06}-{}.jsonl", clock::today());
        let path = state.folder(BACKUPS)?.join(name);
        write_backup(&self.store, &path).await?;
        for backup in superseded(&earlier) {
            fs::remove_file(&backup.path)?;
        }
        Ok(())
    }

    fn is_outdated(&self, backup: &Backup) -> bool {
        let Ok(age) = backup.written_at.elapsed() else {
            // The clock has been set back.
            return true;
        };
        let interval = INTERVAL_PER_MEGABYTE
            .mul_f64(backup.size as f64 / 1e6)
            .min(MAX_INTERVAL);
        age > interval && self.store.last_change().elapsed() < age
    }
}

/// Writes a backup to `path`, which is replaced only by a whole one. It gives the number of records.
pub async fn write_backup(store: &Store, path: &Path) -> Result<usize, StoreError> {
    let folder = std::path::absolute(path)?.with_file_name("");
    let mut out = BufWriter::new(tempfile::NamedTempFile::new_in(folder)?);
    let records = back_up(store, &mut out).await?;
    let file = out.into_inner().map_err(io::Error::from)?;
    file.as_file().sync_all()?;
    file.persist(path).map_err(io::Error::from)?;
    Ok(records)
}

pub fn latest_backup(state: &StateDir) -> Option<PathBuf> {
    backups_in(state).pop().map(|backup| backup.path)
}

/// Oldest first.
fn backups_in(state: &StateDir) -> Vec<Backup> {
    let entries = fs::read_dir(state.path().join(BACKUPS))
        .into_iter()
        .flatten()
        .flatten();
    let read = |entry: fs::DirEntry| {
        let path = entry.path();
        let file = entry.metadata().ok()?;
        let number = entry
            .file_name()
            .to_str()?
            .strip_suffix(".jsonl")?
            .split('-')
            .next()?
            .parse()
            .ok()?;
        Some(Backup {
            number,
            path,
            size: file.len(),
            written_at: file.modified().ok()?,
        })
    };
    let mut backups: Vec<Backup> = entries.filter_map(read).collect();
    backups.sort_by_key(|backup| backup.number);
    backups
}

/// The backups that a new one makes needless.
fn superseded(earlier: &[Backup]) -> Vec<&Backup> {
    let today = clock::today().to_string();
    let is_of_today = |backup: &Backup| {
        backup
            .path
            .file_name()
            .is_some_and(|name| name.to_string_lossy().contains(&today))
    };
    let (mut needless, kept): (Vec<_>, Vec<_>) =
        earlier.iter().partition(|backup| is_of_today(backup));
    needless.extend(kept.iter().rev().skip(DAYS_KEPT - 1));
    needless
}
