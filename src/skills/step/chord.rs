//! The value of a `press` step: one key, after any modifiers.

use std::fmt;
use std::str::FromStr;

use chromiumoxide::keys::USKEYBOARD_LAYOUT;

use crate::diagnostic::Diagnostic;

const MODIFIERS: [&str; 4] = ["Alt", "Control", "Meta", "Shift"];

/// Names that people write, and the key that each stands for.
const ALIASES: [(&str, &str); 10] = [
    ("Ctrl", "Control"),
    ("Cmd", "Meta"),
    ("Esc", "Escape"),
    ("Return", "Enter"),
    ("Space", " "),
    ("Up", "ArrowUp"),
    ("Down", "ArrowDown"),
    ("Left", "ArrowLeft"),
    ("Right", "ArrowRight"),
    ("ControlOrMeta", "Control"),
];

/// Keys that are pressed together, such as `Control+a`.
///
/// Each key has its name in `KeyboardEvent.key`. All but the last are modifiers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeyChord(pub Vec<String>);

impl KeyChord {
    /// Returns whether the chord activates the control that has focus, or sends its form.
    pub fn activates(&self) -> bool {
        self.0
            .last()
            .is_some_and(|key| key == "Enter" || key == " ")
    }

    /// Returns whether the chord is Enter with no modifier.
    pub fn is_enter(&self) -> bool {
        self.0 == ["Enter"]
    }
}

impl FromStr for KeyChord {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let (modifiers, last_key) = split_off_last_key(text);

        let mut keys = Vec::new();
        for modifier in modifiers.split_terminator('+') {
            keys.push(key_named(modifier)?);
        }
        if let Some(stray) = keys.iter().find(|key| !MODIFIERS.contains(&key.as_str())) {
            let error = Diagnostic::new(format!("`{stray}` is not a modifier"));
            return Err(error.suggest(stray, MODIFIERS));
        }

        keys.push(key_named(last_key)?);
        Ok(Self(keys))
    }
}

impl fmt::Display for KeyChord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join("+").replace(' ', "Space"))
    }
}

/// Splits `Control+Shift+a` into `Control+Shift+` and `a`.
fn split_off_last_key(text: &str) -> (&str, &str) {
    // The last character is never a separator, so that `Control++` ends in the plus key.
    let last_character = text.char_indices().last().map_or(0, |(index, _)| index);
    match text[..last_character].rfind('+') {
        Some(separator) => text.split_at(separator + 1),
        None => ("", text),
    }
}

/// Returns the `KeyboardEvent.key` for a character, an alias, a key's name or a key's code.
fn key_named(name: &str) -> Result<String, Diagnostic> {
    // A space by itself is the space bar.
    let name = if name.trim().is_empty() {
        name
    } else {
        name.trim()
    };
    if name.chars().count() == 1 {
        return Ok(name.to_owned());
    }

    let is_match = |known: &str| known.eq_ignore_ascii_case(name);
    if let Some((_, key)) = ALIASES.into_iter().find(|(alias, _)| is_match(alias)) {
        return Ok(key.to_owned());
    }

    let layout = || USKEYBOARD_LAYOUT.iter();
    let definition = layout()
        .find(|known| is_match(known.key))
        .or_else(|| layout().find(|known| !known.code.is_empty() && is_match(known.code)));
    match definition {
        Some(definition) => Ok(definition.key.to_owned()),
        None => Err(Diagnostic::new(format!("`{name}` is not a key"))
            .suggest(name, layout().map(|known| known.key))
            .help("`press` takes one key, such as Enter or Control+a; `type` takes text")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_named_as_people_write_them() {
        for (text, wanted) in [
            ("enter", "Enter"),
            ("ctrl + A", "Control+A"),
            ("Control++", "Control++"),
            ("Space", "Space"),
        ] {
            assert_eq!(text.parse::<KeyChord>().unwrap().to_string(), wanted);
        }

        let misspelt = "Entr".parse::<KeyChord>().unwrap_err();
        assert!(misspelt.to_string().contains("did you mean `Enter`?"));
        assert!("a+b".parse::<KeyChord>().is_err());
        assert!("".parse::<KeyChord>().is_err());
    }
}
