//! Navigates the current tab, to a URL or through its history.

use chromiumoxide::cdp::browser_protocol::page::{
    GetNavigationHistoryParams, NavigateParams, NavigateToHistoryEntryParams, ReloadParams,
};
use serde::Deserialize;
use url::Url;

use super::context::BrowserContext;
use crate::browser::error::BrowserError;

/// A tab's history, oldest entry first.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct History {
    pub current_index: usize,
    pub entries: Vec<HistoryEntry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct HistoryEntry {
    pub id: i64,
    pub url: String,

    /// The URL before any redirect.
    #[serde(rename = "userTypedURL")]
    pub requested_url: String,

    transition_type: String,
}

impl HistoryEntry {
    /// Returns whether a person chose this URL in the address bar or from a bookmark.
    pub fn was_entered_by_user(&self) -> bool {
        matches!(
            self.transition_type.as_str(),
            "typed" | "address_bar" | "auto_bookmark" | "generated"
        )
    }
}

impl BrowserContext {
    /// Starts a navigation. The load state shows how far it has got.
    pub async fn navigate(&self, url: &Url) -> Result<(), BrowserError> {
        self.shared.state().dialogs.is_leaving = true;
        self.shared
            .act_on_tab(&NavigateParams::new(url.as_str()))
            .await
    }

    /// Moves `offset` entries through the history, and returns whether there was a page to go to.
    /// An offset of 0 reloads.
    pub async fn move_in_history(&self, offset: isize) -> Result<bool, BrowserError> {
        let history = self.history().await?;
        let index = history.current_index.checked_add_signed(offset);
        let Some(entry) = index.and_then(|index| history.entries.get(index)) else {
            return Ok(false);
        };
        if entry.url == "about:blank" {
            return Ok(false);
        }

        self.shared.state().tabs.expect_navigation();
        self.shared.state().dialogs.is_leaving = true;
        if offset == 0 {
            self.shared.act_on_tab(&ReloadParams::default()).await?;
        } else {
            self.shared
                .act_on_tab(&NavigateToHistoryEntryParams::new(entry.id))
                .await?;
        }
        Ok(true)
    }

    pub(super) async fn history(&self) -> Result<History, BrowserError> {
        let tab = self.shared.current_tab()?;
        self.shared
            .call(&tab.session, &GetNavigationHistoryParams::default())
            .await
    }
}
