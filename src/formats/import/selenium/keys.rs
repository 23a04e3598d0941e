//! Parses the text of `type` and `sendKeys`, which may hold keys such as `${KEY_ENTER}`.

use regex::Regex;

/// Selenium's names for keys, where they are not the browser's names with underscores added.
const KEY_ALIASES: [(&str, &str); 5] = [
    ("BKSP", "Backspace"),
    ("DEL", "Delete"),
    ("PGUP", "PageUp"),
    ("PGDN", "PageDown"),
    ("COMMAND", "Meta"),
];

const MODIFIERS: [&str; 6] = ["CONTROL", "CTRL", "SHIFT", "ALT", "META", "Meta"];

/// Some text, which may be empty, and the key that follows it.
pub struct Segment<'a> {
    pub text: &'a str,

    /// Only the last segment has no key.
    pub key: Option<Key>,
}

/// A key, by a name that a chord can use.
pub enum Key {
    /// A key that is held for whatever comes next.
    Modifier(String),

    Other(String),
}

/// Splits `input` at its keys. There is always at least one segment.
pub fn segments(input: &str) -> Vec<Segment<'_>> {
    let key_pattern = Regex::new(r"\$\{KEY_(\w+)\}").expect("a fixed pattern");
    let mut keys = key_pattern
        .captures_iter(input)
        .map(|found| key_named(&found[1]));

    let mut segments = Vec::new();
    for text in key_pattern.split(input) {
        segments.push(Segment {
            text,
            key: keys.next(),
        });
    }
    segments
}

fn key_named(selenium_name: &str) -> Key {
    let name = match KEY_ALIASES
        .iter()
        .find(|(alias, _)| *alias == selenium_name)
    {
        Some((_, browser_name)) => browser_name,
        None => selenium_name,
    };

    if MODIFIERS.contains(&name) {
        Key::Modifier(name.to_owned())
    } else {
        Key::Other(name.replace('_', ""))
    }
}
