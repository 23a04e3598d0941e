//! Where a skill may go.

use url::Url;

use crate::diagnostic::Diagnostic;
use crate::http::is_web;
use crate::skills::Skill;
use crate::template::{Scope, escape};

#[derive(Clone, Debug)]
pub struct Site {
    /// A draft may have none, and may then go anywhere.
    base: Option<Url>,
    hosts: Vec<String>,
}

impl Site {
    pub fn of(skill: &Skill, scope: &Scope) -> Result<Self, Diagnostic> {
        let contract = skill.contract();
        let base = contract.site.as_ref().map(|site| {
            let text = scope
                .render(site, escape::url)
                .and_then(|text| web_address(Url::parse(text.trim()).ok(), &text));
            text.map_err(|error| skill.in_contract(&site.span, error))
        });
        let hosts = contract.hosts.iter().map(|host| {
            scope
                .text(host)
                .map_err(|error| skill.in_contract(&host.span, error))
        });
        Ok(Self::new(
            base.transpose()?,
            &hosts.collect::<Result<Vec<_>, _>>()?,
        ))
    }

    pub fn new(base: Option<Url>, hosts: &[String]) -> Self {
        // People write a host as a URL or with a port as well.
        let bare = |host: &String| {
            let address = format!(
                "http://{}",
                host.trim().rsplit("://").next().unwrap_or(host)
            );
            Url::parse(&address)
                .ok()
                .and_then(|url| url.host_str().map(String::from))
        };
        let own = base.as_ref().and_then(Url::host_str).map(String::from);
        Self {
            hosts: own
                .into_iter()
                .chain(hosts.iter().filter_map(bare))
                .collect(),
            base,
        }
    }

    pub fn base(&self) -> Option<&Url> {
        self.base.as_ref()
    }

    /// Its own host first.
    pub fn hosts(&self) -> &[String] {
        &self.hosts
    }

    /// Its host and port.
    pub fn authority(&self) -> &str {
        self.base.as_ref().map_or("", |base| {
            &base[url::Position::BeforeHost..url::Position::AfterPort]
        })
    }

    /// A path with no leading slash goes below the site's own path.
    pub fn resolve(&self, address: &str) -> Result<Url, Diagnostic> {
        let mut base = self.base.clone();
        if let Some(base) = base
            .as_mut()
            .filter(|_| !address.starts_with(['?', '#']) && !address.is_empty())
        {
            let is_folder = !base.path().rsplit('/').next().unwrap_or("").contains('.');
            if is_folder && let Ok(mut segments) = base.path_segments_mut() {
                segments.pop_if_empty().push("");
            }
        }
        web_address(
            Url::options().base_url(base.as_ref()).parse(address).ok(),
            address,
        )
    }

    /// Whether the route may navigate to this host, and type secrets into it.
    pub fn allows_host(&self, host: &str) -> bool {
        let plain = |host: &str| host.trim_start_matches("www.").to_owned();
        let fits = |allowed: &String| match allowed.strip_prefix("*.") {
            Some(parent) => host == parent || host.ends_with(&allowed[1..]),
            None => plain(allowed) == plain(host),
        };
        self.base.is_none() || self.hosts.iter().any(fits)
    }

    pub fn allows(&self, url: &Url) -> bool {
        url.host_str().is_none_or(|host| self.allows_host(host))
    }

    /// Whether a request is to the site or to its own subdomains, and not to a third party.
    pub fn owns(&self, url: &Url) -> bool {
        let registered = |url: &Url| url.domain().and_then(psl::domain_str).map(String::from);
        self.allows(url)
            || registered(url)
                .is_some_and(|domain| Some(domain) == self.base.as_ref().and_then(registered))
    }

    /// An address on the site as a path, so that it still holds when the site's port or name is another.
    pub fn local(&self, url: &Url) -> String {
        match &self.base {
            Some(base) if base.origin() == url.origin() => {
                url[url::Position::BeforePath..].to_owned()
            }
            _ => url.to_string(),
        }
    }

    /// Such as `POST /cart`: with no query, which varies.
    pub fn endpoint(&self, method: &str, url: &Url) -> String {
        format!(
            "{method} {}",
            self.local(url).split(['?', '#']).next().unwrap_or_default()
        )
    }
}

fn web_address(url: Option<Url>, written: &str) -> Result<Url, Diagnostic> {
    url.filter(is_web).ok_or_else(|| {
        Diagnostic::new(format!("`{written}` is not a web address"))
            .help("write `site: https://…` in check.yaml, and paths in the route")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn site() -> Site {
        Site::new(
            "https://shop.co.uk/app".parse().ok(),
            &["https://sso.test:8443/".into(), "*.cdn.test".into()],
        )
    }

    #[test]
    fn hosts_match_on_any_port_and_never_by_suffix_alone() {
        for (url, allowed, owned) in [
            ("http://www.shop.co.uk:81/", true, true),
            ("https://api.shop.co.uk/", false, true),
            ("https://myshop.co.uk/", false, false),
            ("https://sso.test/", true, true),
            ("https://a.b.cdn.test/", true, true),
            ("https://notcdn.test/", false, false),
        ] {
            let url = url.parse().unwrap();
            assert_eq!(
                (site().allows(&url), site().owns(&url)),
                (allowed, owned),
                "{url}"
            );
        }
    }

    #[test]
    fn only_web_addresses_resolve() {
        assert_eq!(
            site().resolve("cart").unwrap().as_str(),
            "https://shop.co.uk/app/cart"
        );
        assert_eq!(
            site().resolve("/cart").unwrap().as_str(),
            "https://shop.co.uk/cart"
        );
        assert!(
            site().resolve("file:///etc/passwd").is_err()
                && site().resolve("javascript:go()").is_err()
        );
    }
}
