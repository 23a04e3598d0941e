//! Lets a URL hold a skill's id with its slashes, although the router matches one segment.

use axum::http::Uri;
use percent_encoding::percent_decode_str;

use crate::workspace::Workspace;

/// The paths that a skill's id follows.
const PREFIXES: [&str; 2] = ["/skills/", "/api/v1/skills/"];

/// Returns the URI with the slashes in its skill's id escaped, or `None` if it names no skill.
///
/// For example, `/skills/shop/cart/badge.svg` becomes `/skills/shop%2Fcart/badge.svg`.
pub fn encode_skill_id(uri: &Uri, workspace: &Workspace) -> Option<Uri> {
    let path = uri.path();
    let prefix = PREFIXES
        .into_iter()
        .find(|prefix| path.starts_with(prefix))?;
    let (id, rest) = split_after_skill_id(&path[prefix.len()..], workspace)?;

    let encoded_id = id.replace('/', "%2F");
    let encoded_uri = match uri.query() {
        Some(query) => format!("{prefix}{encoded_id}{rest}?{query}"),
        None => format!("{prefix}{encoded_id}{rest}"),
    };
    encoded_uri.parse().ok()
}

/// Splits a path into the skill's id that it starts with, and the rest.
///
/// No skill's folder lies inside another's, so at most one id fits.
fn split_after_skill_id<'a>(path: &'a str, workspace: &Workspace) -> Option<(&'a str, &'a str)> {
    let slashes = path.match_indices('/').map(|(index, _)| index);
    for segment_end in slashes.chain([path.len()]) {
        let (id, rest) = path.split_at(segment_end);
        let decoded_id = percent_decode_str(id).decode_utf8_lossy();
        if workspace.skills.contains_key(&*decoded_id) {
            return Some((id, rest));
        }
    }
    None
}
