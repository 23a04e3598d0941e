//! Expands a route, by replacing each `use` step with the steps of the route that it names.
//!
//! The steps under an `if` follow it, each marked with its branch.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::diagnostic::{Diagnostic, Source, SourceSpan};
use crate::skills::contract::Contract;
use crate::skills::files::{SkillIndex, SkillSources};
use crate::skills::route::{MAX_STEPS, Route, StepList, too_many_steps};
use crate::skills::step::{Action, Step};
use crate::template::{Bindings, Template};

const MAX_USE_DEPTH: usize = 8;

/// A step of an expanded route, and where it came from.
#[derive(Clone, Debug)]
pub struct PlannedStep {
    pub step: Step,

    /// The step's number in the running skill's own route, counted from 1. All the steps of a `use`
    /// or an `if` share its number.
    pub number: usize,

    /// The skill whose route file contains the step.
    pub owner: Arc<SkillSources>,

    /// The list of that file which contains the step.
    pub list: StepList,

    /// The step's index in that list.
    pub index: usize,

    /// What an error about the step points at.
    pub place: SourceSpan,

    /// The inputs that `use` steps pass to the step's route.
    pub bindings: Option<Arc<Bindings>>,

    /// How many of the following steps are skipped too if this optional step is. They are the rest
    /// of an optional `use`.
    pub dependent_steps: usize,

    /// For an `if`, the number by which the steps of its branches refer to it.
    pub condition: Option<usize>,

    /// The innermost branch that the step is in. The step is skipped unless that is taken.
    pub branch: Option<Branch>,
}

/// The `then` or the `else` of one `if` in a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Branch {
    pub condition: usize,
    pub is_then: bool,
}

impl PlannedStep {
    /// Returns a planned step that is not written in any file.
    pub fn without_file(step: Step, number: usize, owner: &Arc<SkillSources>) -> Self {
        Self {
            step,
            number,
            owner: Arc::clone(owner),
            list: StepList::Steps,
            index: number - 1,
            place: Source::new("", "").at_start(),
            bindings: None,
            dependent_steps: 0,
            condition: None,
            branch: None,
        }
    }

    /// Returns how many of the steps that follow this `if` are in its branches.
    pub fn branch_length(&self, following: &[Self]) -> usize {
        // Conditions are numbered in the order of the plan, so those inside this one are higher.
        let is_inside = |step: &&Self| {
            step.branch
                .is_some_and(|branch| Some(branch.condition) >= self.condition)
        };
        following.iter().take_while(is_inside).count()
    }

    /// Returns how many of the steps that follow this `if` are under its `then`.
    pub fn then_length(&self, following: &[Self]) -> usize {
        let otherwise = self.condition.map(|condition| Branch {
            condition,
            is_then: false,
        });
        let in_branches = &following[..self.branch_length(following)];
        in_branches
            .iter()
            .take_while(|step| step.branch != otherwise)
            .count()
    }

    /// Returns whether a run that passes may have skipped the step.
    pub fn may_be_skipped(&self) -> bool {
        self.step.optional || self.condition.is_some()
    }
}

/// A route that has no `use` steps left.
#[derive(Default)]
pub struct Plan {
    pub steps: Vec<PlannedStep>,

    /// The cleanup of the route, and of every route that it uses.
    pub cleanup: Vec<PlannedStep>,

    /// Every skill that the route uses, at any depth, by its id.
    pub used: IndexMap<String, Arc<SkillSources>>,
}

impl Plan {
    /// Expands the route of `files`. The plan is empty if there is no route.
    pub fn expand(files: &Arc<SkillSources>, index: &SkillIndex) -> Result<Self, Diagnostic> {
        let Some(route) = &files.route else {
            return Ok(Self::default());
        };

        let mut expander = Expander {
            index,
            cleanup: Vec::new(),
            used: IndexMap::new(),
            condition_count: 0,
        };
        let steps = expander.expand_route(&Frame {
            files,
            route,
            bindings: None,
            call_stack: vec![&files.id],
            step_number: None,
            branch: None,
        })?;

        Ok(Self {
            steps,
            cleanup: expander.cleanup,
            used: expander.used,
        })
    }
}

/// One route that is being expanded, like a frame of a call stack.
#[derive(Clone)]
struct Frame<'a> {
    files: &'a Arc<SkillSources>,
    route: &'a Route,
    bindings: Option<Arc<Bindings>>,

    /// The ids of the skills from the running one down to this one.
    call_stack: Vec<&'a str>,

    /// The number of the outermost `use` or `if` step around these steps.
    step_number: Option<usize>,

    branch: Option<Branch>,
}

/// Collects the cleanup steps and the used skills while routes are expanded.
struct Expander<'a> {
    index: &'a SkillIndex,
    cleanup: Vec<PlannedStep>,
    used: IndexMap<String, Arc<SkillSources>>,
    condition_count: usize,
}

impl<'a> Expander<'a> {
    /// Returns the route's expanded steps, and adds its cleanup to the plan's.
    fn expand_route(&mut self, frame: &Frame) -> Result<Vec<PlannedStep>, Diagnostic> {
        let steps = self.expand_list(StepList::Steps, frame)?;
        let cleanup = self.expand_list(StepList::Cleanup, frame)?;

        // What was made last is cleaned up first.
        self.cleanup.splice(0..0, cleanup);
        Ok(steps)
    }

    fn expand_list(
        &mut self,
        list: StepList,
        frame: &Frame,
    ) -> Result<Vec<PlannedStep>, Diagnostic> {
        let mut steps = Vec::new();

        for (index, parsed) in frame.route.list(list).iter().enumerate() {
            let place = frame.route.span_of(parsed);
            let planned = PlannedStep {
                step: parsed.step.without_branches(),
                number: frame.step_number.unwrap_or(index + 1),
                owner: Arc::clone(frame.files),
                list,
                index,
                place: place.clone(),
                bindings: frame.bindings.clone(),
                dependent_steps: 0,
                condition: None,
                branch: frame.branch,
            };

            if let Action::Use { skill, inputs } = &parsed.step.action {
                let used_steps = self
                    .expand_use(&planned, skill, inputs, frame)
                    .map_err(|error| error.or_at(&place))?;
                steps.extend(used_steps);
            } else if let Some(lists) = parsed.branch_lists {
                steps.extend(self.expand_if(planned, lists, frame)?);
            } else {
                steps.push(planned);
            }

            if steps.len() + self.cleanup.len() > MAX_STEPS {
                return Err(too_many_steps(&place));
            }
        }
        Ok(steps)
    }

    /// Returns an `if` step, followed by the steps of its two `lists`.
    fn expand_if(
        &mut self,
        mut if_step: PlannedStep,
        lists: [StepList; 2],
        frame: &Frame,
    ) -> Result<Vec<PlannedStep>, Diagnostic> {
        let condition = self.condition_count;
        self.condition_count += 1;
        if_step.condition = Some(condition);
        let step_number = Some(if_step.number);

        let mut steps = vec![if_step];
        for (list, is_then) in lists.into_iter().zip([true, false]) {
            let in_branch = Frame {
                step_number,
                branch: Some(Branch { condition, is_then }),
                ..frame.clone()
            };
            steps.extend(self.expand_list(list, &in_branch)?);
        }
        Ok(steps)
    }

    /// Returns the steps that replace `use_step`, which passes `inputs` to the skill `id`.
    fn expand_use(
        &mut self,
        use_step: &PlannedStep,
        id: &str,
        inputs: &IndexMap<String, Template>,
        caller: &Frame,
    ) -> Result<Vec<PlannedStep>, Diagnostic> {
        let mut call_stack = caller.call_stack.clone();
        call_stack.push(id);
        if caller.call_stack.contains(&id) || caller.call_stack.len() > MAX_USE_DEPTH {
            return Err(circular_use(&call_stack));
        }

        let files = self.look_up(id)?;
        let Some(route) = &files.route else {
            let error = Diagnostic::new(format!("`{id}` has no route to use"));
            return Err(error.help(format!("write skills/{id}/route.yaml")));
        };
        self.used.insert(id.to_owned(), Arc::clone(files));

        let bindings = bind_inputs(&files.contract, inputs, caller.bindings.clone());
        let mut steps = self.expand_route(&Frame {
            files,
            route,
            bindings: Some(Arc::new(bindings)),
            call_stack,
            step_number: Some(use_step.number),
            branch: use_step.branch,
        })?;

        inherit_options(&mut steps, &use_step.step, use_step.branch);
        Ok(steps)
    }

    fn look_up(&self, id: &str) -> Result<&'a Arc<SkillSources>, Diagnostic> {
        match self.index.get(id) {
            Some(Ok(files)) => Ok(files),
            Some(Err(parse_error)) => Err(parse_error.clone()),
            None => {
                let error = Diagnostic::new(format!("there is no skill `{id}`"));
                Err(error.suggest(id, self.index.keys().map(String::as_str)))
            }
        }
    }
}

fn circular_use(call_stack: &[&str]) -> Diagnostic {
    let chain = call_stack.join(" uses ");
    let title = format!("`use` goes in a circle, or more than {MAX_USE_DEPTH} deep: {chain}");
    Diagnostic::new(title).help("move the shared steps to a skill that uses no other")
}

/// Returns the inputs of a used route: those in its own contract, overridden by the `given` ones.
fn bind_inputs(
    contract: &Contract,
    given: &IndexMap<String, Template>,
    outer: Option<Arc<Bindings>>,
) -> Bindings {
    let mut inputs = IndexMap::new();
    for (name, default) in &contract.inputs {
        inputs.insert(name.clone(), default.value.clone());
    }
    inputs.extend(given.clone());

    let examples = contract
        .example_inputs()
        .filter(|name| !given.contains_key(*name))
        .cloned()
        .collect();

    Bindings {
        inputs,
        examples,
        outer,
    }
}

/// Applies the options of a `use` step to the steps that replace it.
fn inherit_options(steps: &mut [PlannedStep], use_step: &Step, branch: Option<Branch>) {
    for planned in steps.iter_mut() {
        planned.step.timeout = planned.step.timeout.or(use_step.timeout);
    }

    if use_step.irreversible {
        // A first step that only looks, as an `if` does, would not stop a preview.
        for planned in steps.iter_mut() {
            planned.step.irreversible |= planned.step.action.interacts();
            if planned.step.action.interacts() && planned.branch == branch {
                break;
            }
        }
    }

    // The first step that needs an element decides whether the rest of an optional `use` runs.
    let needs_element = |planned: &PlannedStep| {
        planned.step.action.target().is_some()
            && !planned.may_be_skipped()
            && planned.branch == branch
    };
    if use_step.optional
        && let Some(deciding) = steps.iter().position(needs_element)
    {
        steps[deciding].step.optional = true;
        steps[deciding].dependent_steps = steps.len() - deciding - 1;
    }
}
