//! Writes a backup of a store that may be in use.

use std::io::Write;

use serde_json::json;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use super::format::{FORMAT_NAME, FORMAT_VERSION, PAGE_SIZE, RecordLine, Trailer};
use crate::clock;
use crate::store::backend::{Entry, Operation, Order};
use crate::store::error::StoreError;
use crate::store::handle::Store;

impl Store {
    /// Writes every record to `out`, and returns how many there were.
    ///
    /// The kinds of record in `log_kinds` are large and never change. So they are read a page at a
    /// time, after all the others have been read at one instant.
    pub async fn back_up(
        &self,
        log_kinds: &[&str],
        out: &mut impl Write,
    ) -> Result<usize, StoreError> {
        let mut writer = BackupWriter::start(out)?;
        let log_prefixes: Vec<String> = log_kinds
            .iter()
            .flat_map(|kind| [format!("{kind}/"), format!("{kind}@")])
            .collect();

        let snapshot = self
            .backend
            .call(Operation::AllBut(log_prefixes.clone()))
            .await?;
        writer.write_records(snapshot)?;

        for prefix in log_prefixes {
            let mut after = None;
            loop {
                let scan = Operation::Scan {
                    prefix: prefix.clone(),
                    after,
                    order: Order::Ascending,
                    limit: PAGE_SIZE,
                };
                let page = self.backend.call(scan).await?;
                let Some(last) = page.last() else {
                    break;
                };

                after = Some(last.key.clone());
                writer.write_records(page)?;
            }
        }

        writer.finish()
    }
}

/// A backup that is being written, with the count and checksum that its trailer needs.
struct BackupWriter<W> {
    out: W,
    record_count: usize,
    checksum: Sha256,
}

impl<W: Write> BackupWriter<W> {
    /// Writes the header.
    fn start(mut out: W) -> Result<Self, StoreError> {
        let header = json!({
            "format": FORMAT_NAME,
            "version": FORMAT_VERSION,
            "created_at": clock::now(),
        });
        writeln!(out, "{header}")?;

        Ok(Self {
            out,
            record_count: 0,
            checksum: Sha256::new(),
        })
    }

    fn write_records(&mut self, entries: Vec<Entry>) -> Result<(), StoreError> {
        for entry in entries {
            let record = RawValue::from_string(entry.json)?;
            let line = serde_json::to_string(&RecordLine {
                key: entry.key,
                record,
            })?;
            writeln!(self.out, "{line}")?;

            self.checksum.update(&line);
            self.record_count += 1;
        }
        Ok(())
    }

    /// Writes the trailer, and returns the number of records.
    fn finish(mut self) -> Result<usize, StoreError> {
        let trailer = Trailer {
            records: self.record_count,
            sha256: Some(hex::encode(self.checksum.finalize())),
        };
        writeln!(self.out, "{}", serde_json::to_string(&trailer)?)?;
        Ok(self.record_count)
    }
}
