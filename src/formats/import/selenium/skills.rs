//! Makes a skill, with an id of its own, from each test of a project.

use std::collections::HashSet;

use url::Url;

use super::commands;
use super::flatten::flatten;
use super::project::{Project, Test};
use crate::diagnostic::Diagnostic;
use crate::formats::import::imported::Import;
use crate::skills::slug;

/// Converts every test that has a command. The skills share a folder, named after the project.
pub fn import(project: &Project, file_stem: &str) -> Vec<Result<Import, Diagnostic>> {
    let project_name = project.name.as_deref().unwrap_or_default();
    let folder = slug_or(project_name, &slug_or(file_stem, "selenium"));
    let site = project
        .url
        .as_ref()
        .and_then(|url| Url::parse(url.trim()).ok());

    let mut imports = Vec::new();
    let mut taken_ids = HashSet::new();
    for test in &project.tests {
        if test.commands.is_empty() {
            continue;
        }

        let id = unique_id(
            &format!("{folder}/{}", slug_or(&test.name, "test")),
            &taken_ids,
        );
        taken_ids.insert(id.clone());
        imports.push(import_test(id, test, project, site.as_ref()));
    }
    imports
}

fn import_test(
    id: String,
    test: &Test,
    project: &Project,
    site: Option<&Url>,
) -> Result<Import, Diagnostic> {
    let commands = flatten(project, test).map_err(|error| {
        Diagnostic::new(format!("the test {} is {error}", test.name)).help("split it")
    })?;
    Ok(commands::convert(id, &test.name, site, &commands))
}

fn slug_or(name: &str, fallback: &str) -> String {
    let slug = slug(name);
    if slug.is_empty() {
        fallback.to_owned()
    } else {
        slug
    }
}

/// Returns `wanted`, or the first of `wanted-2`, `wanted-3` and so on that is not taken.
fn unique_id(wanted: &str, taken: &HashSet<String>) -> String {
    let mut id = wanted.to_owned();
    let mut number = 1;
    while taken.contains(&id) {
        number += 1;
        id = format!("{wanted}-{number}");
    }
    id
}
