//! Selects skills by globs of their ids, or by their tags.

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

    fn try_from(patterns: Vec<String>) -> Result<Self, Self::Error> {
        let mut globs = Vec::new();
        for pattern in &patterns {
            globs.push(Glob::new(pattern)?);
        }
        Ok(Self(GlobSet::new(globs)?))
    }
}

impl Globs {
    /// Returns whether a skill's id matches one of the globs, or the skill has one of
    /// `wanted_tags`. With no globs and no wanted tags, every skill is selected.
    pub fn selects(&self, wanted_tags: &[String], skill_id: &str, skill_tags: &[String]) -> bool {
        if self.0.is_empty() && wanted_tags.is_empty() {
            return true;
        }
        self.0.is_match(skill_id) || wanted_tags.iter().any(|tag| skill_tags.contains(tag))
    }
}
