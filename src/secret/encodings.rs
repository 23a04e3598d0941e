//! Regular expressions for the forms in which a page or a server may echo a secret.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use itertools::Itertools;

/// A shorter secret would match inside ordinary words, so it is matched only as a whole word.
const MIN_SUBSTRING_LENGTH: usize = 6;

/// A longer secret is matched in chunks, which keeps each pattern small.
const MAX_CHUNK_LENGTH: usize = 128;

/// A word of a secret that is this long is not an ordinary word.
const MIN_DISTINCTIVE_LENGTH: usize = 16;

/// A word of a secret that is this long, and mixes letters and digits, is not an ordinary word.
const MIN_DISTINCTIVE_MIXED_LENGTH: usize = 8;

/// Base64 encodes its input in groups of this many bytes.
const BASE64_GROUP_BYTES: usize = 3;

const WORD_BOUNDARY: &str = r"(?-u:\b)";

/// Returns patterns that match `secret` raw, escaped for a URL, HTML or JSON, in base64 and in hex.
pub fn patterns(secret: &str) -> Vec<String> {
    let characters: Vec<char> = secret.trim().chars().collect();
    if characters.is_empty() {
        return Vec::new();
    }
    if characters.len() < MIN_SUBSTRING_LENGTH {
        return whole_word_patterns(secret, &characters);
    }

    // The chunks are about equally long, so that the last is not short enough to match by chance.
    let chunk_count = characters.len().div_ceil(MAX_CHUNK_LENGTH);
    let chunk_length = characters.len().div_ceil(chunk_count);

    let mut patterns = Vec::new();
    for chunk in characters.chunks(chunk_length) {
        patterns.extend(chunk_patterns(chunk));
    }
    patterns.extend(distinctive_words(secret).map(regex::escape));
    patterns
}

/// Returns the patterns for a short secret. `trimmed` is the secret without the space around it.
fn whole_word_patterns(secret: &str, trimmed: &[char]) -> Vec<String> {
    let boundary_beside = |character: Option<&char>| match character {
        Some(character) if character.is_ascii_alphanumeric() => WORD_BOUNDARY,
        _ => "",
    };
    let start = boundary_beside(trimmed.first());
    let end = boundary_beside(trimmed.last());

    let escaped = escaped_pattern(trimmed);
    let base64 = base64_variants_pattern(&STANDARD_NO_PAD.encode(secret));
    vec![
        format!("{start}{escaped}{end}"),
        format!("{WORD_BOUNDARY}{base64}{WORD_BOUNDARY}"),
    ]
}

/// Returns the patterns that match a secret, or a chunk of a long one, anywhere in a text.
fn chunk_patterns(chunk: &[char]) -> Vec<String> {
    let text = String::from_iter(chunk);
    let hex_pattern = format!("(?i-u:{})", hex::encode(&text));

    let mut patterns = vec![escaped_pattern(chunk), hex_pattern];
    patterns.extend(base64_patterns(text.as_bytes()));

    // JavaScript's `btoa` encodes Latin-1, where everything else encodes UTF-8.
    if !text.is_ascii()
        && let Some(latin1) = encode_latin1(chunk)
    {
        patterns.extend(base64_patterns(&latin1));
    }
    patterns
}

fn encode_latin1(characters: &[char]) -> Option<Vec<u8>> {
    characters
        .iter()
        .map(|&character| u8::try_from(character).ok())
        .collect()
}

/// Returns the words that give much of a secret away when a page cuts it short, and that are not
/// ordinary words.
fn distinctive_words(secret: &str) -> impl Iterator<Item = &str> {
    let words = secret.split(|character: char| !character.is_ascii_alphanumeric());
    words.filter(|word| {
        let is_mixed = word.contains(char::is_numeric) && word.contains(char::is_alphabetic);
        word.len() >= MIN_DISTINCTIVE_LENGTH
            || (is_mixed && word.len() >= MIN_DISTINCTIVE_MIXED_LENGTH)
    })
}

/// Returns a pattern for `characters`, each of which may be escaped in its own way.
fn escaped_pattern(characters: &[char]) -> String {
    characters.iter().copied().map(character_pattern).collect()
}

/// Returns a pattern for one character under any escape, applied once or repeatedly.
///
/// The pattern ignores letter case, because styles and servers change that too.
fn character_pattern(character: char) -> String {
    let code = u32::from(character);
    let text = character.to_string();
    let raw = regex::escape(&text);
    let percent = text
        .bytes()
        .map(|byte| format!("%(?:25)*{byte:02x}"))
        .join("");
    if character.is_ascii_alphanumeric() {
        return format!("(?i-u:{raw}|{percent}|&#{code};)");
    }

    let json = text
        .encode_utf16()
        .map(|unit| format!(r"\\+u{unit:04x}"))
        .join("");
    let entity = format!("&(?:amp;)*(?:#0*{code}|#x0*{code:x}|[a-z]+);");

    // White space may be collapsed or dropped, or be written as `+` or as an escape such as `\n`.
    let white_space = if character.is_whitespace() {
        r"|\s*|\+|%2b|\\+[nrt]"
    } else {
        ""
    };

    format!(r"(?i:{percent}|{json}|{entity}|\\+x{code:02x}|\\*{raw}{white_space})")
}

/// Returns patterns for `bytes` inside a longer text that was encoded as base64.
///
/// The encoding depends on where in a group the bytes start, so there is a pattern for each offset.
/// Each matches the characters that depend on `bytes` alone, and those beside them that may depend
/// on `bytes` in part.
fn base64_patterns(bytes: &[u8]) -> Vec<String> {
    let mut patterns = Vec::new();
    for offset in 0..BASE64_GROUP_BYTES {
        let aligned = &bytes[offset..];
        let whole_groups = &aligned[..aligned.len() - aligned.len() % BASE64_GROUP_BYTES];
        let core = base64_variants_pattern(&STANDARD_NO_PAD.encode(whole_groups));
        patterns.push(format!("[A-Za-z0-9]{{0,3}}{core}[A-Za-z0-9]{{0,3}}"));
    }
    patterns
}

/// Returns a pattern for standard base64 that also matches it in the URL-safe alphabet, and escaped
/// for a URL or JSON.
fn base64_variants_pattern(encoded: &str) -> String {
    encoded
        .replace('+', r"(?:\+|-|%2[bB])")
        .replace('/', r"(?:\\?/|_|%2[fF])")
}
