//! [`Store`], the handle through which the rest of the program reads and writes records.

use std::sync::Arc;

use tokio::time::Instant;

use super::backend::{Backend, NO_REVISION, Operation, Order};
use super::batch::Batch;
use super::embedded::Worker;
use super::error::StoreError;
use super::files::StateDir;
use super::postgres::Postgres;
use super::record::{Record, Stored, decode, key, key_in_environment};

/// A handle to a workspace's records. It is cheap to clone.
#[derive(Clone)]
pub struct Store {
    pub(super) backend: Arc<dyn Backend>,
    pub(super) storage: Storage,

    /// The environment whose records this handle reaches. The default one has no name here.
    environment: Option<Arc<str>>,
}

/// Where the records and the locks are.
#[derive(Clone)]
pub(super) enum Storage {
    Folder(StateDir),
    Postgres(Arc<Postgres>),
}

impl Store {
    /// Returns a store whose records are in `backend`, and whose locks are files in `state`.
    pub(super) fn with_backend(backend: Arc<dyn Backend>, state: &StateDir) -> Self {
        Self {
            backend,
            storage: Storage::Folder(state.clone()),
            environment: None,
        }
    }

    /// Returns the embedded store in `state`. No file is touched until the store is first used.
    pub fn open(state: &StateDir) -> Self {
        let worker = Worker::on_demand(state.clone());
        Self::with_backend(Arc::new(worker), state)
    }

    /// Returns the store in the PostgreSQL database at `url`, or `None` if the URL is not valid.
    ///
    /// No connection is made until the store is first used.
    pub fn on_postgres(url: &str) -> Option<Self> {
        let postgres = Arc::new(Postgres::new(url).ok()?);
        Some(Self {
            backend: postgres.clone(),
            storage: Storage::Postgres(postgres),
            environment: None,
        })
    }

    /// Connects without waiting. If that fails, the first use tries again and reports why.
    pub fn connect_in_background(&self) {
        let backend = Arc::clone(&self.backend);
        tokio::spawn(async move {
            let no_record = Operation::Get(String::new());
            let _ = backend.call(no_record).await;
        });
    }

    /// Returns a handle to the records of another environment, or with `None` to the default's.
    pub fn in_environment(&self, environment: Option<&str>) -> Self {
        Self {
            environment: environment.map(Arc::from),
            ..self.clone()
        }
    }

    /// Returns a name for a lock or a folder that this environment does not share with others.
    pub fn name_in_environment(&self, name: &str) -> String {
        match &self.environment {
            Some(environment) => format!("{name}@{environment}"),
            None => name.to_owned(),
        }
    }

    fn key<R: Record>(&self, id: &str) -> String {
        match &self.environment {
            Some(environment) if !R::IS_SHARED => key_in_environment(&key::<R>(id), environment),
            _ => key::<R>(id),
        }
    }

    /// Returns the database if the store is on PostgreSQL, and so is shared between machines.
    pub fn postgres(&self) -> Option<&Postgres> {
        match &self.storage {
            Storage::Postgres(postgres) => Some(postgres),
            Storage::Folder(_) => None,
        }
    }

    /// Returns the latest moment at which anything may have been written.
    ///
    /// A daemon on the embedded store sees every commit, and so can tell when there is nothing new
    /// to read. Any other process gets the present moment.
    pub fn last_change(&self) -> Instant {
        self.backend.last_change()
    }

    /// Reads a record with its revision.
    pub async fn get<R: Record>(&self, id: &str) -> Result<Option<Stored<R>>, StoreError> {
        let mut entries = self.backend.call(Operation::Get(self.key::<R>(id))).await?;
        let Some(entry) = entries.pop() else {
            return Ok(None);
        };
        Ok(Some(decode(entry)?))
    }

    /// Reads a record without its revision.
    pub async fn value<R: Record>(&self, id: &str) -> Result<Option<R>, StoreError> {
        let stored = self.get(id).await?;
        Ok(stored.map(|stored| stored.value))
    }

    /// Reads a record, or returns a default one that [`Batch::replace`] will create.
    pub async fn get_or_default<R: Record + Default>(
        &self,
        id: &str,
    ) -> Result<Stored<R>, StoreError> {
        if let Some(stored) = self.get(id).await? {
            return Ok(stored);
        }
        Ok(Stored {
            id: id.to_owned(),
            revision: NO_REVISION,
            value: R::default(),
        })
    }

    /// Reads up to `limit` records whose ids start with `prefix`.
    pub async fn scan<R: Record>(
        &self,
        prefix: &str,
        order: Order,
        limit: usize,
    ) -> Result<Vec<Stored<R>>, StoreError> {
        let scan = Operation::Scan {
            prefix: self.key::<R>(prefix),
            after: None,
            order,
            limit,
        };
        let entries = self.backend.call(scan).await?;
        entries.into_iter().map(decode).collect()
    }

    /// Reads a page of the records whose ids start with `prefix`, the highest id first.
    ///
    /// The page starts below the id `after`. Both `after` and the returned ids are without the
    /// prefix.
    pub async fn latest<R: Record>(
        &self,
        prefix: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Stored<R>>, StoreError> {
        let scan = Operation::Scan {
            prefix: self.key::<R>(prefix),
            after: after.map(|id| self.key::<R>(prefix) + id),
            order: Order::Descending,
            limit,
        };
        let entries = self.backend.call(scan).await?;

        let mut page = Vec::new();
        for entry in entries {
            let mut stored = decode::<R>(entry)?;
            stored.id = stored.id[prefix.len()..].to_owned();
            page.push(stored);
        }
        Ok(page)
    }

    /// Reads every record of a type, in the order of their ids.
    pub async fn all<R: Record>(&self) -> Result<Vec<Stored<R>>, StoreError> {
        self.scan("", Order::Ascending, usize::MAX).await
    }

    /// Writes all of the batch or none of it, and returns once it is on disk.
    pub async fn commit(&self, batch: Batch) -> Result<(), StoreError> {
        let writes = batch.into_writes(self.environment.as_deref());
        if !writes.is_empty() {
            self.backend.call(Operation::Commit(writes)).await?;
        }
        Ok(())
    }

    /// Writes one record, whatever is stored under its id.
    pub async fn put<R: Record>(&self, id: &str, record: &R) -> Result<(), StoreError> {
        let mut batch = Batch::default();
        batch.put(id, record);
        self.commit(batch).await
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
            let revision = stored
                .as_ref()
                .map_or(NO_REVISION, |stored| stored.revision);
            let changed = change(stored.map(|stored| stored.value));

            let mut batch = Batch::default();
            batch.write(id, Some(revision), changed.as_ref());
            Ok((batch, ()))
        })
        .await
    }
}
