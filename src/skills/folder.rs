//! The files of a folder in memory, which can be written as a new folder all at once.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use walkdir::{DirEntry, WalkDir};

use super::files::SkillSources;
use crate::diagnostic::{Diagnostic, Source};

const MAX_FILES: usize = 1000;
const MAX_TOTAL_BYTES: u64 = 50 * 1024 * 1024;

/// The content of each file, by its path within the folder.
#[derive(Clone, Debug, Default)]
pub struct FolderContents(pub BTreeMap<String, Vec<u8>>);

impl FolderContents {
    /// Reads every regular file under `folder`, except those in `.git` and `node_modules`.
    ///
    /// Also returns the paths that were left out for not being regular files. A symbolic link is
    /// one of those, because it could lead to any file on this machine.
    pub fn read(folder: &Path) -> Result<(Self, Vec<String>), Diagnostic> {
        let cannot_read = |error: io::Error| {
            Diagnostic::new(format!("cannot read {}: {error}", folder.display()))
        };
        let entries = WalkDir::new(folder)
            .min_depth(1)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| !is_ignored(entry));

        let mut contents = Self::default();
        let mut left_out = Vec::new();
        let mut total_bytes = 0;

        for entry in entries {
            let entry = entry.map_err(|error| cannot_read(error.into()))?;
            if entry.file_type().is_dir() {
                continue;
            }

            let relative_path = entry.path().strip_prefix(folder).unwrap_or(entry.path());
            let name = relative_path.to_string_lossy().into_owned();
            if !entry.file_type().is_file() {
                left_out.push(name);
                continue;
            }

            let metadata = entry
                .metadata()
                .map_err(|error| cannot_read(error.into()))?;
            total_bytes += metadata.len();
            if total_bytes > MAX_TOTAL_BYTES || contents.0.len() == MAX_FILES {
                return Err(too_large(folder));
            }

            let content = fs::read(entry.path()).map_err(cannot_read)?;
            contents.add(&name, content);
        }
        Ok((contents, left_out))
    }

    /// Adds a file, or replaces the one that has this name.
    pub fn add(&mut self, name: &str, content: impl Into<Vec<u8>>) {
        self.0.insert(name.to_owned(), content.into());
    }

    /// Parses the files as they would be parsed once they were written as the skill `id`.
    pub fn parse_as_skill(&self, id: &str) -> Result<SkillSources, Diagnostic> {
        let guide = self.first_source(id, &["SKILL.md"])?;
        let strategy = self.first_source(id, &["strategy.md"])?;
        let contract = self.first_source(id, &["check.yaml", "check.yml"])?;
        let route = self.first_source(id, &["route.yaml", "route.yml"])?;

        Ok(SkillSources {
            guide,
            strategy,
            ..SkillSources::parse(id, contract, route)?
        })
    }

    /// Creates `folder` with all of the files, or not at all. It fails if the folder already has
    /// anything in it. No file is made executable.
    pub fn write_new(&self, folder: &Path) -> Result<(), Diagnostic> {
        let shown = folder.display();

        let has_entries = fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some());
        if has_entries {
            let error = Diagnostic::new(format!("{shown} exists, and is never written over"));
            return Err(error.help("choose another name, or move it away"));
        }

        self.write_atomically(folder)
            .map_err(|error| Diagnostic::new(format!("cannot write {shown}: {error}")))
    }

    /// Writes the files to a temporary folder beside `folder`, and then renames that.
    fn write_atomically(&self, folder: &Path) -> io::Result<()> {
        let parent = folder.parent().unwrap_or(folder);
        fs::create_dir_all(parent)?;
        let temporary = tempfile::tempdir_in(parent)?;
        let staging = temporary.path().join("new");

        for (name, content) in &self.0 {
            let path = staging.join(name);
            fs::create_dir_all(path.parent().unwrap_or(&staging))?;
            fs::write(path, content)?;
        }
        fs::rename(staging, folder)
    }

    /// Decodes the first of `names` that exists.
    fn first_source(&self, id: &str, names: &[&str]) -> Result<Option<Arc<Source>>, Diagnostic> {
        for name in names {
            if let Some(bytes) = self.0.get(*name) {
                let source = Source::decode(&format!("skills/{id}/{name}"), bytes.clone())?;
                return Ok(Some(source));
            }
        }
        Ok(None)
    }
}

fn is_ignored(entry: &DirEntry) -> bool {
    matches!(entry.file_name().to_str(), Some(".git" | "node_modules"))
}

fn too_large(folder: &Path) -> Diagnostic {
    let shown = folder.display();
    Diagnostic::new(format!(
        "{shown} is past the limit of {MAX_FILES} files and 50 MiB"
    ))
    .help("move out what the skill does not need")
}
