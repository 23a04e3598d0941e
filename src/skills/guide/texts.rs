//! What an agent loads of a skill, and the addresses and controls that it names.

use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;

use super::format::guide_body;
use super::resources::Resources;
use crate::locator::similarity::mentions;

/// Captures the path of a URL, or a path that stands by itself. `{{ name }}` may have spaces.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let start = r#"https?://[^\s/"'`<>]+|\$\{?SKILLKEEPER_SITE\}?"?|^|[\s(\["'`]"#;
    let path = r"(?:/(?:[\w.~%:@$-]|\{\{[^}]*\}\}|\{\w+\}|<[\w-]+>)+)+";
    Regex::new(&format!("(?m)(?:{start})({path})")).expect("a fixed pattern")
});

/// Matches a segment that stands for any value, as `{id}`, `<id>`, `:id`, `$id` and `ID` do.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[{<$]|^:|^[A-Z_]{2,}$").expect("a fixed pattern"));

/// `SKILL.md` and the files beside it, as they are on disk or as a repair would have them.
#[derive(Clone, Copy)]
pub struct GuideTexts<'a> {
    pub guide: Option<&'a str>,
    pub resources: &'a Resources,
}

/// A request to the site, as far as it tells whether an address still exists.
pub struct Visit {
    pub path: String,

    /// Whether the answer was 404 or 410.
    pub is_gone: bool,
}

impl<'a> GuideTexts<'a> {
    /// Returns whether one of the texts has these words.
    pub fn names(self, words: &str) -> bool {
        self.texts().any(|text| mentions(text, words))
    }

    /// Returns whether one of the texts has these words in quotes or in bold, as a control's name.
    pub fn quotes(self, words: &str) -> bool {
        let marks = [("\"", "\""), ("`", "`"), ("*", "*"), ("“", "”"), ("'", "'")];
        let mut quoted = marks
            .iter()
            .map(|(open, close)| format!("{open}{words}{close}"));
        quoted.any(|quoted| self.texts().any(|text| text.contains(&quoted)))
    }

    /// Returns the paths that the texts name, and that were gone at each visit.
    ///
    /// One visit that worked shows that the others only asked for a record which does not exist.
    pub fn dead_addresses(self, visits: &[Visit]) -> Vec<String> {
        let alive = self.live_addresses(visits);
        let mut dead = self.addresses_visited(visits.iter().filter(|visit| visit.is_gone));
        dead.retain(|address| !alive.contains(address));
        dead
    }

    /// Returns the paths that the texts name, and that have answered.
    pub fn live_addresses(self, visits: &[Visit]) -> Vec<String> {
        self.addresses_visited(visits.iter().filter(|visit| !visit.is_gone))
    }

    fn addresses_visited<'v>(self, visits: impl Iterator<Item = &'v Visit> + Clone) -> Vec<String> {
        let named: IndexSet<&str> = self.texts().flat_map(paths_in).collect();
        named
            .into_iter()
            .filter(|address| {
                visits
                    .clone()
                    .any(|visit| is_instance_of(&visit.path, address))
            })
            .map(String::from)
            .collect()
    }

    fn texts(self) -> impl Iterator<Item = &'a str> {
        let resources = self.resources.values().map(String::as_str);
        self.guide.map(guide_body).into_iter().chain(resources)
    }
}

/// Returns the paths in a text, without their hosts and queries.
pub fn paths_in(text: &str) -> impl Iterator<Item = &str> {
    ADDRESS
        .captures_iter(text)
        .filter_map(|captures| captures.get(1))
        .map(|path| path.as_str().trim_end_matches(['.', ':']))
}

fn is_instance_of(path: &str, address: &str) -> bool {
    let actual: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
    let named: Vec<&str> = address.split('/').filter(|part| !part.is_empty()).collect();
    if actual.len() != named.len() || named.iter().all(|part| PLACEHOLDER.is_match(part)) {
        return false;
    }
    let mut pairs = actual.iter().zip(&named);
    pairs.all(|(actual, named)| actual == named || PLACEHOLDER.is_match(named))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dead(guide: &str, visits: &[(&str, u16)]) -> Vec<String> {
        let visits: Vec<Visit> = visits
            .iter()
            .map(|&(path, status)| Visit {
                path: path.to_owned(),
                is_gone: status == 404,
            })
            .collect();
        let texts = GuideTexts {
            guide: Some(guide),
            resources: &Resources::new(),
        };
        texts.dead_addresses(&visits)
    }

    #[test]
    fn an_address_is_found_however_it_is_written() {
        for (guide, path, address) in [
            ("Open https://a.test/old?q=X.", "/old", "/old"),
            (
                "Call `GET /api/items/{id}`",
                "/api/items/7",
                "/api/items/{id}",
            ),
            (
                "Go to /items/NUMBER/stock.",
                "/items/7/stock/",
                "/items/NUMBER/stock",
            ),
            ("[it](/p/{{ part }})", "/p/anvil", "/p/{{ part }}"),
            ("curl \"$SKILLKEEPER_SITE/v1/list\"", "/v1/list", "/v1/list"),
        ] {
            assert_eq!(dead(guide, &[(path, 404)]), [address], "{guide}");
        }
    }

    #[test]
    fn other_failures_say_nothing_against_the_guide() {
        let none: [&str; 0] = [];
        assert_eq!(
            dead("Open /items/ID", &[("/items/1", 404), ("/items/2", 200)]),
            none
        );
        assert_eq!(
            dead("Open /v2/items", &[("/items", 404), ("/v2/items", 200)]),
            none
        );
        assert_eq!(dead("See references/items", &[("/items", 404)]), none);
        assert_eq!(dead("Open /NAME", &[("/favicon.ico", 404)]), none);
    }
}
