//! The files that a guide may send its reader to: references and scripts.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use walkdir::WalkDir;

const RESOURCE_FOLDERS: [&str; 2] = ["references", "scripts"];
const MAX_RESOURCES: usize = 200;
const MAX_RESOURCE_BYTES: u64 = 1 << 20;

/// The text of each file, by its path in the skill's folder.
pub type Resources = BTreeMap<String, String>;

/// Reads the text files in `references/` and `scripts/`, and the Markdown files beside `SKILL.md`.
///
/// A symbolic link is left out, because a model may be shown these files and a link could lead to
/// any file on this machine.
pub fn read_resources(folder: &Path) -> Resources {
    let name_of = |path: &Path| Some(path.strip_prefix(folder).ok()?.to_str()?.to_owned());
    let entries = WalkDir::new(folder)
        .min_depth(1)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| name_of(entry.path()).is_some_and(|name| may_be_resource(&name)));

    let mut resources = Resources::new();
    for entry in entries.flatten() {
        if entry.file_type().is_file()
            && entry
                .metadata()
                .is_ok_and(|metadata| metadata.len() <= MAX_RESOURCE_BYTES)
            && let Some(name) = name_of(entry.path())
            && let Ok(text) = fs::read_to_string(entry.path())
        {
            resources.insert(name, text);
        }
        if resources.len() == MAX_RESOURCES {
            break;
        }
    }
    resources
}

fn may_be_resource(name: &str) -> bool {
    let is_private = |part: &str| {
        part.starts_with('.') || matches!(part, "node_modules" | "__pycache__" | "venv")
    };
    if name.split('/').any(is_private) {
        return false;
    }

    let top_level = name.split('/').next().unwrap_or_default();
    let is_further_markdown =
        name == top_level && name.ends_with(".md") && !matches!(name, "SKILL.md" | "strategy.md");
    RESOURCE_FOLDERS.contains(&top_level) || is_further_markdown
}

/// Returns whether a file, by its path in the skill's folder, is one that an agent may run.
pub fn is_script(name: &str) -> bool {
    let is_data = [".md", ".txt", ".csv", ".tsv", ".json", ".yaml", ".yml"]
        .iter()
        .any(|extension| name.ends_with(extension));
    name.starts_with("scripts/") || !is_data
}
