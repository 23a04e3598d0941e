use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::database::{self, Database};
use super::{Page, Running, Site};

pub struct Workspace {
    pub root: PathBuf,
    pub env: BTreeMap<String, String>,
    /// The program's working and temporary folder.
    pub scratch: TempDir,
}

#[derive(Debug)]
pub struct CommandOutput {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl CommandOutput {
    pub fn lines(&self) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {self:?}")))
            .collect()
    }

    /// Its one line.
    #[track_caller]
    pub fn json(&self) -> Value {
        let [line] = &self.lines()[..] else {
            panic!("not one line: {self:?}")
        };
        line.clone()
    }
}

impl Workspace {
    pub fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().join("workspace");
        fs::create_dir(&root).unwrap();
        let env = [
            ("TMPDIR", scratch.path().to_str().unwrap()),
            ("TZ", "UTC"),
            ("GIT_CONFIG_GLOBAL", "/dev/null"),
            ("MODEL_KEY", super::model::KEY),
        ];
        Self {
            root,
            env: env
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .into(),
            scratch,
        }
    }

    /// With one skill, `job`, and no wait before a second attempt.
    pub fn with_skill(site: &Site, contract: &str, steps: &str) -> Self {
        let mut workspace = Self::new();
        workspace.env.insert("SITE".into(), site.url.clone());
        workspace.add_skill("job", contract, steps);
        workspace.configure("");
        workspace
    }

    /// With one skill, `job`, whose site is down. It needs no browser, and passes on any answer of 200.
    pub fn failing() -> (Site, Self) {
        let site = Site::new(Page::front(503, "Away"));
        let workspace = Self::with_skill(
            &site,
            "expect: [{output: n}]",
            "- {request: /, read: {n: ''}}\n",
        );
        (site, workspace)
    }

    /// Writes `skillkeeper.yaml` with these settings, and no wait before a second attempt.
    pub fn configure(&self, settings: &str) {
        self.write(
            "skillkeeper.yaml",
            &format!("{settings}\nconfirm_after: 0s\n"),
        );
    }

    /// The owner's token for the API.
    pub fn token(&self) -> String {
        self.run_text(&["token"]).stdout.trim().to_owned()
    }

    /// Puts the record in a database, with these further settings.
    pub fn share(&mut self, database: &Database, settings: &str) {
        self.env
            .insert("DATABASE_PASSWORD".into(), database::PASSWORD.into());
        let address = database.address("{{ secret.DATABASE_PASSWORD }}");
        self.write(
            "skillkeeper.yaml",
            &format!("store: {address}\nconfirm_after: 0s\nrecheck_after: 1h\n{settings}"),
        );
    }

    /// Another machine, with the same settings and variables and no other file.
    pub fn twin(&self) -> Self {
        let mut twin = Self::new();
        twin.env = self.env.clone().into_iter().chain(twin.env).collect();
        twin.write("skillkeeper.yaml", &self.read("skillkeeper.yaml"));
        twin
    }

    pub fn add_skill(&self, id: &str, contract: &str, steps: &str) {
        self.write(
            &format!("skills/{id}/check.yaml"),
            &format!("site: \"{{{{ env.SITE }}}}\"\n{contract}"),
        );
        if !steps.is_empty() {
            self.write(
                &format!("skills/{id}/route.yaml"),
                &format!("steps:\n{steps}"),
            );
        }
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// What each command finds on its standard input.
    pub fn set_stdin(&self, text: &str) {
        fs::write(self.scratch.path().join("typed"), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    pub fn command(&self, words: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_skillkeeper"));
        command
            .arg("-C")
            .arg(&self.root)
            .args(words)
            .envs(&self.env)
            .current_dir(self.scratch.path())
            .stdin(
                fs::File::open(self.scratch.path().join("typed"))
                    .map_or(Stdio::null(), Stdio::from),
            );
        command
    }

    /// As a person would, with no `--json`.
    pub fn run_text(&self, words: &[&str]) -> CommandOutput {
        let output = self.command(words).output().unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
        CommandOutput {
            code: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    pub fn run_json(&self, words: &[&str]) -> CommandOutput {
        self.run_text(&[words, &["--json"]].concat())
    }

    /// `serve --once --all`, and its exit code.
    pub fn round(&self) -> i32 {
        self.run_json(&["serve", "--once", "--all"]).code
    }

    /// A daemon, and its port.
    pub fn serve(&self) -> (Running, u16) {
        let port = super::free_port();
        (
            self.start(&["serve", "--listen", &format!("127.0.0.1:{port}")]),
            port,
        )
    }

    /// A `serve` that does no checks itself, and its port.
    pub fn lead(&self) -> (Running, u16) {
        let port = super::free_port();
        (
            self.start(&[
                "serve",
                "--no-worker",
                "--listen",
                &format!("127.0.0.1:{port}"),
            ]),
            port,
        )
    }

    /// Makes it a checkout that follows a new bare repository, and gives that.
    pub fn publish(&self) -> PathBuf {
        let script = "init --bare -b main ../remote.git; init -b main; add .; commit -m Start; remote add origin ../remote.git; push -u origin main";
        script
            .split("; ")
            .for_each(|words| drop(self.git(&self.root, &words.split(' ').collect::<Vec<_>>())));
        self.scratch.path().join("remote.git")
    }

    /// Its log is in the scratch folder, for a look while a test hangs.
    pub fn start(&self, words: &[&str]) -> Running {
        let log = fs::File::options()
            .create(true)
            .append(true)
            .open(self.scratch.path().join("log"))
            .unwrap();
        Running::start(self.command(words).stdout(Stdio::null()).stderr(log))
    }

    pub fn git(&self, folder: &Path, words: &[&str]) -> String {
        let identity = ["-c", "user.name=Ada", "-c", "user.email=ada@shop.test"];
        let output = Command::new("git")
            .args(identity)
            .args(words)
            .envs(&self.env)
            .current_dir(folder)
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "git {words:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// The files under `.skillkeeper/` that hold this text.
    pub fn state_files_with(&self, text: &str) -> Vec<PathBuf> {
        let files = walkdir::WalkDir::new(self.root.join(".skillkeeper"))
            .into_iter()
            .flatten()
            .map(walkdir::DirEntry::into_path);
        files
            .filter(|path| {
                path.is_file() && String::from_utf8_lossy(&fs::read(path).unwrap()).contains(text)
            })
            .collect()
    }
}
