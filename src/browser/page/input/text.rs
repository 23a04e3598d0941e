//! Enters text into a field, and reads back what the field has made of it.

use serde::Deserialize;
use serde_json::json;

use crate::browser::error::{BrowserError, Ready};
use crate::browser::page::context::BrowserContext;
use crate::browser::page::handle::ElementHandle;

const SELECT_ALL: [&str; 2] = if cfg!(target_os = "macos") {
    ["Meta", "a"]
} else {
    ["Control", "a"]
};

/// How a text gets into its field.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Typing {
    /// All at once, between one key's events. The page never sees half of the text.
    AtOnce,

    KeyByKey,
}

/// What a field holds after text was entered.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "kind", content = "value", rename_all = "snake_case")]
pub enum HeldText {
    Field(String),
    Password(String),

    /// The text with an ending that the field suggests, and has selected.
    Completed(String),

    /// The text that an editable region shows, which it may have formatted.
    Editor(String),
}

impl HeldText {
    pub fn text(&self) -> &str {
        let (Self::Field(text) | Self::Password(text) | Self::Completed(text) | Self::Editor(text)) =
            self;
        text
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Focused {
    is_editor: bool,
}

impl ElementHandle {
    /// Returns what the field holds after `typed` was entered, unless that cannot be read.
    pub async fn read_back(&self, typed: &str) -> Result<Option<HeldText>, BrowserError> {
        self.call_with("readBack", json!(typed)).await
    }

    pub async fn is_empty_field(&self) -> Result<bool, BrowserError> {
        self.call("isEmptyField").await
    }

    /// Returns whether this is a one-line field of a form that has a submit button.
    pub async fn sends_form_on_enter(&self) -> Result<bool, BrowserError> {
        self.call("sendsFormOnEnter").await
    }

    /// Returns whether a click on `trigger`, or Enter in it, sends what this field holds.
    pub async fn is_sent_by(&self, trigger: &Self) -> Result<bool, BrowserError> {
        if self.frame != trigger.frame {
            return Ok(false);
        }
        self.call_with("isSentBy", json!(trigger.id)).await
    }

    /// Sends the `change` event that this field is due when it is left. Returns whether one was.
    pub async fn announce_change(&self) -> Result<bool, BrowserError> {
        self.call("announceChange").await
    }

    /// Focuses a field and selects its content, so that typing replaces it.
    pub(super) async fn focus_and_select(&self) -> Result<Ready<Focused>, BrowserError> {
        self.call("focusAndSelect").await
    }
}

impl BrowserContext {
    /// Replaces the text of a field, or of the row of one-character boxes that it begins.
    pub async fn replace_text(
        &self,
        field: &ElementHandle,
        text: &str,
        typing: Typing,
    ) -> Result<Ready, BrowserError> {
        let characters: Vec<char> = text.chars().filter(|c| c.is_alphanumeric()).collect();
        let mut box_ids: Vec<u32> = Vec::new();
        if characters.len() > 1 {
            box_ids = field
                .call_with("characterBoxes", json!(characters.len()))
                .await?;
        }
        if box_ids.is_empty() {
            return self.replace_in_one_field(field, text, typing).await;
        }

        for (id, character) in box_ids.into_iter().zip(characters) {
            let one_box = field.frame.handle(id);
            let text = character.to_string();
            let typed = self.replace_in_one_field(&one_box, &text, Typing::KeyByKey);
            if let Err(not_ready) = typed.await? {
                return Ok(Err(not_ready));
            }
        }
        Ok(Ok(()))
    }

    async fn replace_in_one_field(
        &self,
        field: &ElementHandle,
        text: &str,
        typing: Typing,
    ) -> Result<Ready, BrowserError> {
        let focused = match field.focus_and_select().await? {
            Ok(focused) => focused,
            Err(not_ready) => return Ok(Err(not_ready)),
        };

        // An editor keeps its own selection, and may have drawn only a part of its text.
        if focused.is_editor {
            self.press(&SELECT_ALL).await?;
        }

        if text.is_empty() {
            self.press(&["Delete"]).await?;
        } else if typing == Typing::KeyByKey {
            self.type_text(text).await?;
        } else {
            self.insert_with_key_events(text).await?;
        }
        Ok(Ok(()))
    }
}
