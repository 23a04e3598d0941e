//! The repair engine's view of a skill whose steps are in `route.yaml`.

use super::{guide, recording, rewrite};
use crate::agent::RecordedStep;
use crate::outcome::FileChange;
use crate::repair::{CandidateStep, FormatError, RenderedFile, RenderedSkill, Subject};
use crate::runner::Baseline;
use crate::skills::{Skill, SkillIndex};

/// A skill under repair that keeps its steps in `route.yaml`, or will once it has any.
pub struct RouteSubject<'a> {
    skill: &'a Skill,
    baseline: Option<&'a Baseline>,
}

impl<'a> RouteSubject<'a> {
    pub fn new(skill: &'a Skill, baseline: Option<&'a Baseline>) -> Self {
        Self { skill, baseline }
    }
}

impl Subject for RouteSubject<'_> {
    fn skill(&self) -> &Skill {
        self.skill
    }

    fn baseline(&self) -> Option<&Baseline> {
        self.baseline
    }

    fn render(&self, steps: &[CandidateStep]) -> Result<Vec<RenderedFile>, FormatError> {
        rewrite::render(self.skill, steps)
    }

    fn render_documentation(
        &self,
        steps: &[CandidateStep],
        files: &[RenderedFile],
    ) -> Vec<FileChange> {
        let changes: Vec<FileChange> = files.iter().map(|file| file.change.clone()).collect();
        let listed_steps = self
            .load_skill(&changes)
            .ok()
            .and_then(|new| guide::update_listed_steps(self.skill, &new));

        let mut documentation = Vec::from_iter(listed_steps);
        for file in files {
            if let Some(change) = guide::update_quoted_names(&file.owner, self.skill, steps)
                && documentation.iter().all(|other| other.path != change.path)
            {
                documentation.push(change);
            }
        }
        documentation
    }

    fn render_recording(
        &self,
        recording: &[RecordedStep],
        index: &SkillIndex,
    ) -> Result<RenderedSkill, FormatError> {
        recording::render(self.skill, recording, index)
    }

    fn load_steps(&self, files: &[RenderedFile]) -> Result<Vec<CandidateStep>, FormatError> {
        rewrite::load_steps(self.skill, files)
    }

    fn load_skill(&self, changes: &[FileChange]) -> Result<Skill, FormatError> {
        rewrite::load_skill(self.skill, changes.iter())
    }
}
