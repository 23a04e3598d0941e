//! Recognises credentials that nobody declared, by their form or by the text around them.

use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

/// The least length at which a word is taken for a token, when it is not the value of a field that
/// has a credential's name.
pub const MIN_TOKEN_LENGTH_IN_TEXT: usize = 16;

/// Credentials as HTTP carries them. The part to hide is whichever group matched.
static HTTP_CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
    // The words are matched as ASCII. As Unicode, they would take longer to compile than a request
    // takes to run.
    let forms = [
        // A parameter of a URL, such as `?access_token=…`.
        r#"[?&#;](?i-u:[\w.-]*(?:token|secret|password|passwd|signature|credential|api_?-?key|sessionid)|sig|auth|jwt)=([^&#\s"'<>]+)"#,
        // The password in a URL.
        r"://[^/\s:@]+:([^/\s@]+)@",
        // An `Authorization` or `Cookie` header.
        r#"(?i-u:\b(?:authorization|cookie))"?: *"?((?i-u:bearer |basic |[\w.-]+=)[^\r\n"]+)"#,
        // A bearer token.
        r"(?i-u:\bbearer ([\w.~+/=-]{16,}))",
        // A JSON Web Token.
        r"(?i-u:\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*))",
    ];
    Regex::new(&forms.join("|")).expect("a fixed pattern")
});

/// A key in one of the formats of `key-formats.txt`, or a private key in PEM.
static KNOWN_KEY_FORMAT: LazyLock<Regex> = LazyLock::new(|| {
    let formats = include_str!("key-formats.txt")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .join("|");
    let private_key = r"-----BEGIN [A-Z ]*PRIVATE KEY-----[A-Za-z0-9+/=\s\\]*(?:-----END [A-Z ]*PRIVATE KEY-----)?";
    Regex::new(&format!(r"(?-u)\b(?:{formats})|{private_key}")).expect("a fixed pattern")
});

/// A value after a credential's name, as in `"access_token": "…"` or `API key: …`.
static LABELLED_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    let name = "token|secret|api[ _-]?key|access[ _-]?key|secret[ _-]?key";
    Regex::new(&format!(
        r#"(?i-u)(?:{name})\\?["']? ?[:=] ?\\?["']?([\w.~+/=-]{{{MIN_TOKEN_LENGTH_IN_TEXT},}})"#
    ))
    .expect("a fixed pattern")
});

/// Returns whether `text` has a credential in a URL or a header, a bearer token or a JWT.
pub fn has_http_credential(text: &str) -> bool {
    HTTP_CREDENTIAL.is_match(text)
}

/// Returns where the credentials in URLs and headers, bearer tokens and JWTs are in `text`.
pub fn find_http_credentials(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for groups in HTTP_CREDENTIAL.captures_iter(text) {
        // Group 0 is the whole match.
        if let Some(credential) = groups.iter().skip(1).flatten().next() {
            spans.push(credential.range());
        }
    }
    spans
}

/// Returns where the keys are in `text` that have a known format, or follow a credential's name.
pub fn find_keys(text: &str) -> Vec<Range<usize>> {
    let mut spans: Vec<_> = KNOWN_KEY_FORMAT
        .find_iter(text)
        .map(|key| key.range())
        .collect();

    for groups in LABELLED_VALUE.captures_iter(text) {
        if let Some(value) = groups.get(1)
            && mixes_letters_and_digits(value.as_str())
        {
            spans.push(value.range());
        }
    }
    spans
}

/// Returns whether `word` has both ASCII letters and digits, as a token does and a word does not.
pub fn mixes_letters_and_digits(word: &str) -> bool {
    let has_digit = word.bytes().any(|byte| byte.is_ascii_digit());
    let has_letter = word.bytes().any(|byte| byte.is_ascii_alphabetic());
    has_digit && has_letter
}
