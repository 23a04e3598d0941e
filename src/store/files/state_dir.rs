//! The workspace's state folder, `.skillkeeper/`, which only its owner can read and git ignores.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use tempfile::NamedTempFile;

use crate::store::error::StoreError;

/// The name of the folder that holds the daemon's own backups.
pub const BACKUPS_FOLDER: &str = "backups";

/// The permissions of a folder that only its owner can use.
pub const OWNER_ONLY: u32 = 0o700;

/// The permission bits of everybody but the owner.
const GROUP_AND_OTHERS: u32 = 0o077;

/// Nothing is recorded with less than this free, so that no write to the store fails half-way.
const MIN_FREE_SPACE: ByteSize = ByteSize::mb(8);

const MAX_FILE_NAME_BYTES: usize = 150;

/// The path of a workspace's state folder, which may not exist yet.
#[derive(Clone, Debug)]
pub struct StateDir(PathBuf);

impl StateDir {
    /// Returns the state folder of the workspace whose root is `workspace`.
    pub fn of(workspace: &Path) -> Self {
        Self(workspace.join(".skillkeeper"))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Returns the path of a folder inside the state folder, and creates both if need be.
    pub fn folder(&self, name: &str) -> io::Result<PathBuf> {
        let folder = self.0.join(name);
        let with_path = |error: io::Error| {
            io::Error::new(error.kind(), format!("{}: {error}", folder.display()))
        };

        DirBuilder::new()
            .recursive(true)
            .mode(OWNER_ONLY)
            .create(&folder)
            .map_err(with_path)?;
        self.restrict_to_owner();

        let gitignore = self.0.join(".gitignore");
        if !gitignore.exists() {
            fs::write(gitignore, "*\n").map_err(with_path)?;
        }
        Ok(folder)
    }

    /// Returns the path of one run's evidence folder, which may not exist yet.
    pub fn evidence_folder(&self, run_id: &str) -> PathBuf {
        self.0.join("evidence").join(run_id)
    }

    /// Returns the folders of evidence that are on this machine.
    pub fn evidence_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.paths_in("evidence").filter(|path| path.is_dir())
    }

    /// Returns the free space on the folder's disk, if it is known.
    pub fn free_space(&self) -> Option<ByteSize> {
        let disk = rustix::fs::statvfs(&self.0).ok()?;

        // Some file systems give no figures.
        if disk.f_blocks == 0 {
            return None;
        }
        Some(ByteSize(disk.f_bavail.saturating_mul(disk.f_frsize)))
    }

    /// Fails if the folder's disk is too full to record anything safely.
    pub fn ensure_free_space(&self) -> Result<(), StoreError> {
        if let Some(free) = self.free_space()
            && free < MIN_FREE_SPACE
        {
            return Err(StoreError::Full(self.0.display().to_string()));
        }
        Ok(())
    }

    /// Returns the path of the file for the lock called `name`. It does not take the lock.
    pub fn lock_path(&self, name: &str) -> io::Result<PathBuf> {
        Ok(self.folder("locks")?.join(safe_file_name(name)))
    }

    /// Returns what is in one of the folders inside. Anything that cannot be read is left out.
    pub(super) fn paths_in(&self, name: &str) -> impl Iterator<Item = PathBuf> + use<> {
        let entries = fs::read_dir(self.0.join(name)).into_iter().flatten();
        entries.flatten().map(|entry| entry.path())
    }

    /// Takes away other users' access. A cache or an archive may have made the folder, open to all.
    fn restrict_to_owner(&self) {
        let is_open_to_others =
            fs::metadata(&self.0).is_ok_and(|metadata| metadata.mode() & GROUP_AND_OTHERS != 0);
        if is_open_to_others {
            // This fails on a volume that is not ours, which must still be usable.
            let _ = fs::set_permissions(&self.0, Permissions::from_mode(OWNER_ONLY));
        }
    }
}

/// Turns text from outside into a file name that is not hidden and cannot leave its folder.
pub fn safe_file_name(text: &str) -> String {
    let is_unsafe = |character: char| !character.is_alphanumeric() && !"-_.".contains(character);
    let mut name = text.trim_start_matches('.').replace(is_unsafe, "_");
    if name.is_empty() {
        return "file".into();
    }

    name.truncate(name.floor_char_boundary(MAX_FILE_NAME_BYTES));
    name
}

/// Replaces a file atomically with one that only its owner can read.
pub fn write_private(path: &Path, content: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(content)?;
    file.persist(path)?;
    Ok(())
}
