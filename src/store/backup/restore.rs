//! Replaces the store with the records of a backup.
//!
//! Nothing changes unless the whole backup is sound, and the old store is kept under another name.

use std::fs;
use std::io::BufRead;

use sqlx::{AssertSqlSafe, Executor, query, query_scalar};

use super::read::{BackupReader, Damage, RecordCheck};
use crate::clock;
use crate::store::backend::{Operation, Write};
use crate::store::embedded::{Database, FOLDER, try_lock_database};
use crate::store::error::StoreError;
use crate::store::files::StateDir;
use crate::store::handle::{Storage, Store};
use crate::store::postgres::{Postgres, SCHEMA};

/// The result of a restore.
#[derive(Debug)]
pub struct Restored {
    /// The number of records that were restored.
    pub records: usize,

    /// The folder or table that holds the previous store, if there was one.
    pub replaced: Option<String>,
}

/// Why a backup was not restored.
#[derive(Debug)]
pub enum RestoreError {
    /// The backup is not sound.
    Damaged(Damage),

    /// The store could not be written.
    Store(StoreError),
}

impl<E: Into<StoreError>> From<E> for RestoreError {
    fn from(error: E) -> Self {
        Self::Store(error.into())
    }
}

impl Store {
    /// Replaces every record with those in `backup`. This fails while a daemon is running.
    pub async fn restore(
        &self,
        backup: impl BufRead,
        check_record: RecordCheck,
    ) -> Result<Restored, RestoreError> {
        let mut reader = BackupReader::new(backup, check_record).map_err(RestoreError::Damaged)?;
        let _daemon_lock = self.take_daemon_lock().await?;

        // This becomes part of a table's name, so it has only digits and a lower-case letter.
        let timestamp = clock::now().format("%Y%m%dt%H%M%S%3f").to_string();
        let replaced = match &self.storage {
            Storage::Folder(state) => restore_embedded(state, &mut reader, &timestamp)?,
            Storage::Postgres(postgres) => {
                restore_postgres(postgres, &mut reader, &timestamp).await?
            }
        };

        Ok(Restored {
            records: reader.record_count(),
            replaced,
        })
    }
}

/// Builds a new database beside the old one, swaps them, and returns where the old one went.
fn restore_embedded(
    state: &StateDir,
    reader: &mut BackupReader<impl BufRead>,
    timestamp: &str,
) -> Result<Option<String>, RestoreError> {
    let _database_lock = try_lock_database(state)?.ok_or(StoreError::Busy)?;

    let scratch = tempfile::tempdir_in(state.path())?;
    let new_state = StateDir::of(scratch.path());
    build_database(&new_state, reader)?;

    let folder = state.path().join(FOLDER);
    let mut replaced = None;
    if folder.exists() {
        let old_folder = state.path().join(format!("store-before-{timestamp}"));
        fs::rename(&folder, &old_folder)?;
        replaced = Some(old_folder.display().to_string());
    }
    fs::rename(new_state.path().join(FOLDER), folder)?;
    Ok(replaced)
}

/// Writes all the records to a new database in `state`, and closes it.
fn build_database(
    state: &StateDir,
    reader: &mut BackupReader<impl BufRead>,
) -> Result<(), RestoreError> {
    let database = Database::try_open(state)?.ok_or(StoreError::Busy)?;
    while let Some(page) = reader.next_page().map_err(RestoreError::Damaged)? {
        let writes = page.into_iter().map(|line| Write {
            key: line.key,
            expected_revision: None,
            json: Some(line.record.get().to_owned()),
        });
        database.apply(&Operation::Commit(writes.collect()))?;
    }
    Ok(())
}

/// Renames the old table and fills a new one, in one transaction. Returns where the old one went.
async fn restore_postgres(
    postgres: &Postgres,
    reader: &mut BackupReader<impl BufRead>,
    timestamp: &str,
) -> Result<Option<String>, RestoreError> {
    let store_error = |error| postgres.store_error(error);
    let mut transaction = postgres.pool().await?.begin().await.map_err(store_error)?;

    let has_records: bool = query_scalar("SELECT EXISTS (SELECT FROM skillkeeper.records)")
        .fetch_one(&mut *transaction)
        .await
        .map_err(store_error)?;

    let mut replaced = None;
    if has_records {
        let old_table = format!("before_{timestamp}");
        let swap = format!("ALTER TABLE skillkeeper.records RENAME TO {old_table}; {SCHEMA}");
        transaction
            .execute(AssertSqlSafe(swap))
            .await
            .map_err(store_error)?;
        replaced = Some(format!("the table skillkeeper.{old_table}"));
    }

    while let Some(page) = reader.next_page().map_err(RestoreError::Damaged)? {
        let mut keys = Vec::new();
        let mut records = Vec::new();
        for line in page {
            keys.push(line.key.into_bytes());
            records.push(line.record.get().to_owned());
        }

        query("INSERT INTO skillkeeper.records (key, json) SELECT * FROM unnest($1, $2)")
            .bind(keys)
            .bind(records)
            .execute(&mut *transaction)
            .await
            .map_err(store_error)?;
    }

    transaction.commit().await.map_err(store_error)?;
    Ok(replaced)
}
