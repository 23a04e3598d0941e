//! What `press` takes: a key, after any modifiers.

use std::fmt;
use std::str::FromStr;

use chromiumoxide::keys::USKEYBOARD_LAYOUT;

use crate::diagnostic::Diagnostic;

const MODIFIERS: [&str; 4] = ["Alt", "Control", "Meta", "Shift"];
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

/// Keys by their names in `KeyboardEvent.key`. All but the last are modifiers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chord(pub Vec<String>);

impl Chord {
    /// Whether it presses the control that has focus, or sends its form.
    pub fn activates(&self) -> bool {
        self.0
            .last()
            .is_some_and(|key| key == "Enter" || key == " ")
    }

    pub fn is_enter(&self) -> bool {
        self.0 == ["Enter"]
    }
}

impl FromStr for Chord {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        // The last character is never a separator, so that `Control++` ends in the plus key.
        let last = text.char_indices().last().map_or(0, |(at, _)| at);
        let key_at = text[..last].rfind('+').map_or(0, |at| at + 1);
        let mut keys = text[..key_at]
            .split_terminator('+')
            .map(key_named)
            .collect::<Result<Vec<_>, _>>()?;
        if let Some(stray) = keys.iter().find(|key| !MODIFIERS.contains(&key.as_str())) {
            return Err(
                Diagnostic::new(format!("`{stray}` is not a modifier")).suggest(stray, MODIFIERS)
            );
        }
        keys.push(key_named(&text[key_at..])?);
        Ok(Self(keys))
    }
}

fn key_named(name: &str) -> Result<String, Diagnostic> {
    let name = if name.trim().is_empty() {
        name
    } else {
        name.trim()
    };
    if name.chars().count() == 1 {
        return Ok(name.to_owned());
    }
    let by_key = USKEYBOARD_LAYOUT.iter().map(|key| (key.key, key.key));
    let by_code = USKEYBOARD_LAYOUT
        .iter()
        .filter(|key| !key.code.is_empty())
        .map(|key| (key.code, key.key));
    let mut names = ALIASES.into_iter().chain(by_key.clone()).chain(by_code);
    match names.find(|(known, _)| known.eq_ignore_ascii_case(name)) {
        Some((_, key)) => Ok(key.to_owned()),
        None => Err(Diagnostic::new(format!("`{name}` is not a key"))
            .suggest(name, by_key.map(|(known, _)| known))
            .help("`press` takes one key, such as Enter or Control+a; `type` takes text")),
    }
}

impl fmt::Display for Chord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join("+").replace(' ', "Space"))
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
            assert_eq!(text.parse::<Chord>().unwrap().to_string(), wanted);
        }
        assert!(
            "Entr"
                .parse::<Chord>()
                .unwrap_err()
                .to_string()
                .contains("did you mean `Enter`?")
        );
        assert!("a+b".parse::<Chord>().is_err() && "".parse::<Chord>().is_err());
    }
}
