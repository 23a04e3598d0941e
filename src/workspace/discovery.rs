//! Finds the skills in `skills/`, and the schedules in `schedules/`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use walkdir::{DirEntry, WalkDir};

use super::settings_file::Loaded;
use crate::diagnostic::{Diagnostic, Source};
use crate::schedules::Schedule;
use crate::skills::{Skill, SkillIndex, SkillSources};

const MAX_DEPTH: usize = 16;

/// Returns a folder and everything in it, by name, without hidden files and `node_modules`.
pub fn walk(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    let is_included = |entry: &DirEntry| {
        let name = entry.file_name().to_str();
        entry.depth() == 0
            || name.is_some_and(|name| !name.starts_with('.') && name != "node_modules")
    };

    WalkDir::new(folder)
        .follow_links(true)
        .max_depth(MAX_DEPTH)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_included)
        .flatten()
}

/// Reads the files of every skill under `root`.
pub fn find_skills(root: &Path) -> SkillIndex {
    let skills_folder = root.join("skills");
    let mut index = SkillIndex::new();

    for folder in walk(&skills_folder)
        .skip(1)
        .filter(|entry| entry.file_type().is_dir())
    {
        let markers: Vec<&str> = SkillSources::MARKER_FILES
            .into_iter()
            .filter(|name| folder.path().join(name).is_file())
            .collect();
        let id = folder
            .path()
            .strip_prefix(&skills_folder)
            .ok()
            .and_then(Path::to_str);
        let Some(id) = id else {
            continue;
        };
        if markers.is_empty() {
            continue;
        }

        let files = match enclosing_skill(&index, id) {
            None => SkillSources::read(root, id).map(Arc::new),
            // An Agent Skills folder may keep further guides among its files.
            Some(_) if markers.iter().all(|name| *name == "SKILL.md") => continue,
            Some(outer) => Err(Diagnostic::new(format!(
                "skills/{id} lies inside the skill {outer}"
            ))
            .help("move it beside that skill")),
        };
        index.insert(id.to_owned(), files);
    }
    index
}

/// Returns the id of the skill whose folder holds the folder `id`.
fn enclosing_skill<'a>(index: &SkillIndex, id: &'a str) -> Option<&'a str> {
    let mut ancestors = id.match_indices('/').map(|(position, _)| &id[..position]);
    ancestors.find(|ancestor| index.contains_key(*ancestor))
}

/// Links each skill with the routes that it uses.
pub fn link_skills(index: &SkillIndex) -> BTreeMap<String, Loaded<Arc<Skill>>> {
    let mut skills = BTreeMap::new();
    for (id, files) in index {
        let skill = match files {
            Ok(files) => Skill::link(files, index).map(Arc::new),
            Err(error) => Err(error.clone()),
        };
        skills.insert(id.clone(), skill);
    }
    skills
}

/// Reads every schedule under `root`. With none, the built-in daily schedule applies.
pub fn read_schedules(root: &Path) -> Loaded<Vec<Schedule>> {
    let mut schedules = Vec::new();
    for entry in walk(&root.join("schedules")) {
        let path = entry.path();
        if !path
            .extension()
            .is_some_and(|extension| extension == "yaml" || extension == "yml")
        {
            continue;
        }

        let relative_path = path.strip_prefix(root).unwrap_or(path).to_string_lossy();
        if let Some(source) = Source::read(root, &relative_path)? {
            schedules.push(Schedule::parse(&source)?);
        }
    }

    if schedules.is_empty() {
        schedules.push(Schedule::built_in());
    }
    Ok(schedules)
}
