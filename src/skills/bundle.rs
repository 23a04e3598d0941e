//! The files of a folder, held in memory, to be written as a new folder or not at all.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use walkdir::WalkDir;

use super::Files;
use crate::diagnostic::{Diagnostic, Source};

const MOST_FILES: usize = 1000;
const MOST_BYTES: u64 = 50 << 20;

/// By their paths within the folder.
#[derive(Clone, Debug, Default)]
pub struct Bundle(pub BTreeMap<String, Vec<u8>>);

impl Bundle {
    /// It also gives the paths that it left out. A link is one, as it could lead to any file on this machine.
    pub fn read(folder: &Path) -> Result<(Self, Vec<String>), Diagnostic> {
        let failed = |error: std::io::Error| {
            Diagnostic::new(format!("cannot read {}: {error}", folder.display()))
        };
        let (mut bundle, mut left_out, mut bytes) = (Self::default(), Vec::new(), 0);
        let is_wanted = |entry: &walkdir::DirEntry| {
            !matches!(entry.file_name().to_str(), Some(".git" | "node_modules"))
        };
        for entry in WalkDir::new(folder)
            .min_depth(1)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_wanted)
        {
            let entry = entry.map_err(|error| failed(error.into()))?;
            let name = entry
                .path()
                .strip_prefix(folder)
                .unwrap_or(entry.path())
                .to_string_lossy()
                .into_owned();
            if !entry.file_type().is_file() {
                left_out.extend((!entry.file_type().is_dir()).then_some(name));
                continue;
            }
            bytes += entry
                .metadata()
                .map_err(|error| failed(error.into()))?
                .len();
            if bytes > MOST_BYTES || bundle.0.len() == MOST_FILES {
                let error = format!(
                    "{} is past the limit of {MOST_FILES} files and 50 MiB",
                    folder.display()
                );
                return Err(Diagnostic::new(error).help("move out what the skill does not need"));
            }
            bundle.add(&name, fs::read(entry.path()).map_err(failed)?);
        }
        Ok((bundle, left_out))
    }

    pub fn add(&mut self, name: &str, content: impl Into<Vec<u8>>) {
        self.0.insert(name.to_owned(), content.into());
    }

    /// Parsed as the skill `id` would be, once it is written.
    pub fn as_skill(&self, id: &str) -> Result<Files, Diagnostic> {
        let source = |names: &[&str]| -> Result<Option<Arc<Source>>, Diagnostic> {
            let found = names.iter().find_map(|name| self.0.get_key_value(*name));
            found
                .map(|(name, bytes)| Source::decode(&format!("skills/{id}/{name}"), bytes.clone()))
                .transpose()
        };
        Ok(Files {
            guide: source(&["SKILL.md"])?,
            strategy: source(&["strategy.md"])?,
            ..Files::parse(
                id,
                source(&["check.yaml", "check.yml"])?,
                source(&["route.yaml", "route.yml"])?,
            )?
        })
    }

    /// No file is made executable.
    pub fn write_new(&self, folder: &Path) -> Result<(), Diagnostic> {
        if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
            let error = Diagnostic::new(format!(
                "{} exists, and is never written over",
                folder.display()
            ));
            return Err(error.help("choose another name, or move it away"));
        }
        let write = || {
            let parent = folder.parent().unwrap_or(folder);
            fs::create_dir_all(parent)?;
            let scratch = tempfile::tempdir_in(parent)?;
            let whole = scratch.path().join("new");
            for (name, content) in &self.0 {
                let path = whole.join(name);
                fs::create_dir_all(path.parent().unwrap_or(&whole))?;
                fs::write(path, content)?;
            }
            fs::rename(whole, folder)
        };
        write()
            .map_err(|error| Diagnostic::new(format!("cannot write {}: {error}", folder.display())))
    }
}
