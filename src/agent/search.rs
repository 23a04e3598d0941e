//! Web search through a service, as search engines block headless browsers.

use std::net::IpAddr;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use url::{Host, Url};

use super::attempt::Setback;
use super::doer::Doer;
use crate::diagnostic::{Diagnostic, Located, one_line, root_cause};
use crate::http::is_web;
use crate::runner::client;
use crate::secret::{Secret, scrub};
use crate::template::{Scope, Template};

const RESULTS: usize = 5;
const DEADLINE: Duration = Duration::from_secs(15);

/// A service that takes and gives Serper's JSON.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchSettings {
    /// Such as `https://google.serper.dev/search`.
    pub url: Located<Template>,
    pub key: Option<Located<Template>>,
}

pub struct WebSearch {
    url: Url,
    key: Option<Secret>,
}

#[derive(Deserialize)]
struct Results {
    #[serde(default)]
    organic: Vec<Found>,
}

#[derive(Deserialize)]
struct Found {
    #[serde(default)]
    title: String,
    link: String,
}

impl WebSearch {
    pub fn new(settings: &SearchSettings, scope: &Scope) -> Result<Self, Diagnostic> {
        let url = Url::parse(&scope.text(&settings.url)?).map_err(|_| {
            Diagnostic::new("`search` has no web address")
                .help("write `url: https://…` in healing/policy.yaml")
        })?;
        Ok(Self {
            url,
            key: settings
                .key
                .as_ref()
                .map(|key| scope.text(key))
                .transpose()?
                .map(Secret::new),
        })
    }
}

impl Doer<'_, '_> {
    /// Titles and addresses, within the site and its hosts. With no site, whatever is public.
    pub(super) async fn search(&self, query: &str) -> Result<String, Setback> {
        let (search, site) = (
            self.agent_context
                .search
                .as_ref()
                .ok_or("No search is set up.")?,
            &self.execution.site,
        );
        let within: Vec<String> = site
            .hosts()
            .iter()
            .map(|host| format!("site:{}", host.trim_start_matches("*.")))
            .collect();
        let query = scrub(format!("{query} {}", within.join(" OR ")).trim());
        let run_context = self.execution.run_context;
        let mut request = client(run_context, run_context.proxy.as_ref())?
            .post(search.url.clone())
            .timeout(DEADLINE);
        if let Some(key) = &search.key {
            request = request.header("X-API-KEY", key.expose());
        }
        let results = async {
            request
                .json(&json!({"q": query}))
                .send()
                .await?
                .error_for_status()?
                .json::<Results>()
                .await
        };
        let results = results
            .await
            .map_err(|error| format!("The search failed: {}", root_cause(&error.without_url())));
        let mut lines = Vec::new();
        for Found { title, link } in results.inspect_err(|why| tracing::warn!("{why}"))?.organic {
            let Some(url) = Url::parse(&link).ok().filter(is_web) else {
                continue;
            };
            // A service inside a private network may well find what is inside it too.
            let may_read = match site.base() {
                Some(_) => site.allows(&url),
                None => !is_public(&search.url) || resolves_in_public(&url).await,
            };
            if may_read && lines.len() < RESULTS {
                self.task.conduct.found(url.host_str().unwrap_or_default());
                lines.push(format!("- {}: {url}", one_line(&title)));
            }
        }
        Ok(if lines.is_empty() {
            "Nothing was found.".into()
        } else {
            lines.join("\n")
        })
    }
}

/// As far as the address itself shows.
pub(super) fn is_public(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => {
            psl::suffix(name.as_bytes()).is_some_and(|suffix| suffix.is_known())
        }
        Some(Host::Ipv4(address)) => is_routable(address.into()),
        Some(Host::Ipv6(address)) => is_routable(address.into()),
        None => true,
    }
}

/// A name that does not resolve here may be one that only a proxy can.
async fn resolves_in_public(url: &Url) -> bool {
    let Some(name) = url.domain().filter(|_| is_public(url)) else {
        return is_public(url);
    };
    tokio::net::lookup_host((name, 0))
        .await
        .into_iter()
        .flatten()
        .all(|address| is_routable(address.ip()))
}

fn is_routable(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            let is_shared = matches!(address.octets(), [0, ..] | [100, 64..128, ..]);
            !(address.is_private() || address.is_loopback() || address.is_link_local() || is_shared)
        }
        IpAddr::V6(address) => {
            !(address.is_loopback()
                || address.is_unspecified()
                || address.is_unique_local()
                || address.is_unicast_link_local())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_inside_a_private_network_is_not_public() {
        let is_public = |host: &str| is_public(&format!("http://{host}/").parse().unwrap());
        assert!(
            ["example.com", "203.0.113.9", "[2001:db8::1]"]
                .into_iter()
                .all(is_public)
        );
        let inside = [
            "localhost",
            "wiki.internal",
            "127.1",
            "10.0.0.8",
            "169.254.0.1",
            "[::1]",
            "[::ffff:192.168.0.1]",
        ];
        assert!(!inside.into_iter().any(is_public));
    }
}
