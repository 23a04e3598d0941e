//! The baseline's guard, as the doer's conduct. It passes a new write only once the reviewer has approved it.

use std::sync::Arc;

use crate::agent::review::{self, Objection};
use crate::agent::{ActionPolicy, AgentContext, Clearance, Intent};
use crate::browser::{Gate, Outgoing};
use crate::locator::meaning::{Dangers, dangers_at, dangers_of};
use crate::locator::similarity::same;
use crate::model::ModelError;
use crate::repair::Patient;
use crate::repair::guard::{Guard, GuardContext};
use crate::repair::lab::TrialRunner;
use crate::repair::memory::Memory;
use crate::runner::Execution;
use crate::skills::{Action, Skill, Step};

/// How far ahead a step of the doer's is looked for among the old ones.
const AHEAD: usize = 3;

pub struct ReviewedGuard<'a> {
    lab: &'a TrialRunner<'a>,
    agent_context: &'a AgentContext,
    skill: &'a Skill,
    memory: Memory,
    guard: Guard,
}

impl<'a> ReviewedGuard<'a> {
    pub fn new(
        lab: &'a TrialRunner<'a>,
        agent_context: &'a AgentContext,
        patient: Patient<'a>,
        case: usize,
        execution: &Execution,
    ) -> Self {
        let memory = Memory::of(patient.skill, patient.baseline, case, &execution.scope);
        let guard = Guard::new(
            execution.site.clone(),
            [memory.writes.clone(), lab.approved_writes()].concat(),
        );
        Self {
            lab,
            agent_context,
            skill: patient.skill,
            memory,
            guard,
        }
    }

    fn charge(&self, serves: Option<usize>, changed: bool) -> GuardContext<'_> {
        GuardContext {
            old_step: serves.map(|at| &self.skill.steps[at].step),
            old: self.memory.of_step(serves),
            changed,
        }
    }

    /// The old step that lends this one its rights: the one that typed the same, had the same name, or meant the same danger.
    fn serves(&self, intent: &Intent) -> Option<usize> {
        let (steps, step) = (&self.skill.steps, intent.step);
        let (mut coming, mut near) = (
            intent.next..steps.len(),
            intent.next..steps.len().min(intent.next + AHEAD),
        );
        let dangers: Dangers = intent.element.into_iter().flat_map(dangers_of).collect();
        if step.irreversible {
            return coming.find(|&at| steps[at].step.irreversible);
        } else if let Some(value) = step.action.value() {
            return coming
                .chain(0..intent.next)
                .find(|&at| steps[at].step.action.value() == Some(value));
        }
        let has_its_name = |&at: &usize| {
            let old = self
                .memory
                .of_step(Some(at))
                .and_then(|old| old.element.as_ref());
            steps[at].step.action.acts()
                && old
                    .zip(intent.element)
                    .is_some_and(|(old, new)| same(old.words(), new.words()))
        };
        // The step before may now ask for a confirmation, which means what it did.
        let meant_it = |&at: &usize| {
            !dangers.is_empty() && dangers.is_subset(&self.charge(Some(at), true).meant())
        };
        near.clone()
            .find(has_its_name)
            .or_else(|| near.find(meant_it))
            .or(intent.next.checked_sub(1).filter(meant_it))
    }
}

#[async_trait::async_trait]
impl ActionPolicy for ReviewedGuard<'_> {
    fn clear(&self, intent: &Intent) -> Result<Clearance, String> {
        // A skipped optional step may be taken late, in the midst of another.
        let origin = intent
            .origin
            .filter(|&at| self.skill.steps[at].step.action == intent.step.action);
        let serves = origin.or_else(|| self.serves(intent));
        let charge = self.charge(serves, origin.is_none());
        let gate = self
            .guard
            .permit(intent.step, intent.element, charge, intent.types_secret)?;
        if let Some(button) = intent.button {
            self.guard
                .permit(intent.step, Some(button), charge, false)
                .map(drop)?;
        }
        let gate: Gate = match intent.step.action {
            Action::Eval { .. } if origin.is_none() => {
                Arc::new(move |request: &Outgoing| request.method == "GET" && gate(request))
            }
            _ => gate,
        };
        self.guard.take_stopped();
        Ok(Clearance {
            gate,
            irreversible: charge.old_step.is_some_and(|old| old.irreversible),
            serves,
        })
    }

    async fn stopped(&self, step: &Step) -> Result<Option<String>, ModelError> {
        let Some(endpoint) = self.guard.take_stopped() else {
            return Ok(None);
        };
        let stopped = format!("{endpoint} was stopped, as the last passing run did not send it");
        // Where the route has an irreversible step, any new write could be that step under another name.
        if self
            .skill
            .steps
            .iter()
            .any(|planned| planned.step.irreversible)
        {
            return Ok(Some(format!(
                "{stopped}. If this step stands in for the irreversible one, take it with `irreversible`."
            )));
        } else if endpoint.starts_with("GET ")
            || endpoint.starts_with("DELETE ")
            || !dangers_at(&endpoint).is_empty()
        {
            return Ok(Some(format!("{stopped}.")));
        }
        let what = format!("step: {}\nrequest: {endpoint}", step.describe());
        match review::write(self.agent_context, &self.skill.contract().goal, &what).await {
            Ok(()) => {
                self.guard.allow(&endpoint);
                self.lab.approve_write(endpoint);
                Ok(Some(format!(
                    "{stopped}. A reviewer has now approved it, for later attempts too, so take `{step}` again."
                )))
            }
            Err(Objection::Model(error)) => Err(error),
            Err(_) => Ok(Some(format!("{stopped}, and a reviewer refused it."))),
        }
    }
}
