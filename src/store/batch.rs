//! A set of writes that are committed together.

use super::backend::Write;
use super::record::{self, Record, Stored};

/// Writes that take effect together, or not at all.
#[derive(Default)]
pub struct Batch {
    writes: Vec<PendingWrite>,
}

struct PendingWrite {
    write: Write,
    is_shared: bool,
}

impl Batch {
    /// Writes a record, whatever is stored under its id.
    pub fn put<R: Record>(&mut self, id: &str, record: &R) {
        self.write(id, None, Some(record));
    }

    /// Writes back a record, provided that nobody has changed it since it was read.
    pub fn replace<R: Record>(&mut self, stored: &Stored<R>) {
        self.write(&stored.id, Some(stored.revision), Some(&stored.value));
    }

    /// Deletes a record, whatever is stored under its id.
    pub fn delete<R: Record>(&mut self, id: &str) {
        self.write::<R>(id, None, None);
    }

    /// Deletes a record, provided that nobody has changed it since it was read.
    pub fn remove<R: Record>(&mut self, stored: &Stored<R>) {
        self.write::<R>(&stored.id, Some(stored.revision), None);
    }

    /// Writes `record`, or deletes the stored one if `record` is `None`.
    pub(super) fn write<R: Record>(
        &mut self,
        id: &str,
        expected_revision: Option<u64>,
        record: Option<&R>,
    ) {
        let write = Write {
            key: record::key::<R>(id),
            expected_revision,
            json: record.map(record::encode),
        };
        self.writes.push(PendingWrite {
            write,
            is_shared: R::IS_SHARED,
        });
    }

    /// Returns the writes with the keys of an environment. The default one has no name.
    pub(super) fn into_writes(self, environment: Option<&str>) -> Vec<Write> {
        let mut writes = Vec::new();
        for PendingWrite {
            mut write,
            is_shared,
        } in self.writes
        {
            if let Some(environment) = environment
                && !is_shared
            {
                write.key = record::key_in_environment(&write.key, environment);
            }
            writes.push(write);
        }
        writes
    }
}
