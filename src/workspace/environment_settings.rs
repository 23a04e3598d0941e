//! The `environments` section of `skillkeeper.yaml`.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::settings_file::{Loaded, SettingsFile};
use crate::diagnostic::{Diagnostic, Located};
use crate::template::Template;

const MAX_NAME_LENGTH: usize = 40;

/// What differs between one deployment and the others.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct EnvironmentSettings {
    /// The values of `{{ env.NAME }}`. They come before the process's own variables.
    pub(super) variables: IndexMap<String, Located<Template>>,
    /// For a secret that a contract names, the variable that holds it here.
    pub(super) secrets: IndexMap<String, Located<String>>,
}

/// Refuses a name that could not be part of a key, a folder or a URL, and a value that is not plain.
pub(super) fn check_environments<T: DeserializeOwned + Default>(
    environments: &IndexMap<String, Located<EnvironmentSettings>>,
    settings: &SettingsFile<T>,
) -> Loaded<()> {
    for (name, environment) in environments {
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
