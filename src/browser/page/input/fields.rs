//! Fills in form fields, chooses their options, and gives them files.

use std::path::Path;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::dom::{BackendNodeId, SetFileInputFilesParams};
use chromiumoxide::cdp::browser_protocol::page::SetInterceptFileChooserDialogParams;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::text::Typing;
use crate::browser::error::{BrowserError, Ready};
use crate::browser::page::context::BrowserContext;
use crate::browser::page::handle::ElementHandle;

/// How a field takes its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FieldKind {
    Text,

    /// An input for a date, time, colour or range.
    Picker,

    /// A slider that the page draws.
    Slider,

    Select,
}

impl ElementHandle {
    /// Returns how the field takes its value, or why it takes none.
    pub async fn field_kind(&self) -> Result<Ready<FieldKind>, BrowserError> {
        self.call("fieldKind").await
    }

    /// Returns whether this checkbox, radio or switch is on.
    pub async fn is_checked(&self) -> Result<Ready<bool>, BrowserError> {
        self.call("isChecked").await
    }

    /// Returns the visible option of this ARIA combobox or listbox that has this label or value.
    pub async fn aria_option(&self, wanted: &str) -> Result<Ready<Self>, BrowserError> {
        let option_id: Ready<u32> = self.call_with("findAriaOption", json!(wanted)).await?;
        Ok(option_id.map(|id| self.frame.handle(id)))
    }

    /// Marks the field as holding a secret, so that screenshots and outlines hide its value.
    pub async fn mark_secret(&self) -> Result<(), BrowserError> {
        self.frame.run("markSecret", json!([self.id])).await
    }

    /// Returns the file input that this element is, labels or contains.
    pub async fn file_input(&self) -> Result<Option<Self>, BrowserError> {
        let input_id: Option<u32> = self.call("fileInput").await?;
        Ok(input_id.map(|id| self.frame.handle(id)))
    }

    /// Gives a file to this file input.
    pub async fn set_file(&self, path: &Path) -> Result<(), BrowserError> {
        let mut command = set_file_command(path);
        command.object_id = Some(self.object_id().await?.into());

        self.frame
            .context
            .call::<IgnoredAny>(&self.frame.world.session, &command)
            .await
            .map_err(BrowserError::stale_if_gone)?;
        Ok(())
    }

    /// Intercepts later file dialogs of this element's frame, so that `choose_file` can answer one.
    pub fn expect_file_dialog(&self) {
        self.frame
            .world
            .session
            .send(&SetInterceptFileChooserDialogParams::new(true));
    }
}

impl BrowserContext {
    /// Replaces the value of a field.
    pub async fn fill(
        &self,
        field: &ElementHandle,
        kind: FieldKind,
        value: &str,
    ) -> Result<Ready, BrowserError> {
        match kind {
            FieldKind::Text => self.replace_text(field, value, Typing::AtOnce).await,
            FieldKind::Picker => field.call_with("setPickerValue", json!(value)).await,
            FieldKind::Slider => self.move_slider(field, value).await,
            FieldKind::Select => field.call_with("selectOption", json!(value)).await,
        }
    }

    /// Waits for the page to open a file dialog, and answers it with the file at `path`.
    pub async fn choose_file(&self, path: &Path, timeout: Duration) -> Result<(), BrowserError> {
        let chooser = self
            .shared
            .wait_for(timeout, |state| state.file_chooser.take())
            .await?;

        let mut command = set_file_command(path);
        command.backend_node_id = Some(BackendNodeId::new(chooser.node_id));
        self.shared
            .call::<IgnoredAny>(&chooser.session, &command)
            .await?;
        Ok(())
    }
}

fn set_file_command(path: &Path) -> SetFileInputFilesParams {
    SetFileInputFilesParams::new(vec![path.to_string_lossy().into_owned()])
}
