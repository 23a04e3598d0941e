//! A real PostgreSQL server on loopback.
//!
//! The library's unit tests include this file too, so it must not import its siblings.

use std::fs;
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::geteuid;
use tempfile::TempDir;

pub const PASSWORD: &str = "a p@ssword/for tests";

/// The user and group that run the servers when the tests run as root, which PostgreSQL refuses.
pub const NOBODY: u32 = 65534;

pub struct Database {
    pub port: u16,
    folder: TempDir,
}

impl Database {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        drop(listener);

        let folder = tempfile::tempdir().unwrap();
        if geteuid().is_root() {
            std::os::unix::fs::chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        fs::write(folder.path().join("password"), PASSWORD).unwrap();

        let database = Self { port, folder };
        database.run(
            "initdb",
            &[
                "--no-sync",
                "-U",
                "keeper",
                "--pwfile=password",
                "--auth=scram-sha-256",
            ],
        );
        database.pg_ctl(&["start", "-o", &format!("-h 127.0.0.1 -p {port} -k ''")]);
        database
    }

    /// Returns the server's URL, with `password` in it exactly as given.
    pub fn address(&self, password: &str) -> String {
        let port = self.port;
        format!("postgres://keeper:{password}@127.0.0.1:{port}/postgres")
    }

    /// Restarts the server without a clean shutdown, as after a crash.
    pub fn restart(&self) {
        self.pg_ctl(&["restart", "-m", "immediate"]);
    }

    /// Counts the store's records whose keys start with `prefix`.
    pub fn count_records(&self, prefix: &str) -> usize {
        self.count_rows(&format!(
            "skillkeeper.records WHERE position('{prefix}' IN key) = 1"
        ))
    }

    pub fn count_queued_jobs(&self) -> usize {
        self.count_rows("skillkeeper_queue.jobs")
    }

    pub fn dump(&self) -> String {
        self.run("pg_dump", &[])
    }

    fn count_rows(&self, from_clause: &str) -> usize {
        let query = format!("SELECT count(*) FROM {from_clause}");
        self.run("psql", &["-XAtc", &query]).trim().parse().unwrap()
    }

    fn pg_ctl(&self, arguments: &[&str]) {
        self.run("pg_ctl", &[arguments, &["--wait", "--log=log"]].concat());
    }

    fn run(&self, program: &str, arguments: &[&str]) -> String {
        let output = self
            .command(program)
            .args(arguments)
            .output()
            .expect("`make test` installs PostgreSQL");

        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{program}: {stderr}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(debian_programs().unwrap_or_default().join(program));
        command
            .current_dir(self.folder.path())
            .env("PGDATA", "data")
            .env("PGHOST", "127.0.0.1")
            .env("PGPORT", self.port.to_string())
            .env("PGUSER", "keeper")
            .env("PGPASSWORD", PASSWORD)
            .env("PGDATABASE", "postgres");
        if geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let _ = self
            .command("pg_ctl")
            .args(["stop", "-m", "immediate"])
            .output();
    }
}

/// Returns the folder of the newest server's programs on Debian, which keeps them out of `PATH`.
fn debian_programs() -> Option<PathBuf> {
    let versions = Path::new("/usr/lib/postgresql").read_dir().ok()?;
    versions
        .flatten()
        .map(|version| version.path().join("bin"))
        .filter(|programs| programs.join("initdb").exists())
        .max()
}
