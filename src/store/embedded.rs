//! The store on sled. One thread owns it, so checking revisions and writing need no transaction.

use std::ops::Bound;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::Duration;

use sled::IVec;

use super::commit_count::{self, CommitCountFile};
use super::protocol::{Entry, Operation, Order, Reply, StoreError, Write, end_of, gaps_between};
use super::{BACKUPS, FileLock, StateDir};

const CACHE_BYTES: u64 = 4 << 20;
const REOPENINGS: usize = 200;

pub struct Embedded {
    db: sled::Db,
    commit_count_file: CommitCountFile,
    state: StateDir,
    _lock: FileLock,
}

impl Embedded {
    /// Gives nothing while another process holds the store.
    pub fn try_open(state: &StateDir) -> Result<Option<Self>, StoreError> {
        let Some(lock) = FileLock::try_take(&state.lock("store")?)? else {
            return Ok(None);
        };
        // An empty store in its place would go unnoticed, and its backups would replace the good ones.
        if !state.path().join("store").exists() && state.path().join(BACKUPS).exists() {
            return Err(StoreError::Damaged(".skillkeeper/store is gone".into()));
        }
        let folder = state.folder("store")?;
        let db = match catching_damage(|| open_sled(&folder)) {
            Ok(db) => db,
            Err(error) => return state.check_room().and(Err(error)),
        };
        let commit_count_file = CommitCountFile::open(&folder)?;
        let embedded = Self {
            db,
            commit_count_file,
            state: state.clone(),
            _lock: lock,
        };

        let found = catching_damage(|| embedded.commit_count())?;
        let made = embedded.commit_count_file.read();
        if found < made {
            return Err(StoreError::Damaged(format!(
                "it has lost the last {} of its {made} commits",
                made - found
            )));
        }
        Ok(Some(embedded))
    }

    pub fn apply(&self, operation: &Operation) -> Reply {
        catching_damage(|| self.perform(operation))
    }

    fn commit_count(&self) -> Result<u64, StoreError> {
        let stored = self.db.get(commit_count::KEY)?;
        Ok(stored
            .and_then(|bytes| bytes.first_chunk().copied())
            .map_or(0, u64::from_be_bytes))
    }

    fn perform(&self, operation: &Operation) -> Reply {
        let read =
            |pair: sled::Result<(IVec, IVec)>| pair.map(|(key, value)| entry(&key, &value))?;
        match operation {
            Operation::Get(key) => self
                .db
                .get(key)?
                .map(|value| entry(key.as_bytes(), &value))
                .into_iter()
                .collect(),
            Operation::Scan {
                prefix,
                after,
                order,
                limit,
            } => {
                let (start, end) = (
                    Bound::Included(prefix.clone()),
                    Bound::Excluded(end_of(prefix)),
                );
                let past = |usual| after.clone().map_or(usual, Bound::Excluded);
                match order {
                    Order::Ascending => self
                        .db
                        .range::<String, _>((past(start), end))
                        .take(*limit)
                        .map(read)
                        .collect(),
                    Order::Descending => self
                        .db
                        .range::<String, _>((start, past(end)))
                        .rev()
                        .take(*limit)
                        .map(read)
                        .collect(),
                }
            }
            Operation::AllBut(prefixes) => gaps_between(prefixes)
                .flat_map(|gap| self.db.range(gap))
                .map(read)
                .collect(),
            Operation::Commit(writes) => self.commit(writes).map(|()| Vec::new()),
        }
    }

    fn commit(&self, writes: &[Write]) -> Result<(), StoreError> {
        // After one failed write, sled refuses every other until it is reopened.
        self.state.check_room()?;
        let mut batch = sled::Batch::default();
        for Write { key, expect, json } in writes {
            let stored = self
                .db
                .get(key)?
                .map(|value| entry(key.as_bytes(), &value))
                .transpose()?;
            let revision = stored.map_or(0, |entry| entry.revision);
            if expect.is_some_and(|expected| expected != revision) {
                return Err(StoreError::Conflict(key.clone()));
            }
            match json {
                Some(json) => batch.insert(
                    key.as_str(),
                    [&(revision + 1).to_be_bytes(), json.as_bytes()].concat(),
                ),
                None => batch.remove(key.as_str()),
            }
        }
        let count = self.commit_count()? + 1;
        batch.insert(commit_count::KEY, &count.to_be_bytes());
        self.db.apply_batch(batch)?;
        self.db.flush()?;
        Ok(self.commit_count_file.write(count)?)
    }
}

fn open_sled(folder: &Path) -> Result<sled::Db, StoreError> {
    let config = sled::Config::new()
        .path(folder)
        .cache_capacity(CACHE_BYTES)
        .flush_every_ms(None);
    // sled's own lock outlives its last handle for a moment, while its threads finish.
    for _ in 0..REOPENINGS {
        match config.open() {
            Err(sled::Error::Io(error)) if error.kind() == std::io::ErrorKind::Other => {
                std::thread::sleep(Duration::from_millis(10));
            }
            opened => return Ok(opened?),
        }
    }
    Ok(config.open()?)
}

/// sled panics at some kinds of damage.
fn catching_damage<T>(work: impl FnOnce() -> Result<T, StoreError>) -> Result<T, StoreError> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(StoreError::Damaged("sled cannot read it".into())))
}

fn entry(key: &[u8], value: &[u8]) -> Result<Entry, StoreError> {
    let key = String::from_utf8_lossy(key).into_owned();
    let (revision, json) = value
        .split_first_chunk()
        .ok_or_else(|| StoreError::Damaged(format!("{key} is cut short")))?;
    Ok(Entry {
        key,
        revision: u64::from_be_bytes(*revision),
        json: String::from_utf8_lossy(json).into_owned(),
    })
}
