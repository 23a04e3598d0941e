//! The tools for a doer that follows a guide: `read_file` and `report_stale`.

use super::error::{Refusal, ToolResult};
use super::session::BrowserSession;
use super::truncate::truncate;

/// About as much as a whole `SKILL.md` may have.
const MAX_FILE_CHARS: usize = 20_000;

/// The `read_file` tool: returns one of the skill's references or scripts.
pub(super) fn read_file(session: &BrowserSession, path: &str) -> ToolResult {
    let resources = session.assignment.texts.resources;
    let text = resources
        .get(path.trim_start_matches("./"))
        .ok_or(Refusal::UnlistedFile)?;
    Ok(truncate(text, MAX_FILE_CHARS))
}

/// The `report_stale` tool: notes a control that the guide names, and the doer could not find.
pub(super) fn report_stale(session: &mut BrowserSession, name: &str) -> ToolResult {
    let name = name.trim();
    if name.is_empty() || !session.assignment.texts.names(name) {
        return Err(Refusal::NotInGuide.into());
    }
    session.missed_names.insert(name.to_owned());
    Ok(String::new())
}

/// Returns the addresses and controls that the guide names, and that are gone.
///
/// The model's word is not enough: a control counts only if no page of the attempt has shown it.
pub(super) fn dead_names(session: &BrowserSession) -> Vec<String> {
    let texts = session.assignment.texts;
    let mut dead = texts.dead_addresses(&session.execution.visits());
    for name in &session.missed_names {
        if !name.contains('/') && !session.view.has_shown(name) {
            dead.push(name.clone());
        }
    }
    dead
}
