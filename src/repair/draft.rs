//! A candidate route: the old one, and a list of amendments that can each be taken back.

use crate::skills::{Planned, Skill, Step};

/// Old steps are named by their position in the skill's steps, which no amendment moves.
#[derive(Clone, Debug)]
pub enum Change {
    Replace(usize, Step),
    /// Before an old step, or with none at the end. It may finish what the old step `serves` did alone.
    Insert {
        before: Option<usize>,
        step: Step,
        serves: Option<usize>,
    },
    Drop(usize),
    Move {
        step: usize,
        before: usize,
    },
}

#[derive(Clone, Debug)]
pub struct Amendment {
    pub changes: Vec<Change>,
    /// What changed on the site, as a sentence.
    pub why: String,
    /// About 1 for a plain edit on good evidence.
    pub cost: f64,
    /// The page alone does not show that it is right, so its step must do what the old one did.
    pub is_guess: bool,
}

impl Amendment {
    pub fn new(
        cost: f64,
        why: impl Into<String>,
        changes: impl IntoIterator<Item = Change>,
    ) -> Self {
        Self {
            changes: changes.into_iter().collect(),
            why: why.into(),
            cost,
            is_guess: false,
        }
    }

    pub fn guessed(self, is_guess: bool) -> Self {
        Self { is_guess, ..self }
    }
}

/// A step of a candidate.
#[derive(Clone, Debug)]
pub struct Link {
    pub planned: Planned,
    /// The old step that it is.
    pub origin: Option<usize>,
    /// The old step whose element and requests it is held to.
    pub serves: Option<usize>,
    pub changed: bool,
    pub is_guess: bool,
}

impl Link {
    pub fn step(&self) -> &Step {
        &self.planned.step
    }
}

#[derive(Clone, Debug, Default)]
pub struct Draft(pub Vec<Amendment>);

impl Draft {
    pub fn with(&self, amendment: Amendment) -> Self {
        Self(self.0.iter().cloned().chain([amendment]).collect())
    }

    pub fn without(&self, at: usize) -> Self {
        Self([&self.0[..at], &self.0[at + 1..]].concat())
    }

    pub fn cost(&self) -> f64 {
        self.0.iter().map(|amendment| amendment.cost).sum()
    }

    pub fn links(&self, skill: &Skill) -> Vec<Link> {
        let old = |(at, planned): (usize, &Planned)| Link {
            planned: planned.clone(),
            origin: Some(at),
            serves: Some(at),
            changed: false,
            is_guess: false,
        };
        let mut links: Vec<Link> = skill.steps.iter().enumerate().map(old).collect();
        for amendment in &self.0 {
            for change in &amendment.changes {
                apply(&mut links, change, amendment.is_guess);
            }
        }
        links
    }
}

/// A change to a step that is no longer there does nothing.
fn apply(links: &mut Vec<Link>, change: &Change, is_guess: bool) -> Option<()> {
    let position =
        |links: &[Link], origin: usize| links.iter().position(|link| link.origin == Some(origin));
    match change {
        Change::Replace(origin, step) => {
            let at = position(links, *origin)?;
            let link = &mut links[at];
            (link.planned.step, link.changed, link.is_guess) = (step.clone(), true, is_guess);
        }
        Change::Insert {
            before,
            step,
            serves,
        } => {
            let at = before.map_or(Some(links.len()), |origin| position(links, origin))?;
            // It goes into the file of the step that it serves, or else of the one that it makes way for.
            let host = if serves.is_some() || before.is_none() {
                at.checked_sub(1)?
            } else {
                at
            };
            let index = links[host].planned.index + usize::from(host < at);
            let planned = Planned {
                step: step.clone(),
                index,
                leads: 0,
                ..links[host].planned.clone()
            };
            links.insert(
                at,
                Link {
                    planned,
                    origin: None,
                    serves: *serves,
                    changed: true,
                    is_guess,
                },
            );
        }
        Change::Drop(origin) => drop(links.remove(position(links, *origin)?)),
        Change::Move { step, before } => {
            position(links, *before)?;
            let link = links.remove(position(links, *step)?);
            links.insert(position(links, *before)?, link);
        }
    }
    Some(())
}

pub fn same_steps(a: &[Link], b: &[Link]) -> bool {
    a.iter().map(Link::step).eq(b.iter().map(Link::step))
}
