//! A candidate route: the old route, and a list of edits that can each be taken back.

use crate::skills::{Action, PlannedStep, Skill, Step};

/// A route that may repair a skill. With no edits, it is the old route.
#[derive(Clone, Debug, Default)]
pub struct Candidate {
    pub edits: Vec<Edit>,
}

/// The operations that answer one change on the site. They are kept or taken back together.
///
/// `S` is a step as the edit holds it. A strategy's steps have no targets yet.
#[derive(Clone, Debug)]
pub struct Edit<S = Step> {
    pub operations: Vec<Operation<S>>,

    /// What changed on the site, as a sentence.
    pub explanation: String,

    /// How unlikely the edit is. A plain edit on good evidence costs about 1.
    pub cost: f64,
}

/// A change to one step.
///
/// An old step is named by its origin: its position among the skill's steps and then its cleanup.
#[derive(Clone, Debug)]
pub enum Operation<S = Step> {
    Replace(usize, S),
    Insert {
        /// The old step that the new one goes before. With none, it goes at the end of the route,
        /// or of the cleanup if it serves a step of that.
        before: Option<usize>,

        step: S,

        /// The old step whose work the new one finishes, such as by confirming it.
        serves: Option<usize>,
    },
    Remove(usize),
    Move {
        step: usize,
        before: usize,
    },
}

/// A step of a candidate, and how it relates to the old route.
#[derive(Clone, Debug)]
pub struct CandidateStep {
    pub planned: PlannedStep,

    /// The position of the old step that this one is. An added step has none.
    pub origin: Option<usize>,

    /// The position of the old step whose element and requests this one is held to.
    pub serves: Option<usize>,

    /// Whether an edit added or replaced the step.
    pub changed: bool,

    pub is_cleanup: bool,
}

impl Candidate {
    /// Returns a copy with one more edit.
    pub fn with(&self, edit: Edit) -> Self {
        let mut extended = self.clone();
        extended.edits.push(edit);
        extended
    }

    /// Returns a copy without the edit at `index`.
    pub fn without(&self, index: usize) -> Self {
        let mut shortened = self.clone();
        shortened.edits.remove(index);
        shortened
    }

    pub fn cost(&self) -> f64 {
        self.edits.iter().map(|edit| edit.cost).sum()
    }

    /// Returns the skill's steps and its cleanup, with every edit applied.
    pub fn steps(&self, skill: &Skill) -> Vec<CandidateStep> {
        let mut steps = unedited_steps(skill);
        for operation in self.edits.iter().flat_map(|edit| &edit.operations) {
            operation.apply(&mut steps);
        }
        steps
    }
}

impl<S> Edit<S> {
    pub fn new(
        cost: f64,
        explanation: impl Into<String>,
        operations: impl IntoIterator<Item = Operation<S>>,
    ) -> Self {
        Self {
            operations: operations.into_iter().collect(),
            explanation: explanation.into(),
            cost,
        }
    }
}

impl Edit {
    /// Returns the first old step that the edit concerns.
    pub fn first_concern(&self) -> Option<usize> {
        self.operations.iter().filter_map(Operation::concerns).min()
    }
}

impl<S> Operation<S> {
    /// Returns the step that the operation brings, if it brings one.
    pub fn step(&self) -> Option<&S> {
        match self {
            Self::Replace(_, step) | Self::Insert { step, .. } => Some(step),
            Self::Remove(_) | Self::Move { .. } => None,
        }
    }

    /// Returns the same operation with another step, or `None` if it needs one and is given none.
    pub fn with_step<T>(self, step: Option<T>) -> Option<Operation<T>> {
        Some(match self {
            Self::Replace(origin, _) => Operation::Replace(origin, step?),
            Self::Insert { before, serves, .. } => Operation::Insert {
                before,
                step: step?,
                serves,
            },
            Self::Remove(origin) => Operation::Remove(origin),
            Self::Move { step, before } => Operation::Move { step, before },
        })
    }
}

impl Operation {
    /// Applies the operation. If its step is no longer there, it does nothing.
    fn apply(&self, steps: &mut Vec<CandidateStep>) {
        match self {
            Self::Replace(origin, step) => replace_step(steps, *origin, step),
            Self::Insert {
                before,
                step,
                serves,
            } => insert_step(steps, *before, step, *serves),
            Self::Remove(origin) => steps.retain(|step| step.origin != Some(*origin)),
            Self::Move { step, before } => move_step(steps, *step, *before),
        }
    }

    /// Returns the old step that the operation changes, serves or clears the way for.
    pub fn concerns(&self) -> Option<usize> {
        match self {
            Self::Replace(origin, _) | Self::Remove(origin) => Some(*origin),
            Self::Insert { before, serves, .. } => serves.or(*before),
            Self::Move { step, .. } => Some(*step),
        }
    }
}

impl CandidateStep {
    pub fn step(&self) -> &Step {
        &self.planned.step
    }
}

fn replace_step(steps: &mut [CandidateStep], origin: usize, step: &Step) {
    if let Some(position) = position_of(steps, origin) {
        steps[position].planned.step = step.clone();
        steps[position].changed = true;
    }
}

fn insert_step(
    steps: &mut Vec<CandidateStep>,
    before: Option<usize>,
    step: &Step,
    serves: Option<usize>,
) {
    let serves_cleanup = steps
        .iter()
        .any(|step| step.is_cleanup && step.origin.is_some() && step.origin == serves);
    let position = match before {
        Some(origin) => position_of(steps, origin),
        None if serves_cleanup => Some(steps.len()),
        None => Some(route_length(steps)),
    };
    let Some(position) = position else {
        return;
    };

    // The new step goes into the file of the step that it serves, which is the previous one.
    // Otherwise it goes into the file of the step that it clears the way for.
    let joins_previous = serves.is_some() || before.is_none();
    let mut inserted = if joins_previous {
        let Some(previous) = steps[..position].last() else {
            return;
        };
        let mut inserted = previous.clone();
        inserted.planned.index += 1;
        inserted
    } else {
        steps[position].clone()
    };

    inserted.planned.step = step.clone();
    inserted.planned.dependent_steps = 0;
    inserted.planned.condition = None;
    inserted.origin = None;
    inserted.serves = serves;
    inserted.changed = true;
    steps.insert(position, inserted);
}

fn move_step(steps: &mut Vec<CandidateStep>, origin: usize, before: usize) {
    if position_of(steps, before).is_none() {
        return;
    }
    let Some(old_position) = position_of(steps, origin) else {
        return;
    };

    let moved = steps.remove(old_position);
    if let Some(new_position) = position_of(steps, before) {
        steps.insert(new_position, moved);
    }
}

/// Returns where the old step `origin` stands among a candidate's steps.
pub fn position_of(steps: &[CandidateStep], origin: usize) -> Option<usize> {
    steps.iter().position(|step| step.origin == Some(origin))
}

/// Returns whether the step before `position` is an added one that may have opened another view.
pub fn follows_opener(steps: &[CandidateStep], position: usize) -> bool {
    let previous = steps[..position].last();
    previous.is_some_and(|step| step.serves.is_none() && !step.step().optional)
}

/// Returns how many of a candidate's steps come before its cleanup.
pub fn route_length(steps: &[CandidateStep]) -> usize {
    steps.iter().take_while(|step| !step.is_cleanup).count()
}

/// Returns whether the cleanup starts by opening a page, and so can start from anywhere.
pub fn cleanup_opens_page(steps: &[CandidateStep]) -> bool {
    let first = steps.iter().find(|step| step.is_cleanup);
    first.is_some_and(|first| matches!(first.step().action, Action::Open(_)))
}

/// Returns a skill's steps and then its cleanup, which is the order of their origins.
pub fn old_steps(skill: &Skill) -> impl Iterator<Item = &PlannedStep> {
    skill.steps.iter().chain(&skill.cleanup)
}

/// Returns the step of a skill, or of its cleanup, that has this origin.
pub fn old_step(skill: &Skill, origin: usize) -> &PlannedStep {
    match skill.steps.get(origin) {
        Some(step) => step,
        None => &skill.cleanup[origin - skill.steps.len()],
    }
}

/// Returns a skill's own steps and cleanup, as those of a candidate with no edits.
pub fn unedited_steps(skill: &Skill) -> Vec<CandidateStep> {
    let unedited = |(origin, planned): (usize, &PlannedStep)| CandidateStep {
        planned: planned.clone(),
        origin: Some(origin),
        serves: Some(origin),
        changed: false,
        is_cleanup: origin >= skill.steps.len(),
    };
    old_steps(skill).enumerate().map(unedited).collect()
}

/// Returns whether a candidate's cleanup differs from the skill's.
pub fn changes_cleanup(skill: &Skill, steps: &[CandidateStep]) -> bool {
    let new = steps[route_length(steps)..].iter().map(CandidateStep::step);
    !new.eq(skill.cleanup.iter().map(|planned| &planned.step))
}

/// Returns a skill's steps without their places in its files.
pub fn plain_steps(skill: &Skill) -> Vec<&Step> {
    skill.steps.iter().map(|planned| &planned.step).collect()
}

/// Returns whether two candidates take the same steps, wherever those came from.
pub fn have_same_steps(first: &[CandidateStep], second: &[CandidateStep]) -> bool {
    let first = first.iter().map(CandidateStep::step);
    let second = second.iter().map(CandidateStep::step);
    first.eq(second)
}
