//! Finds the skills in `skills/`, and the schedules in `schedules/`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use walkdir::{DirEntry, WalkDir};

use super::load::Loaded;
use crate::diagnostic::{Diagnostic, Source};
use crate::schedules::Schedule;
use crate::skills::{Files, Skill, SkillIndex};

pub fn walk(top: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    let is_ours = |entry: &DirEntry| {
        entry.depth() == 0
            || entry
                .file_name()
                .to_str()
                .is_some_and(|name| !name.starts_with('.') && name != "node_modules")
    };
    WalkDir::new(top)
        .follow_links(true)
        .max_depth(16)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_ours)
        .flatten()
}

pub fn shelf(root: &Path) -> SkillIndex {
    let (top, mut shelf) = (root.join("skills"), SkillIndex::new());
    for folder in walk(&top)
        .skip(1)
        .filter(|entry| entry.file_type().is_dir())
    {
        let has = |names: &[&str]| names.iter().any(|name| folder.path().join(name).is_file());
        let Some(id) = folder
            .path()
            .strip_prefix(&top)
            .ok()
            .and_then(Path::to_str)
            .filter(|_| has(&Files::MARKERS))
        else {
            continue;
        };
        let files = match id
            .match_indices('/')
            .map(|(at, _)| &id[..at])
            .find(|outer| shelf.contains_key(*outer))
        {
            None => Files::read(root, id).map(Arc::new),
            // An Agent Skills folder may keep further guides among its files.
            Some(_) if !has(&Files::MARKERS[..4]) => continue,
            Some(outer) => Err(Diagnostic::new(format!(
                "skills/{id} lies inside the skill {outer}"
            ))
            .help("move it beside that skill")),
        };
        shelf.insert(id.to_owned(), files);
    }
    shelf
}

pub fn schedules(root: &Path) -> Loaded<Vec<Schedule>> {
    let mut schedules = Vec::new();
    for entry in walk(&root.join("schedules")).filter(|entry| {
        entry
            .path()
            .extension()
            .is_some_and(|end| end == "yaml" || end == "yml")
    }) {
        let path = entry
            .path()
            .strip_prefix(root)
            .unwrap_or(entry.path())
            .to_string_lossy();
        schedules.extend(
            Source::read(root, &path)?
                .as_ref()
                .map(Schedule::parse)
                .transpose()?,
        );
    }
    Ok(if schedules.is_empty() {
        vec![Schedule::built_in()]
    } else {
        schedules
    })
}

pub fn linked(shelf: &SkillIndex) -> BTreeMap<String, Loaded<Arc<Skill>>> {
    let link = |files: &Loaded<Arc<Files>>| {
        Skill::link(files.as_ref().map_err(Clone::clone)?, shelf).map(Arc::new)
    };
    shelf
        .iter()
        .map(|(id, files)| (id.clone(), link(files)))
        .collect()
}
