//! Writes all records as a backup.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use super::runs::{HistoryEntry, RunRecord};
use crate::store::{Record, Store, StoreError};

/// Writes a backup to `out`, and returns the number of records.
pub async fn back_up(store: &Store, out: &mut impl Write) -> Result<usize, StoreError> {
    store
        .back_up(&[RunRecord::KIND, HistoryEntry::KIND], out)
        .await
}

/// Writes a backup to a file, and returns the number of records.
///
/// A file that is already at `path` is replaced only once the new backup is complete.
pub async fn write_backup(store: &Store, path: &Path) -> Result<usize, StoreError> {
    let folder = std::path::absolute(path)?.with_file_name("");
    let mut out = BufWriter::new(NamedTempFile::new_in(folder)?);
    let count = back_up(store, &mut out).await?;

    let file = out.into_inner().map_err(io::Error::from)?;
    file.as_file().sync_all()?;
    file.persist(path).map_err(io::Error::from)?;
    Ok(count)
}
