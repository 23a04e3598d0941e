//! Real key input, to whatever has focus.

use chromiumoxide::cdp::browser_protocol::input::{
    DispatchKeyEventParams, DispatchKeyEventType, InsertTextParams,
};
use chromiumoxide::keys::USKEYBOARD_LAYOUT;

use super::{BrowserError, Context};

/// In the order of their bits in the protocol.
const MODIFIERS: [&str; 4] = ["Alt", "Control", "Meta", "Shift"];
const SHIFT: i64 = 8;

impl Context {
    /// Holds the keys down in order, and lets go in reverse.
    pub async fn press(&self, keys: &[impl AsRef<str>]) -> Result<(), BrowserError> {
        let bit = |key: &str| {
            MODIFIERS
                .iter()
                .position(|modifier| *modifier == key)
                .map_or(0, |at| 1 << at)
        };
        let mut held = 0;
        for key in keys.iter().map(AsRef::as_ref) {
            held |= bit(key);
            self.0.tell(&key_event(key, held, true)).await?;
        }
        for key in keys.iter().rev().map(AsRef::as_ref) {
            held &= !bit(key);
            self.0.tell(&key_event(key, held, false)).await?;
        }
        Ok(())
    }

    pub async fn type_text(&self, text: &str) -> Result<(), BrowserError> {
        for letter in text.chars() {
            match letter {
                '\n' => self.press(&["Enter"]).await?,
                '\t' => self.press(&["Tab"]).await?,
                // A key event carries one UTF-16 unit.
                _ if letter.len_utf16() > 1 => self.insert(&letter.to_string()).await?,
                _ => self.press(&[letter.to_string()]).await?,
            }
        }
        Ok(())
    }

    /// As an input method would: all at once, with no key events.
    pub(super) async fn insert(&self, text: &str) -> Result<(), BrowserError> {
        self.0.tell(&InsertTextParams::new(text)).await
    }
}

fn key_event(key: &str, held: i64, down: bool) -> DispatchKeyEventParams {
    let is_letter = key.chars().count() == 1;
    let key = if is_letter && held == SHIFT {
        key.to_uppercase()
    } else {
        key.to_owned()
    };
    let on_keypad = |code: &str| code.starts_with("Numpad");
    let definition = USKEYBOARD_LAYOUT
        .iter()
        .filter(|known| known.key == key)
        .min_by_key(|known| on_keypad(known.code));
    let text = definition
        .and_then(|known| known.text)
        .or(is_letter.then_some(&key))
        .filter(|_| down && held & !SHIFT == 0);
    let kind = match (down, text) {
        (false, _) => DispatchKeyEventType::KeyUp,
        (true, None) => DispatchKeyEventType::RawKeyDown,
        (true, Some(_)) => DispatchKeyEventType::KeyDown,
    };
    DispatchKeyEventParams {
        modifiers: Some(held),
        text: text.map(String::from),
        code: definition.map(|known| known.code.to_owned()),
        windows_virtual_key_code: definition.map(|known| known.key_code),
        key: Some(key.clone()),
        ..DispatchKeyEventParams::new(kind)
    }
}
