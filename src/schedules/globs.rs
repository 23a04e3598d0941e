//! Skills that are chosen by globs of their ids, or by tags.

use globset::{Glob, GlobSet};
use schemars::JsonSchema;
use serde::Deserialize;

/// Globs of skill ids, such as `shop/*`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<String>")]
#[schemars(with = "Vec<String>")]
pub struct Globs(GlobSet);

impl TryFrom<Vec<String>> for Globs {
    type Error = globset::Error;

    fn try_from(texts: Vec<String>) -> Result<Self, Self::Error> {
        GlobSet::new(
            texts
                .iter()
                .map(|text| Glob::new(text))
                .collect::<Result<Vec<_>, _>>()?,
        )
        .map(Self)
    }
}

impl Globs {
    /// With no glob and no tag, every skill is covered.
    pub fn or_tags_cover(&self, tags: &[String], id: &str, own_tags: &[String]) -> bool {
        (self.0.is_empty() && tags.is_empty())
            || self.0.is_match(id)
            || tags.iter().any(|tag| own_tags.contains(tag))
    }
}
