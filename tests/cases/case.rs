//! The format of one entry in a table.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::support::Page;

/// A site, a skill called `job`, a command to run, and what must come of it.
///
/// Every key is optional. A "pattern" is a regular expression in which `.` also matches a newline.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    /// The site's pages, by `/path` or `METHOD /path`.
    pub pages: BTreeMap<String, Page>,

    /// The skill's steps.
    pub route: String,

    /// The skill's `check.yaml`, without `site`.
    pub check: String,

    /// Further files in the workspace, by name.
    pub files: BTreeMap<String, String>,

    /// The model's script, in which `SITE` and `OTHER_HOST` stand for the site's two URLs.
    pub model: Option<Value>,

    /// The rest of `healing/policy.yaml`, beside that model.
    pub policy: String,

    /// The command under test. The default is `check job`, or `heal job --apply` with `later`.
    pub command: Option<CommandLine>,

    /// Commands that run before the one under test. Their results are ignored.
    #[serde(rename = "before")]
    pub setup_commands: Vec<CommandLine>,

    /// What each command finds on its standard input.
    #[serde(rename = "types")]
    pub stdin: String,

    /// The pages that change after a first check has passed.
    #[serde(rename = "later")]
    pub changed_pages: Option<BTreeMap<String, Page>>,

    /// Skips that first check, so that a repair has no baseline.
    pub no_baseline: bool,

    /// Fields of the JSON output, or JSON pointers into it, with their expected values.
    ///
    /// Unless `cause` is among them, a run must also pass, and a repair must succeed exactly if
    /// the entry expects a file to change.
    #[serde(rename = "gives")]
    pub expected_fields: Map<String, Value>,

    #[serde(rename = "exits")]
    pub expected_exit_code: Option<i32>,

    /// Texts that the output's `message` or `reason` must contain.
    #[serde(rename = "says")]
    pub expected_in_message: Vec<String>,

    /// Patterns that the JSON output must match.
    #[serde(rename = "shows")]
    pub expected_in_output: Vec<String>,

    /// The steps after the repair. Without this key they must stay as they were.
    #[serde(rename = "becomes")]
    pub expected_route: Option<String>,

    /// The content of other files afterwards, by name.
    #[serde(rename = "files_become")]
    pub expected_files: BTreeMap<String, String>,

    /// Patterns that at least one request to the site must match.
    #[serde(rename = "requests")]
    pub requested: Vec<String>,

    /// Patterns that exactly one request to the site must match.
    #[serde(rename = "once")]
    pub requested_once: Vec<String>,

    /// Patterns that no request to the site may match.
    #[serde(rename = "never")]
    pub never_requested: Vec<String>,

    /// Texts that no file under `.skillkeeper/` may contain.
    #[serde(rename = "unstored")]
    pub never_stored: Vec<String>,

    /// Patterns that the path of at least one file under `.skillkeeper/` must match.
    #[serde(rename = "keeps")]
    pub stored_files: Vec<String>,

    /// Patterns that at least one request to the model must match.
    #[serde(rename = "heard")]
    pub sent_to_model: Vec<String>,

    /// Patterns that no request to the model may match.
    #[serde(rename = "unheard")]
    pub never_sent_to_model: Vec<String>,
}

impl Case {
    /// Returns the arguments of the command under test.
    pub fn arguments(&self) -> Vec<&str> {
        match &self.command {
            Some(command) => command.arguments(),
            None if self.changed_pages.is_some() => vec!["heal", "job", "--apply"],
            None => vec!["check", "job"],
        }
    }

    pub fn expects_repair(&self) -> bool {
        self.expected_route.is_some() || !self.expected_files.is_empty()
    }
}

/// The program's arguments: one string that is split at spaces, or a list.
#[derive(Clone, Deserialize)]
#[serde(untagged)]
pub enum CommandLine {
    Line(String),
    List(Vec<String>),
}

impl CommandLine {
    pub fn arguments(&self) -> Vec<&str> {
        match self {
            Self::Line(line) => line.split(' ').collect(),
            Self::List(arguments) => arguments.iter().map(String::as_str).collect(),
        }
    }
}
