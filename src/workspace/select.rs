//! Finds the skills that a person has named, and checks the ids of new ones.
//!
//! No id can lead out of `skills/`.

use std::path::{Path, PathBuf};

use globset::Glob;
use indexmap::IndexSet;

use super::load::Workspace;
use crate::diagnostic::Diagnostic;
use crate::skills::{ContractDraft, Skill, SkillSources};

const MAX_ID_LENGTH: usize = 200;

impl Workspace {
    /// Returns the id of the skill that an argument names, by its id or by its path.
    pub fn id<'a>(&self, argument: &'a str) -> Result<&'a str, Diagnostic> {
        [argument, path_to_id(argument)]
            .into_iter()
            .find(|id| self.skills.contains_key(*id))
            .ok_or_else(|| self.unknown_skill(argument))
    }

    /// Returns the ids of the skills that the arguments name, or of all skills if there are none.
    ///
    /// Each argument is an id, a folder of skills or a glob. A draft is selected only by its id.
    pub fn select(&self, arguments: &[String]) -> Result<Vec<String>, Diagnostic> {
        let mut selected = IndexSet::new();
        if arguments.is_empty() {
            selected.extend(self.watched_ids().cloned());
        }

        for argument in arguments {
            let ids = self.matching_ids(argument);
            if ids.is_empty() {
                return Err(self.unknown_skill(argument));
            }
            selected.extend(ids);
        }

        if selected.is_empty() {
            return Err(self.nothing_to_run());
        }
        Ok(selected.into_iter().collect())
    }

    /// Returns the ids of the skills that the daemon checks.
    pub fn watched_ids(&self) -> impl Iterator<Item = &String> {
        self.skills.keys().filter(|id| self.is_watched(id))
    }

    fn matching_ids(&self, argument: &str) -> Vec<String> {
        if let Ok(id) = self.id(argument) {
            return vec![id.to_owned()];
        }

        let pattern = path_to_id(argument);

        // The tests of a draft are run when their suite is named, unless they are irreversible.
        let is_in_suite = |skill: &&Skill| skill.test().is_some_and(|test| test.suite == pattern);
        let tests: Vec<&Skill> = self.loaded_skills().filter(is_in_suite).collect();
        if !tests.is_empty() {
            let allowed = tests.iter().filter(|skill| !skill.has_forbidden_test());
            return allowed.map(|skill| skill.id().to_owned()).collect();
        }

        let folder = format!("{pattern}/");
        let glob = Glob::new(pattern).map(|glob| glob.compile_matcher());
        self.watched_ids()
            .filter(|id| {
                id.starts_with(&folder) || glob.as_ref().is_ok_and(|glob| glob.is_match(id))
            })
            .cloned()
            .collect()
    }

    /// Returns whether one of the changed paths is in the folder of a skill or of one that it uses.
    ///
    /// A skill that does not load always counts, since the change may be what broke it.
    pub fn is_affected_by(&self, id: &str, changed_paths: &[String]) -> bool {
        let Some(skill) = self.skill(id) else {
            return true;
        };
        if let Some(test) = skill.test()
            && changed_paths
                .iter()
                .any(|path| Path::new(path).starts_with(&test.relative_dir))
        {
            return true;
        }

        [&skill.files]
            .into_iter()
            .chain(skill.used.values())
            .any(|files| {
                let folder = files.path_of("");
                changed_paths.iter().any(|path| path.starts_with(&folder))
            })
    }

    /// Returns a skill with a first contract, for an id that is new or has only a `SKILL.md`.
    pub fn skill_from_draft(
        &self,
        id: &str,
        contract_draft: &ContractDraft,
    ) -> Result<Skill, Diagnostic> {
        self.check_new_id(id)?;

        let files = SkillSources::read(&self.root, id)?;
        if files.contract_source.is_some() || files.route.is_some() {
            return Err(already_exists(id));
        }
        Skill::link(&contract_draft.apply_to(files)?, &self.skill_index)
    }

    /// Returns the folder for a new skill, which must be empty or not exist.
    pub fn new_folder(&self, id: &str) -> Result<PathBuf, Diagnostic> {
        self.check_new_id(id)?;

        let folder = self.root.join("skills").join(id);
        if folder
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_some())
        {
            return Err(already_exists(id));
        }
        Ok(folder)
    }

    fn check_new_id(&self, id: &str) -> Result<(), Diagnostic> {
        if !id.split('/').all(is_valid_id_part) || id.len() > MAX_ID_LENGTH {
            return Err(Diagnostic::new(format!("`{id}` cannot name a skill"))
                .help("write it as in shop/find-price"));
        }

        for other in self.skills.keys() {
            if is_inside(id, other) || is_inside(other, id) {
                let message = format!("{id} and the skill {other} would lie one inside the other");
                return Err(Diagnostic::new(message).help("choose another id"));
            }
        }
        Ok(())
    }

    fn unknown_skill(&self, argument: &str) -> Diagnostic {
        if self.skills.is_empty() {
            return self.nothing_to_run();
        }
        let tests = self
            .skills
            .keys()
            .filter(|id| is_inside(id, argument) && self.runs_in_batches(id));
        if let Some(example) = tests.min() {
            return Diagnostic::new(format!(
                "{argument} is a suite, and each of its tests is a skill"
            ))
            .help(format!("name one, as in `{example}`"));
        }
        Diagnostic::new(format!("there is no skill `{argument}`"))
            .suggest(argument, self.skills.keys().map(String::as_str))
    }

    /// Returns the error for a workspace that has no skills, or only drafts.
    pub fn nothing_to_run(&self) -> Diagnostic {
        if !self.skills.is_empty() {
            return Diagnostic::new("every skill here is a draft")
                .help("name one to run it; `skillkeeper validate` says what each lacks");
        }

        let outer_workspace = self
            .root
            .ancestors()
            .skip(1)
            .find(|folder| folder.join("skills").is_dir());
        let remedy = match outer_workspace {
            Some(outer) => format!(
                "did you mean `-C {}`? Or `skillkeeper init` starts a workspace here",
                outer.display()
            ),
            None => "`skillkeeper init` writes an example; -C names another folder".to_owned(),
        };
        Diagnostic::new(format!("{} has no skills", self.root.display())).help(remedy)
    }
}

fn is_valid_id_part(part: &str) -> bool {
    let is_allowed = |character: char| character.is_alphanumeric() || "-_.".contains(character);
    part.starts_with(char::is_alphanumeric) && part.chars().all(is_allowed)
}

fn is_inside(inner: &str, outer: &str) -> bool {
    inner
        .strip_prefix(outer)
        .is_some_and(|rest| rest.starts_with('/'))
}

fn already_exists(id: &str) -> Diagnostic {
    Diagnostic::new(format!("the skill {id} exists, and is never written over"))
        .help("choose another id")
}

/// Turns a path as a shell completes it, such as `./skills/shop/`, into an id.
fn path_to_id(argument: &str) -> &str {
    let path = argument.trim_start_matches("./").trim_end_matches('/');
    path.strip_prefix("skills/").unwrap_or(path)
}
