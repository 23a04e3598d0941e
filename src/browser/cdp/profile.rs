//! The temporary folder that a browser runs in.

use std::fmt::Display;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use x509_parser::pem::Pem;

use crate::diagnostic::Diagnostic;
use crate::store::FileLock;

const FOLDER_PREFIX: &str = "skillkeeper-browser-";

/// The file that stays locked for as long as the folder is in use.
const LOCK_FILE: &str = "owner.lock";

/// The folder's mode. It is private because it holds cookies and downloads.
const OWNER_ONLY: u32 = 0o700;

/// The NSS trust flags for a certificate authority or a peer in TLS.
const TRUSTED_FOR_TLS: &str = "CP,,";

/// Has a full browser download a PDF, as the headless shell does, and not show it.
const PREFERENCES: &str = r#"{"plugins": {"always_open_pdf_externally": true}}"#;

const SNAP_ROOT: &str = "/snap";
const SNAP_PROGRAM: &str = "/snap/bin/chromium";

/// Ubuntu's `chromium-browser` is a short script that starts the snap. A larger file is not read.
const MAX_LAUNCHER_BYTES: u64 = 64 << 10;

/// A browser's folder, which is removed when this is dropped.
pub struct Profile {
    folder: TempDir,
    _lock: Option<FileLock>,
}

impl Profile {
    /// Returns the folder that holds the profiles of `program`.
    ///
    /// A snap has a `/tmp` of its own, where we could not read its downloads. Its folder under
    /// `~/snap` is shared with us.
    pub fn parent_for(program: &Path) -> PathBuf {
        match std::env::home_dir() {
            Some(home) if is_snap(program) => home.join("snap/chromium/common"),
            _ => std::env::temp_dir(),
        }
    }

    /// Creates a new, locked folder in `parent`.
    pub fn create(parent: &Path) -> io::Result<Self> {
        fs::create_dir_all(parent)?;
        let folder = tempfile::Builder::new()
            .prefix(FOLDER_PREFIX)
            .permissions(Permissions::from_mode(OWNER_ONLY))
            .tempdir_in(parent)?;

        // The lock gets its real name only once it is held, so that `remove_abandoned` never sees
        // a live folder unlocked.
        let new_lock_file = folder.path().join("new.lock");
        let lock = FileLock::try_take(&new_lock_file)?;
        fs::rename(new_lock_file, folder.path().join(LOCK_FILE))?;

        Ok(Self {
            folder,
            _lock: lock,
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Returns the folder for the browser's own data.
    pub fn data_folder(&self) -> PathBuf {
        self.path().join("data")
    }

    pub fn write_preferences(&self) -> io::Result<()> {
        let folder = self.data_folder().join("Default");
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("Preferences"), PREFERENCES)
    }

    /// Removes the profiles in `parent` that were left behind by processes that were killed.
    pub fn remove_abandoned(parent: &Path) {
        let Ok(entries) = fs::read_dir(parent) else {
            return;
        };
        for entry in entries.flatten() {
            if !entry
                .file_name()
                .to_string_lossy()
                .starts_with(FOLDER_PREFIX)
            {
                continue;
            }

            let lock_file = entry.path().join(LOCK_FILE);
            if lock_file.is_file() && matches!(FileLock::try_take(&lock_file), Ok(Some(_))) {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
    }

    /// Adds the certificates in `ca_file` to a new NSS database in this folder.
    ///
    /// Chromium on Linux trusts the database in its home folder, so the caller must make this
    /// folder the browser's `HOME`.
    pub fn trust_certificates(&self, ca_file: &Path) -> Result<(), Diagnostic> {
        let pem = fs::read(ca_file).map_err(|error| trust_error(ca_file, error))?;
        fs::create_dir_all(self.nss_database()).map_err(|error| trust_error(ca_file, error))?;
        self.run_certutil(ca_file, &["-N", "--empty-password"])?;

        for (index, certificate) in Pem::iter_from_buffer(&pem).enumerate() {
            let certificate = certificate.map_err(|error| trust_error(ca_file, error))?;
            fs::write(self.path().join("ca.der"), certificate.contents)
                .map_err(|error| trust_error(ca_file, error))?;

            let name = format!("ca-{index}");
            let arguments = ["-A", "-n", &name, "-t", TRUSTED_FOR_TLS, "-i", "ca.der"];
            self.run_certutil(ca_file, &arguments)?;
        }
        Ok(())
    }

    fn nss_database(&self) -> PathBuf {
        self.path().join(".pki/nssdb")
    }

    fn run_certutil(&self, ca_file: &Path, arguments: &[&str]) -> Result<(), Diagnostic> {
        let output = Command::new("certutil")
            .args(["-d", &format!("sql:{}", self.nss_database().display())])
            .args(arguments)
            .current_dir(self.path())
            .output()
            .map_err(|error| {
                trust_error(ca_file, format!("certutil: {error}"))
                    .help("install it: apt-get install libnss3-tools")
            })?;

        if !output.status.success() {
            let stderr = String::from_utf8_lossy(&output.stderr);
            return Err(trust_error(ca_file, stderr.trim()));
        }
        Ok(())
    }
}

fn trust_error(ca_file: &Path, error: impl Display) -> Diagnostic {
    Diagnostic::new(format!("cannot trust {}: {error}", ca_file.display()))
}

/// Returns whether `program` is a snap, a link to one, or a script that starts one.
pub fn is_snap(program: &Path) -> bool {
    if program.starts_with(SNAP_ROOT) {
        return true;
    }
    if fs::read_link(program).is_ok_and(|target| target.starts_with(SNAP_ROOT)) {
        return true;
    }

    let is_small = fs::metadata(program).is_ok_and(|file| file.len() <= MAX_LAUNCHER_BYTES);
    is_small && fs::read_to_string(program).is_ok_and(|script| script.contains(SNAP_PROGRAM))
}
