//! The temporary folder in which an agent runs, with its copies of the skill.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;
use walkdir::{DirEntry, WalkDir};

use crate::diagnostic::Diagnostic;
use crate::skills::{GuideTexts, Skill, guide_name};

/// Where agents look for the skills of a project.
const SKILL_FOLDERS: [&str; 2] = [".agents/skills", ".claude/skills"];

/// The limits leave room for the packages that a skill's scripts need.
const MAX_FILES: usize = 20_000;
const MAX_TOTAL_BYTES: u64 = 500 * 1024 * 1024;

/// A folder that is deleted when this is dropped.
///
/// It is outside the workspace, because agents also read the folders above their own.
pub struct Scratch {
    folder: TempDir,
    name: String,
}

impl Scratch {
    /// Copies the skill's folder without its contract. `texts` replace the files of their names.
    pub fn new(skill: &Skill, texts: GuideTexts) -> Result<Self, Diagnostic> {
        let cannot_copy = |error: io::Error| {
            Diagnostic::new(format!(
                "cannot copy skills/{} for its agent: {error}",
                skill.id()
            ))
            .help("move out what the skill does not need, and check TMPDIR")
        };

        let scratch = Self {
            folder: tempfile::tempdir().map_err(cannot_copy)?,
            name: guide_name(skill.id()),
        };
        for parent in SKILL_FOLDERS {
            let copy = scratch.path().join(parent).join(&scratch.name);
            copy_folder(&skill.files.folder, &copy).map_err(cannot_copy)?;
            write_texts(texts, &copy).map_err(cannot_copy)?;
        }
        Ok(scratch)
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Returns the copy that the agent is pointed to.
    pub fn skill_folder(&self) -> PathBuf {
        self.path().join(SKILL_FOLDERS[0]).join(&self.name)
    }
}

/// Copies what a link leads to, so that nothing in the copy leads back to the original.
fn copy_folder(original: &Path, copy: &Path) -> io::Result<()> {
    fs::create_dir_all(copy)?;
    let entries = WalkDir::new(original)
        .min_depth(1)
        .follow_links(true)
        .into_iter()
        .filter_entry(|entry| !is_withheld(entry));

    let mut file_count = 0;
    let mut total_bytes = 0;
    for entry in entries {
        let entry = entry?;
        let relative_path = entry.path().strip_prefix(original).unwrap_or(entry.path());
        let destination = copy.join(relative_path);

        if entry.file_type().is_file() {
            file_count += 1;
            total_bytes += entry.metadata()?.len();
            if file_count > MAX_FILES || total_bytes > MAX_TOTAL_BYTES {
                let message = format!("it is past the limit of {MAX_FILES} files and 500 MiB");
                return Err(io::Error::other(message));
            }
            fs::copy(entry.path(), destination)?;
        } else if entry.file_type().is_dir() {
            fs::create_dir(destination)?;
        }
    }
    Ok(())
}

/// Returns whether a file could give away the contract, as an editor's backup of it would.
fn is_withheld(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let bare_name = name.trim_start_matches(['.', '#']);
    name == ".git" || bare_name.starts_with("check.yaml") || bare_name.starts_with("check.yml")
}

/// Writes the texts that differ from the copied files, which may be read-only.
fn write_texts(texts: GuideTexts, copy: &Path) -> io::Result<()> {
    let guide = texts.guide.map(|text| ("SKILL.md", text));
    let resources = texts.resources.iter();
    let resources = resources.map(|(name, text)| (name.as_str(), text.as_str()));

    for (name, text) in guide.into_iter().chain(resources) {
        let path = copy.join(name);
        if fs::read_to_string(&path).is_ok_and(|copied| copied == text) {
            continue;
        }

        let permissions = fs::metadata(&path).map(|metadata| metadata.permissions());
        if permissions.is_ok() {
            fs::remove_file(&path)?;
        }
        fs::write(&path, text)?;
        if let Ok(permissions) = permissions {
            fs::set_permissions(&path, permissions)?;
        }
    }
    Ok(())
}
