//! Cookies between their stored shape and HTTP's.

use cookie_store::{CookieDomain, CookieExpiration, CookieStore, RawCookie};
use url::Url;

use crate::browser::Cookie;
use crate::clock;

/// The `Cookie` header for a request.
pub fn header(cookies: &[Cookie], url: &Url) -> Option<String> {
    let now = clock::now().timestamp() as f64;
    let mut store = CookieStore::default();
    for cookie in cookies
        .iter()
        .filter(|cookie| cookie.expires < 0.0 || cookie.expires > now)
    {
        if cookie
            .partition_key
            .as_ref()
            .is_some_and(|key| *key != top_level_site(url))
        {
            continue;
        }
        let mut raw = RawCookie::build((&cookie.name, &cookie.value))
            .path(&cookie.path)
            .secure(cookie.secure)
            .build();
        if cookie.domain.starts_with('.') {
            raw.set_domain(&cookie.domain);
        }
        if let Ok(origin) = Url::parse(&format!(
            "https://{}/",
            cookie.domain.trim_start_matches('.')
        )) {
            let _ = store.insert_raw(&raw, &origin);
        }
    }
    let pairs: Vec<String> = store
        .get_request_values(url)
        .map(|(name, value)| format!("{name}={value}"))
        .collect();
    (!pairs.is_empty()).then(|| pairs.join("; "))
}

/// The cookie that a `Set-Cookie` header sets. One that it deletes comes with a time in the past.
pub fn parse(header: &str, url: &Url) -> Option<Cookie> {
    let cookie = cookie_store::Cookie::parse(header.to_owned(), url)
        .ok()
        .filter(|cookie| cookie.domain.matches(url))?;
    let is_partitioned = cookie.partitioned() == Some(true);
    Some(Cookie {
        name: cookie.name().to_owned(),
        value: cookie.value().to_owned(),
        domain: match &cookie.domain {
            CookieDomain::Suffix(domain) if url.domain().is_some() => format!(".{domain}"),
            _ => url.host_str()?.to_owned(),
        },
        path: String::from(&cookie.path),
        expires: match cookie.expires {
            CookieExpiration::AtUtc(time) => time.unix_timestamp().max(1) as f64,
            CookieExpiration::SessionEnd => -1.0,
        },
        http_only: cookie.http_only().unwrap_or(false),
        secure: cookie.secure().unwrap_or(false),
        same_site: cookie
            .same_site()
            .map_or("Lax".into(), |rule| rule.to_string()),
        partition_key: is_partitioned.then(|| top_level_site(url)),
        has_cross_site_ancestor: is_partitioned.then_some(false),
    })
}

/// A `request` step is in no frame, so its own site is the partition of its cookies.
fn top_level_site(url: &Url) -> String {
    let domain = url.domain().and_then(psl::domain_str).or(url.host_str());
    format!("{}://{}", url.scheme(), domain.unwrap_or_default())
}

pub fn store(cookies: &mut Vec<Cookie>, new: Cookie) {
    cookies.retain(|old| !old.is_same_as(&new));
    cookies.push(new);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cookies_go_only_where_they_belong_and_can_be_deleted() {
        let url = |text: &str| Url::parse(text).unwrap();
        let mut cookies = Vec::new();
        for line in [
            "a=1",
            "b=2; Domain=shop.test; Path=/",
            "c=3; Domain=other.test",
            "d=4",
            "d=; Max-Age=0",
        ] {
            parse(line, &url("http://shop.test/"))
                .into_iter()
                .for_each(|cookie| store(&mut cookies, cookie));
        }
        assert_eq!(
            header(&cookies, &url("http://api.shop.test/")).as_deref(),
            Some("b=2")
        );
        assert_eq!(
            header(&cookies, &url("http://shop.test/")).map(|all| all.len()),
            Some("a=1; b=2".len())
        );
        assert_eq!(header(&cookies, &url("http://other.test/")), None);
    }
}
