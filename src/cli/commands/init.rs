//! `init`: creates a workspace, with a draft for the Playwright tests in it or else a working example.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::cli::context::Context;
use crate::cli::exit::{CommandResult, SUCCESS};
use crate::cli::output::terminal::{self, DIM, Line, PLAIN};
use crate::diagnostic::{Diagnostic, counted};
use crate::playwright::find_projects;
use crate::workspace::{Workspace, write_starter};

const MAX_LISTED_TESTS: usize = 50;

pub fn run(context: &Context) -> CommandResult {
    let root = &context.root;
    let projects = find_projects(root);
    let new_projects = without_adopted(root, &projects);
    let mut written = Vec::new();
    if projects.is_empty() || !new_projects.is_empty() {
        written = write_starter(root, &new_projects).map_err(|error| {
            Diagnostic::new(format!("cannot write to {}: {error}", root.display()))
        })?;
    }

    let (tests, errors) = if projects.is_empty() {
        Default::default()
    } else {
        list_tests(root)?
    };
    if context.format.is_json() {
        terminal::print_json(&json!({"written": written, "tests": tests}));
        return Ok(SUCCESS);
    }

    for path in &written {
        Line::new(DIM, "wrote ").append(PLAIN, path).print();
    }
    if written.is_empty() {
        terminal::print("This is a workspace already, so nothing was written.");
    }
    if projects.is_empty() {
        terminal::print(include_str!("next-steps.txt").trim_end());
        return Ok(SUCCESS);
    }

    if !tests.is_empty() {
        terminal::print(format_args!(
            "\nFound {}:",
            counted(tests.len(), "Playwright test")
        ));
    }
    for id in tests.iter().take(MAX_LISTED_TESTS) {
        terminal::print(format_args!("  {id}"));
    }
    if tests.len() > MAX_LISTED_TESTS {
        terminal::print("  … `skillkeeper list` shows them all.");
    }
    for error in &errors {
        terminal::eprint_warning(error);
    }
    terminal::print(include_str!("next-steps-for-tests.txt").trim_end());
    Ok(SUCCESS)
}

/// Leaves out the projects that a contract names already.
fn without_adopted(root: &Path, projects: &[PathBuf]) -> Vec<PathBuf> {
    let mut adopted = Vec::new();
    if let Ok(workspace) = Workspace::load(root) {
        for files in workspace.skill_index.values().flatten() {
            let settings = files.contract.playwright.as_ref();
            adopted.extend(
                settings.and_then(|settings| {
                    files.folder.join(&settings.dir.value).canonicalize().ok()
                }),
            );
        }
    }
    let is_new = |dir: &&PathBuf| {
        root.join(dir)
            .canonicalize()
            .is_ok_and(|dir| !adopted.contains(&dir))
    };
    projects.iter().filter(is_new).cloned().collect()
}

/// Returns the ids of the workspace's tests, and why any skills do not load.
fn list_tests(root: &Path) -> Result<(Vec<String>, Vec<Diagnostic>), Diagnostic> {
    let workspace = Workspace::load(root)?;
    let tests = workspace
        .loaded_skills()
        .filter(|skill| skill.test().is_some());
    let errors = workspace
        .skills
        .values()
        .filter_map(|skill| skill.clone().err());
    Ok((
        tests.map(|skill| skill.id().to_owned()).collect(),
        errors.collect(),
    ))
}
