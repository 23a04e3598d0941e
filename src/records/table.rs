//! The records of one kind.

use std::collections::HashMap;
use std::marker::PhantomData;

use crate::store::{Record, Store, StoreError, Stored};

/// Reads and writes the records of kind `R`, by their ids.
///
/// A kind with queries of its own adds them in its own file.
pub struct Table<'a, R> {
    pub(super) store: &'a Store,
    kind: PhantomData<fn() -> R>,
}

impl<'a, R: Record> Table<'a, R> {
    pub(super) fn new(store: &'a Store) -> Self {
        Self {
            store,
            kind: PhantomData,
        }
    }

    pub async fn get(&self, id: &str) -> Result<Option<R>, StoreError> {
        self.store.value(id).await
    }

    /// Returns a record with its revision, so that a batch can write it back only if unchanged.
    pub async fn get_stored(&self, id: &str) -> Result<Option<Stored<R>>, StoreError> {
        self.store.get(id).await
    }

    /// Returns every record with its revision, in the order of their ids.
    pub async fn all(&self) -> Result<Vec<Stored<R>>, StoreError> {
        self.store.all().await
    }

    /// Returns every record, by its id.
    pub async fn by_id(&self) -> Result<HashMap<String, R>, StoreError> {
        let records = self.all().await?.into_iter();
        Ok(records.map(|stored| (stored.id, stored.value)).collect())
    }

    /// Writes a record, whatever was there.
    pub async fn put(&self, id: &str, record: &R) -> Result<(), StoreError> {
        self.store.put(id, record).await
    }

    /// Changes a record, if it exists.
    ///
    /// `change` is called again if another writer changes the record first.
    pub async fn modify(&self, id: &str, change: impl Fn(&mut R)) -> Result<(), StoreError> {
        let changed = |record: Option<R>| {
            let mut record = record?;
            change(&mut record);
            Some(record)
        };
        self.store.update(id, changed).await
    }

    pub async fn delete(&self, id: &str) -> Result<(), StoreError> {
        self.store.update::<R>(id, |_| None).await
    }
}

/// Returns the prefix of the ids that are listed under a skill.
///
/// No skill's id can hold a NUL, so no skill's prefix is the start of another's.
pub(super) fn skill_prefix(skill: &str) -> String {
    format!("{skill}\0")
}

/// Returns the id under which a record is listed for a skill.
pub(super) fn skill_key(skill: &str, id: &str) -> String {
    skill_prefix(skill) + id
}
