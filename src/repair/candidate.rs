//! A candidate route: the old route, and a list of edits that can each be taken back.

use crate::skills::{PlannedStep, Skill, Step};

/// A route that may repair a skill. With no edits, it is the old route.
#[derive(Clone, Debug, Default)]
pub struct Candidate {
    pub edits: Vec<Edit>,
}

/// The operations that answer one change on the site. They are kept or taken back together.
#[derive(Clone, Debug)]
pub struct Edit {
    pub operations: Vec<Operation>,

    /// What changed on the site, as a sentence.
    pub explanation: String,

    /// How unlikely the edit is. A plain edit on good evidence costs about 1.
    pub cost: f64,

    /// Whether the page alone does not show that the edit is right. Its step must then do what the
    /// old step did.
    pub is_guess: bool,
}

/// A change to one step.
///
/// Old steps are named by their position in the skill's steps, which no edit changes.
#[derive(Clone, Debug)]
pub enum Operation {
    Replace(usize, Step),
    Insert {
        /// The old step that the new one goes before. With none, it goes at the end.
        before: Option<usize>,

        step: Step,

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

    /// Whether the edit that made the step is a guess.
    pub is_guess: bool,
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

    /// Returns the skill's steps with every edit applied.
    pub fn steps(&self, skill: &Skill) -> Vec<CandidateStep> {
        let mut steps = unedited_steps(skill);
        for edit in &self.edits {
            edit.apply(&mut steps);
        }
        steps
    }
}

impl Edit {
    pub fn new(
        cost: f64,
        explanation: impl Into<String>,
        operations: impl IntoIterator<Item = Operation>,
    ) -> Self {
        Self {
            operations: operations.into_iter().collect(),
            explanation: explanation.into(),
            cost,
            is_guess: false,
        }
    }

    /// Marks the edit as a guess.
    pub fn into_guess(mut self) -> Self {
        self.is_guess = true;
        self
    }

    /// Applies each operation. An operation on a step that is no longer there does nothing.
    fn apply(&self, steps: &mut Vec<CandidateStep>) {
        for operation in &self.operations {
            match operation {
                Operation::Replace(origin, step) => self.replace(steps, *origin, step),
                Operation::Insert {
                    before,
                    step,
                    serves,
                } => self.insert(steps, *before, step, *serves),
                Operation::Remove(origin) => steps.retain(|step| step.origin != Some(*origin)),
                Operation::Move { step, before } => move_step(steps, *step, *before),
            }
        }
    }

    fn replace(&self, steps: &mut [CandidateStep], origin: usize, step: &Step) {
        let Some(position) = position_of(steps, origin) else {
            return;
        };
        let replaced = &mut steps[position];
        replaced.planned.step = step.clone();
        replaced.changed = true;
        replaced.is_guess = self.is_guess;
    }

    fn insert(
        &self,
        steps: &mut Vec<CandidateStep>,
        before: Option<usize>,
        step: &Step,
        serves: Option<usize>,
    ) {
        let position = match before {
            Some(origin) => position_of(steps, origin),
            None => Some(steps.len()),
        };
        let Some(position) = position else {
            return;
        };

        // The new step goes into the file of the step that it serves, which is the previous one.
        // Otherwise it goes into the file of the step that it clears the way for.
        let joins_previous = serves.is_some() || before.is_none();
        let mut planned = if joins_previous {
            let Some(previous) = steps[..position].last() else {
                return;
            };
            let mut planned = previous.planned.clone();
            planned.index += 1;
            planned
        } else {
            steps[position].planned.clone()
        };
        planned.step = step.clone();
        planned.dependent_steps = 0;

        let inserted = CandidateStep {
            planned,
            origin: None,
            serves,
            changed: true,
            is_guess: self.is_guess,
        };
        steps.insert(position, inserted);
    }
}

impl CandidateStep {
    pub fn step(&self) -> &Step {
        &self.planned.step
    }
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
fn position_of(steps: &[CandidateStep], origin: usize) -> Option<usize> {
    steps.iter().position(|step| step.origin == Some(origin))
}

/// Returns a skill's own steps, as those of a candidate with no edits.
pub fn unedited_steps(skill: &Skill) -> Vec<CandidateStep> {
    let unedited = |(position, planned): (usize, &PlannedStep)| CandidateStep {
        planned: planned.clone(),
        origin: Some(position),
        serves: Some(position),
        changed: false,
        is_guess: false,
    };
    skill.steps.iter().enumerate().map(unedited).collect()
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
