//! A store in memory that can lose a commit, as a crash would. It is for simulations, which flush too often for a disk.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::protocol::{Backend, Entry, Operation, Order, Reply, StoreError};
use super::{StateDir, Store};

#[derive(Default)]
pub struct Memory {
    entries: Mutex<BTreeMap<String, (u64, String)>>,
    pub loses_next_commit: AtomicBool,
}

impl Memory {
    pub fn store(self: &Arc<Self>, state: &StateDir) -> Store {
        Store::new(Arc::clone(self) as Arc<dyn Backend>, state)
    }
}

#[async_trait::async_trait]
impl Backend for Memory {
    async fn call(&self, operation: Operation) -> Reply {
        let mut entries = self.entries.lock().unwrap();
        let entry = |(key, (revision, json)): (&String, &(u64, String))| Entry {
            key: key.clone(),
            revision: *revision,
            json: json.clone(),
        };
        match operation {
            Operation::Get(key) => Ok(entries.get_key_value(&key).map(entry).into_iter().collect()),
            Operation::Scan {
                prefix,
                after: None,
                order: Order::Ascending,
                limit,
            } => Ok(entries
                .range(prefix.clone()..)
                .take_while(|(key, _)| key.starts_with(&prefix))
                .take(limit)
                .map(entry)
                .collect()),
            Operation::Commit(_) if self.loses_next_commit.swap(false, Ordering::Relaxed) => {
                Err(StoreError::failed("a crash"))
            }
            Operation::Commit(writes) => {
                for write in writes {
                    let revision = entries
                        .remove(&write.key)
                        .map_or(0, |(revision, _)| revision);
                    assert!(
                        write.expect.is_none_or(|expected| expected == revision),
                        "nothing here runs side by side"
                    );
                    entries.extend(write.json.map(|json| (write.key, (revision + 1, json))));
                }
                Ok(Vec::new())
            }
            other => panic!("no simulation needs {other:?}"),
        }
    }
}
