//! Where a skill may go: its site's URL and its other hosts.

use url::{Position, Url};

use crate::diagnostic::Diagnostic;
use crate::http::is_web;
use crate::skills::Skill;
use crate::template::{Scope, Template, escape};

/// A contract's `site` and `hosts`, with their templates filled in.
#[derive(Clone, Debug)]
pub struct Site {
    /// A draft skill may have no site, and may then go anywhere.
    base: Option<Url>,

    hosts: Vec<String>,
}

impl Site {
    /// Returns the site that a skill's contract names.
    pub fn for_skill(skill: &Skill, scope: &Scope) -> Result<Self, Diagnostic> {
        let contract = skill.contract();

        // With no `site`, a test's own configuration may name one.
        let base_of_test = skill.test().and_then(|test| test.listed.base_url.as_ref());
        let mut base = base_of_test
            .and_then(|url| Url::parse(url).ok())
            .filter(is_web);
        if let Some(site) = &contract.site {
            let url = parse_base(site, scope);
            base = Some(url.map_err(|error| skill.locate_in_contract(&site.span, error))?);
        }

        let mut hosts = Vec::new();
        for host in &contract.hosts {
            let text = scope.text(host);
            hosts.push(text.map_err(|error| skill.locate_in_contract(&host.span, error))?);
        }

        Ok(Self::new(base, &hosts))
    }

    pub fn new(base: Option<Url>, other_hosts: &[String]) -> Self {
        let mut hosts = Vec::new();
        hosts.extend(base.as_ref().and_then(Url::host_str).map(String::from));
        hosts.extend(other_hosts.iter().filter_map(|host| bare_host(host)));
        Self { base, hosts }
    }

    /// Returns the URL that the route's paths are relative to.
    pub fn base(&self) -> Option<&Url> {
        self.base.as_ref()
    }

    /// Returns the allowed hosts, the site's own first.
    pub fn hosts(&self) -> &[String] {
        &self.hosts
    }

    /// Returns the site's host and port, or an empty text if there is no site.
    pub fn authority(&self) -> &str {
        match &self.base {
            Some(base) => &base[Position::BeforeHost..Position::AfterPort],
            None => "",
        }
    }

    /// Resolves a route's URL or path. A path with no leading slash goes below the site's own path.
    pub fn resolve(&self, reference: &str) -> Result<Url, Diagnostic> {
        let has_path = !reference.is_empty() && !reference.starts_with(['?', '#']);
        let mut base = self.base.clone();
        if has_path && let Some(base) = &mut base {
            end_folder_with_slash(base);
        }

        let url = Url::options().base_url(base.as_ref()).parse(reference);
        require_web_url(url.ok(), reference)
    }

    /// Returns whether the route may navigate to this host, and type secrets into it.
    pub fn allows_host(&self, host: &str) -> bool {
        self.base.is_none() || self.hosts.iter().any(|allowed| host_matches(allowed, host))
    }

    /// Returns whether the route may go to this URL. One with no host, as `about:blank`, passes.
    pub fn allows(&self, url: &Url) -> bool {
        url.host_str().is_none_or(|host| self.allows_host(host))
    }

    /// Returns whether a request is to the site or its subdomains, and not to a third party.
    pub fn owns(&self, url: &Url) -> bool {
        if self.allows(url) {
            return true;
        }
        let domain = registered_domain(url);
        domain.is_some() && domain == self.base.as_ref().and_then(registered_domain)
    }

    /// Returns a URL on the site as a path, which still holds when the site's port or name changes.
    ///
    /// Any other URL is returned whole.
    pub fn relative_url(&self, url: &Url) -> String {
        match &self.base {
            Some(base) if base.origin() == url.origin() => url[Position::BeforePath..].to_owned(),
            _ => url.to_string(),
        }
    }

    /// Returns a request's endpoint, such as `POST /cart`. The query is left out, as it varies.
    pub fn endpoint(&self, method: &str, url: &Url) -> String {
        format!("{method} {}", without_query(&self.relative_url(url)))
    }
}

/// Cuts the query and the fragment from a URL or a path.
pub fn without_query(url: &str) -> &str {
    url.split(['?', '#']).next().unwrap_or_default()
}

fn parse_base(template: &Template, scope: &Scope) -> Result<Url, Diagnostic> {
    let text = scope.render(template, escape::url)?;
    require_web_url(Url::parse(text.trim()).ok(), &text)
}

fn require_web_url(url: Option<Url>, written: &str) -> Result<Url, Diagnostic> {
    url.filter(is_web).ok_or_else(|| {
        Diagnostic::new(format!("`{written}` is not a web address"))
            .help("write `site: https://…` in check.yaml, and paths in the route")
    })
}

/// Returns the host name alone. People also write a host as a URL, or with a port.
fn bare_host(written: &str) -> Option<String> {
    let without_scheme = written.trim().rsplit("://").next().unwrap_or(written);
    let url = Url::parse(&format!("http://{without_scheme}")).ok()?;
    url.host_str().map(String::from)
}

/// Matches a host against `name` (with or without `www.`) or `*.name` (with any subdomain).
fn host_matches(allowed: &str, host: &str) -> bool {
    match allowed.strip_prefix("*.") {
        Some(parent) => host == parent || host.ends_with(&format!(".{parent}")),
        None => allowed.trim_start_matches("www.") == host.trim_start_matches("www."),
    }
}

fn registered_domain(url: &Url) -> Option<&str> {
    url.domain().and_then(psl::domain_str)
}

/// Adds a final slash to a URL, unless its last segment has a dot and so names a file.
fn end_folder_with_slash(url: &mut Url) {
    let last_segment = url.path().rsplit('/').next().unwrap_or_default();
    if last_segment.contains('.') {
        return;
    }
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.pop_if_empty().push("");
    }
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
    fn only_web_urls_resolve() {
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
