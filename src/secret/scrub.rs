//! The one place where secrets are taken out of text.
//!
//! The list of secrets belongs to the process, not to a run: a [`Secret`](super::Secret) cannot
//! exist without being on it, so no caller can scrub with the wrong list.

use std::collections::HashSet;
use std::fmt;
use std::ops::{Deref, Range};
use std::sync::{LazyLock, PoisonError, RwLock};

use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{encodings, tokens};

pub const MASK: &str = "[secret]";

static KNOWN: LazyLock<RwLock<Known>> = LazyLock::new(RwLock::default);

/// Credentials that nobody declared. The part to hide is whichever group matched.
static CREDENTIALS: LazyLock<Regex> = LazyLock::new(|| {
    // The words are ASCII. As Unicode, they would take longer to compile than a request takes to run.
    let forms = [
        r#"[?&#;](?i-u:[\w.-]*(?:token|secret|password|passwd|signature|credential|api_?-?key|sessionid)|sig|auth|jwt)=([^&#\s"'<>]+)"#,
        r"://[^/\s:@]+:([^/\s@]+)@",
        r#"(?i-u:\b(?:authorization|cookie))"?: *"?((?i-u:bearer |basic |[\w.-]+=)[^\r\n"]+)"#,
        r"(?i-u:\bbearer ([\w.~+/=-]{16,}))",
        r"(?i-u:\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*))",
    ];
    Regex::new(&forms.join("|")).expect("a fixed pattern")
});

#[derive(Default)]
struct Known {
    values: HashSet<String>,
    patterns: Vec<Regex>,
    /// How the links that we sign begin.
    own_links: HashSet<String>,
}

pub(super) fn remember(secret: &str) {
    let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
    if known.values.insert(secret.to_owned()) {
        known
            .patterns
            .extend(encodings::patterns(secret).iter().map(|pattern| {
                RegexBuilder::new(pattern)
                    .size_limit(64 << 20)
                    .build()
                    .expect("an escaped pattern")
            }));
    }
}

pub(super) fn declared_values() -> Vec<String> {
    KNOWN
        .read()
        .unwrap_or_else(PoisonError::into_inner)
        .values
        .iter()
        .cloned()
        .collect()
}

/// A link that begins so is one that we signed to be followed, and keeps its signature. A declared secret is still hidden.
pub fn vouch_for(start: &str) {
    KNOWN
        .write()
        .unwrap_or_else(PoisonError::into_inner)
        .own_links
        .insert(start.to_owned());
}

/// A value with no secret in it. Whatever leaves the process or reaches the disk takes this type.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline, description = "")]
pub struct Scrubbed<T = String>(T);

/// What to hide.
#[derive(Clone, Copy)]
pub enum Coverage<'a> {
    /// Only the workspace's own secrets. This is for outputs that a caller asked for.
    Declared,
    /// Every secret, credential and token, and these further values, such as a run's cookies.
    All(&'a [String]),
}

impl Coverage<'_> {
    pub const ALL: Self = Self::All(&[]);
}

/// Data whose strings may all be rewritten: it has no enum tags, dates or parsed URLs.
pub trait Plain: Serialize + DeserializeOwned {}

impl Plain for String {}
impl Plain for Value {}
impl<T: Plain> Plain for Vec<T> {}

impl<T: Plain> Scrubbed<T> {
    pub fn new(value: &T) -> Self {
        Self::without(value, &[])
    }

    /// Also hides values that matter to one run alone, such as its cookies.
    pub fn without(value: &T, others: &[String]) -> Self {
        let mut tree = serde_json::to_value(value).expect("plain data is JSON");
        scrub_tree(&mut tree, others);
        Self(serde_json::from_value(tree).expect("scrubbing keeps the shape of plain data"))
    }
}

impl Scrubbed<serde_json::Map<String, Value>> {
    /// Scrubs the outputs of a run. Their names are the user's own, and stay as they are.
    pub fn outputs(outputs: &serde_json::Map<String, Value>, coverage: Coverage) -> Self {
        let scrub_output = |name: &str, value: &Value| match coverage {
            Coverage::Declared => super::scrub_data(value, coverage),
            Coverage::All(_) => {
                super::scrub_data(&super::mask_credential_fields(name, value), coverage)
            }
        };
        Self(
            outputs
                .iter()
                .map(|(name, value)| (name.clone(), scrub_output(name, value)))
                .collect(),
        )
    }
}

impl<T> Scrubbed<T> {
    pub fn into_inner(self) -> T {
        self.0
    }
}

impl<T> Deref for Scrubbed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: fmt::Display> fmt::Display for Scrubbed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

pub fn scrub(text: impl AsRef<str>) -> Scrubbed {
    scrub_also(text.as_ref(), &[])
}

pub fn scrub_also(text: &str, others: &[String]) -> Scrubbed {
    Scrubbed(scrub_text(text, Coverage::All(others)))
}

pub(super) fn scrub_text(text: &str, coverage: Coverage) -> String {
    mask(text, find(text, coverage))
}

/// The parts of `text` that scrubbing would hide.
pub fn hidden_parts(text: &str) -> Vec<&str> {
    find(text, Coverage::ALL)
        .into_iter()
        .map(|span| &text[span])
        .collect()
}

/// Whether `text` holds something that signs in: a declared secret, or a credential in a header or an address.
pub fn holds_credential(text: &str) -> bool {
    !find(text, Coverage::Declared).is_empty() || CREDENTIALS.is_match(text)
}

fn find(text: &str, coverage: Coverage) -> Vec<Range<usize>> {
    let known = KNOWN.read().unwrap_or_else(PoisonError::into_inner);
    let declared = known
        .patterns
        .iter()
        .flat_map(|pattern| pattern.find_iter(text));
    let mut spans: Vec<Range<usize>> = declared.map(|found| found.range()).collect();
    let Coverage::All(others) = coverage else {
        return spans;
    };

    let credentials = CREDENTIALS
        .captures_iter(text)
        .filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.range()));
    let undeclared = credentials.chain(tokens::find(text));
    spans.extend(undeclared.filter(|span| !known.is_in_own_link(text, span)));

    for other in others {
        spans.extend(
            text.match_indices(other.as_str())
                .map(|(start, _)| start..start + other.len()),
        );
    }
    spans
}

impl Known {
    fn is_in_own_link(&self, text: &str, span: &Range<usize>) -> bool {
        self.own_links.iter().any(|start| {
            let word = text[..span.start]
                .rsplit(|c: char| c.is_whitespace() || "\"'<>".contains(c))
                .next();
            word.is_some_and(|word| word.starts_with(start))
        })
    }
}

/// Overlapping matches become one mask, so that hiding one secret never uncovers part of another.
fn mask(text: &str, mut spans: Vec<Range<usize>>) -> String {
    spans.sort_by_key(|span| span.start);
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for span in spans.into_iter().filter(|span| !span.is_empty()) {
        if span.start > done || done == 0 {
            masked.push_str(&text[done..span.start]);
            masked.push_str(MASK);
        }
        done = done.max(span.end);
    }
    masked + &text[done..]
}

fn scrub_tree(tree: &mut Value, others: &[String]) {
    match tree {
        Value::String(text) => *text = scrub_also(text, others).0,
        Value::Array(items) => items.iter_mut().for_each(|item| scrub_tree(item, others)),
        Value::Object(fields) => fields
            .values_mut()
            .for_each(|field| scrub_tree(field, others)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use base64::Engine;
    use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

    use super::*;

    fn percent(text: &str) -> String {
        utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
    }

    #[test]
    fn every_echo_of_a_secret_is_masked() {
        let secret = "zé &\"ql\" <vx>\\/+?~";
        remember(secret);
        let echoes = [
            secret.to_owned(),
            secret.to_uppercase(),
            percent(secret),
            percent(&percent(secret)),
            percent(secret).replace("%20", "+"),
            "z&eacute; &amp;&quot;ql&#34; &lt;vx&#x3E;\\/+?~".to_owned(),
            r#"z\u00e9 \u0026\"ql\" \u003cvx>\\\/+?~"#.to_owned(),
            hex::encode(secret),
        ];
        for echo in echoes {
            assert_eq!(*scrub(format!("({echo})")), "([secret])", "{echo}");
        }
    }

    #[test]
    fn base64_is_masked_at_every_offset() {
        let secret = "quiet-owl>>>???-river";
        remember(secret);
        for prefix in ["", "a", "ab"] {
            let text = format!("{prefix}{secret}");
            for encoded in [STANDARD.encode(&text), URL_SAFE_NO_PAD.encode(&text)] {
                let left = scrub(&encoded).replacen(MASK, "", 1);
                assert!(
                    left.trim_end_matches('=').len() <= prefix.len(),
                    "{encoded} left {left}"
                );
            }
        }
    }

    #[test]
    fn a_short_secret_is_masked_only_as_a_word() {
        remember("zq7");
        assert_eq!(*scrub("zq7 and azq7a"), "[secret] and azq7a");
    }

    #[test]
    fn secrets_that_overlap_leave_nothing_between_them() {
        remember("plum-wren-fog");
        remember("wren-fog-kiln");
        assert_eq!(*scrub("plum-wren-fog-kiln."), "[secret].");
    }

    #[test]
    fn only_a_link_of_our_own_keeps_its_signature() {
        remember("reed-marsh-tern");
        vouch_for("https://files.test/ours/");
        for (text, wanted) in [
            (
                "<https://files.test/ours/a?Signature=1>",
                "<https://files.test/ours/a?Signature=1>",
            ),
            (
                "https://files.test/theirs/a?Signature=1",
                "https://files.test/theirs/a?Signature=[secret]",
            ),
            (
                "https://files.test/ours/ /a?Signature=1",
                "https://files.test/ours/ /a?Signature=[secret]",
            ),
            (
                "https://files.test/ours/reed-marsh-tern",
                "https://files.test/ours/[secret]",
            ),
        ] {
            assert_eq!(*scrub(text), wanted);
        }
    }

    #[test]
    fn undeclared_credentials_are_masked() {
        for (text, wanted) in [
            (
                "/a?access_token=abc&page=2",
                "/a?access_token=[secret]&page=2",
            ),
            ("http://ada:hunter@host/", "http://ada:[secret]@host/"),
            ("Cookie: visit=81; b=2", "Cookie: [secret]"),
            ("Authorization: Basic YTpi", "Authorization: [secret]"),
            ("Cookie: chocolate chip", "Cookie: chocolate chip"),
        ] {
            assert_eq!(*scrub(text), wanted);
        }
    }
}
