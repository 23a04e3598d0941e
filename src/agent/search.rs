//! Web search. It goes through a service, because search engines block headless browsers.

use std::time::Duration;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::public_hosts::{is_public, resolves_to_public};
use crate::diagnostic::{Diagnostic, Located};
use crate::http::is_web;
use crate::runner::Site;
use crate::secret::{Secret, scrub};
use crate::template::{Scope, Template};

const MAX_RESULTS: usize = 5;
const TIMEOUT: Duration = Duration::from_secs(15);

/// A web search service that accepts and returns Serper's JSON.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchSettings {
    /// The service's URL, such as `https://google.serper.dev/search`.
    pub url: Located<Template>,

    /// The API key, which is sent in the `X-API-KEY` header.
    pub key: Option<Located<Template>>,
}

/// A client for the search service.
pub struct WebSearch {
    url: Url,
    key: Option<Secret>,
}

/// A page that a search found, and that the doer may read.
pub(super) struct SearchResult {
    pub title: String,
    pub url: Url,
}

#[derive(Deserialize)]
struct SerperResponse {
    #[serde(default)]
    organic: Vec<SerperResult>,
}

#[derive(Deserialize)]
struct SerperResult {
    #[serde(default)]
    title: String,
    link: String,
}

impl WebSearch {
    pub fn new(settings: &SearchSettings, scope: &Scope) -> Result<Self, Diagnostic> {
        let Ok(url) = Url::parse(&scope.text(&settings.url)?) else {
            let error = Diagnostic::new("`search` has no web address");
            return Err(error.help("write `url: https://…` in healing/policy.yaml"));
        };
        let key = match &settings.key {
            Some(template) => Some(Secret::new(scope.text(template)?)),
            None => None,
        };
        Ok(Self { url, key })
    }

    /// Searches within the site and its other hosts. With no site, it searches the public web.
    pub(super) async fn search(
        &self,
        client: &reqwest::Client,
        query: &str,
        site: &Site,
    ) -> reqwest::Result<Vec<SearchResult>> {
        let site_filter = site
            .hosts()
            .iter()
            .map(|host| format!("site:{}", host.trim_start_matches("*.")))
            .join(" OR ");
        let query = scrub(format!("{query} {site_filter}").trim());

        let mut request = client.post(self.url.clone()).timeout(TIMEOUT);
        if let Some(key) = &self.key {
            request = request.header("X-API-KEY", key.expose());
        }
        let response = request.json(&json!({"q": query})).send().await?;
        let response: SerperResponse = response.error_for_status()?.json().await?;

        let mut results = Vec::new();
        for SerperResult { title, link } in response.organic {
            if let Ok(url) = Url::parse(&link)
                && is_web(&url)
                && self.may_read(&url, site).await
            {
                results.push(SearchResult { title, url });
            }
        }
        results.truncate(MAX_RESULTS);
        Ok(results)
    }

    async fn may_read(&self, url: &Url, site: &Site) -> bool {
        if site.base().is_some() {
            return site.allows(url);
        }

        // A service inside a private network may well find pages that are inside it too.
        !is_public(&self.url) || resolves_to_public(url).await
    }
}
