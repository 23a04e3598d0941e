//! Watches what a person does in a window, for a recording.
//!
//! `injected/watch.js` reports what happens inside a page. Navigation from outside the page, such
//! as with the back button, is found by comparing the tab's history.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::context::BrowserContext;
use super::element::Element;
use super::handle::{ElementHandle, Frame};
use super::state::context_state::UserReport;
use super::state::tabs::LoadState;
use crate::browser::error::BrowserError;

/// How often a held click is tried while its element, or the person's pointer, keeps moving.
const MAX_CLICK_ATTEMPTS: usize = 30;

/// Something that a person did.
#[derive(Deserialize)]
#[serde(
    tag = "kind",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub enum UserAction {
    /// The element is about to be used, so this is the time to find a locator for it.
    Aim,

    Click {
        /// Whether the click was kept from the page. If so, the watcher must replay it.
        is_held: bool,

        /// For a checkbox or radio, whether it will be checked afterwards.
        state: Option<bool>,

        /// Whether this is the second click of a double click.
        is_second: bool,
    },

    /// A click with Alt, which asks to read the element.
    Read,

    /// Typing. `value` is all that the field holds afterwards.
    Type {
        value: String,
    },

    /// A choice in a `<select>`.
    Choose {
        option: String,
    },

    Upload {
        name: String,
        base64: String,
    },

    /// A key or a chord. `button` is the submit button of the form that it submits.
    Key {
        keys: String,
        button: Option<Box<Element>>,
    },

    #[serde(skip)]
    AcceptDialog,

    /// A new page has loaded, and is being watched.
    #[serde(skip)]
    Arrive(Url),

    /// A URL was opened from the address bar.
    #[serde(skip)]
    Open(Url),

    /// The tab moved through its history, by this many entries.
    #[serde(skip)]
    MoveInHistory(isize),
}

/// An action as `injected/watch.js` reports it.
#[derive(Deserialize)]
struct PageReport {
    #[serde(rename = "watcher")]
    world_id: String,
    #[serde(rename = "id")]
    element_id: u32,
    #[serde(flatten)]
    action: UserAction,
}

/// A tab's history as it was last seen.
struct SeenHistory {
    entry_ids: Vec<i64>,
    current_index: usize,
}

/// Collects a person's actions in a context that is attended.
#[derive(Default)]
pub struct UserWatcher {
    /// The watched documents, by world id. They are kept after they have gone, because their last
    /// reports may still arrive.
    frames: HashMap<String, Frame>,

    /// The history of each tab, by tab id.
    histories: HashMap<String, SeenHistory>,

    /// The width and height of the first page that was watched.
    pub viewport: Option<(u16, u16)>,
}

impl UserWatcher {
    /// Returns the actions since the last call, each with its element if it has one.
    pub async fn take_actions(
        &mut self,
        page: &BrowserContext,
    ) -> Vec<(Option<ElementHandle>, UserAction)> {
        let mut actions = Vec::new();

        // A page that is busy is looked at on a later call.
        let has_reports = !page.shared.state().user_reports.is_empty();
        if page.load_state() != LoadState::Leaving && !has_reports {
            let is_new_page = self.watch_frames(page).await.unwrap_or(false);
            if let Some(navigation) = self.detect_navigation(page).await {
                actions.push((None, navigation));
            }
            if is_new_page
                && let Some(url) = page.url()
                && url.has_host()
            {
                actions.push((None, UserAction::Arrive(url)));
            }
        }

        let reports = std::mem::take(&mut page.shared.state().user_reports);
        for report in reports {
            match report {
                UserReport::AcceptedDialog => actions.push((None, UserAction::AcceptDialog)),
                UserReport::FromPage(json) => {
                    if let Some((element, action)) = self.decode_report(&json) {
                        actions.push((Some(element), action));
                    }
                }
            }
        }
        actions
    }

    /// Sends a click that was held to the page, and returns whether it could be sent.
    pub async fn replay_click(
        page: &BrowserContext,
        element: &ElementHandle,
        is_second: bool,
    ) -> bool {
        let click_count = if is_second { 2 } else { 1 };

        for _ in 0..MAX_CLICK_ATTEMPTS {
            let point = match page.prepare_click(element).await {
                Ok(Ok(point)) => point,
                Ok(Err(_not_ready)) => continue,
                Err(_) => return false,
            };
            let _ = element.frame.run("startReplay", json!([])).await;

            // An error counts as sent, because a dialog that the click opens keeps the page from
            // answering.
            let clicked = page
                .send_clicks(element, point, click_count..=click_count)
                .await;
            if let Ok(Err(_missed)) = clicked {
                continue;
            }

            if page.load_state() != LoadState::Leaving {
                let _ = start_watching(&element.frame).await;
            }
            return true;
        }
        false
    }

    /// Returns short texts of the page that could show that a job is done, the most telling first.
    pub async fn highlights(page: &BrowserContext) -> Result<Vec<String>, BrowserError> {
        let mut texts = Vec::new();
        for frame in page.frames().await? {
            let in_frame: Vec<String> = frame.call("highlights", json!([])).await?;
            texts.extend(in_frame);
        }
        Ok(texts)
    }

    fn decode_report(&self, json: &str) -> Option<(ElementHandle, UserAction)> {
        let report: PageReport = serde_json::from_str(json).ok()?;
        let frame = self.frames.get(&report.world_id)?;
        Some((frame.handle(report.element_id), report.action))
    }

    /// Has every frame report the person's actions, and returns whether the top frame is new.
    async fn watch_frames(&mut self, page: &BrowserContext) -> Result<bool, BrowserError> {
        let mut is_new_page = false;
        for frame in page.frames().await? {
            let previous = self.frames.insert(frame.world.id.clone(), frame.clone());
            if previous.is_none() && frame.owner.is_none() {
                is_new_page = true;
            }

            let viewport = start_watching(&frame).await?;
            self.viewport.get_or_insert(viewport);
        }
        Ok(is_new_page)
    }

    /// Returns how the person navigated with the browser's own controls since the last call.
    async fn detect_navigation(&mut self, page: &BrowserContext) -> Option<UserAction> {
        let tab_id = page.shared.current_tab().ok()?.id;
        let history = page.history().await.ok()?;
        let seen = SeenHistory {
            entry_ids: history.entries.iter().map(|entry| entry.id).collect(),
            current_index: history.current_index,
        };
        let previous = self.histories.insert(tab_id, seen)?;
        let entry = history.entries.get(history.current_index)?;

        if previous.entry_ids.contains(&entry.id) {
            let offset = history.current_index.cast_signed() - previous.current_index.cast_signed();
            if offset == 0 {
                return None;
            }
            return Some(UserAction::MoveInHistory(offset));
        }

        if !entry.was_entered_by_user() {
            return None;
        }
        entry.requested_url.parse().ok().map(UserAction::Open)
    }
}

/// Has a frame hold and report the person's actions, and returns the size of its viewport.
async fn start_watching(frame: &Frame) -> Result<(u16, u16), BrowserError> {
    frame.call("startWatching", json!([frame.world.id])).await
}
