//! One value of a request, and the rules that tell what kind of value it is.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::locator::similarity::split_words;
use crate::secret::{MASK, is_credential_name};

/// A longer value is content or a token, and is not kept as text.
const MAX_READABLE_LENGTH: usize = 100;

/// A run of letters and digits of this length is not a word or a number that a person chose.
const MIN_RANDOM_LENGTH: usize = 10;

/// A value is different in every request if its key has one of these words.
const VOLATILE_KEYS: [&str; 20] = [
    "csrf",
    "xsrf",
    "nonce",
    "ts",
    "timestamp",
    "cachebuster",
    "rand",
    "random",
    "seq",
    "sequence",
    "session",
    "sid",
    "signature",
    "etag",
    "rev",
    "revision",
    "viewstate",
    "eventvalidation",
    "msg",
    "trace",
];

/// A value picks the handler on the server if its key ends in one of these words. A framework
/// numbers or hashes its handlers anew with each build.
const HANDLER_KEYS: [&str; 4] = ["index", "idx", "hash", "trigger"];
const HANDLER_KEY_ENDINGS: [&str; 2] = ["trigger_id", "Hash"];

/// A value names a record if its key ends in one of these words.
const ID_KEYS: [&str; 7] = ["id", "ids", "pk", "key", "uuid", "guid", "sku"];

/// A value names the action if its key ends in one of these words.
const ACTION_KEYS: [&str; 11] = [
    "action",
    "do",
    "op",
    "operation",
    "cmd",
    "command",
    "method",
    "intent",
    "mode",
    "stage",
    "step",
];

/// Matches seconds or milliseconds since 1970, an ISO date with a time of day, and a time to the
/// second.
static TIME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([12]\d{9}(\d{3})?(\.\d+)?|\d{4}-\d\d-\d\d[T ]\d\d:\d\d.*|\d\d:\d\d:\d\d)$")
        .expect("a fixed pattern")
});

/// A segment of a request's path, or a value of its query, its body or its headers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    /// The key, with `/` between the levels of a JSON body. A segment of a path has none.
    pub key: String,

    /// The value as text. An opaque value has a short hash in its place, and a variable one nothing.
    pub text: String,

    /// The text with the route's own values as templates, if it has any.
    pub template: Option<String>,

    pub kind: ValueKind,
}

/// What a value says about its request.
///
/// It is stored as a number, because the scrubber may rewrite any string of a recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::FromRepr)]
#[serde(into = "u8", from = "u8")]
#[repr(u8)]
pub enum ValueKind {
    /// It differs from one run to the next.
    Variable = 0,

    /// It can be read, and tells one action from another.
    Constant = 1,

    /// It is a constant that looks like the id of a record.
    Id = 2,

    /// The route typed it or read it.
    Entered = 3,

    /// It cannot be read, and may be a token that differs in each run.
    Opaque = 4,

    /// It cannot be read, and is the same in each run. It is evidence when it is equal. A new build
    /// of the site may change it, so it is no evidence of another action when it differs.
    StableOpaque = 5,
}

impl From<ValueKind> for u8 {
    fn from(kind: ValueKind) -> Self {
        kind as Self
    }
}

impl From<u8> for ValueKind {
    fn from(number: u8) -> Self {
        Self::from_repr(number).unwrap_or(Self::Variable)
    }
}

impl ValueKind {
    /// Returns the kind of a value that is not one of the route's own.
    pub(super) fn of(key: &str, text: &str) -> Self {
        let key_words = split_words(key);
        let ends_in = |words: &[&str]| last_word_is_among(&key_words, words);

        let is_volatile = key == "_"
            || is_credential_name(key)
            || key_words
                .iter()
                .any(|word| VOLATILE_KEYS.contains(&word.as_str()));
        if is_volatile || text.contains(MASK) || TIME.is_match(text) {
            return Self::Variable;
        }

        let is_unreadable = text.len() > MAX_READABLE_LENGTH || looks_random(text);
        let names_handler = ends_in(&HANDLER_KEYS)
            || HANDLER_KEY_ENDINGS
                .iter()
                .any(|ending| key.ends_with(ending));
        if names_handler || (is_unreadable && ends_in(&ACTION_KEYS)) {
            return Self::StableOpaque;
        }

        let has_digit = text.contains(|character: char| character.is_ascii_digit());
        let may_name_record = ends_in(&ID_KEYS) || (key.is_empty() && has_digit);
        if may_name_record && text.len() <= MAX_READABLE_LENGTH {
            return Self::Id;
        }
        if is_unreadable {
            return Self::Opaque;
        }
        Self::Constant
    }
}

impl Parameter {
    /// Returns whether the value is known to be the same as another's.
    pub fn has_same_value(&self, other: &Self) -> bool {
        let has_same_template = self.template.is_some() && self.template == other.template;
        let has_text = self.kind != ValueKind::Variable && other.kind != ValueKind::Variable;
        has_same_template || (has_text && self.text == other.text)
    }

    /// Returns whether the value can be read, and so can show that two requests differ.
    pub fn is_readable(&self) -> bool {
        let is_known = matches!(
            self.kind,
            ValueKind::Constant | ValueKind::Id | ValueKind::Entered
        );
        is_known && !self.text.contains(MASK)
    }

    /// Returns whether the key says that the value names the action.
    pub fn names_action(&self) -> bool {
        last_word_is_among(&split_words(&self.key), &ACTION_KEYS)
    }

    /// Updates the kind from the value that the same parameter had in the pass before.
    pub(super) fn learn_from(&mut self, earlier: &Self) {
        if self.has_same_value(earlier) {
            if self.kind == ValueKind::Opaque {
                self.kind = ValueKind::StableOpaque;
            }
            return;
        }

        // The site may have changed what a step does, and that must not make any action pass.
        let tells_actions_apart = self.names_action() || self.kind == ValueKind::Entered;
        if !tells_actions_apart {
            self.kind = ValueKind::Variable;
            self.text.clear();
        }
    }
}

/// Returns whether the last word of a key, apart from an index of a list, is one of `words`.
fn last_word_is_among(key_words: &[String], words: &[&str]) -> bool {
    let last = key_words
        .iter()
        .rfind(|word| word.parse::<usize>().is_err());
    last.is_some_and(|word| words.contains(&word.as_str()))
}

/// Returns whether a text has a long run in which letters and digits are mixed.
fn looks_random(text: &str) -> bool {
    let without_dashes = text.replace('-', "");
    let mut runs = without_dashes.split(|character: char| !character.is_ascii_alphanumeric());
    runs.any(|run| {
        let pairs = run.as_bytes().windows(2);
        let alternations =
            pairs.filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
        run.len() >= MIN_RANDOM_LENGTH && alternations.count() >= 2
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_classed_by_its_key_and_its_looks() {
        use ValueKind::{Constant, Id, Opaque, StableOpaque, Variable};

        for (key, text, expected) in [
            ("do", "archive", Constant),
            ("", "orders", Constant),
            ("title", "spring-catalogue-2031", Constant),
            ("", "7", Id),
            ("customerId", "0b9f3c1e-77aa-4c21-9d0e-5a6b7c8d9e0f", Id),
            ("items/0/sku", "an100", Id),
            ("csrfmiddlewaretoken", "abc", Variable),
            ("session_hash", "k2j4h5g6f7d", Variable),
            ("at", "1925000000123", Variable),
            ("fn_index", "3", StableOpaque),
            ("next-action", "7f3a9c0d1e2b4a5968778695", StableOpaque),
            ("state", "Zk93hT2mQ81xLp0a", Opaque),
        ] {
            assert_eq!(ValueKind::of(key, text), expected, "{key}={text}");
        }
    }
}
