//! Takes snapshots of the pages that a run meets, and packs them for the store.
//!
//! A snapshot costs time, so a check takes one only if the page's structure has changed. Otherwise
//! its baseline goes on referring to the snapshot that is stored already.

use std::collections::HashMap;
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tokio::time::Instant;

use crate::browser::{BrowserContext, ElementHandle, PageSnapshot, PageVersion};
use crate::secret::scrub;
use crate::store::Record;

/// What a stored snapshot has in place of the id of the run that took it.
pub const RUN_ID_PLACEHOLDER: &str = "{{ run.id }}";

/// How many bytes of its SHA-256 identify a snapshot.
const ID_BYTES: usize = 12;

/// When an execution takes a snapshot of the page on which a step finds its element.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum SnapshotPolicy {
    #[default]
    Never,

    /// If the baseline has no snapshot of a page with this structure.
    IfChanged,

    Always,
}

/// The page on which a step found its element, or on which the route ended.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RecordedPage {
    /// A hash that changes with the page's design, and not with its data.
    pub structure: String,

    /// The id of the stored snapshot.
    pub snapshot_id: Option<String>,

    /// The snapshot itself, if this run took it or a repair has loaded it.
    #[serde(skip)]
    pub snapshot: Option<Arc<PageSnapshot>>,
}

/// Takes the snapshots of one execution.
#[derive(Default)]
pub struct SnapshotRecorder {
    pub policy: SnapshotPolicy,

    /// The time that snapshots have taken so far. No timeout or warning counts it against the site.
    pub time_spent: Duration,

    /// The snapshots so far, by the content of their pages. Steps on an unchanged page share one.
    taken: HashMap<String, Arc<PageSnapshot>>,
}

impl SnapshotRecorder {
    /// Returns whether what the baseline has recorded of a page may stand in for a new look.
    pub fn may_reuse(&self, recorded: &RecordedPage) -> bool {
        match self.policy {
            SnapshotPolicy::Never => true,
            SnapshotPolicy::IfChanged => recorded.snapshot_id.is_some(),
            SnapshotPolicy::Always => false,
        }
    }

    pub fn has_taken_any(&self) -> bool {
        !self.taken.is_empty()
    }

    /// Records the current page. `earlier` is what the baseline has for the same step.
    ///
    /// A page that cannot be surveyed gets no snapshot, as that is no reason to fail its step.
    pub async fn record(
        &mut self,
        page: &BrowserContext,
        version: PageVersion,
        element: Option<&ElementHandle>,
        earlier: Option<&RecordedPage>,
    ) -> RecordedPage {
        if let Some(earlier) = earlier
            && earlier.structure == version.structure
            && self.may_reuse(earlier)
        {
            return earlier.clone();
        }

        let mut snapshot = self.taken.get(&version.content).cloned();
        if snapshot.is_none() && self.policy != SnapshotPolicy::Never {
            let started = Instant::now();
            if let Ok(survey) = page.survey(&[], element).await {
                let taken = Arc::new(survey.snapshot);
                self.taken.insert(version.content, Arc::clone(&taken));
                snapshot = Some(taken);
            }
            self.time_spent += started.elapsed();
        }

        RecordedPage {
            structure: version.structure,
            snapshot_id: None,
            snapshot,
        }
    }
}

/// A snapshot as it is stored: scrubbed, as JSON, deflated, and in Base64.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredSnapshot(String);

impl Record for StoredSnapshot {
    const KIND: &'static str = "snapshot";
}

impl StoredSnapshot {
    /// Packs a snapshot that the run with this id has taken.
    pub fn pack(snapshot: &PageSnapshot, run_id: &str) -> Self {
        let mut json = serde_json::to_value(snapshot).expect("a snapshot is JSON");
        scrub_texts(&mut json, run_id, &mut HashMap::new());

        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
        let written = encoder.write_all(json.to_string().as_bytes());
        let deflated = written
            .and(encoder.finish())
            .expect("memory can be written");
        Self(STANDARD.encode(deflated))
    }

    /// Returns the snapshot, unless the record is damaged.
    pub fn unpack(&self) -> Option<PageSnapshot> {
        let deflated = STANDARD.decode(&self.0).ok()?;
        let json = std::io::read_to_string(DeflateDecoder::new(deflated.as_slice())).ok()?;
        serde_json::from_str(&json).ok()
    }

    /// Returns a hash of the content, under which the snapshot is stored once.
    pub fn id(&self) -> String {
        hex::encode(&Sha256::digest(&self.0)[..ID_BYTES])
    }
}

/// Scrubs each text of a snapshot. Most occur many times, so `scrubbed` remembers the results.
fn scrub_texts(json: &mut Value, run_id: &str, scrubbed: &mut HashMap<String, String>) {
    match json {
        Value::String(text) => {
            let result = scrubbed
                .entry(std::mem::take(text))
                .or_insert_with_key(|raw| {
                    scrub(raw.replace(run_id, RUN_ID_PLACEHOLDER)).into_inner()
                });
            text.clone_from(result);
        }
        Value::Array(items) => {
            for item in items {
                scrub_texts(item, run_id, scrubbed);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                scrub_texts(field, run_id, scrubbed);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::browser::Element;
    use crate::secret::Secret;

    fn page_with(text: &str) -> PageSnapshot {
        let element = Element {
            text: text.into(),
            ..Element::default()
        };
        PageSnapshot {
            elements: vec![element.into()],
            ..PageSnapshot::default()
        }
    }

    #[test]
    fn a_stored_snapshot_has_no_secret_and_is_the_same_for_every_run() {
        let _secret = Secret::new("maple-31-lantern");
        let first = StoredSnapshot::pack(&page_with("run-a maple-31-lantern"), "run-a");
        let second = StoredSnapshot::pack(&page_with("run-b maple-31-lantern"), "run-b");

        assert_eq!(first.id(), second.id());
        let unpacked = first.unpack().unwrap();
        assert_eq!(unpacked.element(0).text, "{{ run.id }} [secret]");
    }
}
