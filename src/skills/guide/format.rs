//! The rules and limits of the Agent Skills format.

use itertools::Itertools;

const MAX_LINES: usize = 500;

/// This is about 5,000 tokens.
const MAX_BYTES: usize = 20_000;

const MAX_NAME_CHARS: usize = 64;
pub(super) const MAX_DESCRIPTION_CHARS: usize = 1024;
pub(super) const MAX_COMPATIBILITY_CHARS: usize = 500;

/// Returns what follows the front matter, or the whole guide if it has none.
pub fn guide_body(guide: &str) -> &str {
    let Some(after_opening) = guide.trim_start_matches('\u{feff}').strip_prefix("---") else {
        return guide;
    };
    let Some((_front_matter, after_closing)) = after_opening.split_once("\n---") else {
        return guide;
    };

    match after_closing.split_once('\n') {
        Some((_rest_of_line, body)) => body,
        None => "",
    }
}

/// Returns whether the guide is longer than the format recommends.
pub fn is_guide_too_long(guide: &str) -> bool {
    guide.len() > MAX_BYTES || guide.lines().count() > MAX_LINES
}

/// Returns the `name` for a skill's guide. This is the last part of its id, reduced to what the
/// format allows: up to 64 of a-z, 0-9 and single hyphens.
pub fn guide_name(skill_id: &str) -> String {
    let folder = skill_id.rsplit('/').next().unwrap_or_default();
    let mut name = folder
        .split(|character: char| !character.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .join("-")
        .to_ascii_lowercase();

    if name.is_empty() {
        return "skill".to_owned();
    }
    name.truncate(MAX_NAME_CHARS);
    name.trim_end_matches('-').to_owned()
}
