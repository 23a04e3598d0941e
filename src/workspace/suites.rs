//! Turns a contract that names Playwright tests into a skill for each of them.

use std::collections::{BTreeMap, HashMap};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use regex::Regex;

use super::settings_file::Loaded;
use crate::diagnostic::{Diagnostic, Located};
use crate::playwright::{Language, Listing, Project, cache_path, list_tests, skill_names};
use crate::runner::program_environment;
use crate::secret::Vault;
use crate::skills::{ListedTest, PlaywrightSettings, Skill, SkillIndex, SuiteTest};
use crate::store::StateDir;

pub type Skills = BTreeMap<String, Loaded<Arc<Skill>>>;

/// Lists the tests of a workspace's projects, each project once.
pub struct SuiteLoader<'a> {
    root: &'a Path,
    state: &'a StateDir,
    vault: &'a Arc<Vault>,

    /// The environment, unless it is the default one.
    environment: Option<&'a str>,

    listings: HashMap<Project, Listing>,
}

impl<'a> SuiteLoader<'a> {
    pub fn new(
        root: &'a Path,
        state: &'a StateDir,
        vault: &'a Arc<Vault>,
        environment: Option<&'a str>,
    ) -> Self {
        Self {
            root,
            state,
            vault,
            environment,
            listings: HashMap::new(),
        }
    }

    /// Replaces each skill that names Playwright tests with the skills of those tests.
    pub fn expand(&mut self, skills: Skills) -> Skills {
        let mut expanded = Skills::new();
        for (id, skill) in skills {
            match &skill {
                Ok(folder) if let Some(settings) = &folder.contract().playwright => {
                    match self.load(folder, settings) {
                        Ok(tests) => expanded.extend(tests),
                        Err(error) => expanded
                            .extend([(id, Err(folder.locate_in_contract(&settings.span, error)))]),
                    }
                }
                _ => expanded.extend([(id, skill)]),
            }
        }
        expanded
    }

    fn load(&mut self, folder: &Skill, settings: &Located<PlaywrightSettings>) -> Loaded<Skills> {
        let dir = project_dir(folder, settings)?;
        let listing = self.list(folder, &Project::open(&dir, settings)?);

        let chosen = match (choose(folder, settings, &listing.tests), &listing.error) {
            (Ok(chosen), _) => chosen,
            (Err(error), None) => return Err(error),
            (Err(_), Some(cause)) => return Err(cause.clone()),
        };
        ensure_titles_exist(folder, settings, &listing.tests)?;

        // Tests keep their skills while the files do not load, and the suite has the error.
        let mut skills = Skills::new();
        let mut ids = vec![folder.id().to_owned()];
        if settings.test.is_none() {
            ids = skill_names(&chosen)
                .iter()
                .map(|name| format!("{}/{name}", folder.id()))
                .collect();
            skills.extend(
                listing
                    .error
                    .clone()
                    .map(|error| (folder.id().to_owned(), Err(error))),
            );
        }

        let all_tests = Arc::new(listing.tests.clone());
        for (id, listed) in ids.into_iter().zip(chosen) {
            let test = SuiteTest {
                suite: folder.id().to_owned(),
                relative_dir: relative_path(self.root, &dir),
                dir: dir.clone(),
                is_irreversible: is_irreversible(listed, settings, &all_tests),
                listed: listed.clone(),
                all_tests: Arc::clone(&all_tests),
                sources_digest: listing.sources_digest.clone(),
            };
            skills.insert(id.clone(), skill_for_test(folder, &id, test));
        }
        Ok(skills)
    }

    fn list(&mut self, folder: &Skill, project: &Project) -> Listing {
        let list = || {
            let scope = folder.scope(self.vault, &folder.contract().all_cases()[0]);
            let commit = false;
            let environment =
                scope.and_then(|scope| program_environment(self.vault, folder, &scope, commit));
            list_tests(
                project,
                &cache_path(project, self.state, self.environment),
                self.state,
                environment,
                folder.contract().timeout().0,
            )
        };
        self.listings
            .entry(project.clone())
            .or_insert_with(list)
            .clone()
    }
}

/// Returns the skill `id`, which is one of the tests that the contract of `folder` names.
pub fn skill_for_test(folder: &Skill, id: &str, test: SuiteTest) -> Loaded<Arc<Skill>> {
    let files = Arc::new(folder.files.for_test(id, test));
    Skill::link(&files, &SkillIndex::new()).map(Arc::new)
}

fn project_dir(folder: &Skill, settings: &PlaywrightSettings) -> Loaded<PathBuf> {
    let dir = folder.files.folder.join(&settings.dir.value).canonicalize();
    dir.ok().filter(|dir| dir.is_dir()).ok_or_else(|| {
        let error = Diagnostic::new(format!("there is no folder {}", settings.dir.value))
            .help(format!("give its path from skills/{}/", folder.id()));
        folder.locate_in_contract(&settings.dir.span, error)
    })
}

/// Returns the tests that a contract asks for, which is at least one.
fn choose<'t>(
    folder: &Skill,
    settings: &PlaywrightSettings,
    tests: &'t [ListedTest],
) -> Loaded<Vec<&'t ListedTest>> {
    let mut chosen = tests.iter().collect_vec();
    let none_match = |filter: &Located<String>, known: Vec<&str>| {
        let error =
            Diagnostic::new(format!("no test matches `{}`", filter.value)).suggest(filter, known);
        folder.locate_in_contract(&filter.span, error)
    };

    if let Some(project) = &settings.project {
        chosen.retain(|test| test.project == project.value);
        if chosen.is_empty() {
            return Err(none_match(
                project,
                tests.iter().map(|test| test.project.as_str()).collect(),
            ));
        }
    }
    if let Some(grep) = &settings.grep {
        let pattern = Regex::new(&format!("(?i){}", grep.value)).map_err(|_| {
            let error = Diagnostic::new("this is not a regular expression")
                .help("escape its special characters with `\\`");
            folder.locate_in_contract(&grep.span, error)
        })?;
        chosen.retain(|test| matches_grep(test, &pattern));
        if chosen.is_empty() {
            return Err(none_match(grep, Vec::new()));
        }
    }
    if let Some(title) = &settings.test {
        let titles = chosen.iter().map(|test| test.title.as_str()).collect();
        chosen.retain(|test| has_title(test, title));
        return only_test(chosen).map_err(|error| match error {
            Some(error) => folder.locate_in_contract(&title.span, error),
            None => none_match(title, titles),
        });
    }

    if chosen.is_empty() {
        return Err(Diagnostic::new("the project has no tests that use Playwright")
            .help("give `playwright.dir` the folder, and `playwright.args` the arguments, with which you run them"));
    }
    Ok(chosen)
}

/// Returns the one test of a title. Of one that several projects run, that is the first Chromium's.
fn only_test(mut tests: Vec<&ListedTest>) -> Result<Vec<&ListedTest>, Option<Diagnostic>> {
    let in_chromium = tests.iter().find(|test| test.browser == "chromium");
    let project = in_chromium.or(tests.first()).ok_or(None)?.project.clone();
    tests.retain(|test| test.project == project);

    if let [_] = tests[..] {
        return Ok(tests);
    }
    let places = tests
        .iter()
        .map(|test| format!("{}:{} ({})", test.file.display(), test.line, test.title))
        .join(", ");
    let error = Diagnostic::new(format!("{} tests have this title: {places}", tests.len()));
    Err(Some(error.help(
        "tell them apart with `grep`, or leave `test` out to check each",
    )))
}

fn matches_grep(test: &ListedTest, pattern: &Regex) -> bool {
    let file = test.file.display().to_string();
    let names = [&file]
        .into_iter()
        .chain(&test.groups)
        .chain([&test.title])
        .join(" ");
    let tags = test.plain_tags().map(|tag| format!("@{tag}")).join(" ");

    // A pattern may end at the title, with `$`.
    pattern.is_match(&names) || pattern.is_match(&format!("{names} {tags}"))
}

/// Returns whether a contract means a test by `title`, which may also be the name of its skill.
fn has_title(test: &ListedTest, title: &str) -> bool {
    let is_python = Language::of_file(&test.file) == Some(Language::Python);
    let is_its_function = is_python && test.title.split('[').next() == Some(title);
    test.title == title || is_its_function || skill_names(&[test]) == [title]
}

/// A misspelt title in `irreversible` would let that test be retried and repaired.
fn ensure_titles_exist(
    folder: &Skill,
    settings: &PlaywrightSettings,
    tests: &[ListedTest],
) -> Loaded<()> {
    for title in &settings.irreversible {
        if !tests.iter().any(|test| has_title(test, title)) {
            let error = Diagnostic::new(format!("there is no test `{}`", title.value))
                .suggest(title, tests.iter().map(|test| test.title.as_str()));
            return Err(folder.locate_in_contract(&title.span, error));
        }
    }
    Ok(())
}

fn is_irreversible(
    test: &ListedTest,
    settings: &PlaywrightSettings,
    all_tests: &[ListedTest],
) -> bool {
    let is_marked = |test: &ListedTest| {
        test.is_tagged_irreversible()
            || settings
                .irreversible
                .iter()
                .any(|title| has_title(test, title))
    };
    let prerequisites = all_tests
        .iter()
        .filter(|other| test.prerequisites().contains(&other.key));
    prerequisites.chain([test]).any(is_marked)
}

/// Returns the path that leads from one absolute folder to another.
fn relative_path(from: &Path, to: &Path) -> PathBuf {
    let common = from
        .components()
        .zip(to.components())
        .take_while(|(from, to)| from == to)
        .count();
    let upwards = from.components().skip(common).map(|_| Component::ParentDir);
    upwards.chain(to.components().skip(common)).collect()
}
