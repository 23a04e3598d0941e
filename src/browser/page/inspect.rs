//! Reads the current tab as a whole: its text, its identity, and whether it is still changing.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::context::BrowserContext;
use super::element::PageVersion;
use crate::browser::error::BrowserError;

/// Enough of a page to recognise it again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Landmark {
    pub url: String,
    pub title: String,

    /// The text of the page's main heading.
    pub heading: String,
}

impl fmt::Display for Landmark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "url: {}\ntitle: {}", self.url, self.title)
    }
}

/// What triage needs to know about a page.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PageFacts {
    pub title: String,

    /// The start of the page's visible text.
    pub text: String,

    /// Whether the page shows a CAPTCHA or a similar challenge.
    pub has_challenge_widget: bool,

    /// The visible controls, each as in `button "Sign in"`, except those of a challenge.
    pub controls: Vec<String>,

    pub asks_for_password: bool,

    /// Whether the page shows an image, a drawing or a frame.
    pub has_picture: bool,

    /// Whether the page shows a sign that it is still loading.
    pub is_loading: bool,

    /// The text of each visible ARIA alert.
    pub alerts: Vec<String>,
}

impl PageFacts {
    /// Returns whether the page shows nothing at all.
    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty() && self.controls.is_empty() && !self.has_picture
    }
}

impl BrowserContext {
    /// Returns all the text that a person could read on the page and in its frames.
    pub async fn text(&self) -> Result<String, BrowserError> {
        let mut texts = Vec::new();
        for frame in self.frames().await? {
            texts.push(frame.call::<String>("wholeText", json!([])).await?);
        }
        Ok(texts.join("\n"))
    }

    /// Returns, for each of `texts`, whether the page or one of its frames shows it.
    ///
    /// A field does not count if it holds one of `unsent`, the texts that were typed and not sent.
    /// Where `must_be_drawn` says so, neither does text for screen readers or on a hidden slide.
    pub async fn shows(
        &self,
        texts: &[&str],
        unsent: &[&str],
        must_be_drawn: &[bool],
    ) -> Result<Vec<bool>, BrowserError> {
        let mut shown_anywhere = vec![false; texts.len()];
        for frame in self.frames().await? {
            let shown_here: Vec<bool> = frame
                .call("shows", json!([texts, unsent, must_be_drawn]))
                .await?;
            for (anywhere, here) in shown_anywhere.iter_mut().zip(shown_here) {
                *anywhere |= here;
            }
        }
        Ok(shown_anywhere)
    }

    /// Returns the separate pieces of text that a person can see on the page and in its frames.
    pub async fn seen_pieces(&self) -> Result<Vec<String>, BrowserError> {
        let mut pieces = Vec::new();
        for frame in self.frames().await? {
            pieces.extend(frame.call::<Vec<String>>("seenPieces", json!([])).await?);
        }
        Ok(pieces)
    }

    /// Returns whether the page shows a spinner, or says that it is still loading.
    pub async fn shows_loading_sign(&self) -> Result<bool, BrowserError> {
        self.call_top_frame("showsLoadingSign", json!([])).await
    }

    /// Returns the page's URL, title and main heading.
    pub async fn landmark(&self) -> Result<Landmark, BrowserError> {
        self.call_top_frame("landmark", json!([])).await
    }

    /// Returns the hashes of the top frame's structure and content.
    pub async fn version(&self) -> Result<PageVersion, BrowserError> {
        self.call_top_frame("pageVersion", json!([])).await
    }

    /// Returns the facts of the top frame, with the password fields and alerts of all frames.
    pub async fn facts(&self) -> Result<PageFacts, BrowserError> {
        let frames = self.frames().await?;
        let (top_frame, child_frames) = frames.split_first().ok_or(BrowserError::Stale)?;

        let mut facts: PageFacts = top_frame.call("facts", json!([])).await?;
        for frame in child_frames {
            let in_frame: PageFacts = frame.call("facts", json!([])).await.unwrap_or_default();
            facts.asks_for_password |= in_frame.asks_for_password;
            facts.alerts.extend(in_frame.alerts);
        }
        Ok(facts)
    }

    /// Returns whether the page or one of its frames shows a field for an existing password.
    pub async fn asks_for_password(&self) -> Result<bool, BrowserError> {
        for frame in self.frames().await? {
            // A frame that has just gone must not hide the next one.
            if matches!(frame.call("asksForPassword", json!([])).await, Ok(true)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns whether the top frame shows more than `limit` controls.
    pub async fn has_more_controls_than(&self, limit: usize) -> Result<bool, BrowserError> {
        self.call_top_frame("hasMoreControlsThan", json!([limit]))
            .await
    }

    /// Returns how long ago the page's content last changed.
    pub async fn time_since_change(&self) -> Result<Duration, BrowserError> {
        let milliseconds = self.call_top_frame("timeSinceChange", json!([])).await?;
        Ok(Duration::from_millis(milliseconds))
    }

    /// Lets the page run what the last input has queued, so that any navigation becomes known.
    pub async fn run_queued_tasks(&self) -> Result<(), BrowserError> {
        self.top_frame()
            .await?
            .run("runQueuedTasks", json!([]))
            .await
    }
}
