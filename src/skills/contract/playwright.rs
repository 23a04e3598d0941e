//! The `playwright` key of a contract. The doc comments here are the JSON Schema's text.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::diagnostic::Located;

/// Playwright tests that are run as they are. Their assertions are the contract.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlaywrightSettings {
    /// The folder in which you run Playwright Test or pytest, from the skill's folder.
    pub dir: Located<String>,

    /// One test, by its title or its function's name. Without it, each test is a skill of its own.
    pub test: Option<Located<String>>,

    /// A regular expression. Only the tests whose file, groups, title or tags match it are run.
    pub grep: Option<Located<String>>,

    /// The one project to run. With pytest, this is the browser.
    pub project: Option<Located<String>>,

    /// The configuration file, from `dir`.
    pub config: Option<String>,

    /// Further arguments for the runner, such as `--base-url=…` or `-m e2e` for pytest.
    #[serde(default)]
    pub args: Vec<String>,

    /// Further environment variables that the tests get.
    #[serde(default)]
    pub env: Vec<Located<String>>,

    /// The titles of the tests that do what cannot be taken back, besides those tagged `@irreversible`.
    #[serde(default)]
    pub irreversible: Vec<Located<String>>,
}
