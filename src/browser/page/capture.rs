//! Takes screenshots and PDFs, with secrets blacked out.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chromiumoxide::Command;
use chromiumoxide::cdp::browser_protocol::page::{
    CaptureScreenshotParams, PrintToPdfParams, Viewport,
};
use serde::Deserialize;
use serde_json::json;

use super::context::BrowserContext;
use super::handle::ElementHandle;
use super::masks::{HiddenPictures, mask_secrets, visible_texts};
use super::storage_state::credential_values;
use crate::browser::error::BrowserError;
use crate::secret::{remember_tokens_in_message, remember_tokens_in_text};

#[derive(Deserialize)]
struct Capture {
    /// The file in Base64.
    data: String,
}

/// A part of the page, in pixels from its upper left corner.
#[derive(Deserialize)]
struct Area {
    x: f64,
    y: f64,
    width: f64,
    height: f64,
}

impl BrowserContext {
    /// Returns a PNG of the viewport. Whatever shows a secret or a session cookie is blacked out.
    pub async fn screenshot(&self, hidden: HiddenPictures) -> Result<Vec<u8>, BrowserError> {
        self.capture_masked(&CaptureScreenshotParams::default(), hidden)
            .await
    }

    /// Returns a PNG of an element with its surroundings, or `None` if it is not in view.
    pub async fn element_screenshot(
        &self,
        element: &ElementHandle,
        hidden: HiddenPictures,
    ) -> Result<Option<Vec<u8>>, BrowserError> {
        let Some(Area {
            x,
            y,
            width,
            height,
        }) = element.call("pictureArea").await?
        else {
            return Ok(None);
        };
        let clip = Viewport {
            x,
            y,
            width,
            height,
            scale: 1.0,
        };
        let capture = CaptureScreenshotParams::builder().clip(clip).build();
        Ok(Some(self.capture_masked(&capture, hidden).await?))
    }

    /// Returns a screenshot in which each of these elements has its tag written on it.
    pub async fn tagged_screenshot(
        &self,
        tags: &[(ElementHandle, String)],
    ) -> Result<Vec<u8>, BrowserError> {
        let frames = self.frames().await?;
        for frame in &frames {
            let tags_in_frame: Vec<_> = tags
                .iter()
                .filter(|(handle, _)| handle.frame == *frame)
                .map(|(handle, tag)| (handle.id, tag))
                .collect();
            frame.run("setTags", json!([tags_in_frame])).await?;
        }

        let screenshot = self.screenshot(HiddenPictures::Suspect).await;

        // An empty list removes the tags.
        for frame in &frames {
            let _ = frame.run("setTags", json!([[]])).await;
        }
        screenshot
    }

    /// Scrolls to an element, and returns a screenshot in which it has a frame around it.
    pub async fn marked_screenshot(
        &self,
        element: &ElementHandle,
        hidden: HiddenPictures,
    ) -> Result<Vec<u8>, BrowserError> {
        element
            .frame
            .run("markElement", json!([element.id]))
            .await?;
        let screenshot = self.screenshot(hidden).await;
        element.frame.run("setTags", json!([[]])).await?;
        screenshot
    }

    /// Returns the page printed as a PDF. Whatever shows a secret is blacked out.
    pub async fn pdf(&self) -> Result<Vec<u8>, BrowserError> {
        let print = PrintToPdfParams::builder().print_background(true).build();
        self.capture_masked(&print, HiddenPictures::Suspect).await
    }

    /// Has the scrubber remember every word on the page that could be a token.
    pub async fn remember_shown_tokens(&self) -> Result<(), BrowserError> {
        for frame in self.frames().await? {
            for visible in visible_texts(&frame).await? {
                remember_tokens_in_text(&visible.text);
            }
        }
        Ok(())
    }

    /// Runs a command that captures the page while its secrets are blacked out.
    async fn capture_masked(
        &self,
        command: &impl Command,
        hidden: HiddenPictures,
    ) -> Result<Vec<u8>, BrowserError> {
        let frames = self.frames().await?;
        if let Some(url) = self.url() {
            remember_tokens_in_message(&url, []);
        }
        let cookies = credential_values(self.cookies().await.unwrap_or_default());
        let capture = async {
            for frame in &frames {
                mask_secrets(frame, &cookies, hidden).await?;
            }
            let tab = self.shared.current_tab()?;
            self.shared.call::<Capture>(&tab.session, command).await
        };
        let capture = capture.await;

        // `null` removes the masks.
        for frame in &frames {
            let _ = frame.run("setMasks", json!([null])).await;
        }

        STANDARD
            .decode(capture?.data)
            .map_err(|error| BrowserError::unexpected("a capture", error))
    }
}
