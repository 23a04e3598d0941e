//! The throwaway folder that a browser runs in.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use x509_parser::pem::Pem;

use crate::diagnostic::Diagnostic;
use crate::store::FileLock;

const PREFIX: &str = "skillkeeper-browser-";
const OWNER: &str = "owner.lock";
const SNAP_PROGRAM: &str = "/snap/bin/chromium";
/// In bytes. Ubuntu's `chromium-browser` is a short script that starts the snap.
const MAX_LAUNCHER_SIZE: u64 = 64 << 10;

pub struct Profile {
    folder: TempDir,
    _owner: Option<FileLock>,
}

impl Profile {
    /// The folder that holds the profiles of `program`.
    ///
    /// A snap has a `/tmp` of its own, where we could not read its downloads. Its folder under `~/snap` is shared.
    pub fn parent_for(program: &Path) -> PathBuf {
        match std::env::home_dir() {
            Some(home) if is_snap(program) => home.join("snap/chromium/common"),
            _ => std::env::temp_dir(),
        }
    }

    pub fn create(parent: &Path) -> io::Result<Self> {
        fs::create_dir_all(parent)?;
        // It will hold cookies and downloads.
        let private = Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new()
            .prefix(PREFIX)
            .permissions(private)
            .tempdir_in(parent)?;
        // The lock gets its name once it is held, so that a sweep never sees a live folder unlocked.
        let unnamed = folder.path().join("new.lock");
        let owner = FileLock::try_take(&unnamed)?;
        fs::rename(unnamed, folder.path().join(OWNER))?;
        Ok(Self {
            folder,
            _owner: owner,
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Removes the folders of processes that were killed.
    pub fn sweep(parent: &Path) {
        let entries = fs::read_dir(parent).into_iter().flatten().flatten();
        for folder in
            entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX))
        {
            let lock = folder.path().join(OWNER);
            if lock.is_file() && matches!(FileLock::try_take(&lock), Ok(Some(_))) {
                let _ = fs::remove_dir_all(folder.path());
            }
        }
    }

    /// Chromium on Linux trusts what is in the NSS database of its home folder, which this folder then serves as.
    pub fn trust(&self, ca_file: &Path) -> Result<(), Diagnostic> {
        let failed = |error: &dyn std::fmt::Display| {
            Diagnostic::new(format!("cannot trust {}: {error}", ca_file.display()))
        };
        let database: PathBuf = self.path().join(".pki/nssdb");
        let certutil = |words: &[&str]| {
            let mut command = Command::new("certutil");
            command
                .args(["-d", &format!("sql:{}", database.display())])
                .args(words)
                .current_dir(self.path());
            match command.output() {
                Ok(output) if output.status.success() => Ok(()),
                Ok(output) => Err(failed(&String::from_utf8_lossy(&output.stderr).trim())),
                Err(error) => Err(failed(&format!("certutil: {error}"))
                    .help("install it: apt-get install libnss3-tools")),
            }
        };
        let pem = fs::read(ca_file).map_err(|error| failed(&error))?;
        fs::create_dir_all(&database).map_err(|error| failed(&error))?;
        certutil(&["-N", "--empty-password"])?;
        for (number, certificate) in Pem::iter_from_buffer(&pem).enumerate() {
            let certificate = certificate.map_err(|error| failed(&error))?;
            fs::write(self.path().join("ca.der"), certificate.contents)
                .map_err(|error| failed(&error))?;
            certutil(&[
                "-A",
                "-n",
                &format!("ca-{number}"),
                "-t",
                "CP,,",
                "-i",
                "ca.der",
            ])?;
        }
        Ok(())
    }
}

pub fn is_snap(program: &Path) -> bool {
    if program.starts_with("/snap")
        || fs::read_link(program).is_ok_and(|target| target.starts_with("/snap"))
    {
        return true;
    }
    let may_be_a_launcher = fs::metadata(program).is_ok_and(|file| file.len() <= MAX_LAUNCHER_SIZE);
    may_be_a_launcher
        && fs::read_to_string(program).is_ok_and(|script| script.contains(SNAP_PROGRAM))
}
