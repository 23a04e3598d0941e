//! A real PgBouncer in session mode, with its default settings otherwise.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::assertions::eventually;
use super::database::{Database, NOBODY, PASSWORD};
use super::http::{free_port, is_listening};
use super::process::ChildGuard;

pub struct Pooler {
    pub port: u16,
    _server: ChildGuard,
    _folder: TempDir,
}

impl Pooler {
    pub fn start_in_front_of(database: &Database) -> Self {
        let port = free_port();
        let database_port = database.port;
        let settings = format!(
            "[databases]\n\
             postgres = host=127.0.0.1 port={database_port}\n\
             [pgbouncer]\n\
             listen_addr = 127.0.0.1\n\
             listen_port = {port}\n\
             unix_socket_dir =\n\
             pool_mode = session\n\
             auth_type = scram-sha-256\n\
             auth_file = users\n"
        );
        let users = format!("\"keeper\" \"{PASSWORD}\"\n");

        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("pgbouncer.ini"), settings).unwrap();
        fs::write(folder.path().join("users"), users).unwrap();

        // Debian installs PgBouncer in a folder that is not on a user's `PATH`.
        let search_path = format!("{}:/usr/sbin", std::env::var("PATH").unwrap());
        let mut command = Command::new("pgbouncer");
        command
            .arg("pgbouncer.ini")
            .env("PATH", search_path)
            .current_dir(folder.path())
            .stderr(Stdio::null());
        if rustix::process::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
            std::os::unix::fs::chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }

        let server = ChildGuard::spawn(&mut command);
        eventually("PgBouncer's start", || is_listening(port));
        Self {
            port,
            _server: server,
            _folder: folder,
        }
    }
}
