//! [`Secret`], and the list of every secret that this process has seen.
//!
//! The list belongs to the process, not to a run. A `Secret` cannot exist without being on it, so
//! no caller can scrub with the wrong list.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use parking_lot::RwLock;
use percent_encoding::percent_decode_str;
use regex::{Regex, RegexBuilder};
use sha2::{Digest, Sha256};
use url::Url;

use super::encodings;

const MAX_COMPILED_PATTERN_BYTES: usize = 64 << 20;
const FINGERPRINT_BYTES: usize = 2;

static DECLARED: LazyLock<RwLock<DeclaredSecrets>> = LazyLock::new(RwLock::default);

#[derive(Default)]
struct DeclaredSecrets {
    values: HashSet<String>,

    /// The patterns that match the values in any of their encodings.
    patterns: Vec<Regex>,
}

/// A value that is scrubbed from all output from the moment that it exists.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    /// Declares a secret. It stays hidden for the life of the process, even after it is dropped.
    pub fn new(value: impl Into<String>) -> Self {
        let value = value.into();
        declare(&value);
        Self(value)
    }

    /// Declares the password in `url` as a secret, if there is one.
    pub fn hide_password(url: &Url) {
        if let Some(password) = url.password() {
            declare(&percent_decode_str(password).decode_utf8_lossy());
        }
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    /// Returns a short hash that shows when a secret has changed.
    ///
    /// The hash is too short to confirm a guess at the value.
    pub fn fingerprint(&self) -> String {
        let digest = Sha256::digest(&self.0);
        hex::encode(&digest[..FINGERPRINT_BYTES])
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Secret(..)")
    }
}

fn declare(secret: &str) {
    // The lock is held while the patterns compile, so that no other thread can find the value on
    // the list before it would be scrubbed.
    let mut declared = DECLARED.write();
    let is_new = declared.values.insert(secret.to_owned());
    if !is_new {
        return;
    }

    for pattern in encodings::patterns(secret) {
        let compiled = RegexBuilder::new(&pattern)
            .size_limit(MAX_COMPILED_PATTERN_BYTES)
            .build()
            .expect("an escaped pattern");
        declared.patterns.push(compiled);
    }
}

/// Returns the value of every declared secret.
pub(super) fn values() -> Vec<String> {
    DECLARED.read().values.iter().cloned().collect()
}

/// Returns where the declared secrets are in `text`, in any encoding.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for pattern in &DECLARED.read().patterns {
        spans.extend(pattern.find_iter(text).map(|found| found.range()));
    }
    spans
}
