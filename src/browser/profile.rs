//! The throwaway folder that a browser runs in.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use x509_parser::pem::Pem;

use crate::diagnostic::Diagnostic;
use crate::store::FileLock;

const PREFIX: &str = "skillkeeper-browser-";
const OWNER: &str = "owner.lock";

pub struct Profile {
    folder: TempDir,
    _owner: Option<FileLock>,
}

impl Profile {
    pub fn create() -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir()?;
        // The lock gets its name once it is held, so that a sweep never sees a live folder unlocked.
        let unnamed = folder.path().join("new.lock");
        let owner = FileLock::try_take(&unnamed)?;
        fs::rename(unnamed, folder.path().join(OWNER))?;
        Ok(Self { folder, _owner: owner })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Removes the folders of processes that were killed.
    pub fn sweep() {
        let entries = fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten();
        for folder in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX)) {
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
            command.args(["-d", &format!("sql:{}", database.display())]).args(words).current_dir(self.path());
            match command.output() {
                Ok(output) if output.status.success() => Ok(()),
                Ok(output) => Err(failed(&String::from_utf8_lossy(&output.stderr).trim())),
                Err(error) => {
                    Err(failed(&format!("certutil: {error}"))
                        .help("install it: apt-get install libnss3-tools"))
                }
            }
        };
        let pem = fs::read(ca_file).map_err(|error| failed(&error))?;
        fs::create_dir_all(&database).map_err(|error| failed(&error))?;
        certutil(&["-N", "--empty-password"])?;
        for (number, certificate) in Pem::iter_from_buffer(&pem).enumerate() {
            let certificate = certificate.map_err(|error| failed(&error))?;
            fs::write(self.path().join("ca.der"), certificate.contents).map_err(|error| failed(&error))?;
            certutil(&["-A", "-n", &format!("ca-{number}"), "-t", "CP,,", "-i", "ca.der"])?;
        }
        Ok(())
    }
}
