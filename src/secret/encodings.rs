//! The forms in which a page or a server may echo a secret, as one pattern.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

/// Below this length a secret would match inside ordinary words, so it must stand alone.
const SHORT: usize = 6;
/// A long key is matched in pieces, which keeps each pattern small.
const PIECE: usize = 128;

/// Patterns that match `secret` raw, escaped for a URL, HTML or JSON, in base64 and in hex.
pub fn patterns(secret: &str) -> Vec<String> {
    let letters: Vec<char> = secret.trim().chars().collect();
    if letters.is_empty() {
        return Vec::new();
    }
    if letters.len() < SHORT {
        let edge = |letter: Option<&char>| match letter {
            Some(letter) if letter.is_ascii_alphanumeric() => r"(?-u:\b)",
            _ => "",
        };
        let (text, encoded) = (escaped(&letters), STANDARD_NO_PAD.encode(secret));
        return vec![
            format!("{}{text}{}", edge(letters.first()), edge(letters.last())),
            format!(r"(?-u:\b){}(?-u:\b)", base64_pattern(&encoded)),
        ];
    }
    let piece = letters.len().div_ceil(letters.len().div_ceil(PIECE));
    let mut found = Vec::new();
    for letters in letters.chunks(piece) {
        let text = String::from_iter(letters);
        // `btoa` encodes Latin-1, where everything else encodes UTF-8.
        let latin1: Option<Vec<u8>> = letters.iter().map(|&c| u8::try_from(c).ok()).collect();
        found.push(escaped(letters));
        found.push(format!("(?i-u:{})", hex::encode(&text)));
        found.extend(in_base64(text.as_bytes()));
        found.extend(
            latin1
                .iter()
                .filter(|_| !text.is_ascii())
                .flat_map(|bytes| in_base64(bytes)),
        );
    }
    found.extend(telling_words(secret).map(regex::escape));
    found
}

/// Words that give much of a secret away when a page cuts it short, and are not ordinary words.
fn telling_words(secret: &str) -> impl Iterator<Item = &str> {
    secret
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| {
            let mixed = word.contains(char::is_numeric) && word.contains(char::is_alphabetic);
            word.len() >= 16 || (word.len() >= 8 && mixed)
        })
}

fn escaped(letters: &[char]) -> String {
    letters
        .iter()
        .map(|&letter| letter_pattern(letter))
        .collect()
}

/// One character under any escape, once or repeatedly. Styles and servers change letter case too.
fn letter_pattern(letter: char) -> String {
    let code = u32::from(letter);
    let raw = regex::escape(letter.encode_utf8(&mut [0; 4]));
    let percent: String = letter
        .to_string()
        .bytes()
        .map(|byte| format!("%(?:25)*{byte:02x}"))
        .collect();
    if letter.is_ascii_alphanumeric() {
        return format!("(?i-u:{raw}|{percent}|&#{code};)");
    }
    let json: String = letter
        .encode_utf16(&mut [0; 2])
        .iter()
        .map(|unit| format!(r"\\+u{unit:04x}"))
        .collect();
    let entity = format!("&(?:amp;)*(?:#0*{code}|#x0*{code:x}|[a-z]+);");
    let blank = if letter.is_whitespace() {
        r"|\s*|\+|%2b|\\+[nrt]"
    } else {
        ""
    };
    format!(r"(?i:{percent}|{json}|{entity}|\\+x{code:02x}|\\*{raw}{blank})")
}

/// The characters that depend on `bytes` alone, wherever in a longer text they start.
fn in_base64(bytes: &[u8]) -> impl Iterator<Item = String> {
    (0..3).map(move |skip| {
        let whole = &bytes[skip..];
        let core = STANDARD_NO_PAD.encode(&whole[..whole.len() / 3 * 3]);
        format!(
            "[A-Za-z0-9]{{0,3}}{}[A-Za-z0-9]{{0,3}}",
            base64_pattern(&core)
        )
    })
}

fn base64_pattern(encoded: &str) -> String {
    encoded
        .replace('+', r"(?:\+|-|%2[bB])")
        .replace('/', r"(?:\\?/|_|%2[fF])")
}
