//! The baseline, as it bears on today's route and today's inputs.

use indexmap::IndexMap;
use serde_json::Value;

use super::draft::Link;
use super::guard::GuardContext;
use crate::browser::{Control, Element};
use crate::locator::similarity::{find_whole, overlap, same};
use crate::runner::{Baseline, CaseRecording, StepObservation};
use crate::secret::scrub;
use crate::skills::Skill;
use crate::template::Scope;

/// The share of two names' words from which they are the same name, reworded.
const MOSTLY: f64 = 0.75;

/// What one case did when it last passed.
#[derive(Default)]
pub struct Memory {
    /// One for each of the skill's steps. A step that was added or edited since has none.
    sightings: Vec<Option<StepObservation>>,
    pub kinship: Kinship,
    /// From every case.
    pub writes: Vec<String>,
}

/// How the run that is remembered stands to today's.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kinship {
    /// It had the same inputs, so its values can be compared with today's.
    Exact,
    /// It was this case, with other inputs, such as another day's date.
    OtherInputs,
    /// It was another case, so the cases that have a run of their own decide.
    #[default]
    Borrowed,
}

impl Memory {
    /// A case that the baseline lacks, such as a holdout, borrows the first.
    pub fn of(skill: &Skill, baseline: Option<&Baseline>, case: usize, scope: &Scope) -> Self {
        let Some(cases) = baseline
            .map(|baseline| &*baseline.cases)
            .filter(|cases| !cases.is_empty())
        else {
            return Self::default();
        };
        let walk = cases.get(case).unwrap_or(&cases[0]);
        let renamed = |old: &String| old.replace(&walk.run_id, &scope.run_id);
        let is_exact = walk.inputs.iter().all(|(name, old)| {
            scope
                .inputs
                .get(name)
                .is_some_and(|new| *scrub(new) == renamed(old))
        });
        let walk = as_of_today(walk, scope, is_exact);

        let mut rest = walk.steps.as_slice();
        let sightings = skill.steps.iter().map(|planned| {
            let written = scrub(planned.step.describe());
            let at = rest.iter().position(|sighting| sighting.step == *written)?;
            let found = rest[at].clone();
            rest = &rest[at + 1..];
            Some(found)
        });
        let writes = cases
            .iter()
            .flat_map(|other| &other.writes)
            .chain(&walk.writes)
            .cloned()
            .collect();
        let kinship = match () {
            () if is_exact => Kinship::Exact,
            () if case < cases.len().min(skill.contract().checked_cases().len()) => {
                Kinship::OtherInputs
            }
            () => Kinship::Borrowed,
        };
        Self {
            sightings: sightings.collect(),
            kinship,
            writes,
        }
    }

    pub fn of_step(&self, origin: Option<usize>) -> Option<&StepObservation> {
        self.sightings
            .get(origin?)?
            .as_ref()
            .filter(|sighting| !sighting.skipped)
    }

    /// What a step of a candidate is held to.
    pub fn charge<'a>(&'a self, skill: &'a Skill, link: &Link) -> GuardContext<'a> {
        GuardContext {
            old_step: link.serves.map(|origin| &skill.steps[origin].step),
            old: self.of_step(link.serves),
            changed: link.changed,
        }
    }

    pub fn sightings(&self) -> impl Iterator<Item = &StepObservation> {
        self.sightings.iter().flatten()
    }
}

impl StepObservation {
    /// Whether a control stood beside this step's element, and so is not what that element became.
    pub fn had_beside(&self, element: &Element) -> bool {
        let own = self.element.as_ref();
        let is_twin =
            own.is_some_and(|own| own.role == element.role && same(own.words(), element.words()));
        // It may have been reworded too, and is then more like its old self than like this step's element.
        let to_beat = own
            .map_or(0.0, |own| overlap(own.words(), &element.name))
            .max(MOSTLY);
        let was_it = |other: &Control| {
            (other.role == element.role && same(&other.name, &element.name))
                || overlap(&other.name, &element.name) > to_beat
        };
        !is_twin && !element.name.is_empty() && self.company.controls.iter().any(was_it)
    }

    /// Whether the step loaded something or led somewhere.
    pub fn had_effect(&self) -> bool {
        !self.requests.is_empty()
            || self
                .after
                .as_ref()
                .is_some_and(|after| after.url != self.page)
    }
}

/// With today's values wherever the page showed that run's.
fn as_of_today(walk: &CaseRecording, scope: &Scope, is_exact: bool) -> CaseRecording {
    let mut swaps: IndexMap<&str, &str> = IndexMap::new();
    for (name, old) in walk
        .inputs
        .iter()
        .filter(|(_, old)| !is_exact && old.len() > 2)
    {
        swaps.extend(
            scope
                .inputs
                .get(name)
                .filter(|new| *new != old)
                .map(|new| (old.as_str(), new.as_str())),
        );
    }
    swaps.insert(&walk.run_id, &scope.run_id);
    let mut tree = serde_json::to_value(walk).unwrap_or_default();
    swap(&mut tree, &swaps);
    serde_json::from_value(tree).unwrap_or_default()
}

fn swap(tree: &mut Value, swaps: &IndexMap<&str, &str>) {
    match tree {
        Value::String(text) => {
            for (old, new) in swaps {
                find_whole(text, old)
                    .into_iter()
                    .for_each(|span| text.replace_range(span, new));
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| swap(item, swaps)),
        Value::Object(fields) => fields
            .iter_mut()
            .filter(|(key, _)| *key != "step")
            .for_each(|(_, field)| swap(field, swaps)),
        _ => {}
    }
}
