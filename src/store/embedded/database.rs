//! Performs the backend's operations on sled.
//!
//! The value under a key is its revision, as 8 big-endian bytes, followed by its JSON.

use std::fs;
use std::io::{self, ErrorKind};
use std::ops::Bound;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::Duration;

use backon::{BlockingRetryable, ConstantBuilder};
use sled::IVec;

use super::commit_count::{self, CommitCountFile};
use crate::store::backend::{
    Entry, NO_REVISION, Operation, Order, Response, Write, prefix_end, ranges_outside,
};
use crate::store::error::StoreError;
use crate::store::files::{BACKUPS_FOLDER, FileLock, StateDir};

/// The name of sled's folder in the state folder.
pub const FOLDER: &str = "store";

const LOCK_NAME: &str = "store";
const CACHE_BYTES: u64 = 4 << 20;
const MAX_OPEN_RETRIES: usize = 200;
const OPEN_RETRY_DELAY: Duration = Duration::from_millis(10);

/// An open sled database.
///
/// One thread owns it, so checking revisions and then writing needs no transaction.
pub struct Database {
    sled: sled::Db,
    commit_count_file: CommitCountFile,
    state: StateDir,
    _lock: FileLock,
}

/// Takes the lock that goes with having the database open, or returns `None` if it is held.
pub fn try_lock_database(state: &StateDir) -> io::Result<Option<FileLock>> {
    FileLock::try_take(&state.lock_path(LOCK_NAME)?)
}

impl Database {
    /// Opens or creates the database, or returns `None` while another process has it open.
    pub fn try_open(state: &StateDir) -> Result<Option<Self>, StoreError> {
        let Some(lock) = try_lock_database(state)? else {
            return Ok(None);
        };

        // An empty store in place of a lost one would go unnoticed, and its backups would replace
        // the good ones.
        if !state.path().join(FOLDER).exists() && state.path().join(BACKUPS_FOLDER).exists() {
            return Err(StoreError::Damaged(".skillkeeper/store is gone".into()));
        }

        let folder = state.folder(FOLDER)?;
        let sled = match catch_damage(|| open_sled(&folder)) {
            Ok(sled) => sled,
            Err(error) => {
                // If the disk is full, that is the error to report.
                state.ensure_free_space()?;
                return Err(error);
            }
        };
        let commit_count_file = CommitCountFile::open(&folder)?;

        let database = Self {
            sled,
            commit_count_file,
            state: state.clone(),
            _lock: lock,
        };
        database.ensure_no_commit_is_lost()?;
        Ok(Some(database))
    }

    /// Performs one operation.
    pub fn apply(&self, operation: &Operation) -> Response {
        catch_damage(|| match operation {
            Operation::Get(key) => Ok(Vec::from_iter(self.get(key)?)),
            Operation::Scan {
                prefix,
                after,
                order,
                limit,
            } => self.scan(prefix, after.as_deref(), *order, *limit),
            Operation::AllBut(prefixes) => {
                let ranges = ranges_outside(prefixes).into_iter();
                decode_all(ranges.flat_map(|range| self.sled.range(range)))
            }
            Operation::Commit(writes) => {
                self.commit(writes)?;
                Ok(Vec::new())
            }
        })
    }

    fn get(&self, key: &str) -> Result<Option<Entry>, StoreError> {
        let Some(value) = self.sled.get(key)? else {
            return Ok(None);
        };
        Ok(Some(decode(key.as_bytes(), &value)?))
    }

    fn scan(&self, prefix: &str, after: Option<&str>, order: Order, limit: usize) -> Response {
        let past_prefix = prefix_end(prefix);
        match order {
            Order::Ascending => {
                let start = after.map_or(Bound::Included(prefix), Bound::Excluded);
                let end = Bound::Excluded(past_prefix.as_str());
                decode_all(self.sled.range::<&str, _>((start, end)).take(limit))
            }
            Order::Descending => {
                let end = after.unwrap_or(&past_prefix);
                decode_all(self.sled.range(prefix..end).rev().take(limit))
            }
        }
    }

    fn commit(&self, writes: &[Write]) -> Result<(), StoreError> {
        // After one failed write, sled refuses every other until it is reopened.
        self.state.ensure_free_space()?;

        let mut batch = sled::Batch::default();
        for write in writes {
            let key = write.key.as_str();
            let revision = self.get(key)?.map_or(NO_REVISION, |entry| entry.revision);
            if write.conflicts_with(revision) {
                return Err(StoreError::Conflict(key.to_owned()));
            }

            match &write.json {
                Some(json) => batch.insert(key, encode(revision + 1, json)),
                None => batch.remove(key),
            }
        }

        let count = self.commit_count()? + 1;
        batch.insert(commit_count::KEY, &count.to_be_bytes());
        self.sled.apply_batch(batch)?;
        self.sled.flush()?;

        // The file is written last, so that it is never ahead of a sound store.
        self.commit_count_file.write(count)?;
        Ok(())
    }

    /// Returns the number of commits that sled holds.
    fn commit_count(&self) -> Result<u64, StoreError> {
        let stored = self.sled.get(commit_count::KEY)?;
        let bytes = stored.and_then(|value| value.first_chunk().copied());
        Ok(bytes.map_or(0, u64::from_be_bytes))
    }

    fn ensure_no_commit_is_lost(&self) -> Result<(), StoreError> {
        let found = catch_damage(|| self.commit_count())?;
        let made = self.commit_count_file.read();
        if found < made {
            let lost = made - found;
            return Err(StoreError::Damaged(format!(
                "it has lost the last {lost} of its {made} commits"
            )));
        }
        Ok(())
    }
}

fn open_sled(folder: &Path) -> Result<sled::Db, StoreError> {
    remove_unfinished_snapshots(folder)?;
    let config = sled::Config::new()
        .path(folder)
        .cache_capacity(CACHE_BYTES)
        .flush_every_ms(None);

    // sled's own lock outlives its last handle for a moment, while its threads finish.
    let is_still_locked = |error: &sled::Error| match error {
        sled::Error::Io(error) => error.kind() == ErrorKind::Other,
        _ => false,
    };
    let backoff = ConstantBuilder::new()
        .with_delay(OPEN_RETRY_DELAY)
        .with_max_times(MAX_OPEN_RETRIES);

    let open = || config.open();
    let sled = open
        .retry(backoff)
        .sleep(std::thread::sleep)
        .when(is_still_locked)
        .call()?;
    Ok(sled)
}

/// sled writes a snapshot of its index while it opens. If that is interrupted, its next start takes
/// the unfinished file for the latest snapshot, and calls a sound store corrupt.
fn remove_unfinished_snapshots(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path
            .extension()
            .is_some_and(|ending| ending == "generating")
        {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

/// Runs `work`, and turns a panic into an error. sled panics at some kinds of damage.
fn catch_damage<T>(work: impl FnOnce() -> Result<T, StoreError>) -> Result<T, StoreError> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => result,
        Err(_) => Err(StoreError::Damaged("sled cannot read it".into())),
    }
}

fn encode(revision: u64, json: &str) -> Vec<u8> {
    [&revision.to_be_bytes(), json.as_bytes()].concat()
}

fn decode(key: &[u8], value: &[u8]) -> Result<Entry, StoreError> {
    let key = String::from_utf8_lossy(key).into_owned();
    let Some((revision, json)) = value.split_first_chunk() else {
        return Err(StoreError::Damaged(format!("{key} is cut short")));
    };

    Ok(Entry {
        key,
        revision: u64::from_be_bytes(*revision),
        json: String::from_utf8_lossy(json).into_owned(),
    })
}

fn decode_all(pairs: impl Iterator<Item = sled::Result<(IVec, IVec)>>) -> Response {
    let mut entries = Vec::new();
    for pair in pairs {
        let (key, value) = pair?;
        entries.push(decode(&key, &value)?);
    }
    Ok(entries)
}
