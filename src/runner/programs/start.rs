//! The command line and the variables with which a user's program is started.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::process::Command;

use crate::diagnostic::Diagnostic;
use crate::playwright::Project;
use crate::process::{Environment, inherited_environment};
use crate::runner::site::Site;
use crate::secret::{Vault, VaultError};
use crate::skills::{Skill, SuiteTest};
use crate::template::{Expr, Scope};

/// Returns the skill's command, to be run in `folder`.
pub fn build_command(skill: &Skill, folder: &Path, environment: &Environment) -> Command {
    let words = &skill.contract().command;
    let program = if words[0].contains('/') {
        folder.join(&words[0])
    } else {
        PathBuf::from(&words[0])
    };

    let mut command = Command::new(program);
    command
        .args(&words[1..])
        .current_dir(folder)
        .env_clear()
        .envs(environment);
    command
}

pub fn cannot_start(skill: &Skill, error: &std::io::Error) -> Diagnostic {
    let program = &skill.contract().command[0];
    Diagnostic::new(format!("cannot start `{program}`: {error}")).help(
        "write `command: [PROGRAM, ARGUMENT]`, \
         with a program that is on PATH or in the skill's folder",
    )
}

/// Returns the test of a skill that has one, and its project.
pub fn project_of(skill: &Skill) -> Result<(&Arc<SuiteTest>, Project), Diagnostic> {
    let (Some(test), Some(settings)) = (skill.test(), &skill.contract().playwright) else {
        return Err(Diagnostic::new(format!(
            "the tests of {} have not been listed",
            skill.id()
        )));
    };
    Ok((test, Project::open(&test.dir, settings)?))
}

/// Returns the folder of a skill's test or script: on this machine, and from the workspace's root.
pub fn code_folder(skill: &Skill) -> (PathBuf, PathBuf) {
    if let Some(test) = skill.test() {
        return (test.dir.clone(), test.relative_dir.clone());
    }
    let folder = &skill.files.folder;
    let resolved = folder.canonicalize().unwrap_or_else(|_| folder.clone());
    (resolved, skill.files.path_of("").into())
}

/// Returns the variables of a skill's command or tests. `commit` allows irreversible steps.
pub fn program_environment(
    vault: &Vault,
    skill: &Skill,
    scope: &Scope,
    commit: bool,
) -> Result<Environment, Diagnostic> {
    let mut environment = inherited_environment(vault);
    let mut set = |name: &str, value: &str| environment.insert(name.to_owned(), value.into());

    for (name, value) in variables_for_tests(vault, skill)? {
        set(name, &value);
    }
    for (name, value) in &scope.inputs {
        set(name, value);
    }
    for (_, name) in skill.secrets() {
        set(name, vault.secret(name)?.expose());
    }

    set(
        "SKILLKEEPER_INPUTS",
        &serde_json::json!(scope.inputs).to_string(),
    );
    set("SKILLKEEPER_RUN_ID", &scope.run_id);
    set("SKILLKEEPER_COMMIT", if commit { "1" } else { "0" });
    if let Some(site) = Site::for_skill(skill, scope)?.base() {
        set("SKILLKEEPER_SITE", site.as_str().trim_end_matches('/'));
    }
    Ok(environment)
}

/// Returns the variables that a contract with tests names, in `site` and in `playwright.env`.
fn variables_for_tests<'a>(
    vault: &Vault,
    skill: &'a Skill,
) -> Result<Vec<(&'a str, String)>, Diagnostic> {
    let contract = skill.contract();
    let Some(playwright) = &contract.playwright else {
        return Ok(Vec::new());
    };

    let mut variables = Vec::new();
    for expression in contract.site.iter().flat_map(|site| site.expressions()) {
        if let Expr::Env(name) = expression {
            variables.push((name.as_str(), vault.variable(name)?));
        }
    }
    for name in &playwright.env {
        match vault.variable(name) {
            Ok(value) => variables.push((name.as_str(), value)),
            // A test may have a default of its own.
            Err(VaultError::NoVariable(_)) => {}
            Err(error) => return Err(skill.locate_in_contract(&name.span, error.into())),
        }
    }
    Ok(variables)
}
