//! Builds a new store beside the old one, and swaps them only once the whole backup has been read.

use std::io::BufRead;
use std::time::Duration;

use sqlx::{AssertSqlSafe, Executor, query, query_scalar};

use super::backup::{Damage, Reader, RecordCheck};
use super::embedded::Embedded;
use super::postgres::{Postgres, SCHEMA};
use super::protocol::{Operation, Write};
use super::record::Home;
use super::{DAEMON, FileLock, StateDir, Store, StoreError};
use crate::clock;

#[derive(Debug)]
pub struct Restored {
    pub records: usize,
    /// The folder or table that now holds the store that was there.
    pub replaced: Option<String>,
}

#[derive(Debug)]
pub enum RestoreError {
    Damaged(Damage),
    Store(StoreError),
}

impl Store {
    pub async fn restore(
        &self,
        backup: impl BufRead,
        check_record: RecordCheck,
    ) -> Result<Restored, RestoreError> {
        let mut reader = Reader::new(backup, check_record).map_err(RestoreError::Damaged)?;
        let _daemon = self
            .lock(DAEMON, Duration::ZERO)
            .await?
            .ok_or(StoreError::DaemonRunning)?;
        let stamp = clock::now().format("%Y%m%dt%H%M%S%3f").to_string();
        let replaced = match &self.home {
            Home::Folder(state) => into_folder(state, &mut reader, &stamp)?,
            Home::Postgres(postgres) => into_postgres(postgres, &mut reader, &stamp).await?,
        };
        Ok(Restored {
            records: reader.records(),
            replaced,
        })
    }
}

fn into_folder(
    state: &StateDir,
    reader: &mut Reader<impl BufRead>,
    stamp: &str,
) -> Result<Option<String>, RestoreError> {
    let _store = FileLock::try_take(&state.lock("store")?)?.ok_or(StoreError::Busy)?;
    let scratch = tempfile::tempdir_in(state.path())?;
    let new = StateDir::of(scratch.path());
    let embedded = Embedded::try_open(&new)?.ok_or(StoreError::Busy)?;
    while let Some(page) = reader.next_page().map_err(RestoreError::Damaged)? {
        let writes = page.into_iter().map(|(key, json)| Write {
            key,
            expect: None,
            json: Some(json),
        });
        embedded.apply(&Operation::Commit(writes.collect()))?;
    }
    drop(embedded);
    let store = state.path().join("store");
    let replaced = store
        .exists()
        .then(|| state.path().join(format!("store-before-{stamp}")));
    replaced
        .iter()
        .try_for_each(|aside| std::fs::rename(&store, aside))?;
    std::fs::rename(new.path().join("store"), store)?;
    Ok(replaced.map(|aside| aside.display().to_string()))
}

/// It is one transaction.
async fn into_postgres(
    postgres: &Postgres,
    reader: &mut Reader<impl BufRead>,
    stamp: &str,
) -> Result<Option<String>, RestoreError> {
    let failed = |error| postgres.failed(error);
    let mut transaction = postgres.pool().await?.begin().await.map_err(failed)?;
    let is_in_use = query_scalar::<_, bool>("SELECT EXISTS (SELECT FROM skillkeeper.records)");
    let aside = is_in_use
        .fetch_one(&mut *transaction)
        .await
        .map_err(failed)?
        .then(|| format!("before_{stamp}"));
    if let Some(aside) = &aside {
        let swap = format!("ALTER TABLE skillkeeper.records RENAME TO {aside}; {SCHEMA}");
        transaction
            .execute(AssertSqlSafe(swap))
            .await
            .map_err(failed)?;
    }
    while let Some(page) = reader.next_page().map_err(RestoreError::Damaged)? {
        let (keys, texts): (Vec<_>, Vec<_>) = page
            .into_iter()
            .map(|(key, json)| (key.into_bytes(), json))
            .unzip();
        let insert =
            query("INSERT INTO skillkeeper.records (key, json) SELECT * FROM unnest($1, $2)");
        insert
            .bind(keys)
            .bind(texts)
            .execute(&mut *transaction)
            .await
            .map_err(failed)?;
    }
    transaction.commit().await.map_err(failed)?;
    Ok(aside.map(|aside| format!("the table skillkeeper.{aside}")))
}

impl<E: Into<StoreError>> From<E> for RestoreError {
    fn from(error: E) -> Self {
        Self::Store(error.into())
    }
}
