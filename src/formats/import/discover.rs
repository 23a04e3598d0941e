//! Finds what can be imported from a file or a folder. A file's format is told from its content.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::files::{SUPPORTED_FORMATS, read};
use super::imported::Import;
use super::origin::Origin;
use super::{agent_skill, autobrowse, devtools, prompt_task, selenium};
use crate::diagnostic::Diagnostic;
use crate::skills::SkillSources;

const MAX_FOLDER_ENTRIES: usize = 100_000;
const IGNORED_FOLDERS: [&str; 2] = [".git", "node_modules"];

/// One result for each skill, in the source's order. A skill that cannot be read stops no other.
type Imports = Vec<Result<Import, Diagnostic>>;

/// Converts every skill in `origin`. This fails if there is none.
pub fn find(origin: &Origin) -> Result<Imports, Diagnostic> {
    let path = origin.path();
    let imports = if path.is_dir() {
        find_in_folder(path)?
    } else {
        find_in_file(path)?
    };

    if imports.is_empty() {
        let message = format!("{} holds nothing that can be imported", path.display());
        return Err(Diagnostic::new(message).help(SUPPORTED_FORMATS));
    }
    Ok(imports)
}

fn find_in_folder(root: &Path) -> Result<Imports, Diagnostic> {
    let mut imports = Vec::new();
    let mut entries = WalkDir::new(root).sort_by_file_name().into_iter();

    for _ in 0..MAX_FOLDER_ENTRIES {
        let entry = match entries.next() {
            Some(Ok(entry)) => entry,
            Some(Err(_)) => continue,
            None => return Ok(imports),
        };
        let path = entry.path();

        if !entry.file_type().is_dir() {
            // Most JSON in a folder is not a recording, so an error here is not reported.
            if may_be_recording(&entry)
                && let Ok(recordings) = find_in_file(path)
            {
                imports.extend(recordings);
            }
        } else if IGNORED_FOLDERS
            .iter()
            .any(|name| entry.file_name() == *name)
        {
            entries.skip_current_dir();
        } else if SkillSources::MARKER_FILES
            .iter()
            .any(|marker| has_plain_file(path, marker))
        {
            imports.push(agent_skill::import_folder(path));
            entries.skip_current_dir();
        } else if has_plain_file(path, autobrowse::TASK_FILE)
            && let Ok(tasks) = find_in_file(&path.join(autobrowse::TASK_FILE))
        {
            imports.extend(tasks);
        }
    }

    let message = format!(
        "{} has more than {MAX_FOLDER_ENTRIES} files",
        root.display()
    );
    Err(Diagnostic::new(message).help("name a folder within it"))
}

fn may_be_recording(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.file_type().is_file() && (name.ends_with(".side") || name.ends_with(".json"))
}

/// Returns whether `folder` has a file called `name` that is not a link.
fn has_plain_file(folder: &Path, name: &str) -> bool {
    folder
        .join(name)
        .symlink_metadata()
        .is_ok_and(|metadata| metadata.is_file())
}

fn find_in_file(path: &Path) -> Result<Imports, Diagnostic> {
    let text = read(path)?;
    let text = text.trim_start_matches('\u{feff}');
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();

    if text.trim_start().starts_with('{') {
        find_in_json(path, &stem, text)
    } else {
        find_in_markdown(path, &stem, text)
    }
}

fn find_in_markdown(path: &Path, stem: &str, text: &str) -> Result<Imports, Diagnostic> {
    if autobrowse::is_task(text) {
        return Ok(vec![autobrowse::import(path, text)]);
    }
    if stem.eq_ignore_ascii_case("skill") || agent_skill::is_guide(text) {
        return Ok(vec![agent_skill::import_file(path, text)]);
    }
    Err(unknown_format(path))
}

fn find_in_json(path: &Path, stem: &str, text: &str) -> Result<Imports, Diagnostic> {
    let json: Value = serde_json::from_str(text).map_err(|error| {
        let message = format!(
            "{}:{}: this is not JSON: {error}",
            path.display(),
            error.line()
        );
        Diagnostic::new(message).help(SUPPORTED_FORMATS)
    })?;

    if devtools::is_recording(&json) {
        let import = parse(path, text).and_then(|recording| devtools::import(&recording, stem));
        return Ok(vec![import]);
    }
    if selenium::is_project(&json) {
        return match parse(path, text) {
            Ok(project) => Ok(selenium::import(&project, stem)),
            Err(error) => Ok(vec![Err(error)]),
        };
    }
    if prompt_task::is_task(&json) {
        let import = parse(path, text).and_then(|task| prompt_task::import(path, task));
        return Ok(vec![import]);
    }

    if json["cookies"].is_array() {
        let message = format!("{} is a saved session, and not a skill", path.display());
        return Err(Diagnostic::new(message).help("`skillkeeper sessions import` takes it"));
    }
    Err(unknown_format(path))
}

/// Parses a file of a known format. It starts from the text, so that an error can name its line.
fn parse<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T, Diagnostic> {
    serde_json::from_str(text).map_err(|error| {
        Diagnostic::new(format!("{}:{}: {error}", path.display(), error.line()))
            .help("save it again from the tool that made it")
    })
}

fn unknown_format(path: &Path) -> Diagnostic {
    Diagnostic::new(format!("{} is of no known format", path.display())).help(SUPPORTED_FORMATS)
}
