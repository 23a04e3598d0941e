//! The place that skills are imported from: a local path, or a clone of a git repository.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::files::SUPPORTED_FORMATS;
use crate::diagnostic::Diagnostic;
use crate::git;
use crate::skills::slug;

const GIT_URL_PREFIXES: [&str; 6] = ["https://", "http://", "ssh://", "git://", "file://", "git@"];

/// A file or a folder on this machine to import from.
pub struct Origin {
    path: PathBuf,

    /// The temporary folder of a cloned repository, which is deleted when the origin is dropped.
    clone: Option<TempDir>,
}

impl Origin {
    /// Opens a path, or clones the repository at a git URL.
    pub async fn open(location: &str) -> Result<Self, Diagnostic> {
        if GIT_URL_PREFIXES
            .iter()
            .any(|prefix| location.starts_with(prefix))
        {
            return Self::clone_repository(location).await;
        }

        let path = Path::new(location).canonicalize().map_err(|error| {
            Diagnostic::new(format!("cannot open {location}: {error}")).help(SUPPORTED_FORMATS)
        })?;
        Ok(Self { path, clone: None })
    }

    /// Returns whether the files came from a git URL.
    pub fn is_remote(&self) -> bool {
        self.clone.is_some()
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    async fn clone_repository(url: &str) -> Result<Self, Diagnostic> {
        let clone = tempfile::tempdir().map_err(|error| clone_failed(url, error))?;

        // A skill at the top of the repository is named after this folder.
        let path = clone.path().join(repository_name(url));
        fs::create_dir(&path).map_err(|error| clone_failed(url, error))?;

        git::shallow_clone(url, &path).await.map_err(|error| {
            clone_failed(url, error)
                .help("give the address that `git clone` takes, and pick skills with --only")
        })?;
        Ok(Self {
            path,
            clone: Some(clone),
        })
    }
}

fn repository_name(url: &str) -> String {
    let url = url.trim_end_matches('/').trim_end_matches(".git");
    let name = slug(url.rsplit(['/', ':']).next().unwrap_or_default());
    if name.is_empty() {
        "skill".into()
    } else {
        name
    }
}

fn clone_failed(url: &str, reason: impl Display) -> Diagnostic {
    Diagnostic::new(format!("cannot clone {url}: {reason}"))
}
