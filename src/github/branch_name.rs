//! Names the branch that holds a change to a skill.

use super::settings::GitHubSettings;
use crate::outcome::Aim;

const DEFAULT_PREFIX: &str = "skillkeeper/";

/// The two names that a skill's branch may have.
pub(super) struct BranchNames {
    pub usual: String,

    /// The same name without slashes. Git cannot have both the branches `a` and `a/b`, so this name
    /// is used when another branch is in the way.
    pub flat: String,
}

impl BranchNames {
    pub fn new(settings: &GitHubSettings, skill: &str, aim: Aim) -> Self {
        let usual = prefix_for(settings, aim) + &escape_for_branch(skill);
        let flat = usual.replace('/', "--");
        Self { usual, flat }
    }
}

/// Improvements have their own prefix, so that one never replaces a repair of the same skill.
fn prefix_for(settings: &GitHubSettings, aim: Aim) -> String {
    let prefix = settings.branch_prefix.as_deref().unwrap_or(DEFAULT_PREFIX);
    if aim == Aim::Repair {
        return prefix.to_owned();
    }

    let stem = prefix.trim_end_matches(['/', '-']);
    let improvement_prefix = format!("{stem}-improve/");
    // The stem may be empty, and a branch's name cannot start with a dash.
    improvement_prefix.trim_start_matches('-').to_owned()
}

/// Replaces each character that is unsafe in a branch's name with its code point, as in `-2e-`.
fn escape_for_branch(skill: &str) -> String {
    let mut escaped = String::new();
    for character in skill.chars() {
        if character.is_ascii_alphanumeric() || "/_-".contains(character) {
            escaped.push(character);
        } else {
            escaped += &format!("-{:x}-", u32::from(character));
        }
    }
    escaped
}
