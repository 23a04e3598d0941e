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
use crate::playwright::{RecordedCall, SourceFile, SourceFiles, steps_of_calls};
use crate::repair::{CallChange, CandidateStep, FormatError, RenderedFile, RenderedSkill, Subject};
use crate::runner::{Baseline, code_folder};
use crate::skills::{Skill, SkillIndex, SkillSources};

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

    /// Returns the titles of the tests that have no baseline, and whose files may lead to an edit.
    fn unrecorded_tests_near(&self, files: &[RenderedFile]) -> Vec<&str> {
        let Some(test) = self.skill.test() else {
            return Vec::new();
        };
        let is_recorded = |key: &String| {
            let mut recorded = self
                .others
                .iter()
                .filter_map(|(skill, _)| skill.test())
                .chain([test]);
            recorded.any(|other| other.listed.key == *key)
        };

        let sites = files
            .iter()
            .flat_map(|file| &file.call_changes)
            .flat_map(|change| &change.sites);
        let edited = sites.map(|site| &site.file).unique().collect_vec();
        let may_use_edit = |file: &std::path::PathBuf| {
            let text = std::fs::read_to_string(test.dir.join(file)).unwrap_or_default();
            edited.iter().any(|&edited| {
                let stem = edited.file_stem().unwrap_or_default().to_string_lossy();
                edited == file || stem == "conftest" || text.contains(&*stem)
            })
        };

        let unrecorded = test
            .all_tests
            .iter()
            .filter(|other| !is_recorded(&other.key));
        unrecorded
            .filter(|other| may_use_edit(&other.file))
            .map(|other| other.title.as_str())
            .unique()
            .collect()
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
        let mut writer = ChangeWriter {
            skill: self.skill,
            calls: step_calls(self.baseline),
            all_calls: baselines.flat_map(Baseline::calls).collect(),
            files: &mut self.files.lock(),
        };
        let changes = writer.write(steps)?;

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
        Ok(files)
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

        let titles = self.unrecorded_tests_near(files);
        if !titles.is_empty() {
            let mut names = titles
                .iter()
                .take(MAX_NAMED_TESTS)
                .map(|title| format!("`{title}`"))
                .join(", ");
            if titles.len() > MAX_NAMED_TESTS {
                names += &format!(" and {} more", titles.len() - MAX_NAMED_TESTS);
            }
            caveats.push(format!("These tests may run a changed line too, and were not tried, as they have no baseline: {names}."));
        }
        caveats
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
