//! A route with every `use` replaced by the steps that it brings in.

use std::sync::Arc;

use indexmap::IndexMap;

use super::route::{MOST_STEPS, Written, too_many_steps};
use super::{Action, Files, Route, SkillIndex, Step};
use crate::diagnostic::{Diagnostic, Place, Source};
use crate::template::{Bindings, Template};

const DEEPEST_USE: usize = 8;

#[derive(Clone, Debug)]
pub struct Planned {
    pub step: Step,
    /// From 1, in the running skill's own route. The steps of a `use` share its number.
    pub number: usize,
    /// The skill whose file holds the step, and its position there.
    pub owner: Arc<Files>,
    pub index: usize,
    pub place: Place,
    pub bindings: Option<Arc<Bindings>>,
    /// When this optional step is skipped, so are this many after it: the rest of an optional `use`.
    pub leads: usize,
}

impl Planned {
    /// A step that stands in no file.
    pub fn alone(step: Step, number: usize, owner: &Arc<Files>) -> Self {
        let place = Source::new("", "").at(&(0..0));
        Self {
            step,
            number,
            owner: Arc::clone(owner),
            index: number - 1,
            place,
            bindings: None,
            leads: 0,
        }
    }
}

#[derive(Default)]
pub(super) struct Plan {
    pub steps: Vec<Planned>,
    pub cleanup: Vec<Planned>,
    /// Every skill that was brought in.
    pub used: IndexMap<String, Arc<Files>>,
}

/// A route that is being brought in.
struct Level<'a> {
    files: &'a Arc<Files>,
    bindings: Option<Arc<Bindings>>,
    /// The skills that led here, the running one first.
    trail: Vec<&'a str>,
    number: Option<usize>,
}

impl Plan {
    pub fn of(files: &Arc<Files>, shelf: &SkillIndex) -> Result<Self, Diagnostic> {
        let mut plan = Self::default();
        if let Some(route) = &files.route {
            let level = Level {
                files,
                bindings: None,
                trail: vec![&files.id],
                number: None,
            };
            plan.steps = plan.route(route, &level, shelf)?;
        }
        Ok(plan)
    }

    /// What a route made last is cleaned up first.
    fn route(
        &mut self,
        route: &Route,
        level: &Level,
        shelf: &SkillIndex,
    ) -> Result<Vec<Planned>, Diagnostic> {
        let steps = self.list(route, &route.steps, level, shelf)?;
        let cleanup = self.list(route, &route.cleanup, level, shelf)?;
        self.cleanup.splice(0..0, cleanup);
        Ok(steps)
    }

    fn list(
        &mut self,
        route: &Route,
        list: &[Written],
        level: &Level,
        shelf: &SkillIndex,
    ) -> Result<Vec<Planned>, Diagnostic> {
        let mut steps = Vec::new();
        for (index, written) in list.iter().enumerate() {
            let planned = Planned {
                step: written.step.clone(),
                number: level.number.unwrap_or(index + 1),
                owner: Arc::clone(level.files),
                index,
                place: route.place(written),
                bindings: level.bindings.clone(),
                leads: 0,
            };
            match &written.step.action {
                Action::Use { skill, inputs } => {
                    let brought = self.bring_in(&planned, skill, inputs, level, shelf);
                    steps.extend(brought.map_err(|error| error.or_at(&planned.place))?);
                }
                _ => steps.push(planned),
            }
            if steps.len() + self.cleanup.len() > MOST_STEPS {
                return Err(too_many_steps().at(&route.place(written), ""));
            }
        }
        Ok(steps)
    }

    fn bring_in(
        &mut self,
        call: &Planned,
        id: &str,
        given: &IndexMap<String, Template>,
        level: &Level,
        shelf: &SkillIndex,
    ) -> Result<Vec<Planned>, Diagnostic> {
        let trail = [&level.trail[..], &[id]].concat();
        if level.trail.contains(&id) || level.trail.len() > DEEPEST_USE {
            let error = Diagnostic::new(format!(
                "`use` goes in a circle, or more than {DEEPEST_USE} deep: {}",
                trail.join(" uses ")
            ));
            return Err(error.help("move the shared steps to a skill that uses no other"));
        }
        let unknown = || {
            Diagnostic::new(format!("there is no skill `{id}`"))
                .suggest(id, shelf.keys().map(String::as_str))
        };
        let files = shelf
            .get(id)
            .ok_or_else(unknown)?
            .as_ref()
            .map_err(Clone::clone)?;
        let no_route = || {
            Diagnostic::new(format!("`{id}` has no route to use"))
                .help(format!("write skills/{id}/route.yaml"))
        };
        let route = files.route.as_ref().ok_or_else(no_route)?;
        self.used.insert(id.to_owned(), Arc::clone(files));

        let own = files
            .contract
            .inputs
            .iter()
            .map(|(name, value)| (name.clone(), value.value.clone()));
        let examples = files
            .contract
            .example_inputs()
            .filter(|name| !given.contains_key(*name))
            .cloned()
            .collect();
        let bindings = Bindings {
            inputs: own.chain(given.clone()).collect(),
            examples,
            outer: level.bindings.clone(),
        };
        let inner = Level {
            files,
            bindings: Some(Arc::new(bindings)),
            trail,
            number: Some(call.number),
        };
        let mut steps = self.route(route, &inner, shelf)?;
        for planned in &mut steps {
            planned.step.timeout = planned.step.timeout.or(call.step.timeout);
        }
        if let Some(first) = steps.first_mut() {
            first.step.irreversible |= call.step.irreversible;
        }
        let needs_element =
            |planned: &Planned| planned.step.action.target().is_some() && !planned.step.optional;
        if let Some(at) = steps
            .iter()
            .position(needs_element)
            .filter(|_| call.step.optional)
        {
            steps[at].leads = steps.len() - at - 1;
            steps[at].step.optional = true;
        }
        Ok(steps)
    }
}
