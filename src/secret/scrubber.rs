//! The one place where secrets are found in text and replaced with a mask.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use parking_lot::RwLock;

use super::names::MIN_NAMED_TOKEN_LENGTH;
use super::{cards, columns, declared, detect, tokens};

/// The text that stands in place of a secret.
pub const MASK: &str = "[secret]";

/// How the links that we sign begin.
static OWN_LINK_PREFIXES: LazyLock<RwLock<HashSet<String>>> = LazyLock::new(RwLock::default);

/// What to hide.
#[derive(Clone, Copy)]
pub enum Coverage<'a> {
    /// Only the workspace's own secrets. This is for outputs that a caller asked for.
    Declared,

    /// Every secret, credential and token, and these further values, such as a run's cookies.
    All(&'a [String]),
}

impl Coverage<'_> {
    /// Every secret, credential and token, with no further values.
    pub const ALL: Self = Self::All(&[]);
}

/// Lets the links that start with `prefix` keep their signatures, as we signed them to be followed.
///
/// A declared secret in such a link is still hidden.
pub fn allow_signed_links(prefix: &str) {
    OWN_LINK_PREFIXES.write().insert(prefix.to_owned());
}

/// Returns `text` with a mask in place of everything that `coverage` hides.
pub(super) fn scrub_text(text: &str, coverage: Coverage) -> String {
    mask(text, find(text, coverage))
}

/// Scrubs the text of a file, which may be a table with a column of credentials.
pub(super) fn scrub_file_text(text: &str, coverage: Coverage) -> String {
    let mut spans = find(text, coverage);
    if matches!(coverage, Coverage::All(_)) {
        spans.extend(columns::find(text));
    }
    mask(text, spans)
}

/// Returns the parts of `text` that scrubbing would hide.
pub fn hidden_parts(text: &str) -> Vec<&str> {
    let spans = find(text, Coverage::ALL);
    spans.into_iter().map(|span| &text[span]).collect()
}

/// Returns whether `text` holds something that signs in: a declared secret, or a credential in a
/// header or a URL.
pub fn holds_credential(text: &str) -> bool {
    !declared::find(text).is_empty() || detect::has_http_credential(text)
}

/// Returns the spans of `text` to hide. They are in no order, and may overlap.
fn find(text: &str, coverage: Coverage) -> Vec<Range<usize>> {
    let mut spans = declared::find(text);
    let Coverage::All(extra_values) = coverage else {
        return spans;
    };

    for span in find_undeclared(text) {
        if !is_in_own_link(text, span.start) {
            spans.push(span);
        }
    }

    for value in extra_values {
        for (start, _) in text.match_indices(value.as_str()) {
            spans.push(start..start + value.len());
        }
    }
    spans
}

/// Returns where the credentials that nobody declared are in `text`.
fn find_undeclared(text: &str) -> Vec<Range<usize>> {
    let mut spans = detect::find_http_credentials(text);

    // Shorter text has no room for a key, a card number or a token.
    if text.len() >= MIN_NAMED_TOKEN_LENGTH {
        spans.extend(detect::find_keys(text));
        spans.extend(cards::find(text));
        spans.extend(tokens::find(text));
    }
    spans
}

/// Returns whether the byte at `position` in `text` is part of a link that we signed.
fn is_in_own_link(text: &str, position: usize) -> bool {
    let prefixes = OWN_LINK_PREFIXES.read();
    if prefixes.is_empty() {
        return false;
    }

    let is_delimiter = |character: char| character.is_whitespace() || "\"'<>".contains(character);
    let link_so_far = text[..position]
        .rsplit(is_delimiter)
        .next()
        .unwrap_or_default();
    prefixes
        .iter()
        .any(|prefix| link_so_far.starts_with(prefix))
}

/// Replaces the spans with masks.
///
/// Spans that overlap or touch become one mask, so that hiding one secret never uncovers part of
/// another.
fn mask(text: &str, mut spans: Vec<Range<usize>>) -> String {
    spans.retain(|span| !span.is_empty());
    spans.sort_by_key(|span| span.start);

    let mut masked = String::with_capacity(text.len());
    let mut masked_up_to = 0;
    for span in spans {
        let is_first = masked_up_to == 0;
        if is_first || span.start > masked_up_to {
            masked.push_str(&text[masked_up_to..span.start]);
            masked.push_str(MASK);
        }
        masked_up_to = masked_up_to.max(span.end);
    }

    masked.push_str(&text[masked_up_to..]);
    masked
}

#[cfg(test)]
mod tests {
    use base64::Engine;
    use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

    use super::*;
    use crate::secret::{Secret, scrub};

    fn percent(text: &str) -> String {
        utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
    }

    #[test]
    fn every_echo_of_a_secret_is_masked() {
        let secret = "zé &\"ql\" <vx>\\/+?~";
        Secret::new(secret);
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
        Secret::new(secret);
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
        Secret::new("zq7");
        assert_eq!(*scrub("zq7 and azq7a"), "[secret] and azq7a");
    }

    #[test]
    fn secrets_that_overlap_leave_nothing_between_them() {
        Secret::new("plum-wren-fog");
        Secret::new("wren-fog-kiln");
        assert_eq!(*scrub("plum-wren-fog-kiln."), "[secret].");
    }

    #[test]
    fn only_a_link_of_our_own_keeps_its_signature() {
        Secret::new("reed-marsh-tern");
        allow_signed_links("https://files.test/ours/");
        for (text, expected) in [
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
            assert_eq!(*scrub(text), expected);
        }
    }

    #[test]
    fn undeclared_credentials_are_masked() {
        for (text, expected) in [
            (
                "/a?access_token=abc&page=2",
                "/a?access_token=[secret]&page=2",
            ),
            ("http://ada:hunter@host/", "http://ada:[secret]@host/"),
            ("Cookie: visit=81; b=2", "Cookie: [secret]"),
            ("Authorization: Basic YTpi", "Authorization: [secret]"),
            ("Cookie: chocolate chip", "Cookie: chocolate chip"),
        ] {
            assert_eq!(*scrub(text), expected);
        }
    }

    #[test]
    fn keys_and_card_numbers_are_hidden_and_their_look_alikes_are_not() {
        let github = format!("ghp_{}", "a1B2".repeat(9));
        let stripe = format!("sk_live_{}", "c3D4".repeat(6));
        let hidden = [
            &github,
            &stripe,
            "4111 1111 1111 1111",
            "5555555555554444",
            "3782-822463-10005",
        ];
        for text in hidden {
            assert_eq!(*scrub(format!("({text})")), "([secret])", "{text}");
        }

        let kept = [
            "4111 1111 1111 1112",
            "1767052800000",
            "0.4111111111111111",
            "4006381333931",
            "task-manager-for-busy-people-and-their-teams",
            "token: not-a-real-credential",
        ];
        for text in kept {
            assert_eq!(*scrub(text), text);
        }
    }

    #[test]
    fn a_value_after_a_credentials_name_is_hidden() {
        let response = r#"{"refresh_token": "rt8Xw2Lp0Qz5Vn7Km3", "kind": "bearer"}"#;
        assert_eq!(
            *scrub(response),
            r#"{"refresh_token": "[secret]", "kind": "bearer"}"#
        );
        assert_eq!(*scrub("API key: 7hq2Vb9Xw4Lp0Qz5n"), "API key: [secret]");
    }
}
