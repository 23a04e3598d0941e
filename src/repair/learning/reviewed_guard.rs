//! The baseline's guard, as the doer's action policy. It lets a new write through only once the
//! reviewer has approved it.

use std::sync::Arc;

use crate::agent::review::{self, ReviewError};
use crate::agent::{ActionPolicy, AgentContext, Authorization, Intent};
use crate::browser::OutgoingRequest;
use crate::locator::similarity::is_same_text;
use crate::model::ModelError;
use crate::repair::baseline::BaselineView;
use crate::repair::guard::{
    self, BlockedRequest, Departure, Guard, GuardContext, Refusal, RequestRefusal, Typing,
    check_element, dangers_of,
};
use crate::repair::job::Job;
use crate::repair::trials::TrialRunner;
use crate::runner::{Execution, Signature, StepRefusal};
use crate::skills::{Action, Skill, Step};
use crate::template::Scope;

/// How many of the coming old steps a step of the doer's is compared with.
const LOOKAHEAD_STEPS: usize = 3;

/// Holds the doer to what the old route did.
pub struct ReviewedGuard<'a> {
    runner: &'a TrialRunner<'a>,
    agent_context: &'a AgentContext,
    skill: &'a Skill,
    baseline: BaselineView,
    scope: Scope,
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
        let scope = &execution.scope;
        let site = &execution.site;
        let baseline = BaselineView::new(skill, job.subject().baseline(), case, scope, site);

        Self {
            runner: &job.runner,
            agent_context,
            skill,
            guard: Guard::new(site.clone(), skill, &baseline, job.runner.approved_writes()),
            baseline,
            scope: scope.clone(),
        }
    }

    fn permit(&self, intent: &Intent) -> Result<Authorization, Refusal> {
        // A skipped optional step may be taken late, in the middle of another.
        let origin = intent
            .origin
            .filter(|&origin| self.old_step(origin).action == intent.step.action);
        let serves = origin.or_else(|| self.find_served_step(intent));
        let mut scope = self.scope.clone();
        if let Some(served) = serves {
            scope
                .bindings
                .clone_from(&self.skill.steps[served].bindings);
        }

        // The doer may press a control of the old step's record before it confirms that step.
        let is_replacement = serves.is_some_and(|served| served >= intent.next_old_step);
        let context = GuardContext {
            changed: origin.is_none(),
            is_added: origin.is_none() && !is_replacement,
            departure: Departure::Edited,
            reshapes_form: origin.is_none(),
            ..GuardContext::for_added_step(self.skill, &self.baseline, &scope, serves)
        };
        let typing = if intent.types_secret {
            Typing::Secret
        } else {
            Typing::NoSecret
        };

        let step_intent = guard::Intent {
            step: intent.step,
            element: intent.element,
            page: None,
            typing,
            signatures: intent.signatures,
        };
        let mut gate = self.guard.permit(&step_intent, &context)?;
        if let Some(button) = intent.submit_button {
            check_element(intent.step, (button, None), &context, Typing::NoSecret)?;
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
            irreversible: context.old_step().is_some_and(|old| old.irreversible),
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

        let dangers = dangers_of(element);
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
        GuardContext::for_added_step(self.skill, &self.baseline, &self.scope, serves)
    }

    /// Asks the reviewer about a blocked request, if it could be approved at all. Returns what to
    /// tell the doer.
    async fn review_blocked(
        &self,
        step: &Step,
        blocked: BlockedRequest,
    ) -> Result<String, ModelError> {
        let endpoint = blocked.request.endpoint();
        let notice = format!("{endpoint} was stopped, as the last passing run sent no such write");

        // Where the route has an irreversible step, any new write could be that step under another
        // name.
        if self.skill.steps.iter().any(|old| old.step.irreversible) {
            return Ok(format!(
                "{notice}. If this step stands in for the irreversible one, take it with \
                 `irreversible`."
            ));
        }
        // A reviewer may approve what is unknown, and cannot overrule what speaks against a write.
        if !matches!(blocked.reason, RequestRefusal::UnknownWrite) {
            return Ok(format!("{notice}: {blocked}."));
        }

        let write = format!("step: {}\nrequest: {}", step.describe(), blocked.request);
        match review::review_write(self.agent_context, &self.skill.contract().goal, &write).await {
            Ok(()) => {
                let scope = self.approve(*blocked.request);
                Ok(format!(
                    "{notice}. A reviewer has now approved it, {scope}, so take `{step}` again, \
                     from the page as it was."
                ))
            }
            Err(ReviewError::Model(error)) => Err(error),
            Err(_) => Ok(format!("{notice}, and a reviewer refused it.")),
        }
    }

    /// Lets a write through from here on. Returns how far the approval goes, for the doer.
    fn approve(&self, mut write: Signature) -> &'static str {
        let mut scope = "for later attempts too";
        for earlier in self.runner.approved_writes() {
            if earlier.endpoint() == write.endpoint() {
                write.learn_numbered_names(&earlier);
                scope = "with these new values too";
            }
        }

        self.guard.approve(write.clone());
        self.runner.approve_write(write);
        scope
    }
}

#[async_trait::async_trait]
impl ActionPolicy for ReviewedGuard<'_> {
    fn authorize(&self, intent: &Intent) -> Result<Authorization, StepRefusal> {
        Ok(self.permit(intent)?)
    }

    async fn explain_blocked_request(&self, step: &Step) -> Result<Option<String>, ModelError> {
        let Some(blocked) = self.guard.take_blocked() else {
            return Ok(None);
        };
        self.review_blocked(step, blocked).await.map(Some)
    }
}
