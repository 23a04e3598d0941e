//! Cookies and local storage, in the shape of Playwright's storage state.

use std::collections::BTreeSet;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::network::{
    CookieParam, CookiePartitionKey, TimeSinceEpoch,
};
use chromiumoxide::cdp::browser_protocol::storage::{GetCookiesParams, SetCookiesParams};
use chromiumoxide::cdp::browser_protocol::{fetch, network, page};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::handle::Frame;
use super::{BrowserError, Context, Kind, Loading};

const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StorageState {
    pub cookies: Vec<Cookie>,
    #[serde(default)]
    pub origins: Vec<Origin>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    pub name: String,
    pub value: String,
    /// With a leading dot, for subdomains too.
    pub domain: String,
    pub path: String,
    /// In seconds since 1970, or -1 for a cookie that lasts for the session.
    pub expires: f64,
    pub http_only: bool,
    pub secure: bool,
    #[serde(default = "lax")]
    pub same_site: String,
    /// For a partitioned cookie, the top-level site under which it was set, such as `https://example.com`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partition_key: Option<String>,
    /// The other half of Chromium's partition key, under Playwright's name for it.
    #[serde(
        default,
        skip_serializing_if = "Option::is_none",
        rename = "_crHasCrossSiteAncestor"
    )]
    pub has_cross_site_ancestor: Option<bool>,
}

impl Cookie {
    /// Whether a browser would replace one of the two with the other.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.name == other.name
            && self.domain == other.domain
            && self.path == other.path
            && self.partition_key == other.partition_key
            && self.has_cross_site_ancestor == other.has_cross_site_ancestor
    }
}

/// A cookie as Chromium reports it, where the partition key is an object.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ReportedCookie {
    partition_key: Option<CookiePartitionKey>,
    #[serde(flatten)]
    cookie: Cookie,
}

impl From<ReportedCookie> for Cookie {
    fn from(
        ReportedCookie {
            partition_key,
            cookie,
        }: ReportedCookie,
    ) -> Self {
        Self {
            has_cross_site_ancestor: partition_key
                .as_ref()
                .map(|key| key.has_cross_site_ancestor),
            partition_key: partition_key.map(|key| key.top_level_site),
            ..cookie
        }
    }
}

impl StorageState {
    /// Takes over what a run changed between `before` and `after`, and keeps what others have changed meanwhile.
    pub fn merge_changes(&mut self, before: &Self, after: &Self) {
        for old in &before.cookies {
            if !after.cookies.iter().any(|new| new.is_same_as(old)) {
                self.cookies
                    .retain(|own| !(own.is_same_as(old) && own.value == old.value));
            }
        }
        for new in &after.cookies {
            let is_unchanged = |old: &Cookie| {
                // Chromium rounds the time that it is given.
                old.is_same_as(new)
                    && old.value == new.value
                    && (old.expires - new.expires).abs() < 1.0
            };
            if !before.cookies.iter().any(is_unchanged) {
                self.cookies.retain(|own| !own.is_same_as(new));
                self.cookies.push(new.clone());
            }
        }

        for old in before
            .origins
            .iter()
            .filter(|old| !after.origins.contains(old))
        {
            self.origins.retain(|own| own.origin != old.origin);
        }
        for new in after
            .origins
            .iter()
            .filter(|new| !before.origins.contains(new))
        {
            self.origins.retain(|own| own.origin != new.origin);
            self.origins.push(new.clone());
        }
    }
}

fn lax() -> String {
    "Lax".into()
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Origin {
    pub origin: String,
    pub local_storage: Vec<Item>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    pub name: String,
    pub value: String,
}

impl Context {
    pub async fn cookies(&self) -> Result<Vec<Cookie>, BrowserError> {
        #[derive(Deserialize)]
        struct Reported {
            cookies: Vec<ReportedCookie>,
        }
        let all = GetCookiesParams {
            browser_context_id: Some(self.0.id.clone().into()),
        };
        let reported: Reported = self.0.ask(&self.0.browser.session, &all).await?;
        Ok(reported.cookies.into_iter().map(Cookie::from).collect())
    }

    pub async fn set_cookies(&self, cookies: &[Cookie]) -> Result<(), BrowserError> {
        // Chromium refuses an empty list.
        if cookies.is_empty() {
            return Ok(());
        }
        let param = |cookie: &Cookie| CookieParam {
            domain: Some(cookie.domain.clone()),
            path: Some(cookie.path.clone()),
            expires: (cookie.expires >= 0.0).then(|| TimeSinceEpoch::new(cookie.expires)),
            http_only: Some(cookie.http_only),
            secure: Some(cookie.secure),
            same_site: cookie
                .same_site
                .parse()
                .ok()
                .filter(|_| cookie.secure || cookie.same_site != "None"),
            partition_key: cookie
                .partition_key
                .clone()
                .map(|top_level_site| CookiePartitionKey {
                    top_level_site,
                    has_cross_site_ancestor: cookie.has_cross_site_ancestor.unwrap_or(true),
                }),
            ..CookieParam::new(&cookie.name, &cookie.value)
        };
        let set = SetCookiesParams {
            cookies: cookies.iter().map(param).collect(),
            browser_context_id: Some(self.0.id.clone().into()),
        };
        self.0
            .ask::<IgnoredAny>(&self.0.browser.session, &set)
            .await
            .map(drop)
    }

    pub async fn restore(&self, state: &StorageState) -> Result<(), BrowserError> {
        self.set_cookies(&state.cookies).await?;
        self.visit_blank(state.origins.clone()).await.map(drop)
    }

    /// The state of every origin that was visited or is in `earlier`. The tab leaves its page.
    pub async fn storage_state(
        &self,
        earlier: &StorageState,
    ) -> Result<StorageState, BrowserError> {
        let mut origins: BTreeSet<String> = earlier
            .origins
            .iter()
            .map(|origin| origin.origin.clone())
            .collect();
        self.traffic(|all| {
            let pages = all.iter().filter(|exchange| {
                exchange.is_page && exchange.kind == Kind::Document && exchange.status.is_some()
            });
            origins.extend(pages.map(|page| page.url.origin().ascii_serialization()));
        });
        let cookies = self.cookies().await?;
        let origins = origins
            .into_iter()
            .map(|origin| Origin {
                origin,
                local_storage: Vec::new(),
            })
            .collect();
        Ok(StorageState {
            cookies,
            origins: self.visit_blank(origins).await?,
        })
    }

    /// Brings `state` up to date with the cookies and the current page, without disturbing it.
    pub async fn note_storage(&self, state: &mut StorageState) -> Result<(), BrowserError> {
        state.cookies = self.cookies().await?;
        let origin = self
            .document()
            .ok_or(BrowserError::Stale)?
            .url
            .origin()
            .ascii_serialization();
        let local_storage: Vec<Item> = Frame::top(&self.0)
            .await?
            .call("localItems", json!([[]]))
            .await?;
        state.origins.retain(|known| known.origin != origin);
        state
            .origins
            .extend((!local_storage.is_empty()).then_some(Origin {
                origin,
                local_storage,
            }));
        Ok(())
    }

    /// Local storage is reached from a page of its origin. An empty one is made up, so the site hears nothing.
    async fn visit_blank(&self, mut origins: Vec<Origin>) -> Result<Vec<Origin>, BrowserError> {
        if origins.is_empty() {
            return Ok(origins);
        }
        let (session, _) = self.0.tab()?;
        session.post(&network::SetBypassServiceWorkerParams::new(true));
        let was_intercepting = self.0.state().intercepts;
        if !was_intercepting {
            session.post(&fetch::EnableParams::default());
        }
        let visit = async |address: &str| {
            self.0.state().is_leaving = true;
            self.0
                .state()
                .tabs
                .open
                .last_mut()
                .into_iter()
                .for_each(|tab| tab.progress = Loading::Leaving);
            self.0.tell(&page::NavigateParams::new(address)).await?;
            self.until(PATIENCE, |state| {
                state
                    .tabs
                    .open
                    .last()
                    .filter(|tab| tab.progress == Loading::Done)
                    .map(drop)
            })
            .await
        };
        self.0.state().blank = true;
        for Origin {
            origin,
            local_storage,
        } in &mut origins
        {
            visit(&format!("{origin}/.skillkeeper")).await?;
            *local_storage = Frame::top(&self.0)
                .await?
                .call("localItems", json!([local_storage]))
                .await?;
        }
        visit("about:blank").await?;
        self.0.state().blank = false;
        if !was_intercepting {
            session.post(&fetch::DisableParams::default());
            session.post(&network::SetBypassServiceWorkerParams::new(false));
        }
        origins.retain(|origin| !origin.local_storage.is_empty());
        Ok(origins)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn state(cookies: &[(&str, &str)]) -> StorageState {
        let cookies: Vec<_> = cookies
            .iter()
            .map(|(name, value)| {
                json!({
                    "name": name, "value": value, "domain": "shop.test", "path": "/",
                    "expires": -1, "httpOnly": true, "secure": true,
                })
            })
            .collect();
        serde_json::from_value(json!({"cookies": cookies})).unwrap()
    }

    #[test]
    fn a_run_does_not_undo_what_another_renewed_meanwhile() {
        let before = state(&[("login", "old"), ("cart", "1"), ("offer", "x")]);
        let after = state(&[("login", "old"), ("cart", "2")]);
        let mut saved = state(&[("login", "renewed"), ("cart", "1"), ("offer", "x")]);
        saved.merge_changes(&before, &after);
        assert_eq!(saved, state(&[("login", "renewed"), ("cart", "2")]));
    }
}
