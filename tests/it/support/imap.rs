//! A real IMAP server, Dovecot, on loopback.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::Signal;
use tempfile::{NamedTempFile, TempDir};

use super::assertions::eventually;
use super::certificates::write_certificates;
use super::http::{free_port, is_listening};
use super::process::ChildGuard;

pub const PASSWORD: &str = "plover-31-heath";

pub struct ImapServer {
    pub plain_port: u16,
    pub tls_port: u16,
    server: ChildGuard,
    folder: TempDir,
}

impl ImapServer {
    pub fn start(has_tls: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        write_certificates(folder.path());
        for name in ["", "mail", "mail/new", "mail/cur", "mail/tmp"] {
            let path = folder.path().join(name);
            fs::create_dir_all(&path).unwrap();
            fs::set_permissions(path, Permissions::from_mode(0o777)).unwrap();
        }

        let (plain_port, tls_port) = (free_port(), free_port());
        let configuration = include_str!("dovecot.conf")
            .replace("HAS_TLS", if has_tls { "yes" } else { "no" })
            .replace("OWNER", &owner("-un"))
            .replace("GROUP", &owner("-gn"))
            .replace("PASSWORD", PASSWORD)
            .replace("PLAIN_PORT", &plain_port.to_string())
            .replace("TLS_PORT", &tls_port.to_string())
            .replace("FOLDER", folder.path().to_str().unwrap());
        let file = folder.path().join("dovecot.conf");
        fs::write(&file, configuration).unwrap();

        let program = which::which("dovecot").unwrap_or("/usr/sbin/dovecot".into());
        let server = ChildGuard::spawn(Command::new(program).args(["-F", "-c"]).arg(file));
        eventually("the IMAP server's start", || is_listening(plain_port));
        Self {
            plain_port,
            tls_port,
            server,
            folder,
        }
    }

    pub fn ca_file(&self) -> PathBuf {
        self.folder.path().join("ca.pem")
    }

    pub fn maildir(&self) -> PathBuf {
        self.folder.path().join("mail")
    }
}

impl Drop for ImapServer {
    /// Lets the server end its own processes.
    fn drop(&mut self) {
        self.server.signal(Signal::TERM);
        self.server.wait();
    }
}

pub fn deliver(maildir: &Path, to: &str, subject: &str, html: &str) {
    let file = NamedTempFile::with_prefix_in("message", maildir.join("tmp")).unwrap();
    let message = format!("To: {to}\nSubject: {subject}\nContent-Type: text/html\n\n{html}\n");
    fs::write(&file, message).unwrap();
    fs::set_permissions(&file, Permissions::from_mode(0o666)).unwrap();

    let delivered = maildir.join("new").join(file.path().file_name().unwrap());
    file.persist(delivered).unwrap();
}

/// Returns the name of the user or the group that the server runs as. Dovecot refuses to be root.
fn owner(flag: &str) -> String {
    let id = |user: Option<&str>| {
        let output = Command::new("id").arg(flag).args(user).output().unwrap();
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    };
    match id(None) {
        name if name == "root" => id(Some("nobody")),
        name => name,
    }
}
