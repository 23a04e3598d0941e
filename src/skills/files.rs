//! The files in one skill's folder, each parsed by itself.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::agent::OwnAgent;
use super::contract::{Contract, Mode};
use super::guide::{GuideTexts, Resources, read_resources};
use super::route::Route;
use super::suite_test::SuiteTest;
use crate::diagnostic::{Diagnostic, Source};
use crate::outcome::FileChange;

/// Every skill folder of a workspace by its id: the parsed files, or why they do not parse.
pub type SkillIndex = BTreeMap<String, Result<Arc<SkillSources>, Diagnostic>>;

/// One skill's files. They have not been checked against each other or against other skills.
#[derive(Clone, Debug)]
pub struct SkillSources {
    /// The folder's path under `skills/`.
    pub id: String,

    /// The folder on disk. This is empty for files that were not read from one.
    pub folder: PathBuf,

    /// The parsed `check.yaml`, or an empty contract if there is none.
    pub contract: Arc<Contract>,

    /// The text of `check.yaml`.
    pub contract_source: Option<Arc<Source>>,

    /// The parsed `route.yaml`.
    pub route: Option<Arc<Route>>,

    /// The text of `SKILL.md`.
    pub guide: Option<Arc<Source>>,

    /// The text of `strategy.md`.
    pub strategy: Option<Arc<Source>>,

    /// The references and scripts that go with `SKILL.md`.
    pub resources: Arc<Resources>,

    /// The user's own agent, if the contract or the policy names one for this skill.
    pub agent: Option<Arc<OwnAgent>>,

    /// The test that the skill stands for, if its contract names Playwright tests.
    pub test: Option<Arc<SuiteTest>>,

    /// The changes with which a trial runs the skill's test or script, in a copy of its files.
    pub code_changes: Vec<FileChange>,
}

impl SkillSources {
    /// A folder that has any of these files is a skill.
    pub const MARKER_FILES: [&str; 5] = [
        "check.yaml",
        "check.yml",
        "route.yaml",
        "route.yml",
        "SKILL.md",
    ];

    /// Reads the skill `id` of the workspace at `root`.
    pub fn read(root: &Path, id: &str) -> Result<Self, Diagnostic> {
        let contract = Source::read_yaml(root, &format!("skills/{id}/check"))?;
        let route = Source::read_yaml(root, &format!("skills/{id}/route"))?;
        let guide = Source::read(root, &format!("skills/{id}/SKILL.md"))?;
        let strategy = Source::read(root, &format!("skills/{id}/strategy.md"))?;

        let mut files = Self {
            folder: root.join("skills").join(id),
            guide,
            strategy,
            ..Self::parse(id, contract, route)?
        };
        if files.guide.is_some() {
            files.resources = Arc::new(read_resources(&files.folder));
        }
        if let Some(settings) = &files.contract.agent {
            files.agent = OwnAgent::new(settings, &files.folder).map(Arc::new);
        }
        Ok(files)
    }

    /// Parses a contract and a route that are in memory. The result has no folder and no guide.
    pub fn parse(
        id: &str,
        contract_source: Option<Arc<Source>>,
        route_source: Option<Arc<Source>>,
    ) -> Result<Self, Diagnostic> {
        let contract = match &contract_source {
            Some(source) => Contract::parse(source)?,
            None => Contract::default(),
        };
        let route = match route_source {
            Some(source) => Some(Arc::new(Route::parse(source)?)),
            None => None,
        };

        Ok(Self {
            id: id.to_owned(),
            folder: PathBuf::new(),
            contract: Arc::new(contract),
            contract_source,
            route,
            guide: None,
            strategy: None,
            resources: Arc::default(),
            agent: None,
            test: None,
            code_changes: Vec::new(),
        })
    }

    /// Returns what an agent loads of the skill.
    pub fn guide_texts(&self) -> GuideTexts<'_> {
        GuideTexts {
            guide: self.guide.as_ref().map(|guide| guide.text.as_str()),
            resources: &self.resources,
        }
    }

    /// Returns the path of a file in the skill's folder, from the workspace's root.
    pub fn path_of(&self, name: &str) -> String {
        let folder = self.test.as_ref().map_or(&self.id, |test| &test.suite);
        format!("skills/{folder}/{name}")
    }

    /// Returns the files of the skill `id`, which is one of the tests that this contract names.
    pub fn for_test(&self, id: &str, test: SuiteTest) -> Self {
        let mut contract = Contract::clone(&self.contract);
        contract
            .tags
            .extend(test.listed.plain_tags().map(String::from));
        if contract.goal.is_empty() || id != self.id {
            contract.goal.clone_from(&test.listed.title);
        }

        Self {
            id: id.to_owned(),
            contract: Arc::new(contract),
            test: Some(Arc::new(test)),
            ..self.clone()
        }
    }

    /// Returns the path on disk of a file that the skill names. The file must be inside the skill's
    /// folder, even after symbolic links are followed.
    pub fn resolve_file(&self, name: &str) -> Result<PathBuf, Diagnostic> {
        let folder = self.folder.canonicalize().unwrap_or_default();
        if let Ok(path) = folder.join(name).canonicalize()
            && path.starts_with(&folder)
            && path.is_file()
        {
            return Ok(path);
        }

        let error = Diagnostic::new(format!("`{name}` is not a file in the skill's folder"));
        Err(error.help(format!(
            "put the file in skills/{}/ and give its name",
            self.id
        )))
    }

    /// Returns the mode that the contract names, or else the one that the files imply.
    pub(super) fn mode(&self) -> Mode {
        if let Some(mode) = &self.contract.mode {
            mode.value
        } else if self.contract.playwright.is_some() {
            Mode::Playwright
        } else if !self.contract.command.is_empty() {
            Mode::Command
        } else if self.route.is_some() && self.contract.agent.is_none() {
            Mode::Route
        } else {
            Mode::Agent
        }
    }

    /// Returns the path of the route file, or the path that a new one would have.
    pub(super) fn route_path(&self) -> String {
        match &self.route {
            Some(route) => route.source.path.clone(),
            None => self.path_of("route.yaml"),
        }
    }

    /// Returns a copy with `text` as its route, parsed as if it had been saved.
    pub(super) fn with_route_text(&self, text: &str) -> Result<Arc<Self>, Diagnostic> {
        let route = Route::parse(Source::new(self.route_path(), text))?;
        Ok(Arc::new(Self {
            route: Some(Arc::new(route)),
            ..self.clone()
        }))
    }
}
