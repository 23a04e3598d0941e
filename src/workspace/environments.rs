//! Environments: the deployments, such as staging and production, that one set of skills serves.
//!
//! A [`Workspace`] is always in one of them, and reads that one's variables and secrets.

use std::sync::Arc;

use super::discovery::link_skills;
use super::load::Workspace;
use super::settings_file::Loaded;
use super::suites::SuiteLoader;
use crate::diagnostic::Diagnostic;

const PRODUCTION_NAMES: [&str; 3] = ["production", "prod", "live"];

impl Workspace {
    /// Returns the name of the environment, or `None` if the workspace defines none.
    pub fn environment(&self) -> Option<&str> {
        self.environment.as_deref()
    }

    /// Returns the names of all environments. The default one comes first.
    pub fn environment_names(&self) -> Vec<&str> {
        self.settings
            .environments
            .keys()
            .map(String::as_str)
            .collect()
    }

    /// Returns whether a change for this environment must wait while it would break `other`.
    ///
    /// That holds for those listed earlier, and for production wherever it is listed.
    pub fn must_not_break(&self, other: &str) -> bool {
        let names = self.environment_names();
        let mut earlier = names
            .iter()
            .take_while(|name| Some(**name) != self.environment());
        earlier.any(|name| *name == other)
            || PRODUCTION_NAMES.contains(&other.to_lowercase().as_str())
    }

    pub fn is_default_environment(&self) -> bool {
        self.environment.as_ref() == self.settings.environments.keys().next()
    }

    /// Returns the name under which the environment's records are stored. The default has none.
    pub fn environment_in_store(&self) -> Option<&str> {
        if self.is_default_environment() {
            return None;
        }
        self.environment()
    }

    /// Returns the same files in another environment.
    pub fn in_environment(&self, name: &str) -> Loaded<Self> {
        if self.environment() == Some(name) {
            return Ok(self.clone());
        }
        if !self.settings.environments.contains_key(name) {
            let error = Diagnostic::new(format!("there is no environment `{name}`"));
            if self.settings.environments.is_empty() {
                return Err(error.help("define it under `environments` in skillkeeper.yaml"));
            }
            return Err(error.suggest(name, self.environment_names()));
        }

        let mut workspace = self.clone();
        workspace.environment = Some(name.to_owned());
        workspace.apply_environment();
        workspace.list_tests_again();
        Ok(workspace)
    }

    /// Has the vault read the variables and the secrets of the environment.
    pub(super) fn apply_environment(&mut self) {
        let Some(settings) = self
            .environment
            .as_ref()
            .and_then(|name| self.settings.environments.get(name))
        else {
            return;
        };
        let variables = settings.variables.iter();
        let sources = settings.secrets.iter();
        Arc::make_mut(&mut self.vault).use_environment(
            variables.map(|(name, value)| (name.clone(), value.with_placeholder(""))),
            sources.map(|(name, source)| (name.clone(), source.value.clone())),
        );
    }

    /// A project's configuration may take its address from a variable of the environment.
    fn list_tests_again(&mut self) {
        if self.loaded_skills().all(|skill| skill.test().is_none()) {
            return;
        }
        let mut loader = SuiteLoader::new(
            &self.root,
            &self.state,
            &self.vault,
            self.environment_in_store(),
        );
        let listed = loader.expand(link_skills(&self.skill_index));

        for (id, skill) in listed {
            if skill.as_ref().is_ok_and(|skill| skill.test().is_some()) {
                self.skills.insert(id, skill);
            }
        }
    }
}
