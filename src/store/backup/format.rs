//! The format of a backup: lines of JSON, with a header, one line for each record, and a trailer.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// What the header calls the format.
pub const FORMAT_NAME: &str = "skillkeeper-backup";

pub const FORMAT_VERSION: u32 = 1;

/// How many records are read from a backend, or written to it, at a time.
pub const PAGE_SIZE: usize = 1000;

/// The first line. It also has `created_at`, which is only for people to read.
#[derive(Deserialize)]
pub struct Header {
    pub format: String,
    pub version: u32,
}

/// The line for one record.
#[derive(Serialize, Deserialize)]
pub struct RecordLine {
    pub key: String,

    /// The record's JSON as it is stored, with its version.
    pub record: Box<RawValue>,
}

/// The last line, which shows that the backup is complete and unchanged.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trailer {
    /// The number of records.
    pub records: usize,

    /// The checksum of the records' lines, without their line endings. Version 0.1.0 wrote none.
    pub sha256: Option<String>,
}
