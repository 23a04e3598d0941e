//! A real PostgreSQL server on loopback. The library's own tests use this file too, so it needs no other.

use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::process::Command;

use tempfile::TempDir;

pub const PASSWORD: &str = "a p@ssword/for tests";
/// PostgreSQL refuses to run as root.
pub const NOBODY: u32 = 65534;

pub struct Database {
    pub port: u16,
    folder: TempDir,
}

impl Database {
    pub fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let database = Self {
            port,
            folder: tempfile::tempdir().unwrap(),
        };
        if rustix::process::geteuid().is_root() {
            std::os::unix::fs::chown(database.folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        std::fs::write(database.folder.path().join("password"), PASSWORD).unwrap();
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
        database.control(&["start", "-o", &format!("-h 127.0.0.1 -p {port} -k ''")]);
        database
    }

    /// `password` is as it stands in an address.
    pub fn address(&self, password: &str) -> String {
        format!(
            "postgres://keeper:{password}@127.0.0.1:{}/postgres",
            self.port
        )
    }

    /// As after a crash.
    pub fn restart(&self) {
        self.control(&["restart", "-m", "immediate"]);
    }

    pub fn count(&self, rows: &str) -> usize {
        self.run("psql", &["-XAtc", &format!("SELECT count(*) FROM {rows}")])
            .trim()
            .parse()
            .unwrap()
    }

    /// Of the records whose keys start so.
    pub fn records(&self, prefix: &str) -> usize {
        self.count(&format!(
            "skillkeeper.records WHERE position('{prefix}' IN key) = 1"
        ))
    }

    pub fn dump(&self) -> String {
        self.run("pg_dump", &[])
    }

    fn control(&self, words: &[&str]) {
        self.run("pg_ctl", &[words, &["--wait", "--log=log"]].concat());
    }

    fn run(&self, program: &str, words: &[&str]) -> String {
        let output = self
            .command(program)
            .args(words)
            .output()
            .expect("`make test` installs PostgreSQL");
        assert!(
            output.status.success(),
            "{program}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    fn command(&self, program: &str) -> Command {
        // Debian keeps the server's programs out of `PATH`.
        let versions = std::fs::read_dir("/usr/lib/postgresql")
            .into_iter()
            .flatten()
            .flatten();
        let folder = versions
            .map(|it| it.path().join("bin"))
            .filter(|bin| bin.join("initdb").exists())
            .max();
        let mut command = Command::new(folder.unwrap_or_default().join(program));
        command
            .current_dir(self.folder.path())
            .env("PGDATA", "data")
            .env("PGPORT", self.port.to_string());
        command.envs([
            ("PGHOST", "127.0.0.1"),
            ("PGUSER", "keeper"),
            ("PGPASSWORD", PASSWORD),
            ("PGDATABASE", "postgres"),
        ]);
        if rustix::process::geteuid().is_root() {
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
