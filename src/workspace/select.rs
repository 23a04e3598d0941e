//! From what a person typed to skills. No id can lead out of `skills/`.

use std::path::PathBuf;

use globset::Glob;
use indexmap::IndexSet;

use super::Workspace;
use crate::diagnostic::Diagnostic;
use crate::skills::{Files, Sketch, Skill};

impl Workspace {
    /// One skill, by its id or by its path as a shell completes it.
    pub fn id<'a>(&self, word: &'a str) -> Result<&'a str, Diagnostic> {
        [word, plain(word)]
            .into_iter()
            .find(|id| self.skills.contains_key(*id))
            .ok_or_else(|| self.unknown(word))
    }

    /// Each word is an id, a folder of skills or a glob. With no word, every skill. A draft is only ever chosen by its id.
    pub fn select(&self, words: &[String]) -> Result<Vec<String>, Diagnostic> {
        let ready = || self.skills.keys().filter(|id| self.is_watched(id)).cloned();
        let mut chosen: IndexSet<String> = ready().filter(|_| words.is_empty()).collect();
        for word in words {
            let (glob, folder) = (
                Glob::new(plain(word))
                    .ok()
                    .map(|glob| glob.compile_matcher()),
                format!("{}/", plain(word)),
            );
            let fitting: Vec<String> = match self.id(word) {
                Ok(id) => vec![id.to_owned()],
                Err(_) => ready()
                    .filter(|id| {
                        id.starts_with(&folder)
                            || glob.as_ref().is_some_and(|glob| glob.is_match(id))
                    })
                    .collect(),
            };
            if fitting.is_empty() {
                return Err(self.unknown(word));
            }
            chosen.extend(fitting);
        }
        if chosen.is_empty() {
            Err(self.nothing_to_run())
        } else {
            Ok(chosen.into_iter().collect())
        }
    }

    /// Whether one of these paths is in the skill's folder, or in that of one it uses. A skill that does not load may be why.
    pub fn is_touched(&self, id: &str, paths: &[String]) -> bool {
        self.skill(id).is_none_or(|skill| {
            let mut folders = [&skill.files]
                .into_iter()
                .chain(skill.used.values())
                .map(|files| files.path_of(""));
            folders.any(|folder| paths.iter().any(|path| path.starts_with(&folder)))
        })
    }

    /// A skill that does not exist yet, or has only a `SKILL.md`, with a first contract.
    pub fn sketched(&self, id: &str, sketch: &Sketch) -> Result<Skill, Diagnostic> {
        self.check_place(id)?;
        let files = Files::read(&self.root, id)?;
        if files.contract_source.is_some() || files.route.is_some() {
            return Err(taken(id));
        }
        Skill::link(&sketch.over(files)?, &self.shelf)
    }

    /// The folder for a skill that is wholly new.
    pub fn new_folder(&self, id: &str) -> Result<PathBuf, Diagnostic> {
        self.check_place(id)?;
        let folder = self.root.join("skills").join(id);
        let is_in_use = folder
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_some());
        if is_in_use {
            Err(taken(id))
        } else {
            Ok(folder)
        }
    }

    fn check_place(&self, id: &str) -> Result<(), Diagnostic> {
        let is_part = |part: &str| {
            part.starts_with(char::is_alphanumeric)
                && part
                    .chars()
                    .all(|c| c.is_alphanumeric() || "-_.".contains(c))
        };
        if !id.split('/').all(is_part) || id.len() > 200 {
            return Err(Diagnostic::new(format!("`{id}` cannot name a skill"))
                .help("write it as in shop/find-price"));
        }
        let is_within = |inner: &str, outer: &str| {
            inner
                .strip_prefix(outer)
                .is_some_and(|rest| rest.starts_with('/'))
        };
        if let Some(other) = self
            .skills
            .keys()
            .find(|other| is_within(id, other) || is_within(other, id))
        {
            return Err(Diagnostic::new(format!(
                "{id} and the skill {other} would lie one inside the other"
            ))
            .help("choose another id"));
        }
        Ok(())
    }

    fn unknown(&self, word: &str) -> Diagnostic {
        if self.skills.is_empty() {
            return self.nothing_to_run();
        }
        Diagnostic::new(format!("there is no skill `{word}`"))
            .suggest(word, self.skills.keys().map(String::as_str))
    }

    pub fn nothing_to_run(&self) -> Diagnostic {
        match self.skills.is_empty() {
            true => {
                let outer = self
                    .root
                    .ancestors()
                    .skip(1)
                    .find(|folder| folder.join("skills").is_dir());
                let remedy = outer.map_or(
                    "`skillkeeper init` writes an example; -C names another folder".into(),
                    |outer| {
                        format!(
                            "did you mean `-C {}`? Or `skillkeeper init` starts a workspace here",
                            outer.display()
                        )
                    },
                );
                Diagnostic::new(format!("{} has no skills", self.root.display())).help(remedy)
            }
            false => Diagnostic::new("every skill here is a draft")
                .help("name one to run it; `skillkeeper validate` says what each lacks"),
        }
    }
}

fn taken(id: &str) -> Diagnostic {
    Diagnostic::new(format!("the skill {id} exists, and is never written over"))
        .help("choose another id")
}

fn plain(word: &str) -> &str {
    let word = word.trim_start_matches("./").trim_end_matches('/');
    word.strip_prefix("skills/").unwrap_or(word)
}
