//! Takes the doer's steps with the route runner, and records those that work.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use serde_json::{Map, Value};

use super::attempt::Setback;
use super::doer::Doer;
use super::phrasing::holds_value;
use super::{Ending, Intent, Purpose, RecordedStep};
use crate::browser::{Element, Handle, Submission};
use crate::model::Call;
use crate::outcome::Cause;
use crate::runner::{Fault, StepOptions, Taken};
use crate::skills::{Action, Gesture, Irreversible, Planned, Step};
use crate::template::escape;

/// The doer has just seen the page, so what is not there is not worth the whole time-out.
const PATIENCE: Duration = Duration::from_millis(1500);
const LONGEST_VALUE: usize = 600;

/// Where a step came from.
#[derive(Clone, Copy)]
enum Author {
    Model,
    /// With its position, if it is one of the old route's.
    Person(Option<usize>),
}

impl Doer<'_, '_> {
    /// A step of the model's. It has the names that the next old step has, which matters inside a `use`.
    pub(super) fn planned(&self, step: Step) -> Planned {
        let skill = self.execution.skill;
        match skill
            .steps
            .get(self.next)
            .filter(|_| matches!(self.task.purpose, Purpose::Repair | Purpose::Fallback))
        {
            Some(next) => Planned {
                step,
                leads: 0,
                ..next.clone()
            },
            None => Planned::alone(step, self.deeds.len() + 1, &skill.files),
        }
    }

    pub(super) async fn take_own(&mut self, step: Step) -> Result<String, Setback> {
        let planned = self.planned(step);
        let subject = self.subject(&planned.step).await;
        let submission = match (&planned.step.action, &subject) {
            (Action::Point(Gesture::Click, _), Some(handle)) => handle.submission().await?,
            (Action::Press(chord), Some(handle)) if chord.activates() => {
                handle.submission().await?
            }
            _ => Submission::default(),
        };
        if !submission.unfit.is_empty() {
            return Err(format!("The form was not sent: {}.", submission.unfit.join("; ")).into());
        }
        let is_banner = subject
            .as_ref()
            .is_some_and(|handle| self.view.floats(handle))
            && matches!(planned.step.action, Action::Point(Gesture::Click, _))
            && self
                .deeds
                .iter()
                .rfind(|deed| deed.step.action.acts())
                .is_some_and(|last| last.arrived || last.step.optional);
        let result = self
            .take(planned, Author::Model, submission.button.as_ref())
            .await?;
        // What floated over a page from the start, and went with one click, may not be there next time.
        if let Some(deed) = self
            .deeds
            .last_mut()
            .filter(|deed| is_banner && deed.page == self.execution.here())
        {
            deed.step.optional |= subject.is_some_and(|handle| !self.view.has(&handle))
                && submission.button.is_none();
        }
        Ok(result)
    }

    pub(super) async fn take_written(
        &mut self,
        planned: &Planned,
        origin: Option<usize>,
    ) -> Result<String, Setback> {
        self.take(planned.clone(), Author::Person(origin), None)
            .await
    }

    pub(super) async fn follow(
        &mut self,
        arguments: &Map<String, Value>,
    ) -> Result<String, Setback> {
        let steps = &self.execution.skill.steps;
        let number = |name| {
            arguments
                .get(name)
                .and_then(Value::as_u64)
                .map_or(steps.len(), |number| number as usize)
        };
        let (from, to) = (number("from"), number("to").min(steps.len()));
        if from > to {
            return Err(format!("The old route has the steps 1 to {}.", steps.len()).into());
        } else if from <= self.task.from {
            return Err(format!("The steps before {} are done.", self.task.from + 1).into());
        }
        let mut told = Vec::new();
        for (origin, planned) in steps.iter().enumerate().take(to).skip(from - 1) {
            self.next = origin;
            match self.take_written(planned, Some(origin)).await {
                Ok(result) => told.push(format!("{}. {result}", origin + 1)),
                Err(Setback::Error { detail, .. }) => {
                    told.push(format!(
                        "{}. failed: {}: {detail}",
                        origin + 1,
                        planned.step
                    ));
                    return Err(told.join("\n").into());
                }
                Err(ended) => return Err(ended),
            }
            self.next = origin + 1;
        }
        Ok(told.join("\n"))
    }

    pub(super) async fn use_route(&mut self, call: &Call) -> Result<String, Setback> {
        let (skill, step) = (self.execution.skill, self.phrase(call).await?);
        if !self
            .task
            .usable(self.agent_context, skill)
            .iter()
            .any(|files| call.text("skill") == Some(&files.id))
        {
            return Err("That is not one of the routes that the brief lists.".into());
        }
        let (first, mut taken) = (self.deeds.len(), Ok(String::new()));
        for planned in &skill.steps_of(&step, &self.agent_context.shelf)? {
            taken = self.take_written(planned, None).await;
            if taken.is_err() {
                break;
            }
        }
        // The route keeps the one step that brings these in.
        if let Some(whole) = RecordedStep::together(step, self.deeds.split_off(first)) {
            self.deeds
                .extend((!matches!(taken, Err(Setback::Error { .. }))).then_some(whole));
        }
        taken.map(|_| String::new())
    }

    /// The element that a step is about, if it is there now.
    async fn subject(&mut self, step: &Step) -> Option<Handle> {
        match step.action.target() {
            Some(target) => <[Handle; 1]>::try_from(self.execution.find(target).await.ok()?)
                .ok()
                .map(|[only]| only),
            None if matches!(step.action, Action::Press(_)) => {
                self.execution.page()?.focused().await.ok()?
            }
            None => None,
        }
    }

    async fn take(
        &mut self,
        mut planned: Planned,
        author: Author,
        button: Option<&Element>,
    ) -> Result<String, Setback> {
        self.execution.scope.bindings.clone_from(&planned.bindings);
        let types_secret = planned
            .step
            .action
            .value()
            .is_some_and(|value| self.execution.scope.holds_secret(value));
        if types_secret {
            self.check_welcome().await?;
        }
        if matches!(author, Author::Model) && planned.step.action.acts() {
            self.ask_approval(&planned.step, button.is_some()).await?;
        }
        let (page, state, outputs) = (
            self.execution.here(),
            self.view.state,
            self.execution.scope.outputs.clone(),
        );
        let taken = self
            .perform(&mut planned, author, button, types_secret)
            .await;
        let looked = self.look().await;
        // A request may come late, and is then the doing of the last step that acted.
        let acted = self
            .deeds
            .iter()
            .map(|deed| &deed.step)
            .chain([&planned.step])
            .rfind(|step| step.action.acts());
        let (step, stopped) = (
            planned.step.clone(),
            self.task
                .conduct
                .stopped(acted.unwrap_or(&planned.step))
                .await?,
        );
        let (taken, serves) = match (taken, stopped) {
            (_, Some(why)) => return Err(why.into()),
            (Err(fault), None) => return Err(self.explain(fault, &planned, author).await),
            (Ok(taken), None) => taken,
        };
        let step = if let Author::Model = author {
            self.with_lasting_pointers(step)
        } else {
            step
        };
        let seen = self.execution.walk().steps.pop().unwrap_or_default();
        if let (Author::Model, Action::Read(read), Some(value)) =
            (author, &step.action, &seen.value)
            && let Err(why) = holds_value(read, value)
        {
            self.execution.take_back();
            self.execution.scope.outputs = outputs;
            return Err(why.into());
        }
        let origin = if let Author::Person(origin) = author {
            origin
        } else {
            None
        };
        let (arrived, wrote) = (seen.status.is_some(), seen.writes().next().is_some());
        let waits_by_itself =
            step.action.target().is_some() && !matches!(step.action, Action::Read(_));
        let pause = self.pause.take().filter(|_| !waits_by_itself);
        self.deeds.extend(pause.map(|step| RecordedStep {
            page: page.clone(),
            state,
            ..RecordedStep::from(step)
        }));
        self.deeds.push(RecordedStep {
            step: step.clone(),
            origin,
            serves,
            page,
            state,
            arrived,
            wrote,
        });
        self.next = serves
            .filter(|_| origin.is_none())
            .map_or(self.next, |serves| self.next.max(serves + 1));
        if taken == Taken::Previewed {
            return Err(Setback::End(Ending::Previewed(step.to_string())));
        } else if arrived && self.execution.is_walled().await {
            self.check_welcome().await?;
        }
        looked?;
        let read = step.action.outputs().into_iter().filter_map(|name| {
            let value = self.execution.scope.outputs.get(name)?.to_string();
            Some(format!(
                "\n{name} = {}",
                super::looks::cut(&value, LONGEST_VALUE)
            ))
        });
        let remark = if taken == Taken::Skipped {
            " (skipped)"
        } else {
            ""
        };
        Ok(format!(
            "{}{remark}{}",
            step.describe(),
            read.collect::<String>()
        ))
    }

    /// It marks the step irreversible if its conduct says so, and gives the old step that it stands in for.
    async fn perform(
        &mut self,
        planned: &mut Planned,
        author: Author,
        button: Option<&Element>,
        types_secret: bool,
    ) -> Result<(Taken, Option<usize>), Fault> {
        let (task, next, skill) = (self.task, self.next, self.execution.skill);
        let (origin, is_written) = if let Author::Person(origin) = author {
            (origin, true)
        } else {
            (None, false)
        };
        // Held for one step, so that a slow model never keeps a check waiting.
        let _lock = match task.is_recorded() {
            true => Some(
                self.execution
                    .run_context
                    .lock(&self.execution.site, skill.contract().timeout().0)
                    .await?,
            ),
            false => None,
        };
        let cleared = Mutex::new((false, None));
        let supervisor = |step: &Step, element: Option<&Element>| {
            let clearance = task.conduct.clear(&Intent {
                step,
                element,
                button,
                origin,
                is_written,
                next,
                types_secret,
            })?;
            *cleared.lock().unwrap_or_else(PoisonError::into_inner) =
                (clearance.irreversible, clearance.serves);
            (step.irreversible || !clearance.irreversible)
                .then_some(Some(clearance.gate))
                .ok_or_else(String::new)
        };
        let is_hurried =
            !is_written && !matches!(planned.step.action, Action::Wait { .. } | Action::Read(_));
        let mut manner = StepOptions {
            commit: false,
            patience: is_hurried.then_some(PATIENCE),
            supervisor: Some(&supervisor),
        };
        loop {
            let taken = self.execution.take(planned, manner).await;
            let (irreversible, serves) = *cleared.lock().unwrap_or_else(PoisonError::into_inner);
            match taken {
                Err(Fault::Forbidden(_)) if irreversible && !planned.step.irreversible => {
                    planned.step.irreversible = true
                }
                Ok(Taken::Previewed) if task.commit => {
                    // As for a route, a `preview` contract must hold before anything irreversible is sent.
                    if skill.contract().irreversible == Irreversible::Preview && !self.judged {
                        self.execution.judge(task.case, None).await?;
                        self.judged = true;
                    }
                    manner.commit = true;
                }
                other => return other.map(|taken| (taken, serves)),
            }
        }
    }

    async fn ask_approval(&self, step: &Step, submits: bool) -> Result<(), Setback> {
        let (address, is_weighty) = match &step.action {
            Action::Open(address) => (Some(address), true),
            Action::Request(request) => (Some(&request.url), true),
            action => (
                None,
                submits || step.irreversible || action.value().is_some(),
            ),
        };
        let url = address.and_then(|address| {
            self.execution
                .site
                .resolve(&self.execution.scope.render(address, escape::url).ok()?)
                .ok()
        });
        let host = url
            .and_then(|url| url.host_str().map(String::from))
            .unwrap_or_else(|| self.host());
        self.approval(&step.describe(), &host, is_weighty).await
    }

    pub(super) async fn approval(
        &self,
        action: &str,
        host: &str,
        is_weighty: bool,
    ) -> Result<(), Setback> {
        let allowed = self
            .agent_context
            .approvals
            .allow(action, host, is_weighty, &self.agent_context.journal)
            .await;
        allowed
            .then_some(())
            .ok_or_else(|| "The user refused this action. Find another way, or give up.".into())
    }

    /// A bot wall or a refused sign-in ends everything. So does an outage on the way that the old route goes.
    async fn explain(&self, fault: Fault, planned: &Planned, author: Author) -> Setback {
        if matches!(fault, Fault::Config(_) | Fault::Forbidden(_)) {
            return fault.into();
        }
        let failure = self.execution.diagnose(&fault, Some(planned)).await;
        match (failure.cause, author) {
            (Cause::Drift, _) if matches!(fault, Fault::BadReply) => failure.message.into(),
            (Cause::Drift, _) => fault.into(),
            (Cause::SiteDown, Author::Model) => failure.message.into(),
            (cause, _) => Setback::End(Ending::Halted {
                fault,
                cause,
                message: failure.message,
            }),
        }
    }

    /// Ends the attempt if the site has blocked us or refused the sign-in.
    pub(super) async fn check_welcome(&self) -> Result<(), Setback> {
        let fault = Fault::Ineffective("the model could not go on".into());
        let failure = self.execution.diagnose(&fault, None).await;
        match failure.cause {
            cause @ (Cause::Blocked | Cause::Login) => Err(Setback::End(Ending::Halted {
                fault,
                cause,
                message: failure.message,
            })),
            _ => Ok(()),
        }
    }
}
