//! Takes a step through a Playwright test. Playwright finds the element and acts on it, and the step
//! is observed and guarded as any other is.

use serde_json::Value;

use super::context::{StepContext, only_match};
use super::options::StepOutcome;
use crate::browser::ElementHandle;
use crate::clock;
use crate::playwright::{Command, Receiver, action_invocation, render_links};
use crate::runner::fault::Fault;
use crate::runner::test_calls::{perform, read_value, remember_password};
use crate::runner::test_connection::{TestConnection, if_any_is_visible};
use crate::runner::test_trial::{Task, TestTrial};
use crate::runner::waiting::usable_page;
use crate::skills::{Action, Gesture};

/// The methods that press an element with the mouse, and so need it to be uncovered.
const CLICKING_METHODS: [&str; 4] = ["check", "click", "dblclick", "uncheck"];

/// Tries a step once. A transient fault means that nothing was sent.
pub async fn try_step(
    context: &mut StepContext<'_>,
    trial: &mut TestTrial,
) -> Result<StepOutcome, Fault> {
    let task = trial.task_for(&context.planned.step);
    if task == Task::Absent {
        return Ok(StepOutcome::Skipped);
    }

    let action = &context.planned.step.action;
    let mut links = None;
    if task != Task::OwnCall
        && let Some(target) = action.target()
    {
        let rendered = render_links(target, context.scope);
        links = Some(rendered.ok_or_else(|| cannot_write("its target"))?);
    }

    let test = trial.waiting_connection()?;
    let mut step = TestStep {
        context,
        trial,
        test: &test,
        task,
        links,
    };
    if action.interacts() {
        step.act().await
    } else {
        step.look().await.map(|()| StepOutcome::Done)
    }
}

struct TestStep<'s, 'c> {
    context: &'s mut StepContext<'c>,
    trial: &'s mut TestTrial,
    test: &'s TestConnection,
    task: Task,

    /// The locator of the step's target, unless the call's own is used.
    links: Option<Value>,
}

impl TestStep<'_, '_> {
    async fn act(&mut self) -> Result<StepOutcome, Fault> {
        let mut element = None;
        if self.context.planned.step.action.target().is_some() {
            let handle = only_match(self.find().await?).await?;
            self.context.observe(&handle).await?;
            self.ensure_ready(&handle).await?;
            element = Some(handle);
        } else if matches!(
            self.context.planned.step.action,
            Action::Type(_) | Action::Press(_)
        ) {
            element = usable_page(self.context.client)?.focused().await?;
        }

        if let Some((held, field)) = self
            .trial
            .held()
            .zip(self.context.observation.element.as_ref())
        {
            remember_password(&held.call, field);
        }
        self.context.begin_action(element.as_ref()).await?;
        if self.context.is_preview() {
            return Ok(StepOutcome::Previewed);
        }

        // The action has begun, so the step must not fail with a transient fault.
        match self.perform().await? {
            Some(error) if self.navigates() => {
                tracing::debug!("{error}");
                Err(Fault::BadResponse)
            }
            Some(error) => Err(Fault::Ineffective(
                error.lines().next().unwrap_or_default().to_owned(),
            )),
            None => {
                self.complete(None);
                Ok(StepOutcome::Done)
            }
        }
    }

    /// Takes a `read` or a `wait`. An assertion that does not hold fails what comes after it, as a
    /// contract does.
    async fn look(&mut self) -> Result<(), Fault> {
        self.observe().await?;
        if self.task == Task::Extra {
            return Ok(());
        }

        let error = self.perform().await?;
        self.complete(error.as_deref());

        // The assertion has waited for its value. An element that has gone meanwhile stays as it was seen.
        match self.observe().await {
            Err(fault) if !fault.is_transient() => Err(fault),
            _ => Ok(()),
        }
    }

    async fn observe(&mut self) -> Result<(), Fault> {
        let matches = self.find().await?;
        let Action::Read(read) = &self.context.planned.step.action else {
            return self.context.observe(&only_match(matches).await?).await;
        };

        let handles = if read.all && !matches.is_empty() {
            matches
        } else {
            vec![only_match(matches).await?]
        };
        self.context.observe(&handles[0]).await?;
        self.context.observation.value = read_value(&handles, read).await?;
        Ok(())
    }

    async fn find(&self) -> Result<Vec<ElementHandle>, Fault> {
        let page = usable_page(self.context.client)?;
        let mut matches = self.test.find(page, self.links.clone()).await?;

        let own_call = match self.task {
            Task::OwnCall => self.trial.held(),
            _ => None,
        };
        if own_call.is_some_and(|held| held.recorded.takes_selector) {
            matches.truncate(1);
        }
        let may_be_hidden = matches!(self.context.planned.step.action, Action::Upload(..))
            || own_call.is_some_and(|held| held.recorded.is_forced);
        if may_be_hidden {
            return Ok(matches.into_iter().map(|element| element.handle).collect());
        }
        Ok(if_any_is_visible(matches))
    }

    /// Fails if Playwright would wait in vain, and says why, which is what a repair goes by.
    async fn ensure_ready(&self, handle: &ElementHandle) -> Result<(), Fault> {
        let call = match self.task {
            Task::OwnCall | Task::OtherLocator => self.trial.held().map(|held| &held.recorded),
            _ => None,
        };
        if call.is_some_and(|call| call.is_forced) {
            return Ok(());
        }

        let has_method =
            |methods: &[&str]| call.is_none_or(|call| methods.contains(&call.method.as_str()));
        match &self.context.planned.step.action {
            Action::Point(Gesture::Hover, _) => {}
            Action::Point(gesture, _) if has_method(&CLICKING_METHODS) => {
                if matches!(gesture, Gesture::Check | Gesture::Uncheck) {
                    handle.is_checked().await??;
                }
                self.context.page()?.ensure_clickable(handle).await??;
            }
            Action::Fill(..) if has_method(&["fill"]) => {
                handle.field_kind().await??;
            }
            _ => {}
        }
        Ok(())
    }

    /// Has Playwright take the step, and returns its error.
    async fn perform(&mut self) -> Result<Option<String>, Fault> {
        let limit = self.context.timeout;
        if matches!(self.task, Task::OwnCall | Task::OtherLocator)
            && let Some(held) = self.trial.held()
        {
            // An assertion ends at its own timeout.
            let limit = if held.recorded.is_assertion() {
                self.context.skill.contract().timeout().0
            } else {
                limit
            };
            let done = perform(
                self.context.client,
                self.test,
                &held.call,
                self.links.clone(),
                Some(limit),
            )
            .await?;
            return Ok(done.error);
        }

        let invocation = action_invocation(&self.context.planned.step.action);
        let (receiver, invocation) = invocation.ok_or_else(|| cannot_write("such a step"))?;
        let command = Command::Act {
            links: self.links.clone(),
            is_keyboard: receiver == Receiver::Keyboard,
            method: invocation.method,
            arguments: invocation.render_arguments(self.context.scope)?,
            limit_ms: clock::millis(limit),
        };
        Ok(self
            .test
            .ask_within(&command, self.context.skill.contract().timeout().0)
            .await?
            .error)
    }

    fn navigates(&self) -> bool {
        matches!(
            self.context.planned.step.action,
            Action::Open(_) | Action::Go(_) | Action::Request(_)
        )
    }

    fn complete(&mut self, error: Option<&str>) {
        if self.task != Task::Extra {
            self.trial.complete_call(error);
        }
    }
}

fn cannot_write(what: &str) -> Fault {
    Fault::Forbidden(format!("Playwright has no call for {what}"))
}
