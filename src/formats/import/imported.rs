//! [`Import`], a skill that has been converted but is not yet written to the workspace.

use std::sync::Arc;

use serde::Serialize;

use super::steps::SkipReason;
use super::{irreversible, safety};
use crate::diagnostic::Diagnostic;
use crate::skills::{FolderContents, Skill, SkillBuilder, SkillIndex};

/// The files of an imported skill, and what the user should be told about them.
#[derive(Debug, Default)]
pub struct Import {
    pub id: String,
    pub files: FolderContents,
    pub skipped: Vec<Skipped>,

    /// What the skill's new owner must know or do.
    pub notes: Vec<String>,
}

/// A step of the source that has no counterpart in the route.
#[derive(Debug, Serialize)]
pub struct Skipped {
    /// The step's position in the source, from 1.
    pub step: usize,

    #[serde(rename = "why")]
    pub reason: String,
}

impl Skipped {
    pub(super) fn new(step: usize, reason: &SkipReason) -> Self {
        Self {
            step,
            reason: reason.to_string(),
        }
    }
}

impl Import {
    /// Returns an import of `files`, with nothing skipped and no notes.
    pub(super) fn new(id: String, files: FolderContents) -> Self {
        Self {
            id,
            files,
            ..Self::default()
        }
    }

    /// Returns an import of the route and the contract that `builder` holds.
    pub(super) fn from_builder(id: String, builder: &SkillBuilder, skipped: Vec<Skipped>) -> Self {
        Self {
            skipped,
            ..Self::new(id, builder.to_files())
        }
    }

    /// Marks the steps of the route that pay, order, send or delete, and adds notes that say so.
    pub fn mark_irreversible_steps(&mut self) -> Result<(), Diagnostic> {
        if let Some(route) = &self.files.parse_as_skill(&self.id)?.route {
            irreversible::mark_route(&mut self.files, route)?;
        }

        // The route is parsed again, as its file may just have changed.
        if let Some(route) = &self.files.parse_as_skill(&self.id)?.route {
            self.notes.extend(irreversible::notes(route));
        }
        Ok(())
    }

    /// Returns the skill as it will load once it is written. This fails unless it is a draft.
    pub fn load_draft(&self, index: &SkillIndex) -> Result<Skill, Diagnostic> {
        let files = Arc::new(self.files.parse_as_skill(&self.id)?);
        let skill = Skill::link(&files, index)?;

        if !skill.contract().draft {
            let message = format!("the contract of {} cannot be made a draft", self.id);
            return Err(Diagnostic::new(message).help("add `draft: true` to its check.yaml"));
        }
        Ok(skill)
    }

    /// Describes the first reason not to trust the skill without reading it, if there is one.
    pub fn safety_concern(&self, skill: &Skill) -> Option<String> {
        let concern = safety::review(skill).err()?;
        Some(concern.to_string())
    }
}
