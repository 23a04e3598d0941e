//! The repair engine's view of a Playwright test, or of a script that uses the library.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use parking_lot::Mutex;

use super::assertions::check_same_demands;
use super::changes::{ChangeWriter, WrittenChange, candidate_after};
use super::text_edit::{TextEdit, apply};
use crate::agent::RecordedStep;
use crate::diagnostic::Source;
use crate::outcome::FileChange;
use crate::playwright::{
    CodeSite, RecordedCall, SourceFile, SourceFiles, enclosing_function, steps_of_calls,
};
use crate::repair::{CallChange, CandidateStep, FormatError, RenderedFile, RenderedSkill, Subject};
use crate::runner::{Baseline, code_folder};
use crate::skills::{ListedTest, Skill, SkillIndex, SkillSources};

/// How many of the tests that were not tried a caveat names.
const MAX_NAMED_TESTS: usize = 10;

/// Returns a skill whose steps are the calls that it made when it last passed.
pub fn with_recorded_calls(skill: &Skill, baseline: &Baseline) -> Skill {
    let (dir, relative_dir) = code_folder(skill);
    let mut files = SourceFiles::new(&dir, &relative_dir);

    let mut steps = steps_of_calls(baseline.calls(), &skill.files);
    for (planned, call) in steps.iter_mut().zip(step_calls(baseline)) {
        if let Some(place) = call
            .site
            .as_ref()
            .and_then(|site| files.line(&site.file, site.line))
        {
            planned.place = place;
        }
    }
    skill.with_calls(steps)
}

fn step_calls(baseline: &Baseline) -> Vec<&RecordedCall> {
    baseline
        .calls()
        .iter()
        .filter(|call| call.is_step)
        .collect()
}

pub struct TestSubject<'a> {
    /// The skill from [`with_recorded_calls`].
    skill: &'a Skill,

    baseline: &'a Baseline,

    /// The other tests of the project that have a baseline, whether or not they may be tried.
    others: Vec<(&'a Skill, &'a Baseline)>,

    files: Mutex<SourceFiles>,
}

impl<'a> TestSubject<'a> {
    pub fn new(
        skill: &'a Skill,
        baseline: &'a Baseline,
        others: Vec<(&'a Skill, &'a Baseline)>,
    ) -> Self {
        let (dir, relative_dir) = code_folder(skill);
        Self {
            skill,
            baseline,
            others,
            files: Mutex::new(SourceFiles::new(&dir, &relative_dir)),
        }
    }

    fn render_file(
        &self,
        changes: &[&WrittenChange],
        edits: &[&TextEdit],
    ) -> Result<RenderedFile, FormatError> {
        let old = &edits[0].file;
        let text = apply(old, edits)?;
        let new = SourceFile::parse(&old.path, Source::new(&old.source.path, &text));
        check_same_demands(old, &new.ok_or(FormatError::CallNotUnderstood)?)?;

        let mut call_changes: Vec<CallChange> = Vec::new();
        for written in changes {
            if !call_changes.contains(&written.change) {
                call_changes.push(written.change.clone());
            }
        }
        Ok(RenderedFile {
            owner: Arc::clone(&self.skill.files),
            change: FileChange {
                path: old.source.path.clone(),
                before: Some(old.source.text.clone()),
                after: text,
            },
            sources: HashMap::new(),
            call_changes,
        })
    }

    /// Returns the skill and the baseline of another test of the project, if it has one.
    fn recorded(&self, key: &str) -> Option<(&Skill, &Baseline)> {
        let has_key = |skill: &Skill| skill.test().is_some_and(|test| test.listed.key == key);
        self.others
            .iter()
            .copied()
            .find(|(skill, _)| has_key(skill))
    }

    /// Returns the project's tests, apart from the one under repair.
    fn other_tests(&self) -> impl Iterator<Item = &ListedTest> {
        self.skill.test().into_iter().flat_map(|test| {
            let all = test.all_tests.iter();
            all.filter(|other| other.key != test.listed.key)
        })
    }

    /// Returns a test's title, with its project if the test under repair is in another one.
    fn name_of(&self, other: &ListedTest) -> String {
        let own = self.skill.test().map(|test| &test.listed.project);
        if own == Some(&other.project) {
            format!("`{}`", other.title)
        } else {
            format!("`{}` in {}", other.title, other.project)
        }
    }

    /// Guesses from the source whether a test that has no baseline runs a changed line.
    fn may_reach_change(&self, other: &ListedTest, files: &[RenderedFile]) -> bool {
        let mut sources = self.files.lock();
        let source = sources.get(&other.file);
        let text = source.as_ref().map_or("", |file| &file.source.text);

        let changes = files.iter().flat_map(|file| &file.call_changes);
        changes.flat_map(|change| &change.sites).any(|site| {
            let stem = site.file.file_stem().unwrap_or_default().to_string_lossy();
            let is_near = site.file == other.file || stem == "conftest" || text.contains(&*stem);
            is_near && (self.has_same_body(other) || !self.is_in_own_body(site, &mut sources))
        })
    }

    /// Several tests come from one body in a loop, or in several projects.
    fn has_same_body(&self, other: &ListedTest) -> bool {
        let own = self.skill.test().map(|test| &test.listed);
        own.is_some_and(|own| (&own.file, own.line) == (&other.file, other.line))
    }

    /// Returns whether a call is written in the body of the test under repair.
    fn is_in_own_body(&self, site: &CodeSite, sources: &mut SourceFiles) -> bool {
        let (Some(test), Some(file)) = (self.skill.test(), sources.get(&site.file)) else {
            return false;
        };

        let function = file
            .call_of(site)
            .and_then(|call| enclosing_function(call.node));
        site.file == test.listed.file
            && function
                .is_some_and(|function| function.start_position().row + 1 == test.listed.line)
    }
}

fn makes_changed_call(baseline: &Baseline, files: &[RenderedFile]) -> bool {
    let mut changes = files.iter().flat_map(|file| &file.call_changes);
    changes.any(|change| {
        baseline
            .calls()
            .iter()
            .any(|call| call.is_written_at_any(&change.sites))
    })
}

impl Subject for TestSubject<'_> {
    fn skill(&self) -> &Skill {
        self.skill
    }

    fn baseline(&self) -> Option<&Baseline> {
        Some(self.baseline)
    }

    fn check_can_render(&self, steps: &[CandidateStep]) -> Result<(), FormatError> {
        self.render(steps).map(|_files| ())
    }

    fn render(&self, steps: &[CandidateStep]) -> Result<Vec<RenderedFile>, FormatError> {
        let baselines = self
            .others
            .iter()
            .map(|(_, baseline)| *baseline)
            .chain([self.baseline]);
        let changes = ChangeWriter {
            skill: self.skill,
            calls: step_calls(self.baseline),
            all_calls: baselines.flat_map(Baseline::calls).collect(),
            files: &mut self.files.lock(),
        }
        .write(steps)?;

        let by_file = changes
            .iter()
            .into_group_map_by(|change| change.edits[0].file.path.clone());
        let mut files = Vec::new();
        for (_, changes) in by_file
            .into_iter()
            .sorted_by(|first, second| first.0.cmp(&second.0))
        {
            let edits = changes
                .iter()
                .flat_map(|change| &change.edits)
                .collect_vec();
            files.push(self.render_file(&changes, &edits)?);
        }

        match self.unproven_prerequisite(self.skill, &files, &[]) {
            Some(title) => Err(FormatError::ChangesPrerequisite(title)),
            None => Ok(files),
        }
    }

    fn render_documentation(
        &self,
        _steps: &[CandidateStep],
        _files: &[RenderedFile],
    ) -> Vec<FileChange> {
        Vec::new()
    }

    fn render_recording(
        &self,
        _recording: &[RecordedStep],
        _index: &SkillIndex,
    ) -> Result<RenderedSkill, FormatError> {
        Err(FormatError::OnlyEdits)
    }

    fn is_affected_by(&self, files: &[RenderedFile]) -> bool {
        makes_changed_call(self.baseline, files)
    }

    fn caveats(&self, files: &[RenderedFile], tried: &[&str]) -> Vec<String> {
        let mut caveats = Vec::new();
        for (other, baseline) in &self.others {
            if makes_changed_call(baseline, files) && !tried.contains(&other.id()) {
                caveats.push(format!(
                    "{} runs a changed line too, and was not tried, as it is irreversible, a draft, paused or held.",
                    other.id()
                ));
            }
        }

        let titles = self
            .other_tests()
            .filter(|other| self.recorded(&other.key).is_none())
            .filter(|other| self.may_reach_change(other, files))
            .map(|other| self.name_of(other))
            .unique()
            .collect_vec();
        if !titles.is_empty() {
            let mut names = titles.iter().take(MAX_NAMED_TESTS).join(", ");
            if titles.len() > MAX_NAMED_TESTS {
                names += &format!(" and {} more", titles.len() - MAX_NAMED_TESTS);
            }
            caveats.push(format!("These tests may run a changed line too, and were not tried, as they have no baseline: {names}."));
        }
        caveats
    }

    fn unproven_prerequisite(
        &self,
        skill: &Skill,
        files: &[RenderedFile],
        proven: &[String],
    ) -> Option<String> {
        let keys = skill.test()?.listed.prerequisites().collect_vec();
        let is_unproven = |test: &&ListedTest| match self.recorded(&test.key) {
            Some((other, baseline)) => {
                makes_changed_call(baseline, files) && !proven.iter().any(|id| id == other.id())
            }
            None => self.may_reach_change(test, files),
        };

        let mut prerequisites = self.other_tests().filter(|test| keys.contains(&&test.key));
        prerequisites
            .find(is_unproven)
            .map(|test| test.title.clone())
    }

    fn load_steps(&self, files: &[RenderedFile]) -> Result<Vec<CandidateStep>, FormatError> {
        let changes = files
            .iter()
            .flat_map(|file| &file.call_changes)
            .collect_vec();
        let mut steps =
            candidate_after(self.skill, &step_calls(self.baseline), &changes).steps(self.skill);

        let edited = Arc::new(SkillSources {
            code_changes: files.iter().map(|file| file.change.clone()).collect(),
            ..SkillSources::clone(&self.skill.files)
        });
        for step in &mut steps {
            step.planned.owner = Arc::clone(&edited);
        }
        Ok(steps)
    }

    /// Only a run could tell the steps of source that is given as text.
    fn load_skill(&self, _changes: &[FileChange]) -> Result<Skill, FormatError> {
        Err(FormatError::OnlyEdits)
    }
}
