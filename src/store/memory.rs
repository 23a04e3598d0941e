//! A backend in memory that can lose a commit, as a crash would.
//!
//! It is for simulations, which commit too often for a disk. It has only the operations that they
//! need.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::backend::{Backend, Entry, NO_REVISION, Operation, Order, Response, Write};
use super::error::StoreError;
use super::files::StateDir;
use super::handle::Store;

/// A backend that keeps its entries in a map.
#[derive(Default)]
pub struct MemoryBackend {
    entries: Mutex<BTreeMap<String, Entry>>,

    /// Set this to make the next commit fail without writing anything.
    pub loses_next_commit: AtomicBool,
}

impl MemoryBackend {
    /// Returns a store on this backend, whose locks are files in `state`.
    pub fn store(self: &Arc<Self>, state: &StateDir) -> Store {
        Store::with_backend(self.clone(), state)
    }

    fn get(&self, key: &str) -> Vec<Entry> {
        let entries = self.entries.lock();
        Vec::from_iter(entries.get(key).cloned())
    }

    fn scan(&self, prefix: &str, limit: usize) -> Vec<Entry> {
        let entries = self.entries.lock();
        entries
            .range(prefix.to_owned()..)
            .map(|(_, entry)| entry)
            .take_while(|entry| entry.key.starts_with(prefix))
            .take(limit)
            .cloned()
            .collect()
    }

    fn commit(&self, writes: Vec<Write>) -> Response {
        if self.loses_next_commit.swap(false, Ordering::Relaxed) {
            return Err(StoreError::failed("a crash"));
        }

        let mut entries = self.entries.lock();
        for write in writes {
            let previous = entries.remove(&write.key);
            let revision = previous.map_or(NO_REVISION, |entry| entry.revision);
            assert!(
                !write.conflicts_with(revision),
                "nothing here runs side by side"
            );

            if let Some(json) = write.json {
                let entry = Entry {
                    key: write.key.clone(),
                    revision: revision + 1,
                    json,
                };
                entries.insert(write.key, entry);
            }
        }
        Ok(Vec::new())
    }
}

#[async_trait::async_trait]
impl Backend for MemoryBackend {
    async fn call(&self, operation: Operation) -> Response {
        match operation {
            Operation::Get(key) => Ok(self.get(&key)),
            Operation::Scan {
                prefix,
                after: None,
                order: Order::Ascending,
                limit,
            } => Ok(self.scan(&prefix, limit)),
            Operation::Commit(writes) => self.commit(writes),
            other => panic!("no simulation needs {other:?}"),
        }
    }
}
