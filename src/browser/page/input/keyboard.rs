//! Real key input, to whichever element has the focus.

use chromiumoxide::cdp::browser_protocol::input::{
    DispatchKeyEventParams, DispatchKeyEventType, InsertTextParams,
};
use chromiumoxide::keys::{KeyDefinition, USKEYBOARD_LAYOUT};

use crate::browser::error::BrowserError;
use crate::browser::page::context::BrowserContext;

// The bit of each modifier in the protocol.
const ALT: i64 = 1;
const CONTROL: i64 = 2;
const META: i64 = 4;
const SHIFT: i64 = 8;

/// The code of a key that an input method handles.
const INPUT_METHOD_KEY_CODE: i64 = 229;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Down,
    Up,
}

impl BrowserContext {
    /// Presses a chord: holds the keys down in order, and then releases them in reverse.
    pub async fn press(&self, keys: &[impl AsRef<str>]) -> Result<(), BrowserError> {
        let mut modifiers = 0;
        for key in keys {
            let key = key.as_ref();
            modifiers |= modifier_bit(key);
            self.shared
                .act_on_tab(&key_event(key, modifiers, Direction::Down))
                .await?;
        }

        for key in keys.iter().rev() {
            let key = key.as_ref();
            modifiers &= !modifier_bit(key);
            self.shared
                .act_on_tab(&key_event(key, modifiers, Direction::Up))
                .await?;
        }
        Ok(())
    }

    /// Types `text` one key at a time.
    pub async fn type_text(&self, text: &str) -> Result<(), BrowserError> {
        for character in text.chars() {
            match character {
                '\n' => self.press(&["Enter"]).await?,
                '\t' => self.press(&["Tab"]).await?,
                // A key event can carry only one UTF-16 unit.
                _ if character.len_utf16() > 1 => self.insert_text(&character.to_string()).await?,
                _ => self.press(&[character.to_string()]).await?,
            }
        }
        Ok(())
    }

    /// Inserts `text` all at once, between the events of one key, as a phone's keyboard does.
    pub(super) async fn insert_with_key_events(&self, text: &str) -> Result<(), BrowserError> {
        let key_down = DispatchKeyEventParams {
            key: Some("Unidentified".into()),
            windows_virtual_key_code: Some(INPUT_METHOD_KEY_CODE),
            ..DispatchKeyEventParams::new(DispatchKeyEventType::RawKeyDown)
        };

        // A page that sends its form when Enter is released must not take a line break for that.
        let last = text.chars().rfind(|character| !character.is_control());
        let last = last.filter(|character| character.len_utf16() == 1);
        let key_up = key_event(&last.unwrap_or(' ').to_string(), 0, Direction::Up);

        self.shared.act_on_tab(&key_down).await?;
        self.insert_text(text).await?;
        self.shared.act_on_tab(&key_up).await
    }

    /// Inserts `text` as an input method would: all at once, with no key events.
    async fn insert_text(&self, text: &str) -> Result<(), BrowserError> {
        self.shared.act_on_tab(&InsertTextParams::new(text)).await
    }
}

/// Returns the protocol's bit for a modifier key, and 0 for any other key.
fn modifier_bit(key: &str) -> i64 {
    match key {
        "Alt" => ALT,
        "Control" => CONTROL,
        "Meta" => META,
        "Shift" => SHIFT,
        _ => 0,
    }
}

fn key_event(key: &str, modifiers: i64, direction: Direction) -> DispatchKeyEventParams {
    let is_character = key.chars().count() == 1;
    let key = if is_character && modifiers == SHIFT {
        key.to_uppercase()
    } else {
        key.to_owned()
    };
    let definition = find_key(&key);

    // With any modifier but Shift, the key is a shortcut and types nothing.
    let is_shortcut = (modifiers & !SHIFT) != 0;
    let text = if direction == Direction::Up || is_shortcut {
        None
    } else if let Some(text) = definition.and_then(|definition| definition.text) {
        Some(text.to_owned())
    } else if is_character {
        Some(key.clone())
    } else {
        None
    };

    let kind = match direction {
        Direction::Down if text.is_some() => DispatchKeyEventType::KeyDown,
        Direction::Down => DispatchKeyEventType::RawKeyDown,
        Direction::Up => DispatchKeyEventType::KeyUp,
    };
    DispatchKeyEventParams {
        modifiers: Some(modifiers),
        text,
        code: definition.map(|definition| definition.code.to_owned()),
        windows_virtual_key_code: definition.map(|definition| definition.key_code),
        key: Some(key),
        ..DispatchKeyEventParams::new(kind)
    }
}

/// Looks a key up on a US keyboard, and prefers the main block to the numeric keypad.
fn find_key(key: &str) -> Option<&'static KeyDefinition> {
    USKEYBOARD_LAYOUT
        .iter()
        .filter(|definition| definition.key == key)
        .min_by_key(|definition| definition.code.starts_with("Numpad"))
}
