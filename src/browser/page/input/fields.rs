//! Fields: filling them, choosing in them, and giving them files.

use std::path::Path;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::dom::{BackendNodeId, SetFileInputFilesParams};
use chromiumoxide::cdp::browser_protocol::page::SetInterceptFileChooserDialogParams;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::{BrowserError, Context, Handle, Ready, Unready};

const MOST_SLIDER_STEPS: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FieldKind {
    Text,
    /// A date, time, colour or range.
    Picker,
    /// An ARIA slider, which moves by its arrow keys.
    Slider,
    Select,
}

impl Handle {
    pub async fn field_kind(&self) -> Result<Ready<FieldKind>, BrowserError> {
        self.call("fieldKind").await
    }

    pub async fn is_checked(&self) -> Result<Ready<bool>, BrowserError> {
        self.call("isChecked").await
    }

    /// The option of an ARIA combobox or listbox with this label or value, if it is showing.
    pub async fn aria_option(&self, wanted: &str) -> Result<Ready<Self>, BrowserError> {
        Ok(self
            .call_with::<Ready<u32>>("ariaOption", json!(wanted))
            .await?
            .map(|id| self.frame.handle(id)))
    }

    /// Screenshots will black it out.
    pub async fn mark_secret(&self) -> Result<(), BrowserError> {
        self.call::<IgnoredAny>("giveSecret").await.map(drop)
    }

    /// The file input that it is, labels or holds.
    pub async fn file_input(&self) -> Result<Option<Self>, BrowserError> {
        Ok(self
            .call::<Option<u32>>("fileInput")
            .await?
            .map(|id| self.frame.handle(id)))
    }

    pub async fn set_file(&self, path: &Path) -> Result<(), BrowserError> {
        let (inner, world) = (&self.frame.inner, &self.frame.world);
        let set = SetFileInputFilesParams {
            object_id: Some(world.object(inner, self.id).await?.into()),
            ..set_files(path)
        };
        inner
            .ask::<IgnoredAny>(&world.session, &set)
            .await
            .map(drop)
            .map_err(BrowserError::or_stale)
    }

    /// From now on a file dialog of this element's frame comes to [`Context::choose_file`].
    pub fn expect_file_dialog(&self) {
        self.frame
            .world
            .session
            .post(&SetInterceptFileChooserDialogParams::new(true));
    }
}

impl Context {
    pub async fn fill(
        &self,
        field: &Handle,
        kind: FieldKind,
        value: &str,
    ) -> Result<Ready, BrowserError> {
        match kind {
            FieldKind::Select => return field.call_with("selectOption", json!(value)).await,
            FieldKind::Picker => return field.call_with("pick", json!(value)).await,
            FieldKind::Text | FieldKind::Slider => {}
        }
        if let Err(unready) = field.call::<Ready>("takeFocus").await? {
            return Ok(Err(unready));
        }
        match kind {
            FieldKind::Slider => self.slide(field, value).await,
            _ if value.is_empty() => self.press(&["Delete"]).await.map(Ok),
            _ => self.insert(value).await.map(Ok),
        }
    }

    async fn slide(&self, slider: &Handle, value: &str) -> Result<Ready, BrowserError> {
        let mut seen: Vec<f64> = Vec::new();
        while let Some(wanted) = value
            .trim()
            .parse::<f64>()
            .ok()
            .filter(|_| seen.len() < MOST_SLIDER_STEPS)
        {
            let now: f64 = slider.call("sliderValue").await?;
            if (now - wanted).abs() < 1e-9 {
                return Ok(Ok(()));
            } else if seen.contains(&now) {
                break;
            }
            seen.push(now);
            self.press(&[if now < wanted {
                "ArrowRight"
            } else {
                "ArrowLeft"
            }])
            .await?;
        }
        Ok(Err(Unready::NoOption {
            detail: seen.last().map(f64::to_string).unwrap_or_default(),
        }))
    }

    pub async fn choose_file(&self, path: &Path, patience: Duration) -> Result<(), BrowserError> {
        let (session, node) = self.until(patience, |state| state.chooser.take()).await?;
        let set = SetFileInputFilesParams {
            backend_node_id: Some(BackendNodeId::new(node)),
            ..set_files(path)
        };
        self.0.ask::<IgnoredAny>(&session, &set).await.map(drop)
    }
}

fn set_files(path: &Path) -> SetFileInputFilesParams {
    SetFileInputFilesParams::new(vec![path.to_string_lossy().into_owned()])
}
