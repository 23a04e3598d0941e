//! `.skillkeeper/`, which its owner alone can read and which git ignores.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use bytesize::ByteSize;

use super::StoreError;

/// Nothing is recorded with less than this free, so that no write of the store's fails half-way.
const RESERVE: ByteSize = ByteSize::mb(8);
/// The folder of the daemon's own backups.
pub const BACKUPS: &str = "backups";
/// The permissions of everybody but the owner.
const OTHERS: u32 = 0o077;

#[derive(Clone, Debug)]
pub struct StateDir(PathBuf);

impl StateDir {
    pub fn of(workspace: &Path) -> Self {
        Self(workspace.join(".skillkeeper"))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// A folder inside it. Both are made on first use.
    pub fn folder(&self, name: &str) -> io::Result<PathBuf> {
        let (folder, ignore) = (self.0.join(name), self.0.join(".gitignore"));
        let named = |error: io::Error| {
            io::Error::new(error.kind(), format!("{}: {error}", folder.display()))
        };
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&folder)
            .map_err(named)?;
        // A cache or an archive may have made the folder, open to all. A volume that is not ours cannot be changed.
        if fs::metadata(&self.0).is_ok_and(|state| state.mode() & OTHERS != 0) {
            let _ = fs::set_permissions(&self.0, Permissions::from_mode(0o700));
        }
        if !ignore.exists() {
            fs::write(ignore, "*\n").map_err(named)?;
        }
        Ok(folder)
    }

    pub fn evidence_folders(&self) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(self.0.join("evidence"))
            .into_iter()
            .flatten()
            .flatten();
        entries
            .map(|entry| entry.path())
            .filter(|path| path.is_dir())
    }

    pub fn free_space(&self) -> Option<ByteSize> {
        // Some file systems give no figures.
        let disk = rustix::fs::statvfs(&self.0)
            .ok()
            .filter(|disk| disk.f_blocks > 0)?;
        Some(ByteSize(disk.f_bavail.saturating_mul(disk.f_frsize)))
    }

    pub fn check_room(&self) -> Result<(), StoreError> {
        match self.free_space() {
            Some(free) if free < RESERVE => Err(StoreError::Full(self.0.display().to_string())),
            _ => Ok(()),
        }
    }

    pub fn lock(&self, name: &str) -> io::Result<PathBuf> {
        Ok(self.folder("locks")?.join(file_name(name)))
    }
}

/// Text from outside as one harmless name in a folder.
pub fn file_name(text: &str) -> String {
    let safe = |c: char| {
        if c.is_alphanumeric() || "-_.".contains(c) {
            c
        } else {
            '_'
        }
    };
    let name: String = text.trim_start_matches('.').chars().map(safe).collect();
    if name.is_empty() {
        "file".into()
    } else {
        name[..name.floor_char_boundary(150)].to_owned()
    }
}

/// Replaces a file whole or not at all, readable by its owner alone.
pub fn write_private(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    file.write_all(content)?;
    file.persist(path)?;
    Ok(())
}
