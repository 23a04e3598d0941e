//! Environments: the deployments, such as staging and production, that one set of skills serves.
//!
//! A [`Workspace`] is always in one of them, and reads that one's variables and secrets.

use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::discovery::link_skills;
use super::load::Workspace;
use super::settings::Settings;
use super::settings_file::{Loaded, SettingsFile};
use super::suites::SuiteLoader;
use crate::diagnostic::{Diagnostic, Located};
use crate::template::Template;

const MAX_NAME_LENGTH: usize = 40;

/// What differs between one deployment and the others.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct EnvironmentSettings {
    /// The values of `{{ env.NAME }}`. They come before the process's own variables.
    variables: IndexMap<String, Located<Template>>,
    /// For a secret that a contract names, the variable that holds it here.
    pub(super) secrets: IndexMap<String, Located<String>>,
}

/// Refuses a name that could not be part of a key, a folder or a URL, and a value that is not plain.
pub(super) fn check_environments(settings: &SettingsFile<Settings>) -> Loaded<()> {
    for (name, environment) in &settings.environments {
        let is_allowed =
            |character: char| character.is_ascii_alphanumeric() || "-_".contains(character);
        if !(1..=MAX_NAME_LENGTH).contains(&name.len()) || !name.chars().all(is_allowed) {
            let error = Diagnostic::new(format!("`{name}` cannot name an environment"))
                .help("use up to 40 letters, digits, `_` and `-`");
            return Err(settings.locate(&environment.span, error));
        }

        if let Some(value) = environment
            .variables
            .values()
            .find(|value| !value.is_literal())
        {
            let error = Diagnostic::new("a variable's value is plain text")
                .help("write the value itself, or name a secret under `secrets`");
            return Err(settings.locate(&value.span, error));
        }

        let is_variable_name = |source: &str| {
            let is_allowed =
                |character: char| character.is_ascii_alphanumeric() || character == '_';
            !source.is_empty() && source.chars().all(is_allowed)
        };
        if let Some(source) = environment
            .secrets
            .values()
            .find(|source| !is_variable_name(source))
        {
            let error = Diagnostic::new("this is not the name of a variable").help(
                "write `SHOP_PASSWORD: STAGING_PASSWORD`, and set STAGING_PASSWORD to the secret",
            );
            return Err(settings.locate(&source.span, error));
        }
    }
    Ok(())
}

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
