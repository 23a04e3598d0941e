//! Converts cookies between their stored form and HTTP headers.

use std::sync::Arc;

use cookie_store::{CookieDomain, CookieExpiration, CookieStore, RawCookie};
use parking_lot::Mutex;
use url::Url;

use crate::browser::Cookie;
use crate::clock;

/// The cookies that responses to `request` steps have set, and that no browser has been given.
///
/// They are shared, so that they can be saved while a request is still under way.
pub type ReceivedCookies = Arc<Mutex<Vec<Cookie>>>;

/// The stored expiry time of a cookie that lasts for the session.
const SESSION_EXPIRY: f64 = -1.0;

/// Returns the `Cookie` header for a request to `url`, if any cookie applies.
pub fn cookie_header(cookies: &[Cookie], url: &Url) -> Option<String> {
    let now = clock::now().timestamp() as f64;
    let partition = top_level_site(url);

    let mut store = CookieStore::default();
    for cookie in cookies {
        let is_live = cookie.expires < 0.0 || cookie.expires > now;
        let partition_key = cookie.partition_key.as_ref();
        if is_live && partition_key.is_none_or(|key| *key == partition) {
            insert(&mut store, cookie);
        }
    }

    let pairs: Vec<String> = store
        .get_request_values(url)
        .map(|(name, value)| format!("{name}={value}"))
        .collect();
    if pairs.is_empty() {
        return None;
    }
    Some(pairs.join("; "))
}

/// Inserts a cookie as if its own domain had set it. An invalid cookie is left out.
fn insert(store: &mut CookieStore, cookie: &Cookie) {
    let mut raw = RawCookie::build((&cookie.name, &cookie.value))
        .path(&cookie.path)
        .secure(cookie.secure)
        .build();

    // A leading dot means that subdomains get the cookie too.
    if cookie.domain.starts_with('.') {
        raw.set_domain(&cookie.domain);
    }

    let host = cookie.domain.trim_start_matches('.');
    if let Ok(origin) = Url::parse(&format!("https://{host}/")) {
        let _ = store.insert_raw(&raw, &origin);
    }
}

/// Returns the cookie that a `Set-Cookie` header from `url` sets.
///
/// A cookie that the header deletes is returned with an expiry time in the past.
pub fn parse_set_cookie(header: &str, url: &Url) -> Option<Cookie> {
    let cookie = cookie_store::Cookie::parse(header.to_owned(), url).ok()?;
    if !cookie.domain.matches(url) {
        return None;
    }

    let domain = match &cookie.domain {
        CookieDomain::Suffix(domain) if url.domain().is_some() => format!(".{domain}"),
        _ => url.host_str()?.to_owned(),
    };
    let expires = match cookie.expires {
        // A negative time would be taken for the end of the session.
        CookieExpiration::AtUtc(time) => time.unix_timestamp().max(1) as f64,
        CookieExpiration::SessionEnd => SESSION_EXPIRY,
    };
    let same_site = match cookie.same_site() {
        Some(rule) => rule.to_string(),
        None => "Lax".into(),
    };
    let is_partitioned = cookie.partitioned() == Some(true);

    Some(Cookie {
        name: cookie.name().to_owned(),
        value: cookie.value().to_owned(),
        domain,
        path: String::from(&cookie.path),
        expires,
        http_only: cookie.http_only().unwrap_or(false),
        secure: cookie.secure().unwrap_or(false),
        same_site,
        partition_key: is_partitioned.then(|| top_level_site(url)),
        has_cross_site_ancestor: is_partitioned.then_some(false),
    })
}

/// Adds a cookie in place of any older version of it.
pub fn store(cookies: &mut Vec<Cookie>, new: Cookie) {
    cookies.retain(|old| !old.has_same_key(&new));
    cookies.push(new);
}

/// Returns the cookie partition of a request. A `request` step is in no frame, so that is its site.
fn top_level_site(url: &Url) -> String {
    let domain = url.domain().and_then(psl::domain_str).or(url.host_str());
    format!("{}://{}", url.scheme(), domain.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cookies_go_only_where_they_belong_and_can_be_deleted() {
        let origin = Url::parse("http://shop.test/").unwrap();
        let mut cookies = Vec::new();
        for header in [
            "a=1",
            "b=2; Domain=shop.test; Path=/",
            "c=3; Domain=other.test",
            "d=4",
            "d=; Max-Age=0",
        ] {
            if let Some(cookie) = parse_set_cookie(header, &origin) {
                store(&mut cookies, cookie);
            }
        }

        let header_for = |url: &str| cookie_header(&cookies, &Url::parse(url).unwrap());
        assert_eq!(header_for("http://api.shop.test/").as_deref(), Some("b=2"));
        assert_eq!(
            header_for("http://shop.test/").map(|header| header.len()),
            Some("a=1; b=2".len())
        );
        assert_eq!(header_for("http://other.test/"), None);
    }
}
