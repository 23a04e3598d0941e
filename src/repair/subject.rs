//! The interface between the repair engine and a file format.

use std::collections::HashMap;
use std::sync::Arc;

use super::candidate::CandidateStep;
use super::rejection::FormatError;
use crate::agent::RecordedStep;
use crate::outcome::FileChange;
use crate::playwright::CodeSite;
use crate::runner::Baseline;
use crate::skills::{Skill, SkillIndex, SkillSources, Step, StepList};

/// A skill under repair, together with the knowledge of how its steps are stored.
///
/// The engine works on steps. A subject turns steps into changes to files, and loads those changes
/// back, so that the proof runs exactly what a user would merge. No method writes a file.
pub trait Subject: Sync {
    /// Returns the skill as its files are today.
    fn skill(&self) -> &Skill;

    /// Returns what the skill's last passing run saw, if it has ever passed.
    fn baseline(&self) -> Option<&Baseline>;

    /// Says at once whether a candidate could be rendered, so that no trial is spent on one that
    /// could not. A format in which nearly all can be leaves that to [`Self::render`].
    fn check_can_render(&self, _steps: &[CandidateStep]) -> Result<(), FormatError> {
        Ok(())
    }

    /// Returns the files that must change for the skill to have a candidate's steps.
    fn render(&self, steps: &[CandidateStep]) -> Result<Vec<RenderedFile>, FormatError>;

    /// Returns the changes that keep the skill's documentation true once `files`, which were
    /// rendered from `steps`, are saved.
    fn render_documentation(
        &self,
        steps: &[CandidateStep],
        files: &[RenderedFile],
    ) -> Vec<FileChange>;

    /// Replaces all of the skill's own steps with recorded ones, whether or not it had any.
    ///
    /// The steps may use other skills, which are looked up in `index`.
    fn render_recording(
        &self,
        recording: &[RecordedStep],
        index: &SkillIndex,
    ) -> Result<RenderedSkill, FormatError>;

    /// Returns whether the skill runs anything that `files` change.
    fn is_affected_by(&self, files: &[RenderedFile]) -> bool {
        has_route_among(self.skill(), files)
    }

    /// Returns what a reviewer should know of other users of `files`, besides the skills `tried`.
    fn caveats(&self, _files: &[RenderedFile], _tried: &[&str]) -> Vec<String> {
        Vec::new()
    }

    /// Returns the name of a test that runs before `skill` in its trials, and may run what `files`
    /// change. The guard does not see it, so it must be among the skills `proven`.
    fn unproven_prerequisite(
        &self,
        _skill: &Skill,
        _files: &[RenderedFile],
        _proven: &[String],
    ) -> Option<String> {
        None
    }

    /// Returns the steps that the skill has once `files` are saved, each tied to the old step that
    /// it was. The files may have been rendered by another subject that shares them.
    fn load_steps(&self, files: &[RenderedFile]) -> Result<Vec<CandidateStep>, FormatError>;

    /// Returns the skill as it loads once `changes` are saved.
    fn load_skill(&self, changes: &[FileChange]) -> Result<Skill, FormatError>;
}

/// Returns whether one of `files` is a skill's own route, or one that it uses.
pub fn has_route_among(skill: &Skill, files: &[RenderedFile]) -> bool {
    let mut owners = files.iter().map(|file| &file.owner.id);
    owners.any(|owner| owner == skill.id() || skill.used.contains_key(owner))
}

/// The new text of one file of steps.
pub struct RenderedFile {
    /// The skill that the file belongs to. It may be one that the subject uses.
    pub owner: Arc<SkillSources>,

    pub change: FileChange,

    /// Where each step of the new file comes from, for each list that has changed.
    pub sources: HashMap<StepList, Vec<StepSource>>,

    /// What has become of the calls, if the file is a test's source and not a route.
    pub call_changes: Vec<CallChange>,
}

/// A change to a test's source. It affects each step that runs one of these calls.
#[derive(Clone, PartialEq, Eq)]
pub struct CallChange {
    pub sites: Vec<CodeSite>,
    pub operation: CallOperation,
}

#[derive(Clone, PartialEq, Eq)]
pub enum CallOperation {
    Replace {
        old: Box<Step>,
        new: Step,
    },
    Insert {
        step: Step,
        side: Side,

        /// Whether the new step finishes the work of the one beside it.
        is_serving: bool,
    },
    Remove,
    MoveBefore(CodeSite),
}

/// Where a new statement goes, beside an old one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

/// How a step of a new file relates to the steps of the old file, by their positions there.
#[derive(Clone, Copy)]
pub struct StepSource {
    /// The old step that this one is. An added step has none.
    pub origin: Option<usize>,

    /// The old step whose element and requests this one is held to.
    pub serves: Option<usize>,
}

impl StepSource {
    /// Returns the source of a step that is the old step at `position`.
    pub fn kept(position: usize) -> Self {
        Self {
            origin: Some(position),
            serves: Some(position),
        }
    }
}

/// A skill whose own steps were all replaced.
pub struct RenderedSkill {
    /// The skill as it loads with the change.
    pub skill: Skill,

    pub change: FileChange,
}
