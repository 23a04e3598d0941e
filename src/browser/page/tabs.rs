//! Switches between the tabs of a context, and closes them.

use chromiumoxide::cdp::browser_protocol::page::BringToFrontParams;
use chromiumoxide::cdp::browser_protocol::target::CloseTargetParams;
use serde::de::IgnoredAny;

use super::context::BrowserContext;
use crate::browser::error::BrowserError;

/// A tab that is open.
pub struct OpenTab {
    pub id: String,
    pub url: String,

    /// Whether steps stay out of it, as it is on another site or has only brought a file.
    pub is_passed_over: bool,
}

impl BrowserContext {
    /// Returns the open tabs, the one that was opened or chosen last first.
    pub fn tabs(&self) -> Vec<OpenTab> {
        let state = self.shared.state();
        let newest_first = state.tabs.all().iter().rev();
        newest_first
            .map(|tab| OpenTab {
                id: tab.id.clone(),
                url: tab.url.clone(),
                is_passed_over: tab.is_passed_over,
            })
            .collect()
    }

    /// Makes a tab the current one, and shows it.
    pub async fn switch_to(&self, tab: &OpenTab) -> Result<(), BrowserError> {
        self.select_tab(&tab.id).await?;
        self.shared.act_on_tab(&BringToFrontParams::default()).await
    }

    /// Closes the current tab. The one that was current before it takes over.
    pub async fn close_tab(&self) -> Result<(), BrowserError> {
        let shared = &self.shared;
        let id = shared.current_tab()?.id;

        let close = CloseTargetParams::new(id.clone());
        shared.call_browser::<IgnoredAny>(&close).await?;
        shared
            .wait_until(shared.call_timeout(), |state| !state.tabs.is_top_frame(&id))
            .await?;
        shared.act_on_tab(&BringToFrontParams::default()).await
    }
}
