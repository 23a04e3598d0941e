//! Typed, versioned records above a backend.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::StateDir;
use super::keeper::Keeper;
use super::postgres::Postgres;
use super::protocol::{Backend, Entry, Operation, Order, StoreError, Write};

/// Something that is kept. Text from outside goes into a record only as `Scrubbed`.
pub trait Record: Serialize + DeserializeOwned {
    /// The first part of its keys.
    const KIND: &'static str;
    /// Stored with each record. Raising it needs a migration from every earlier one.
    const VERSION: u32 = 1;
}

#[derive(Debug)]
pub struct Stored<R> {
    pub id: String,
    /// 0 for a record that does not exist yet.
    pub revision: u64,
    pub value: R,
}

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    version: u32,
    data: T,
}

#[derive(Clone)]
pub struct Store {
    pub(super) backend: Arc<dyn Backend>,
    pub(super) home: Home,
}

/// Where the records and the locks are.
#[derive(Clone)]
pub(super) enum Home {
    Folder(StateDir),
    Postgres(Arc<Postgres>),
}

impl Store {
    pub(super) fn new(backend: Arc<dyn Backend>, state: &StateDir) -> Self {
        Self {
            backend,
            home: Home::Folder(state.clone()),
        }
    }

    /// Touches nothing until it is first used.
    pub fn open(state: &StateDir) -> Self {
        Self::new(Arc::new(Keeper::on_demand(state.clone())), state)
    }

    /// Likewise. It gives nothing for an address that is not valid.
    pub fn on_postgres(address: &str) -> Option<Self> {
        let postgres = Arc::new(Postgres::new(address).ok()?);
        Some(Self {
            backend: Arc::clone(&postgres) as _,
            home: Home::Postgres(postgres),
        })
    }

    /// A store that has this is shared between machines.
    pub fn postgres(&self) -> Option<&Postgres> {
        if let Home::Postgres(postgres) = &self.home {
            Some(postgres)
        } else {
            None
        }
    }

    /// A daemon on sled sees every commit, and so knows when there is nothing new to read. For others it is now.
    pub fn last_change(&self) -> tokio::time::Instant {
        self.backend.last_change()
    }

    pub async fn get<R: Record>(&self, id: &str) -> Result<Option<Stored<R>>, StoreError> {
        self.call(Operation::Get(key::<R>(id)))
            .await?
            .pop()
            .map(decode)
            .transpose()
    }

    pub async fn value<R: Record>(&self, id: &str) -> Result<Option<R>, StoreError> {
        Ok(self.get(id).await?.map(|stored| stored.value))
    }

    pub async fn get_or_default<R: Record + Default>(
        &self,
        id: &str,
    ) -> Result<Stored<R>, StoreError> {
        let absent = || Stored {
            id: id.to_owned(),
            revision: 0,
            value: R::default(),
        };
        Ok(self.get(id).await?.unwrap_or_else(absent))
    }

    pub async fn scan<R: Record>(
        &self,
        prefix: &str,
        order: Order,
        limit: usize,
    ) -> Result<Vec<Stored<R>>, StoreError> {
        let scan = Operation::Scan {
            prefix: key::<R>(prefix),
            after: None,
            order,
            limit,
        };
        self.call(scan).await?.into_iter().map(decode).collect()
    }

    /// The last records under a prefix, the last first. Their ids, and `after`, are without it.
    pub async fn latest<R: Record>(
        &self,
        prefix: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Stored<R>>, StoreError> {
        let after = after.map(|id| key::<R>(prefix) + id);
        let found = self
            .call(Operation::Scan {
                prefix: key::<R>(prefix),
                after,
                order: Order::Descending,
                limit,
            })
            .await?;
        let stored = found.into_iter().map(decode::<R>);
        stored
            .map(|stored| {
                stored.map(|stored| Stored {
                    id: stored.id[prefix.len()..].to_owned(),
                    ..stored
                })
            })
            .collect()
    }

    pub async fn all<R: Record>(&self) -> Result<Vec<Stored<R>>, StoreError> {
        self.scan("", Order::Ascending, usize::MAX).await
    }

    /// Writes all of the batch or none of it, and returns once it is on disk.
    pub async fn commit(&self, batch: Batch) -> Result<(), StoreError> {
        if batch.0.is_empty() {
            Ok(())
        } else {
            self.call(Operation::Commit(batch.0)).await.map(drop)
        }
    }

    pub async fn put<R: Record>(&self, id: &str, record: &R) -> Result<(), StoreError> {
        let mut batch = Batch::default();
        batch.put(id, record);
        self.commit(batch).await
    }

    pub(super) async fn call(&self, operation: Operation) -> Result<Vec<Entry>, StoreError> {
        self.backend.call(operation).await
    }

    /// Commits the batch that `prepare` returns, and returns the value that came with it.
    ///
    /// If another job has changed one of the batch's records in the meantime, it starts again. So
    /// `prepare` may be called several times, and must read the records afresh each time. An error
    /// from `prepare` itself is never retried.
    pub async fn transact<T, E, F, Fut>(&self, prepare: F) -> Result<T, E>
    where
        F: Fn() -> Fut,
        Fut: Future<Output = Result<(Batch, T), E>>,
        E: From<StoreError>,
    {
        loop {
            let (batch, value) = prepare().await?;
            match self.commit(batch).await {
                Ok(()) => return Ok(value),
                Err(StoreError::Conflict(_)) => continue,
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// Changes one record, starting again if another job gets there first.
    ///
    /// `change` is given `None` if the record does not exist, and returns `None` to delete it.
    pub async fn update<R: Record>(
        &self,
        id: &str,
        change: impl Fn(Option<R>) -> Option<R>,
    ) -> Result<(), StoreError> {
        self.transact(|| async {
            let stored = self.get::<R>(id).await?;
            let revision = stored.as_ref().map_or(0, |stored| stored.revision);
            let changed = change(stored.map(|stored| stored.value));

            let mut batch = Batch::default();
            batch.write(id, Some(revision), changed.as_ref());
            Ok((batch, ()))
        })
        .await
    }
}

#[derive(Default)]
pub struct Batch(Vec<Write>);

impl Batch {
    /// Writes a record whatever was there.
    pub fn put<R: Record>(&mut self, id: &str, record: &R) {
        self.write(id, None, Some(record));
    }

    /// Writes back a record, provided that nobody has changed it since it was read.
    pub fn replace<R: Record>(&mut self, stored: &Stored<R>) {
        self.write(&stored.id, Some(stored.revision), Some(&stored.value));
    }

    /// Deletes a record, provided that nobody has changed it since it was read.
    pub fn remove<R: Record>(&mut self, stored: &Stored<R>) {
        self.write::<R>(&stored.id, Some(stored.revision), None);
    }

    pub fn delete<R: Record>(&mut self, id: &str) {
        self.write::<R>(id, None, None);
    }

    fn write<R: Record>(&mut self, id: &str, expect: Option<u64>, record: Option<&R>) {
        let encode = |data| {
            serde_json::to_string(&Envelope {
                version: R::VERSION,
                data,
            })
            .expect("a record is JSON")
        };
        self.0.push(Write {
            key: key::<R>(id),
            expect,
            json: record.map(encode),
        });
    }
}

fn key<R: Record>(id: &str) -> String {
    format!("{}/{id}", R::KIND)
}

fn decode<R: Record>(entry: Entry) -> Result<Stored<R>, StoreError> {
    let value = parse_record(&entry.key, &entry.json)?;
    Ok(Stored {
        id: entry.key[R::KIND.len() + 1..].to_owned(),
        revision: entry.revision,
        value,
    })
}

/// Reads a record from the JSON that is stored under `key`.
pub fn parse_record<R: Record>(key: &str, json: &str) -> Result<R, StoreError> {
    let damaged = |error| {
        StoreError::Damaged(format!(
            "the record {} cannot be read: {error}",
            key.escape_debug()
        ))
    };
    let envelope: Envelope<&serde_json::value::RawValue> =
        serde_json::from_str(json).map_err(damaged)?;
    if envelope.version > R::VERSION {
        return Err(StoreError::Newer(key.to_owned()));
    }
    serde_json::from_str(envelope.data.get()).map_err(damaged)
}
