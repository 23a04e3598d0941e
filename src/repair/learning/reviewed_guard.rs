//! The baseline's guard, as the doer's action policy. It lets a new write through only once the
//! reviewer has approved it.

use std::sync::Arc;

use crate::agent::review::{self, ReviewError};
use crate::agent::{ActionPolicy, AgentContext, Authorization, Intent};
use crate::browser::OutgoingRequest;
use crate::locator::control_words::{dangers_in_url, dangers_of_element};
use crate::locator::similarity::is_same_text;
use crate::model::ModelError;
use crate::repair::baseline::BaselineView;
use crate::repair::guard::{Guard, GuardContext, Refusal, Typing, check_element};
use crate::repair::job::Job;
use crate::repair::rejection::BlockedRequest;
use crate::repair::trials::TrialRunner;
use crate::runner::Execution;
use crate::runner::StepRefusal;
use crate::skills::{Action, Skill, Step};

/// How many of the coming old steps a step of the doer's is compared with.
const LOOKAHEAD_STEPS: usize = 3;

/// Holds the doer to what the old route did.
pub struct ReviewedGuard<'a> {
    runner: &'a TrialRunner<'a>,
    agent_context: &'a AgentContext,
    skill: &'a Skill,
    baseline: BaselineView,
    guard: Guard,
}

impl<'a> ReviewedGuard<'a> {
    pub fn new(
        job: &'a Job<'a>,
        agent_context: &'a AgentContext,
        case: usize,
        execution: &Execution,
    ) -> Self {
        let skill = job.skill();
        let baseline = BaselineView::new(skill, job.subject().baseline(), case, &execution.scope);
        let known_writes = [baseline.writes.clone(), job.runner.approved_writes()].concat();

        Self {
            runner: &job.runner,
            agent_context,
            skill,
            baseline,
            guard: Guard::new(execution.site.clone(), known_writes),
        }
    }

    fn permit(&self, intent: &Intent) -> Result<Authorization, Refusal> {
        // A skipped optional step may be taken late, in the middle of another.
        let origin = intent
            .origin
            .filter(|&origin| self.old_step(origin).action == intent.step.action);
        let serves = origin.or_else(|| self.find_served_step(intent));
        let context = GuardContext {
            changed: origin.is_none(),
            ..self.context_serving(serves)
        };
        let typing = if intent.types_secret {
            Typing::Secret
        } else {
            Typing::NoSecret
        };

        let mut gate = self
            .guard
            .permit(intent.step, intent.element, context, typing)?;
        if let Some(button) = intent.submit_button {
            check_element(intent.step, button, context, Typing::NoSecret)?;
        }

        // A script of the doer's own may only read.
        if origin.is_none() && matches!(intent.step.action, Action::Eval { .. }) {
            gate =
                Arc::new(move |request: &OutgoingRequest| request.method == "GET" && gate(request));
        }

        // What was blocked before this step must not count against it.
        self.guard.take_blocked();
        Ok(Authorization {
            gate,
            irreversible: context.old_step.is_some_and(|old| old.irreversible),
            stands_in_for: serves,
        })
    }

    /// Returns the old step that lends a new one its rights: the one that typed the same value, had
    /// the same name, or had the same dangers.
    fn find_served_step(&self, intent: &Intent) -> Option<usize> {
        let step_count = self.skill.steps.len();
        let mut coming = intent.next_old_step..step_count;

        if intent.step.irreversible {
            return coming.find(|&position| self.old_step(position).irreversible);
        }
        if let Some(value) = intent.step.action.value() {
            let mut all = coming.chain(0..intent.next_old_step);
            return all.find(|&position| self.old_step(position).action.value() == Some(value));
        }

        let element = intent.element?;
        let nearby = intent.next_old_step..step_count.min(intent.next_old_step + LOOKAHEAD_STEPS);
        let with_same_name = nearby.clone().find(|&position| {
            let old = self.baseline.element(Some(position));
            self.old_step(position).action.interacts()
                && old.is_some_and(|old| is_same_text(old.name_or_text(), element.name_or_text()))
        });
        if with_same_name.is_some() {
            return with_same_name;
        }

        let dangers = dangers_of_element(element);
        if dangers.is_empty() {
            return None;
        }
        // The previous step counts too: it may ask for a confirmation, which has the same dangers.
        let previous = intent.next_old_step.checked_sub(1);
        nearby.chain(previous).find(|&position| {
            dangers.is_subset(&self.context_serving(Some(position)).allowed_dangers())
        })
    }

    fn old_step(&self, position: usize) -> &Step {
        &self.skill.steps[position].step
    }

    fn context_serving(&self, serves: Option<usize>) -> GuardContext<'_> {
        GuardContext::serving(self.skill, &self.baseline, serves)
    }

    /// Asks the reviewer about a blocked request, if it could be approved at all. Returns what to
    /// tell the doer.
    async fn review_blocked(&self, step: &Step, endpoint: String) -> Result<String, ModelError> {
        let notice = format!("{endpoint} was stopped, as the last passing run did not send it");

        // Where the route has an irreversible step, any new write could be that step under another
        // name.
        if self.skill.steps.iter().any(|old| old.step.irreversible) {
            return Ok(format!(
                "{notice}. If this step stands in for the irreversible one, take it with \
                 `irreversible`."
            ));
        }
        let is_never_approved = endpoint.starts_with("GET ")
            || endpoint.starts_with("DELETE ")
            || !dangers_in_url(&endpoint).is_empty();
        if is_never_approved {
            return Ok(format!("{notice}."));
        }

        let write = format!("step: {}\nrequest: {endpoint}", step.describe());
        match review::review_write(self.agent_context, &self.skill.contract().goal, &write).await {
            Ok(()) => {
                self.guard.allow_write(&endpoint);
                self.runner.approve_write(endpoint);
                Ok(format!(
                    "{notice}. A reviewer has now approved it, for later attempts too, so take \
                     `{step}` again."
                ))
            }
            Err(ReviewError::Model(error)) => Err(error),
            Err(_) => Ok(format!("{notice}, and a reviewer refused it.")),
        }
    }
}

#[async_trait::async_trait]
impl ActionPolicy for ReviewedGuard<'_> {
    fn authorize(&self, intent: &Intent) -> Result<Authorization, StepRefusal> {
        Ok(self.permit(intent)?)
    }

    async fn explain_blocked_request(&self, step: &Step) -> Result<Option<String>, ModelError> {
        let Some(BlockedRequest { endpoint }) = self.guard.take_blocked() else {
            return Ok(None);
        };
        self.review_blocked(step, endpoint).await.map(Some)
    }
}
