//! Writes a candidate's steps into the route files that hold them, and loads those files back.

use std::collections::HashMap;
use std::iter;
use std::sync::Arc;

use itertools::Itertools;

use crate::diagnostic::Source;
use crate::outcome::FileChange;
use crate::repair::{CandidateStep, FormatError, RenderedFile, StepSource, old_step, old_steps};
use crate::skills::{Action, PlannedStep, Route, Skill, SkillSources, SplicedStep, Step, StepList};

/// A step of a new route file.
struct FileStep {
    step: Step,
    source: StepSource,
}

/// Returns the route files that `steps` change: the skill's own, and those of skills that it uses.
pub fn render(skill: &Skill, steps: &[CandidateStep]) -> Result<Vec<RenderedFile>, FormatError> {
    let mut files = Vec::new();
    for owner in iter::once(&skill.files).chain(skill.used.values()) {
        if let Some(file) = render_file(skill, owner, steps)? {
            files.push(file);
        }
    }
    Ok(files)
}

/// Returns the new route file of `owner`, or `None` if `steps` leave it as it is.
fn render_file(
    skill: &Skill,
    owner: &Arc<SkillSources>,
    steps: &[CandidateStep],
) -> Result<Option<RenderedFile>, FormatError> {
    let Some(route) = &owner.route else {
        return Ok(None);
    };
    let path = &route.source.path;
    let not_editable = || FormatError::NotEditable {
        path: path.clone(),
        remedy: "write its steps as a list, one `- ` each",
    };

    let mut text = route.source.text.clone();
    let mut sources = HashMap::new();
    for list in route.lists() {
        let Some(file_steps) = changed_list(skill, (owner, route), list, steps) else {
            continue;
        };
        sources.insert(list, file_steps.iter().map(|new| new.source).collect());

        let respliced: Vec<SplicedStep> = file_steps
            .into_iter()
            .map(|FileStep { step, source }| SplicedStep {
                step,
                old_index: source.origin,
            })
            .collect();
        let current = Route::parse(Source::new(path, &text)).map_err(FormatError::InvalidChange)?;
        text = current.splice(list, &respliced).ok_or_else(not_editable)?;
    }

    Ok((!sources.is_empty()).then(|| RenderedFile {
        owner: Arc::clone(owner),
        change: FileChange {
            path: path.clone(),
            before: Some(route.source.text.clone()),
            after: text,
        },
        sources,
        call_changes: Vec::new(),
    }))
}

/// Returns the new steps of one list in the file of `owner`, or `None` if they are the old ones.
fn changed_list(
    skill: &Skill,
    (owner, route): (&SkillSources, &Route),
    list: StepList,
    steps: &[CandidateStep],
) -> Option<Vec<FileStep>> {
    let is_in_list = |planned: &PlannedStep| planned.owner.id == owner.id && planned.list == list;
    let first = old_steps(skill).find(|planned| is_in_list(planned))?;

    // A route that is used twice is written as it is the first time.
    let own_steps = steps
        .iter()
        .filter(|step| is_in_list(&step.planned) && is_from_same_use(&step.planned, first));
    let old: Vec<&Step> = route
        .list(list)
        .iter()
        .map(|written| &written.step)
        .collect();
    let new = file_steps(skill, &old, own_steps);

    let is_changed = !new.iter().map(|new| &new.step).eq(old);
    is_changed.then_some(new)
}

/// Returns whether the same `use` step brought in both steps. Each `use` has its own bindings.
fn is_from_same_use(first: &PlannedStep, second: &PlannedStep) -> bool {
    first.bindings.as_ref().map(Arc::as_ptr) == second.bindings.as_ref().map(Arc::as_ptr)
}

/// Returns the steps of one list: those of the candidate, with the list's `use` steps put back
/// among them.
fn file_steps<'a>(
    skill: &Skill,
    old: &[&Step],
    own_steps: impl Iterator<Item = &'a CandidateStep>,
) -> Vec<FileStep> {
    let kept = |index: usize| FileStep {
        step: old[index].clone(),
        source: StepSource::kept(index),
    };
    let mut use_steps = (0..old.len())
        .filter(|&index| matches!(old[index].action, Action::Use { .. }))
        .peekable();

    let mut file_steps = Vec::new();
    for own in own_steps {
        let index = own.planned.index;
        while let Some(earlier_use) = use_steps.next_if(|&use_index| use_index < index) {
            file_steps.push(kept(earlier_use));
        }

        let serves = own.serves.map(|served| old_step(skill, served).index);
        if own.origin.is_none() {
            let origin = None;
            file_steps.push(FileStep {
                step: own.step().clone(),
                source: StepSource { origin, serves },
            });
            continue;
        }

        // An old step keeps the options that this file gives it. Those that a `use` hands down,
        // such as a timeout, belong to another file.
        let step = Step {
            accept_dialog: own.step().accept_dialog,
            ..old[index].with_action(own.step().action.clone())
        };
        let origin = Some(index);
        file_steps.push(FileStep {
            step,
            source: StepSource { origin, serves },
        });
    }

    file_steps.extend(use_steps.map(kept));
    file_steps
}

/// Returns the skill as it loads once `changes` are saved. Changes to other files are ignored.
pub fn load_skill<'a>(
    skill: &Skill,
    changes: impl Iterator<Item = &'a FileChange> + Clone,
) -> Result<Skill, FormatError> {
    let texts = changes.map(|change| (change.path.as_str(), change.after.as_str()));
    skill.with_routes(texts).map_err(FormatError::InvalidChange)
}

/// Returns the steps of a skill once `files` are saved, each tied to the old step that it was.
pub fn load_steps(
    skill: &Skill,
    files: &[RenderedFile],
) -> Result<Vec<CandidateStep>, FormatError> {
    let new_skill = load_skill(skill, files.iter().map(|file| &file.change))?;

    // A step of a route that is used several times occurs once for each use.
    let mut occurrences: HashMap<(&str, StepList, usize), usize> = HashMap::new();
    let mut steps = Vec::new();

    for (position, planned) in old_steps(&new_skill).enumerate() {
        let count = occurrences
            .entry((&planned.owner.id, planned.list, planned.index))
            .or_default();
        let occurrence = *count;
        *count += 1;

        let file = files.iter().find(|file| file.owner.id == planned.owner.id);
        let source = match file.and_then(|file| file.sources.get(&planned.list)) {
            Some(sources) => sources[planned.index],
            None => StepSource::kept(planned.index),
        };
        let find_old = |index| find_origin(skill, planned, index, occurrence);
        let origin = source.origin.and_then(find_old);

        steps.push(CandidateStep {
            changed: origin.is_none_or(|origin| old_step(skill, origin).step != planned.step),
            planned: planned.clone(),
            origin,
            serves: source.serves.and_then(find_old),
            is_cleanup: position >= new_skill.steps.len(),
        });
    }
    Ok(steps)
}

/// Returns the origin of one occurrence of the old step at `index`, in the list that `new` is in.
fn find_origin(skill: &Skill, new: &PlannedStep, index: usize, occurrence: usize) -> Option<usize> {
    let is_that_step = |old: &PlannedStep| {
        old.owner.id == new.owner.id && old.list == new.list && old.index == index
    };
    old_steps(skill).positions(is_that_step).nth(occurrence)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{Candidate, Edit, Operation, have_same_steps};
    use crate::skills::Gesture;

    fn click(name: &str) -> Action {
        let target = format!("button \"{name}\"").parse().unwrap();
        Action::Point(Gesture::Click, target)
    }

    #[test]
    fn each_change_lands_in_the_file_that_holds_its_step() {
        let caller = "steps:\n- open: /\n- use: b\n  timeout: 5s\n- click: link \"Z\"\n";
        let used = "steps:\n- click: button \"In\"\n";
        let skill = Skill::from_texts(&[("a", "", caller), ("b", "", used)]).unwrap();
        let operations = [
            Operation::Replace(1, skill.steps[1].step.with_action(click("On"))),
            Operation::Insert {
                before: Some(2),
                step: click("Menu").into(),
                serves: None,
            },
        ];
        let candidate = Candidate::default().with(Edit::new(1.0, "", operations));
        let steps = candidate.steps(&skill);

        let files = render(&skill, &steps).unwrap();
        let texts: Vec<&str> = files
            .iter()
            .map(|file| file.change.after.as_str())
            .collect();
        let new_caller = caller.replace("- click", "- click: button \"Menu\"\n- click");
        assert_eq!(texts, [&new_caller, "steps:\n- click: button \"On\"\n"]);

        let loaded = load_steps(&skill, &files).unwrap();
        let origins: Vec<_> = loaded.iter().map(|step| step.origin).collect();
        assert!(have_same_steps(&loaded, &steps));
        assert_eq!(origins, [Some(0), Some(1), None, Some(2)]);
    }
}
