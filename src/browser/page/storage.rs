//! Reads and writes a context's cookies, and the storage of its origins.

use std::collections::BTreeSet;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::network::{
    CookieParam, CookiePartitionKey, TimeSinceEpoch,
};
use chromiumoxide::cdp::browser_protocol::storage::{GetCookiesParams, SetCookiesParams};
use chromiumoxide::cdp::browser_protocol::{fetch, network, page};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::context::BrowserContext;
use super::state::context_state::ContextState;
use super::state::tabs::LoadState;
use super::storage_state::{Cookie, OriginStorage, StorageState};
use crate::browser::cdp::events::ResourceType;
use crate::browser::error::BrowserError;

const BLANK_PAGE_TIMEOUT: Duration = Duration::from_secs(10);

impl BrowserContext {
    /// Returns all of the context's cookies, for every site.
    pub async fn cookies(&self) -> Result<Vec<Cookie>, BrowserError> {
        #[derive(Deserialize)]
        struct Response {
            cookies: Vec<ProtocolCookie>,
        }

        let response: Response = if self.shared.options.is_guest {
            let tab = self.shared.current_tab()?;
            self.shared
                .call(&tab.session, &GetCookiesParams::default())
                .await?
        } else {
            let command = GetCookiesParams {
                browser_context_id: Some(self.shared.id.clone().into()),
            };
            self.shared.call_browser(&command).await?
        };
        Ok(response
            .cookies
            .into_iter()
            .map(ProtocolCookie::into_cookie)
            .collect())
    }

    /// Adds `cookies` to the context, in place of any with the same key.
    pub async fn set_cookies(&self, cookies: &[Cookie]) -> Result<(), BrowserError> {
        // Chromium refuses an empty list.
        if cookies.is_empty() {
            return Ok(());
        }

        let command = SetCookiesParams {
            cookies: cookies.iter().map(to_cookie_param).collect(),
            browser_context_id: Some(self.shared.id.clone().into()),
        };
        self.shared.call_browser::<IgnoredAny>(&command).await?;
        Ok(())
    }

    /// Loads saved cookies and storage into the context. The tab may leave its page.
    pub async fn restore_storage_state(&self, saved: &StorageState) -> Result<(), BrowserError> {
        self.set_cookies(&saved.cookies).await?;
        self.sync_origins(saved.origins.clone()).await?;
        Ok(())
    }

    /// Returns the cookies, and the storage of every origin that was visited or is in
    /// `earlier`. The tab leaves its page.
    pub async fn storage_state(
        &self,
        earlier: &StorageState,
    ) -> Result<StorageState, BrowserError> {
        let mut origins = visited_origins(&self.shared.state());
        for storage in &earlier.origins {
            origins.insert(storage.origin.clone());
        }

        let cookies = self.cookies().await?;
        let nothing_to_write = origins.into_iter().map(OriginStorage::empty).collect();
        let origins = self.sync_origins(nothing_to_write).await?;
        Ok(StorageState { cookies, origins })
    }

    /// Updates `saved` with the cookies and with the current page's storage, without
    /// disturbing that page.
    pub async fn update_storage_state(&self, saved: &mut StorageState) -> Result<(), BrowserError> {
        saved.cookies = self.cookies().await?;

        let document = self.document().ok_or(BrowserError::Stale)?;
        let origin = document.url.origin().ascii_serialization();
        let storage = self.sync_storage(&OriginStorage::empty(origin)).await?;

        saved.remove_origin(&storage.origin);
        if !storage.is_empty() {
            saved.origins.push(storage);
        }
        Ok(())
    }

    /// Writes what is given to each origin's storage, and returns all that those origins then
    /// hold. Origins that hold nothing are left out.
    ///
    /// Storage can be reached only from a page of its origin. We serve a blank one
    /// ourselves, so the site receives no request.
    async fn sync_origins(
        &self,
        mut origins: Vec<OriginStorage>,
    ) -> Result<Vec<OriginStorage>, BrowserError> {
        if origins.is_empty() {
            return Ok(origins);
        }

        let session = self.shared.current_tab()?.session;
        session.send(&network::SetBypassServiceWorkerParams::new(true));
        let was_intercepting = self.shared.state().interception.is_enabled;
        if !was_intercepting {
            session.send(&fetch::EnableParams::default());
        }
        self.shared.state().interception.serves_blank_pages = true;

        for storage in &mut origins {
            self.load_blank_page(&format!("{}/.skillkeeper", storage.origin))
                .await?;
            *storage = self.sync_storage(storage).await?;
        }
        self.load_blank_page("about:blank").await?;

        self.shared.state().interception.serves_blank_pages = false;
        if !was_intercepting {
            session.send(&fetch::DisableParams::default());
            session.send(&network::SetBypassServiceWorkerParams::new(false));
        }

        origins.retain(|storage| !storage.is_empty());
        Ok(origins)
    }

    /// Writes what is given to the current page's storage, and returns all that it then holds.
    async fn sync_storage(&self, given: &OriginStorage) -> Result<OriginStorage, BrowserError> {
        self.call_top_frame("syncStorage", json!([given])).await
    }

    /// Navigates to `url` while blank pages are served, and waits until it has loaded.
    async fn load_blank_page(&self, url: &str) -> Result<(), BrowserError> {
        self.shared.state().dialogs.is_leaving = true;

        // The request for a blank page is not recorded, so nothing else marks the tab as leaving.
        if let Some(tab) = self.shared.state().tabs.current_mut() {
            tab.load_state = LoadState::Leaving;
        }
        self.shared
            .act_on_tab(&page::NavigateParams::new(url))
            .await?;

        let has_loaded = |state: &ContextState| {
            state
                .tabs
                .current()
                .is_some_and(|tab| tab.load_state == LoadState::Done)
        };
        self.shared.wait_until(BLANK_PAGE_TIMEOUT, has_loaded).await
    }
}

/// Returns the origins that have responded to a request for a tab's document.
fn visited_origins(state: &ContextState) -> BTreeSet<String> {
    let mut origins = BTreeSet::new();
    for exchange in &state.traffic.exchanges {
        if exchange.is_page && exchange.kind == ResourceType::Document && exchange.status.is_some()
        {
            origins.insert(exchange.url.origin().ascii_serialization());
        }
    }
    origins
}

/// A cookie as Chromium reports it, where the partition key is an object.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ProtocolCookie {
    partition_key: Option<CookiePartitionKey>,
    #[serde(flatten)]
    cookie: Cookie,
}

impl ProtocolCookie {
    fn into_cookie(self) -> Cookie {
        let mut cookie = self.cookie;
        if let Some(key) = self.partition_key {
            cookie.partition_key = Some(key.top_level_site);
            cookie.has_cross_site_ancestor = Some(key.has_cross_site_ancestor);
        }
        cookie
    }
}

fn to_cookie_param(cookie: &Cookie) -> CookieParam {
    let mut param = CookieParam {
        domain: Some(cookie.domain.clone()),
        path: Some(cookie.path.clone()),
        http_only: Some(cookie.http_only),
        secure: Some(cookie.secure),
        ..CookieParam::new(&cookie.name, &cookie.value)
    };

    if cookie.expires >= 0.0 {
        param.expires = Some(TimeSinceEpoch::new(cookie.expires));
    }

    // Chromium refuses `SameSite=None` on a cookie that is not secure.
    if cookie.secure || cookie.same_site != "None" {
        param.same_site = cookie.same_site.parse().ok();
    }

    if let Some(top_level_site) = &cookie.partition_key {
        param.partition_key = Some(CookiePartitionKey {
            top_level_site: top_level_site.clone(),
            has_cross_site_ancestor: cookie.has_cross_site_ancestor.unwrap_or(true),
        });
    }
    param
}
