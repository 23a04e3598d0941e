//! The interface that every backend implements: operations on keys and JSON text.
//!
//! Commands send these types to the daemon over its socket, so the names of their fields and
//! variants are part of the protocol.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::error::StoreError;

/// The revision of a key that does not exist.
pub const NO_REVISION: u64 = 0;

/// A place that keeps JSON text under sorted keys.
#[async_trait::async_trait]
pub trait Backend: Send + Sync {
    /// Performs one operation. A commit returns only once it is on disk.
    async fn call(&self, operation: Operation) -> Response;

    /// Returns the latest moment at which anything may have been written.
    fn last_change(&self) -> Instant {
        Instant::now()
    }
}

/// The entries that a read found. A commit gives none.
pub type Response = Result<Vec<Entry>, StoreError>;

/// A request to a backend.
#[derive(Debug, Serialize, Deserialize)]
pub enum Operation {
    /// Reads the entry with this key.
    Get(String),

    /// Reads up to `limit` entries whose keys start with `prefix`.
    Scan {
        prefix: String,

        /// If this is set, only the keys that follow it in `order` are read.
        after: Option<String>,

        order: Order,
        limit: usize,
    },

    /// Reads, as of one instant, every entry whose key starts with none of these prefixes.
    AllBut(Vec<String>),

    /// Applies all of these writes, or none of them.
    Commit(Vec<Write>),
}

/// The order of keys in a scan.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Order {
    Ascending,
    Descending,
}

/// A record as a backend holds it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub key: String,
    pub revision: u64,
    pub json: String,
}

/// One change in a commit.
#[derive(Debug, Serialize, Deserialize)]
pub struct Write {
    pub key: String,

    /// The revision that the key must have, or `None` to write unconditionally.
    #[serde(rename = "expect")]
    pub expected_revision: Option<u64>,

    /// The new value, or `None` to delete the key.
    pub json: Option<String>,
}

impl Write {
    /// Returns whether the write must be refused for a key that has `revision`.
    pub fn conflicts_with(&self, revision: u64) -> bool {
        self.expected_revision
            .is_some_and(|expected| expected != revision)
    }
}

/// Returns a key that sorts after every key that starts with `prefix`.
pub fn prefix_end(prefix: &str) -> String {
    format!("{prefix}{}", char::MAX)
}

/// Returns, in order, the ranges of the keys that start with none of `prefixes`.
pub fn ranges_outside(prefixes: &[String]) -> Vec<Range<String>> {
    let mut prefixes = prefixes.to_vec();
    prefixes.sort();

    let mut ranges = Vec::new();
    let mut start = String::new();
    for prefix in prefixes {
        let next_start = prefix_end(&prefix);
        ranges.push(start..prefix);
        start = next_start;
    }
    ranges.push(start..prefix_end(""));
    ranges
}
