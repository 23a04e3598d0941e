//! The files of a project, and a copy of them in which a repair is proven.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use regex::Regex;
use sha2::{Digest, Sha256};
use tempfile::TempDir;
use walkdir::{DirEntry, WalkDir};

use super::language::Language;
use crate::outcome::FileChange;
use crate::process::Environment;

/// The folders that may hold a project's Python.
pub(super) const VIRTUAL_ENVIRONMENTS: [&str; 2] = [".venv", "venv"];

/// Folders that tools fill. Hidden folders are left out too.
const GENERATED_FOLDERS: [&str; 8] = [
    "__pycache__",
    "allure-results",
    "blob-report",
    "coverage",
    "node_modules",
    "playwright-report",
    "target",
    "test-results",
];

/// The files that say which tests there are, besides the source.
const CONFIG_FILES: [&str; 5] = [
    "package.json",
    "pyproject.toml",
    "pytest.ini",
    "setup.cfg",
    "tox.ini",
];

/// Returns a project's own files, as paths from `dir`. Hidden and generated ones are left out.
pub fn project_files(dir: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(dir).sort_by_file_name().into_iter();
    entries
        .filter_entry(|entry| entry.depth() == 0 || is_own(entry))
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .filter_map(|entry| Some(entry.path().strip_prefix(dir).ok()?.to_owned()))
        .collect()
}

fn is_own(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    !name.starts_with('.')
        && !GENERATED_FOLDERS.contains(&&*name)
        && !VIRTUAL_ENVIRONMENTS.contains(&&*name)
}

/// Returns a project's source files and the files that configure them, as paths from `dir`.
pub fn source_files(dir: &Path) -> Vec<PathBuf> {
    let mut files = project_files(dir);
    files.retain(|file| {
        Language::of_file(file).is_some() || CONFIG_FILES.iter().any(|name| file.ends_with(name))
    });
    files
}

/// Returns a number that changes whenever a source file is saved. It reads no file.
pub fn fingerprint(dir: &Path) -> u64 {
    let mut hasher = DefaultHasher::new();
    for file in source_files(dir) {
        if let Ok(metadata) = dir.join(&file).metadata() {
            (file, metadata.len(), metadata.modified().ok()).hash(&mut hasher);
        }
    }
    hasher.finish()
}

/// Returns whether any source file has been saved since `time`.
pub fn was_edited_since(dir: &Path, time: SystemTime) -> bool {
    source_files(dir).iter().any(|file| {
        let modified = dir
            .join(file)
            .metadata()
            .and_then(|metadata| metadata.modified());
        modified.is_ok_and(|modified| modified > time)
    })
}

/// Returns the names of the environment variables that the source files read.
pub fn variables_read_in(dir: &Path) -> BTreeSet<String> {
    let lookup =
        r#"(?:process\.env(?:\.|\[)|environ\[|environ\.get\(|getenv\()["']?([A-Z_][A-Z0-9_]*)"#;
    let lookup = Regex::new(lookup).expect("a fixed pattern");

    let mut names = BTreeSet::new();
    for file in source_files(dir) {
        let text = fs::read_to_string(dir.join(file)).unwrap_or_default();
        names.extend(
            lookup
                .captures_iter(&text)
                .map(|groups| groups[1].to_owned()),
        );
    }
    names
}

/// Returns a hash of the content of the source files.
pub(super) fn digest(dir: &Path) -> String {
    let mut hasher = Sha256::new();
    for file in source_files(dir) {
        hasher.update(Sha256::digest(fs::read(dir.join(file)).unwrap_or_default()));
    }
    hex::encode(hasher.finalize())
}

/// Returns whether a source file in a skill's folder mentions Playwright.
pub fn uses_playwright(folder: &Path) -> bool {
    source_files(folder).iter().any(|file| {
        fs::read_to_string(folder.join(file)).is_ok_and(|text| text.contains("playwright"))
    })
}

/// A temporary copy of a project with some files changed. It is removed when this is dropped.
///
/// Only source files are copied, because Node follows a link to the original's own imports. All
/// else, and all around the project, is a link, so that relative paths and packages are still found.
pub struct ProjectCopy {
    pub dir: PathBuf,
    root: TempDir,
}

impl ProjectCopy {
    /// Copies the project in `dir`. `relative_dir` is the path that the changes have for it.
    pub fn new(dir: &Path, relative_dir: &Path, changes: &[FileChange]) -> io::Result<Self> {
        let root = tempfile::Builder::new()
            .prefix("skillkeeper-proof-")
            .tempdir()?;
        let in_copy = |path: &Path| root.path().join(path.strip_prefix("/").unwrap_or(path));

        let repository = dir
            .ancestors()
            .position(|folder| folder.join(".git").exists());
        let packages = dir
            .ancestors()
            .collect::<Vec<_>>()
            .iter()
            .rposition(|folder| has_packages(folder));
        let levels = repository.max(packages).unwrap_or(1);

        fs::create_dir_all(in_copy(dir))?;
        for folder in dir.ancestors().skip(1).take(levels) {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                if !dir.starts_with(entry.path()) && !root.path().starts_with(entry.path()) {
                    symlink(entry.path(), in_copy(&entry.path()))?;
                }
            }
        }

        let copy = in_copy(dir).canonicalize()?;
        copy_sources(dir, &copy)?;
        for change in changes {
            let file = Path::new(&change.path).strip_prefix(relative_dir);
            let path = copy.join(file.map_err(io::Error::other)?);

            // Writing through a link would change the user's own file.
            if path.canonicalize()? != path {
                return Err(io::Error::other(format!("{} is a link", change.path)));
            }
            fs::write(path, &change.after)?;
        }
        Ok(Self { dir: copy, root })
    }

    /// Tells the hooks where the copy is, so that a `webServer` is started from the original.
    pub fn add_variables(&self, environment: &mut Environment) -> io::Result<()> {
        let root = self.root.path().canonicalize()?;
        environment.insert("SKILLKEEPER_COPY_ROOT".to_owned(), root.into());
        Ok(())
    }
}

/// Lets a copy of a project use the packages that are installed in or above `dir`.
pub fn link_packages(dir: &Path, copy: &Path) -> io::Result<()> {
    for name in VIRTUAL_ENVIRONMENTS.iter().chain(&["node_modules"]) {
        let mut candidates = dir.ancestors().map(|folder| folder.join(name));
        if let Some(packages) = candidates.find(|candidate| candidate.exists()) {
            symlink(packages, copy.join(name))?;
        }
    }
    Ok(())
}

fn has_packages(folder: &Path) -> bool {
    let mut names = VIRTUAL_ENVIRONMENTS.iter().chain(&["node_modules"]);
    names.any(|name| folder.join(name).exists())
}

fn copy_sources(dir: &Path, copy: &Path) -> io::Result<()> {
    let mut entries = WalkDir::new(dir).min_depth(1).into_iter();
    while let Some(entry) = entries.next() {
        let entry = entry?;
        let path = copy.join(entry.path().strip_prefix(dir).map_err(io::Error::other)?);

        if entry.file_type().is_dir() && is_own(&entry) {
            fs::create_dir(path)?;
        } else if entry.file_type().is_file() && Language::of_file(entry.path()).is_some() {
            fs::copy(entry.path(), path)?;
        } else {
            symlink(entry.path(), path)?;
            if entry.file_type().is_dir() {
                entries.skip_current_dir();
            }
        }
    }
    Ok(())
}
