//! A real PgBouncer in session mode, with its default settings otherwise.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::database::{Database, NOBODY, PASSWORD};
use super::{Running, eventually, free_port};

pub struct Pooler {
    pub port: u16,
    _server: Running,
    _folder: TempDir,
}

impl Pooler {
    pub fn before(database: &Database) -> Self {
        let port = free_port();
        let folder = tempfile::tempdir().unwrap();
        let settings = format!(
            "[databases]\npostgres = host=127.0.0.1 port={}\n\
             [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
             pool_mode = session\nauth_type = scram-sha-256\nauth_file = users\n",
            database.port
        );
        std::fs::write(folder.path().join("pgbouncer.ini"), settings).unwrap();
        std::fs::write(
            folder.path().join("users"),
            format!("\"keeper\" \"{PASSWORD}\"\n"),
        )
        .unwrap();

        let mut command = Command::new("pgbouncer");
        // Debian has it in a folder that is not on a user's `PATH`.
        command.env(
            "PATH",
            format!("{}:/usr/sbin", std::env::var("PATH").unwrap()),
        );
        command
            .arg("pgbouncer.ini")
            .current_dir(folder.path())
            .stderr(Stdio::null());
        if rustix::process::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
            std::os::unix::fs::chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let server = Running::start(&mut command);
        eventually("PgBouncer's start", || {
            std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        Self {
            port,
            _server: server,
            _folder: folder,
        }
    }
}
