//! Cookies and each origin's storage as data, in the format of Playwright's storage state.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A shorter cookie is a setting, and hiding it would hide ordinary words.
const MIN_CREDENTIAL_LENGTH: usize = 12;

/// Chromium rounds the expiry time that it is given, so a smaller difference is not a change.
const EXPIRY_TOLERANCE_SECONDS: f64 = 1.0;

/// What a browser remembers of the sites that it has visited.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StorageState {
    pub cookies: Vec<Cookie>,

    #[serde(default)]
    pub origins: Vec<OriginStorage>,
}

impl StorageState {
    /// Applies what a run changed between `before` and `after`, and keeps what other runs have
    /// changed in the meantime.
    pub fn merge_changes(&mut self, before: &Self, after: &Self) {
        self.merge_cookies(&before.cookies, &after.cookies);
        self.merge_origins(&before.origins, &after.origins);
    }

    fn merge_cookies(&mut self, before: &[Cookie], after: &[Cookie]) {
        for old in before {
            let was_deleted = !after.iter().any(|new| new.has_same_key(old));
            if was_deleted {
                // The cookie stays if another run has given it a new value.
                self.cookies
                    .retain(|saved| !(saved.has_same_key(old) && saved.value == old.value));
            }
        }

        for new in after {
            let was_set = !before.iter().any(|old| new.is_unchanged_from(old));
            if was_set {
                self.cookies.retain(|saved| !saved.has_same_key(new));
                self.cookies.push(new.clone());
            }
        }
    }

    fn merge_origins(&mut self, before: &[OriginStorage], after: &[OriginStorage]) {
        for old in before {
            if !after.contains(old) {
                self.remove_origin(&old.origin);
            }
        }

        for new in after {
            if !before.contains(new) {
                self.remove_origin(&new.origin);
                self.origins.push(new.clone());
            }
        }
    }

    pub(super) fn remove_origin(&mut self, origin: &str) {
        self.origins.retain(|storage| storage.origin != origin);
    }
}

/// One cookie with its attributes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    pub name: String,
    pub value: String,

    /// The host. With a leading dot, the cookie also goes to its subdomains.
    pub domain: String,

    pub path: String,

    /// The expiry in seconds since 1970, or -1 for a cookie that lasts for the session.
    pub expires: f64,

    pub http_only: bool,
    pub secure: bool,

    /// One of `Strict`, `Lax` and `None`.
    #[serde(default = "default_same_site")]
    pub same_site: String,

    /// For a partitioned cookie, the top-level site under which it was set, such as
    /// `https://example.com`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partition_key: Option<String>,

    /// The other half of Chromium's partition key, stored under Playwright's name for it.
    #[serde(
        default,
        skip_serializing_if = "Option::is_none",
        rename = "_crHasCrossSiteAncestor"
    )]
    pub has_cross_site_ancestor: Option<bool>,
}

fn default_same_site() -> String {
    "Lax".into()
}

impl Cookie {
    /// Returns whether a browser would replace one of the two cookies with the other.
    pub fn has_same_key(&self, other: &Self) -> bool {
        self.name == other.name
            && self.domain == other.domain
            && self.path == other.path
            && self.partition_key == other.partition_key
            && self.has_cross_site_ancestor == other.has_cross_site_ancestor
    }

    fn is_unchanged_from(&self, old: &Self) -> bool {
        self.has_same_key(old)
            && self.value == old.value
            && (self.expires - old.expires).abs() < EXPIRY_TOLERANCE_SECONDS
    }
}

/// What one origin has stored.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OriginStorage {
    pub origin: String,
    pub local_storage: Vec<StorageItem>,

    /// Playwright has no such field, and ignores it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub session_storage: Vec<StorageItem>,

    /// The databases, as `injected/databases.js` reads and writes them.
    #[serde(default, skip_serializing_if = "Vec::is_empty", rename = "indexedDB")]
    pub databases: Vec<Value>,
}

impl OriginStorage {
    pub(super) fn empty(origin: String) -> Self {
        Self {
            origin,
            ..Self::default()
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.local_storage.is_empty()
            && self.session_storage.is_empty()
            && self.databases.is_empty()
    }
}

/// One entry in local storage or in session storage.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StorageItem {
    pub name: String,
    pub value: String,
}

/// Returns the values of those cookies that are long enough to be credentials.
pub fn credential_values(cookies: Vec<Cookie>) -> Vec<String> {
    let values = cookies.into_iter().map(|cookie| cookie.value);
    values
        .filter(|value| value.len() >= MIN_CREDENTIAL_LENGTH)
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn state_with(names_and_values: &[(&str, &str)]) -> StorageState {
        let mut cookies = Vec::new();
        for (name, value) in names_and_values {
            cookies.push(json!({
                "name": name, "value": value, "domain": "shop.test", "path": "/",
                "expires": -1, "httpOnly": true, "secure": true,
            }));
        }
        serde_json::from_value(json!({"cookies": cookies})).unwrap()
    }

    #[test]
    fn a_run_does_not_undo_what_another_renewed_meanwhile() {
        let before = state_with(&[("login", "old"), ("cart", "1"), ("offer", "x")]);
        let after = state_with(&[("login", "old"), ("cart", "2")]);
        let mut saved = state_with(&[("login", "renewed"), ("cart", "1"), ("offer", "x")]);

        saved.merge_changes(&before, &after);

        assert_eq!(saved, state_with(&[("login", "renewed"), ("cart", "2")]));
    }
}
