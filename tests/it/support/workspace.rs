//! A temporary workspace, and the ways to run the program in it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::assertions::assert_contains;
use super::database::{self, Database};
use super::http::free_port;
use super::model;
use super::process::ChildGuard;
use super::site::Site;

/// The contract of a skill that needs no browser, and passes whenever `/` answers 200.
pub const REQUEST_CONTRACT: &str = "expect: [{output: n}]";

/// The steps of that skill.
pub const REQUEST_STEPS: &str = "- {request: /, read: {n: ''}}\n";

/// Splits a command line at its spaces.
pub fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

/// What a finished command printed, and its exit code.
#[derive(Debug)]
pub struct CommandOutput {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl CommandOutput {
    /// Parses each line of standard output as JSON.
    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {self:?}")))
            .collect()
    }

    /// Parses standard output, which must be exactly one line of JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        let [line] = &self.json_lines()[..] else {
            panic!("not one line: {self:?}")
        };
        line.clone()
    }

    /// Asserts that the command exited with `code`, and that standard error contains `message`.
    #[track_caller]
    pub fn assert_fails_with(&self, code: i32, message: &str) {
        assert_eq!(self.code, code, "{self:?}");
        assert_contains(&self.stderr, message);
    }
}

pub struct Workspace {
    pub root: PathBuf,

    /// The variables that each command gets, beside those of the test itself.
    pub env: BTreeMap<String, String>,

    /// The program's working folder and temporary folder. It contains `root`.
    pub scratch: TempDir,
}

/// Creating a workspace.
impl Workspace {
    /// Creates a workspace with no files.
    pub fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().join("workspace");
        fs::create_dir(&root).unwrap();

        let env = [
            ("TMPDIR", scratch.path().to_str().unwrap()),
            ("TZ", "UTC"),
            ("GIT_CONFIG_GLOBAL", "/dev/null"),
            ("MODEL_KEY", model::KEY),
        ];
        let env = env
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .into();
        Self { root, env, scratch }
    }

    /// Creates a workspace with one skill, `job`, and no wait before a failure is confirmed.
    pub fn with_skill(site: &Site, contract: &str, steps: &str) -> Self {
        let mut workspace = Self::new();
        workspace.set_env("SITE", &site.url);
        workspace.add_skill("job", contract, steps);
        workspace.configure("");
        workspace
    }

    /// Creates a workspace whose skill `job` needs no browser, and passes whenever `/` answers 200.
    pub fn with_request_skill(site: &Site) -> Self {
        Self::with_skill(site, REQUEST_CONTRACT, REQUEST_STEPS)
    }

    /// Creates a workspace as [`Self::with_request_skill`] does, and a site for it that is down.
    pub fn with_site_down() -> (Site, Self) {
        let site = Site::with_home(503, "Away");
        let workspace = Self::with_request_skill(&site);
        (site, workspace)
    }

    /// Creates a workspace with the same settings and variables, and no other file.
    pub fn another_machine(&self) -> Self {
        let mut machine = Self::new();
        for (name, value) in &self.env {
            machine.env.entry(name.clone()).or_insert(value.clone());
        }
        machine.write("skillkeeper.yaml", &self.read("skillkeeper.yaml"));
        machine
    }
}

/// Its files and variables.
impl Workspace {
    pub fn set_env(&mut self, name: &str, value: &str) {
        self.env.insert(name.to_owned(), value.to_owned());
    }

    /// Sets what each later command finds on its standard input.
    pub fn set_stdin(&self, text: &str) {
        fs::write(self.scratch_path("stdin"), text).unwrap();
    }

    pub fn scratch_path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn write_channels(&self, text: &str) {
        self.write("alerts/channels.yaml", text);
    }

    pub fn write_policy(&self, text: &str) {
        self.write("healing/policy.yaml", text);
    }

    /// Schedules every skill for 29 February, so that no slot comes during the test.
    pub fn schedule_rarely(&self) {
        self.write("schedules/rare.yaml", "cron: 0 0 29 2 *");
    }

    /// Writes `skillkeeper.yaml` with these settings, and no wait before a failure is confirmed.
    pub fn configure(&self, settings: &str) {
        self.write(
            "skillkeeper.yaml",
            &format!("{settings}\nconfirm_after: 0s\n"),
        );
    }

    /// Writes `skillkeeper.yaml` with a database as the store, and these further settings.
    pub fn use_database(&mut self, database: &Database, settings: &str) {
        self.set_env("DATABASE_PASSWORD", database::PASSWORD);
        let url = database.address("{{ secret.DATABASE_PASSWORD }}");
        self.write(
            "skillkeeper.yaml",
            &format!("store: {url}\nconfirm_after: 0s\nrecheck_after: 1h\n{settings}"),
        );
    }

    /// Writes a skill for the site in the variable `SITE`. With empty `steps` it gets no route.
    pub fn add_skill(&self, id: &str, contract: &str, steps: &str) {
        let site = r#"site: "{{ env.SITE }}""#;
        self.write(
            &format!("skills/{id}/check.yaml"),
            &format!("{site}\n{contract}"),
        );
        if !steps.is_empty() {
            self.write(
                &format!("skills/{id}/route.yaml"),
                &format!("steps:\n{steps}"),
            );
        }
    }

    /// Returns the files under `.skillkeeper/` that contain this text.
    pub fn state_files_with(&self, text: &str) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for entry in WalkDir::new(self.root.join(".skillkeeper"))
            .into_iter()
            .flatten()
        {
            let path = entry.into_path();
            if path.is_file() && String::from_utf8_lossy(&fs::read(&path).unwrap()).contains(text) {
                files.push(path);
            }
        }
        files
    }

    /// Counts the messages that the program wrote as files for lack of a channel.
    pub fn count_mail_files(&self) -> usize {
        fs::read_dir(self.root.join(".skillkeeper/mail"))
            .unwrap()
            .count()
    }
}

/// Running the program.
impl Workspace {
    pub fn command(&self, arguments: &[&str]) -> Command {
        let stdin = match File::open(self.scratch_path("stdin")) {
            Ok(file) => Stdio::from(file),
            Err(_) => Stdio::null(),
        };

        let mut command = Command::new(env!("CARGO_BIN_EXE_skillkeeper"));
        command
            .arg("-C")
            .arg(&self.root)
            .args(arguments)
            .envs(&self.env)
            .current_dir(self.scratch.path())
            .stdin(stdin);
        command
    }

    /// Runs a command to its end, as a person would.
    pub fn run_text(&self, arguments: &[&str]) -> CommandOutput {
        let output = self.command(arguments).output().unwrap();
        CommandOutput {
            code: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Runs a command to its end, with `--json`.
    pub fn run_json(&self, arguments: &[&str]) -> CommandOutput {
        self.run_text(&[arguments, &["--json"]].concat())
    }

    /// Runs `check --json`.
    pub fn check(&self) -> CommandOutput {
        self.run_json(&["check"])
    }

    /// Runs `status --json`.
    pub fn status(&self) -> CommandOutput {
        self.run_json(&["status"])
    }

    /// Runs `history --json`.
    pub fn history(&self) -> CommandOutput {
        self.run_json(&["history"])
    }

    /// Runs `restore - --json` with this backup on standard input.
    pub fn restore(&self, backup: &str) -> CommandOutput {
        self.set_stdin(backup);
        self.run_json(&["restore", "-"])
    }

    /// Runs `serve --once --all`, which checks every skill, repairs and sends messages.
    ///
    /// Returns the exit code.
    pub fn serve_once(&self) -> i32 {
        self.run_json(&["serve", "--once", "--all"]).code
    }

    /// Returns the owner's token for the API.
    pub fn api_token(&self) -> String {
        self.run_text(&["token"]).stdout.trim().to_owned()
    }

    /// Starts a command in the background. Its standard error goes to `log` in the scratch folder,
    /// which is the place to look while a test hangs.
    pub fn start(&self, arguments: &[&str]) -> ChildGuard {
        let log = File::options()
            .create(true)
            .append(true)
            .open(self.scratch_path("log"))
            .unwrap();
        ChildGuard::spawn(self.command(arguments).stdout(Stdio::null()).stderr(log))
    }

    /// Starts `serve`, and returns the process and its port.
    pub fn start_daemon(&self) -> (ChildGuard, u16) {
        self.start_on_free_port(&["serve"])
    }

    /// Starts a `serve` that runs no checks itself, and returns the process and its port.
    pub fn start_daemon_without_worker(&self) -> (ChildGuard, u16) {
        self.start_on_free_port(&["serve", "--no-worker"])
    }

    /// Starts a command with `--listen`, and returns the process and its port.
    pub fn start_on_free_port(&self, arguments: &[&str]) -> (ChildGuard, u16) {
        let port = free_port();
        let listen = format!("127.0.0.1:{port}");
        let process = self.start(&[arguments, &["--listen", &listen]].concat());
        (process, port)
    }
}

/// Running git.
impl Workspace {
    /// Returns the path of the bare repository that [`Self::push_to_new_remote`] creates.
    pub fn remote(&self) -> PathBuf {
        self.scratch_path("remote.git")
    }

    /// Commits the workspace's files, and makes it a checkout that follows a new bare repository.
    pub fn push_to_new_remote(&self) {
        self.git(&["init", "--bare", "-b", "main", "../remote.git"]);
        self.git(&["init", "-b", "main"]);
        self.git(&["add", "."]);
        self.git(&["commit", "-m", "Start"]);
        self.git(&["remote", "add", "origin", "../remote.git"]);
        self.git(&["push", "-u", "origin", "main"]);
    }

    /// Runs git in the workspace, and returns its trimmed output. It must succeed.
    pub fn git(&self, arguments: &[&str]) -> String {
        self.git_in(&self.root, arguments)
    }

    /// Runs git as [`Self::git`] does, in another folder.
    pub fn git_in(&self, folder: &Path, arguments: &[&str]) -> String {
        let output = Command::new("git")
            .args(["-c", "user.name=Ada", "-c", "user.email=ada@shop.test"])
            .args(arguments)
            .envs(&self.env)
            .current_dir(folder)
            .output()
            .unwrap();

        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "git {arguments:?}: {stderr}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }
}
