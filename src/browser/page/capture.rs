//! Files out of the browser: pictures, prints and downloads.

use std::path::PathBuf;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chromiumoxide::Command;
use chromiumoxide::cdp::browser_protocol::browser::{
    SetDownloadBehaviorBehavior, SetDownloadBehaviorParams,
};
use chromiumoxide::cdp::browser_protocol::page::{CaptureScreenshotParams, PrintToPdfParams};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::{BrowserError, Context};
use crate::secret::{
    is_credential_name, remember_stored_token, remember_tokens_in_message, remember_tokens_in_text,
    scrub_also,
};

/// An element with text that a picture would show.
#[derive(Deserialize)]
struct Legible {
    id: u32,
    text: String,
    /// A field's name, or else the text that stands before the element.
    label: String,
}

pub const LARGEST_DOWNLOAD: u64 = 100 << 20;

#[derive(Clone)]
pub struct Download {
    pub id: String,
    pub name: String,
    /// None while it is under way.
    pub completed: Option<bool>,
}

impl Context {
    /// A PNG of the viewport, with whatever shows a secret or one of `others` blacked out.
    pub async fn screenshot(&self, others: &[String]) -> Result<Vec<u8>, BrowserError> {
        self.masked(others, &CaptureScreenshotParams::default())
            .await
    }

    pub async fn pdf(&self) -> Result<Vec<u8>, BrowserError> {
        self.masked(
            &[],
            &PrintToPdfParams::builder().print_background(true).build(),
        )
        .await
    }

    /// Has the scrubber remember every word on the page that could be a token.
    pub async fn remember_shown_tokens(&self) -> Result<(), BrowserError> {
        for frame in self.frames().await? {
            let legible: Vec<Legible> = frame.call("legible", json!([])).await?;
            for Legible { text, .. } in legible {
                remember_tokens_in_text(&text);
            }
        }
        Ok(())
    }

    async fn masked(
        &self,
        others: &[String],
        capture: &impl Command,
    ) -> Result<Vec<u8>, BrowserError> {
        #[derive(Deserialize)]
        struct Captured {
            data: String,
        }
        let frames = self.frames().await?;
        self.url()
            .iter()
            .for_each(|url| remember_tokens_in_message(url, []));
        for frame in &frames {
            let stored: Vec<(String, String)> = frame.call("storedItems", json!([])).await?;
            for (name, value) in &stored {
                remember_stored_token(name, value);
            }
            let legible: Vec<Legible> = frame.call("legible", json!([])).await?;
            for part in legible
                .iter()
                .filter(|part| is_credential_name(&part.label))
            {
                remember_tokens_in_text(&part.text);
            }
            let secret = legible
                .iter()
                .filter(|part| *scrub_also(&part.text, others) != part.text);
            frame
                .call::<IgnoredAny>(
                    "mask",
                    json!([secret.map(|part| part.id).collect::<Vec<_>>()]),
                )
                .await?;
        }
        let captured = self.0.ask::<Captured>(&self.0.tab()?.0, capture).await;
        for frame in &frames {
            let _ = frame.call::<IgnoredAny>("mask", json!([null])).await;
        }
        STANDARD
            .decode(captured?.data)
            .map_err(|error| BrowserError::unexpected("a capture", error))
    }

    fn download_folder(&self) -> Option<PathBuf> {
        Some(
            self.0
                .browser
                .process
                .as_ref()?
                .profile
                .path()
                .join("downloads")
                .join(&self.0.id),
        )
    }

    pub(super) fn receive_downloads(&self) {
        let folder = self.download_folder();
        let behavior = if folder.is_some() {
            SetDownloadBehaviorBehavior::AllowAndName
        } else {
            SetDownloadBehaviorBehavior::Deny
        };
        self.0.browser.session.post(&SetDownloadBehaviorParams {
            behavior,
            browser_context_id: Some(self.0.id.clone().into()),
            download_path: folder.map(|folder| folder.to_string_lossy().into_owned()),
            events_enabled: Some(true),
        });
    }

    /// Forgets earlier downloads, so that [`Self::download`] gives the next.
    pub fn expect_download(&self) -> Result<(), BrowserError> {
        self.0.state().downloads.clear();
        self.download_folder()
            .map(drop)
            .ok_or_else(|| BrowserError::Refused("a remote browser keeps its downloads".into()))
    }

    /// The file's name and content, or why there is none.
    pub async fn download(
        &self,
        patience: Duration,
    ) -> Result<Result<(String, Vec<u8>), &'static str>, BrowserError> {
        let ended = self
            .until(patience, |state| {
                state
                    .downloads
                    .first()
                    .filter(|it| it.completed.is_some())
                    .cloned()
            })
            .await;
        Ok(match (ended, self.download_folder()) {
            (
                Ok(Download {
                    id,
                    name,
                    completed: Some(true),
                }),
                Some(folder),
            ) => {
                let content = tokio::fs::read(folder.join(&id)).await;
                let _ = tokio::fs::remove_file(folder.join(id)).await;
                Ok((
                    name,
                    content.map_err(|error| BrowserError::unexpected("a download", error))?,
                ))
            }
            (Ok(_), _) => Err("the download broke off, or is past the limit of 100 MiB"),
            (Err(BrowserError::TimedOut), _) if self.0.state().downloads.is_empty() => {
                Err("no download began")
            }
            (Err(BrowserError::TimedOut), _) => Err("the download did not end"),
            (Err(error), _) => return Err(error),
        })
    }
}
