//! Typed, versioned records, and how they are turned into a backend's keys and JSON text.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::backend::Entry;
use super::error::StoreError;

/// A type that can be kept in the store.
///
/// Text from outside goes into a record only as `Scrubbed`.
pub trait Record: Serialize + DeserializeOwned {
    /// The first part of the type's keys, which are `KIND/id`, or `KIND@environment/id`.
    const KIND: &'static str;

    /// The version that is stored with each record. An older program refuses a higher one, and so
    /// cannot drop what it does not know.
    ///
    /// Version 2 only adds fields and variants to version 1, so both are read in the same way.
    const VERSION: u32 = 2;

    /// Whether all environments have the same records of this type. Otherwise each has its own.
    const IS_SHARED: bool = false;
}

/// A record as it was read, with the revision that a conditional write needs.
#[derive(Debug)]
pub struct Stored<R> {
    pub id: String,

    /// The revision at the time of reading. It is 0 for a record that does not exist yet.
    pub revision: u64,

    pub value: R,
}

/// The JSON that is stored for a record.
#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    data: T,
}

/// Returns the backend's key for the record of type `R` with this id, in the default environment.
pub(super) fn key<R: Record>(id: &str) -> String {
    format!("{}/{id}", R::KIND)
}

/// Moves a key of the default environment to another.
pub(super) fn key_in_environment(key: &str, environment: &str) -> String {
    key.replacen('/', &format!("@{environment}/"), 1)
}

/// Returns the JSON to store for `record`.
pub(super) fn encode<R: Record>(record: &R) -> String {
    let versioned = Versioned {
        version: R::VERSION,
        data: record,
    };
    serde_json::to_string(&versioned).expect("a record is JSON")
}

/// Reads a record, with its id and revision, from a backend's entry.
pub(super) fn decode<R: Record>(entry: Entry) -> Result<Stored<R>, StoreError> {
    let value = parse_record(&entry.key, &entry.json)?;
    let (_kind, id) = entry.key.split_once('/').unwrap_or_default();
    Ok(Stored {
        id: id.to_owned(),
        revision: entry.revision,
        value,
    })
}

/// Reads a record from the JSON that is stored under `key`.
pub fn parse_record<R: Record>(key: &str, json: &str) -> Result<R, StoreError> {
    let damaged = |error| {
        let key = key.escape_debug();
        StoreError::Damaged(format!("the record {key} cannot be read: {error}"))
    };

    // The version is checked before the data is parsed, so that a newer record is not reported as
    // a damaged one.
    let versioned: Versioned<&RawValue> = serde_json::from_str(json).map_err(damaged)?;
    if versioned.version > R::VERSION {
        return Err(StoreError::Newer(key.to_owned()));
    }
    serde_json::from_str(versioned.data.get()).map_err(damaged)
}
