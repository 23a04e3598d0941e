//! Writes recorded steps as the whole of a skill's own route.

use crate::agent::RecordedStep;
use crate::outcome::FileChange;
use crate::repair::{FormatError, RenderedSkill, align, irreversible_end};
use crate::skills::{Route, Skill, SkillIndex, SplicedStep, Step, StepList};

/// Returns the skill with `recording` as its route, and the change to its route file.
pub fn render(
    skill: &Skill,
    recording: &[RecordedStep],
    index: &SkillIndex,
) -> Result<RenderedSkill, FormatError> {
    let old_route = skill.files.route.as_ref();
    let after = match old_route {
        Some(route) => edited_text(skill, route, recording),
        None => Route::text_for_steps(recording.iter().map(|recorded| &recorded.step)),
    };

    let is_unfinished = recording.last().is_some_and(|last| last.step.irreversible);
    let new_skill = match skill.with_own_route(&after, index) {
        Ok(new_skill) => new_skill,
        Err(error) if is_unfinished => return Err(FormatError::UnfinishedRecording(error)),
        Err(error) => return Err(FormatError::InvalidRecording(error)),
    };

    Ok(RenderedSkill {
        skill: new_skill,
        change: FileChange {
            path: skill.route_path(),
            before: old_route.map(|route| route.source.text.clone()),
            after,
        },
    })
}

/// Returns the text of `route` with the recorded steps. Steps that stay keep their comments.
fn edited_text(skill: &Skill, route: &Route, recording: &[RecordedStep]) -> String {
    let old_steps: Vec<&Step> = route.steps.iter().map(|written| &written.step).collect();
    let new_steps = fold_used_skills(skill, route, recording);
    let pairs = align(&old_steps, &new_steps);

    let mut respliced = Vec::new();
    for (new, pair) in new_steps.into_iter().zip(&pairs) {
        respliced.push(SplicedStep {
            old_index: pair.filter(|&index| *old_steps[index] == new.step),
            step: new.step,
        });
    }

    // The steps after an irreversible one were never reached, so they stay.
    if let Some(last_reached) = irreversible_end(recording, &pairs) {
        for (index, &step) in old_steps.iter().enumerate().skip(last_reached + 1) {
            respliced.push(SplicedStep {
                step: step.clone(),
                old_index: Some(index),
            });
        }
    }

    route
        .splice(StepList::Steps, &respliced)
        .unwrap_or_else(|| fresh_text(route, &respliced))
}

/// Returns the recorded steps as the skill's own file would hold them: a `use` whose steps were all
/// followed is one step again.
fn fold_used_skills(skill: &Skill, route: &Route, recording: &[RecordedStep]) -> Vec<RecordedStep> {
    // The steps that one `use` brings in share its number.
    let number_of = |recorded: &RecordedStep| Some(skill.steps[recorded.origin?].number);
    let count_steps = |number: usize| {
        let planned = skill.steps.iter();
        planned.filter(|planned| planned.number == number).count()
    };
    let groups = recording.chunk_by(|first, second| {
        number_of(first).is_some() && number_of(first) == number_of(second)
    });

    let mut folded = Vec::new();
    for group in groups {
        if let Some(number) = number_of(&group[0])
            && count_steps(number) == group.len()
        {
            folded.push(RecordedStep::from(route.steps[number - 1].step.clone()));
            continue;
        }
        for recorded in group {
            folded.push(RecordedStep::from(recorded.step.clone()));
        }
    }
    folded
}

/// Writes a route file anew, for one whose layout cannot be edited in place. Its cleanup is kept.
fn fresh_text(route: &Route, steps: &[SplicedStep]) -> String {
    let mut text = Route::text_for_steps(steps.iter().map(|new| &new.step));
    if !route.cleanup.is_empty() {
        let cleanup = Route::text_for_steps(route.cleanup.iter().map(|written| &written.step));
        text += &cleanup.replacen("steps", "cleanup", 1);
    }
    text
}
