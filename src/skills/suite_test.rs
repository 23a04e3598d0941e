//! The Playwright test that a skill stands for.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

const IRREVERSIBLE_TAG: &str = "irreversible";

/// A test as its runner lists it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ListedTest {
    /// Identifies the test to the runner, and holds no line number.
    pub key: String,

    pub project: String,

    /// The file's path from the project's folder.
    pub file: PathBuf,

    pub line: usize,
    pub title: String,

    /// The titles of the `describe` blocks or the classes around the test, the outermost first.
    pub groups: Vec<String>,

    pub tags: Vec<String>,
    pub browser: String,
    pub base_url: Option<String>,

    /// The keys of the tests of other projects that Playwright runs by itself with this one.
    pub setup: Vec<String>,

    /// The keys of the tests that come before this one in a serial group.
    pub earlier: Vec<String>,
}

impl ListedTest {
    /// Returns the tags as a skill has them, with no `@`.
    pub fn plain_tags(&self) -> impl Iterator<Item = &str> {
        self.tags.iter().map(|tag| tag.trim_start_matches('@'))
    }

    pub fn is_tagged_irreversible(&self) -> bool {
        self.plain_tags().any(|tag| tag == IRREVERSIBLE_TAG)
    }

    /// Returns the keys of the other tests that run whenever this one does.
    pub fn prerequisites(&self) -> impl Iterator<Item = &String> {
        self.setup.iter().chain(&self.earlier)
    }
}

/// One test of a project, with all that is needed to run it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SuiteTest {
    /// The id of the folder whose contract names the project.
    pub suite: String,

    /// The project's folder on this machine.
    pub dir: PathBuf,

    /// The project's folder, from the workspace's root.
    pub relative_dir: PathBuf,

    pub listed: ListedTest,

    /// Every test of the project, whether or not it is a skill.
    pub all_tests: Arc<Vec<ListedTest>>,

    /// Whether the test, or one that must run with it, does what cannot be taken back.
    pub is_irreversible: bool,

    /// A hash of the project's source files.
    pub sources_digest: String,
}

impl SuiteTest {
    /// Returns the tests to name to the runner: the earlier ones of a serial group, and this one.
    pub fn selection(&self) -> impl Iterator<Item = &ListedTest> {
        let is_earlier = |test: &&ListedTest| self.listed.earlier.contains(&test.key);
        let earlier = self.all_tests.iter().filter(is_earlier);
        earlier.chain([&self.listed])
    }
}
