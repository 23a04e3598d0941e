//! A folder of tests, and the command line that runs some of them with the user's own runner.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use tokio::process::Command;

use super::hook_server::HookServer;
use super::language::Language;
use super::sources::{VIRTUAL_ENVIRONMENTS, source_files};
use crate::diagnostic::Diagnostic;
use crate::process::Environment;
use crate::skills::{ListedTest, PlaywrightSettings};

/// What joins the parts of a test's key in Playwright Test.
const KEY_SEPARATOR: &str = " › ";

/// Why a project cannot be run.
#[derive(Debug, thiserror::Error)]
pub enum ProjectError {
    #[error("{0} has no playwright.config.* and no pytest tests")]
    TestsNotFound(PathBuf),

    #[error("Node is not installed")]
    NodeMissing,

    #[error("Python is not installed")]
    PythonMissing,

    #[error("@playwright/test is not installed in a node_modules in or above {0}")]
    PlaywrightMissing(PathBuf),
}

impl From<ProjectError> for Diagnostic {
    fn from(error: ProjectError) -> Self {
        let remedy = match &error {
            ProjectError::TestsNotFound(_) => "have `playwright.dir` name the folder that has them",
            ProjectError::NodeMissing => "install it, and put `node` on PATH",
            ProjectError::PythonMissing => {
                "make a .venv with pytest-playwright, or put `python3` on PATH"
            }
            ProjectError::PlaywrightMissing(_) => {
                "install the project's packages, as with `npm ci`"
            }
        };
        Self::new(error.to_string()).help(remedy)
    }
}

/// What a run of the runner is for.
#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    List,
    Check {
        tests: &'a [&'a ListedTest],
        keeps_trace: bool,
    },
    Trial {
        tests: &'a [&'a ListedTest],
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Project {
    pub dir: PathBuf,
    pub language: Language,
    pub config: Option<String>,

    /// The contract's own arguments for the runner. Ours follow them, and so override them.
    pub args: Vec<String>,

    /// The browser that pytest is asked for.
    pub browser: Option<String>,
}

impl Project {
    pub fn open(dir: &Path, settings: &PlaywrightSettings) -> Result<Self, ProjectError> {
        let config = settings.config.as_deref().map(Path::new);
        let language = if config.and_then(Language::of_file) == Some(Language::JavaScript) {
            Language::JavaScript
        } else {
            language_of(dir).ok_or_else(|| ProjectError::TestsNotFound(dir.to_owned()))?
        };

        let project = settings.project.as_ref().map(|name| name.value.clone());
        Ok(Self {
            dir: dir.to_owned(),
            language,
            config: settings.config.clone(),
            args: settings.args.clone(),
            browser: match language {
                Language::Python => project,
                Language::JavaScript => None,
            },
        })
    }

    /// Returns the command that runs the runner with our reporter.
    pub(super) fn command(
        &self,
        purpose: Purpose,
        environment: &Environment,
        hooks: &HookServer,
    ) -> Result<Command, ProjectError> {
        let mut command = match self.language {
            Language::JavaScript => self.playwright_command(purpose, environment, hooks)?,
            Language::Python => self.pytest_command(purpose, environment)?,
        };

        // What the runner saves is not scrubbed, so it must not land in the project.
        let output = hooks.folder().join("output");
        command.arg(format!("--output={}", output.display()));
        command.current_dir(&self.dir).env_clear().envs(environment);
        Ok(command)
    }

    fn playwright_command(
        &self,
        purpose: Purpose,
        environment: &Environment,
        hooks: &HookServer,
    ) -> Result<Command, ProjectError> {
        on_path("node", environment).ok_or(ProjectError::NodeMissing)?;
        let program = self
            .in_or_above("node_modules/.bin/playwright")
            .or_else(|| on_path("playwright", environment))
            .ok_or_else(|| ProjectError::PlaywrightMissing(self.dir.clone()))?;

        let mut command = Command::new(program);
        command.arg("test").args(&self.args);
        command.arg(format!("--reporter={}", hooks.reporter().display()));
        command.args(self.config.iter().map(|file| format!("--config={file}")));

        let (tests, options): (_, &[&str]) = match purpose {
            Purpose::List => {
                command.args(["--list", "--pass-with-no-tests"]);
                return Ok(command);
            }
            Purpose::Check {
                tests,
                keeps_trace: true,
            } => (tests, &["--trace=retain-on-failure"]),
            Purpose::Check { tests, .. } => (tests, &["--trace=off"]),
            Purpose::Trial { tests } => (tests, &["--trace=off", "--workers=1", "--timeout=0"]),
        };
        command.args(options);
        command.args(["--retries=0", "--repeat-each=1", "--max-failures=0"]);
        command.args(playwright_selection(tests));
        Ok(command)
    }

    fn pytest_command(
        &self,
        purpose: Purpose,
        environment: &Environment,
    ) -> Result<Command, ProjectError> {
        let python = VIRTUAL_ENVIRONMENTS
            .iter()
            .find_map(|folder| self.in_or_above(&format!("{folder}/bin/python")))
            .or_else(|| on_path("python3", environment))
            .ok_or(ProjectError::PythonMissing)?;

        let mut command = Command::new(python);
        command.args(["-m", "pytest"]).args(&self.args);
        command.args(["--quiet", "--maxfail=0", "--tb=short"]);
        command.args(["-o", "cache_dir=$SKILLKEEPER_RUN_FOLDER/cache"]);
        command.args(self.config.iter().flat_map(|file| ["-c", file]));
        command.args(self.browser.iter().map(|name| format!("--browser={name}")));

        let (tests, tracing) = match purpose {
            Purpose::List => {
                command.arg("--collect-only");
                return Ok(command);
            }
            Purpose::Check {
                tests,
                keeps_trace: true,
            } => (tests, "--tracing=retain-on-failure"),
            Purpose::Check { tests, .. } | Purpose::Trial { tests } => (tests, "--tracing=off"),
        };

        // The plugin picks the tests from these files, by `selection.json`.
        let files = tests.iter().map(|test| Path::new(".").join(&test.file));
        command.arg(tracing).args(files.unique());
        Ok(command)
    }

    fn in_or_above(&self, path: &str) -> Option<PathBuf> {
        let mut candidates = self.dir.ancestors().map(|folder| folder.join(path));
        candidates.find(|candidate| candidate.exists())
    }
}

fn on_path(program: &str, environment: &Environment) -> Option<PathBuf> {
    which::which_in(program, environment.get("PATH"), "/").ok()
}

/// Returns the arguments that make Playwright Test run these tests, and no others.
fn playwright_selection(tests: &[&ListedTest]) -> Vec<String> {
    let mut arguments = Vec::new();

    // A file is named by a pattern, which is matched against its whole path.
    let names = tests.iter().filter_map(|test| test.file.file_name());
    arguments.extend(
        names
            .unique()
            .map(|name| format!("{}$", escape(&name.to_string_lossy()))),
    );

    // Playwright matches the names along a test's path, each followed by its tags.
    let whole_title = |test: &&ListedTest| {
        let names = test
            .key
            .split(KEY_SEPARATOR)
            .filter(|name| !name.is_empty())
            .map(escape);
        names.map(|name| format!(r"{name}( @\S+)*")).join(" ")
    };
    let titles = tests.iter().map(whole_title).join("|");
    arguments.push(format!(r"--grep=/^( |@\S+ )*({titles})$/"));
    arguments
}

/// Escapes a text for a regular expression of JavaScript.
fn escape(text: &str) -> String {
    regex::escape(text).replace('\n', r"\n")
}

fn language_of(dir: &Path) -> Option<Language> {
    let files = source_files(dir);
    if files
        .iter()
        .any(|file| is_playwright_config(file) && file.parent() == Some(Path::new("")))
    {
        Some(Language::JavaScript)
    } else if files.iter().any(|file| is_pytest_file(file)) {
        Some(Language::Python)
    } else {
        dir.join("package.json")
            .exists()
            .then_some(Language::JavaScript)
    }
}

pub(super) fn is_playwright_config(file: &Path) -> bool {
    file.file_stem() == Some(OsStr::new("playwright.config"))
}

pub(super) fn is_pytest_file(file: &Path) -> bool {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    Language::of_file(file) == Some(Language::Python)
        && (stem.starts_with("test_") || stem.ends_with("_test"))
}
