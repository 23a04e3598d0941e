//! Takes one step: retries it until it can be taken, and then waits for what it set off.

use std::time::Duration;

use tokio::time::Instant;

use super::context::StepContext;
use super::dispatch::try_step;
use super::log::StepLog;
use super::options::{StepOptions, StepOutcome};
use super::{element, files, read};
use crate::browser::{Exchange, NotReady};
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::runner::auth::sign_in::SignIn;
use crate::runner::auth::totp;
use crate::runner::baseline::StepObservation;
use crate::runner::evidence::{EvidenceWriter, PageFileNames};
use crate::runner::fault::Fault;
use crate::runner::run_context::RunContext;
use crate::runner::site_client::SiteClient;
use crate::runner::test_trial::TestTrial;
use crate::runner::waiting::{SETTLE_TIMEOUT, StepWait, finish_action, settle};
use crate::runner::writes::action_log::ActionLog;
use crate::secret::Coverage;
use crate::skills::{Action, Gesture, PlannedStep, Skill, Step};
use crate::template::{Expr, Scope};

/// An optional step gives its element this long to appear on a page that is still changing.
const OPTIONAL_ELEMENT_TIMEOUT: Duration = Duration::from_millis(600);

/// A page that has not changed for this long is not about to show an optional step's element.
const MIN_QUIET_TIME: Duration = Duration::from_millis(100);

/// Takes steps, with the parts of an execution that steps read and change.
pub struct StepRunner<'a> {
    pub run_context: &'a RunContext,

    pub skill: &'a Skill,

    pub scope: &'a mut Scope,

    pub client: &'a mut SiteClient,

    pub actions: &'a mut ActionLog,

    pub log: &'a mut StepLog,

    pub sign_in: &'a mut SignIn,

    pub evidence: EvidenceWriter<'a>,

    /// What is hidden in a download that is one of the outputs.
    pub download_coverage: Coverage<'static>,

    pub test_trial: Option<&'a mut TestTrial>,
}

impl StepRunner<'_> {
    /// Takes one step, and logs it.
    pub async fn take_step(
        &mut self,
        planned: &PlannedStep,
        options: StepOptions<'_>,
    ) -> Result<StepOutcome, Fault> {
        self.scope.bindings.clone_from(&planned.bindings);
        let timeout = self.client.timeout_of(&planned.step);
        self.client.set_call_timeout(timeout);

        let started = self.site_time();
        let mut observation = StepObservation {
            step: planned.step.describe(),
            page: self.client.relative_url(),
            ..StepObservation::default()
        };
        self.log.begin_step(planned);

        let result = if self.log.steps_to_skip > 0 {
            Ok(StepOutcome::Skipped)
        } else {
            // This future is large and deeply nested. Boxing keeps it out of every caller's own.
            Box::pin(self.perform(planned, options, &mut observation)).await
        };
        observation.duration_ms = clock::millis(self.site_time() - started);

        let outcome = match result {
            Ok(outcome) => outcome,
            Err(fault) => {
                self.log.fail_step(observation.duration_ms);
                return Err(fault);
            }
        };
        self.log.end_step(planned, outcome, observation);

        if self.run_context.debug {
            self.save_debug_screenshot(&planned.step).await;
        }
        Ok(outcome)
    }

    /// Takes the `read` steps since the last action again. One that fails keeps its old value.
    pub async fn repeat_latest_reads(&mut self) {
        for (index, planned) in self.log.latest_reads.clone() {
            let Action::Read(read) = &planned.step.action else {
                continue;
            };
            self.scope.bindings.clone_from(&planned.bindings);

            let mut observation = self.log.observations[index].clone();
            let mut context = self.context(&planned, StepOptions::default(), &mut observation);
            if read::read(&mut context, read).await.is_ok() {
                self.log.observations[index] = observation;
            }
        }
    }

    /// Saves a screenshot and an outline of the page on which `fault` arose.
    pub async fn save_failed_page(&mut self, fault: &Fault, names: PageFileNames) {
        self.evidence
            .save_failed_page(self.client, self.skill, fault, names)
            .await;
    }

    async fn perform(
        &mut self,
        planned: &PlannedStep,
        options: StepOptions<'_>,
        observation: &mut StepObservation,
    ) -> Result<StepOutcome, Fault> {
        self.generate_one_time_codes(&planned.step).await?;
        self.settle_before(&planned.step).await;

        let started = self.site_time();
        let outcome = self.try_until_taken(planned, options, observation).await?;
        if planned.step.action.target().is_some() {
            observation.wait_ms = clock::millis(self.site_time() - started);
        }
        if outcome == StepOutcome::Done {
            self.finish(planned, options, observation).await?;
        }
        Ok(outcome)
    }

    /// Returns the time on a clock that stands still while snapshots are taken.
    fn site_time(&self) -> Instant {
        Instant::now() - self.log.snapshots.time_spent
    }

    /// Generates any one-time code that a step needs. That may mean waiting for the next code.
    async fn generate_one_time_codes(&mut self, step: &Step) -> Result<(), Fault> {
        let run_context = self.run_context;
        for template in step.action.templates() {
            for value in template.expressions() {
                let Expr::Totp(name) = value else {
                    continue;
                };
                let key = run_context.vault.secret(name).map_err(Diagnostic::from)?;
                let code = totp::fresh_code(&run_context.store, name, &key).await?;
                self.scope.codes.insert(name.clone(), code);
            }
        }
        Ok(())
    }

    /// Lets the latest action's requests end before a step that would accept an unfinished page.
    async fn settle_before(&self, step: &Step) {
        let half_timeout = self.client.timeout_of(step) / 2;
        let timeout = if step.optional {
            half_timeout.min(SETTLE_TIMEOUT)
        } else if matches!(step.action, Action::Read(_)) {
            half_timeout
        } else {
            return;
        };
        settle(self.client, self.client.latest_action, timeout).await;
    }

    /// Retries a step while its fault is transient and there is time.
    async fn try_until_taken(
        &mut self,
        planned: &PlannedStep,
        options: StepOptions<'_>,
        observation: &mut StepObservation,
    ) -> Result<StepOutcome, Fault> {
        let step = &planned.step;
        let is_sent_once = matches!(step.action, Action::Request(_) | Action::Open(_));
        let mut timeout = self.client.timeout_of(step);
        if step.optional {
            timeout = timeout.min(SETTLE_TIMEOUT);
        }

        let mut wait = StepWait::new(timeout, options.idle_timeout);
        let fault = loop {
            let snapshot_time = self.log.snapshots.time_spent;
            let fault = match try_step(&mut self.context(planned, options, observation)).await {
                Ok(outcome) => return Ok(outcome),
                Err(fault) => fault,
            };

            wait.extend(self.log.snapshots.time_spent - snapshot_time);

            let is_absent = step.optional
                && matches!(fault, Fault::Missing)
                && self.has_had_time_to_appear(&wait).await;
            if matches!(fault, Fault::Unready(NotReady::Covered { .. })) {
                self.dismiss_late_banners(options).await?;
            }

            if is_absent || is_sent_once {
                break fault;
            }
            if let Err(fault) = wait.wait_to_retry(self.client, fault).await {
                break fault;
            }
        };

        if step.optional && allows_skipping(&fault) {
            self.log.skipped_on_page.push(planned.clone());
            return Ok(StepOutcome::Skipped);
        }
        Err(fault)
    }

    /// Returns whether an optional step has waited long enough for its element.
    async fn has_had_time_to_appear(&self, wait: &StepWait) -> bool {
        let Some(page) = &self.client.page else {
            return true;
        };
        if wait.elapsed() > OPTIONAL_ELEMENT_TIMEOUT {
            return true;
        }
        let quiet_for = page.time_since_change().await;
        quiet_for.is_ok_and(|quiet_for| quiet_for >= MIN_QUIET_TIME)
    }

    /// Tries this page's skipped clicks again. A banner may appear after the step meant for it.
    async fn dismiss_late_banners(&mut self, options: StepOptions<'_>) -> Result<(), Fault> {
        let bindings = self.scope.bindings.clone();
        for planned in std::mem::take(&mut self.log.skipped_on_page) {
            self.scope.bindings.clone_from(&planned.bindings);
            if may_dismiss_banner(&planned) && self.try_unobserved(&planned, options).await {
                finish_action(self.client, self.client.timeout_of(&planned.step)).await?;
            } else {
                self.log.skipped_on_page.push(planned);
            }
        }
        self.scope.bindings = bindings;
        Ok(())
    }

    /// Tries a step once without keeping its observation, and returns whether it was done.
    async fn try_unobserved(&mut self, planned: &PlannedStep, options: StepOptions<'_>) -> bool {
        let mut observation = StepObservation::default();
        let mut context = self.context(planned, options, &mut observation);
        matches!(try_step(&mut context).await, Ok(StepOutcome::Done))
    }

    /// Waits for what a step set off, and notes where it led.
    async fn finish(
        &mut self,
        planned: &PlannedStep,
        options: StepOptions<'_>,
        observation: &mut StepObservation,
    ) -> Result<(), Fault> {
        let action = &planned.step.action;
        let has_sent_something = observation.action.is_some();
        if !has_sent_something {
            if matches!(action, Action::Read(_)) {
                let index = self.log.observations.len();
                self.log.latest_reads.push((index, planned.clone()));
            }
            return Ok(());
        }

        self.log.latest_reads.clear();
        if !matches!(action, Action::Request(_)) {
            finish_action(self.client, self.client.timeout_of(&planned.step)).await?;
            self.observe_resulting_page(action, observation).await?;
        }
        if observation.status.is_some() {
            self.log.skipped_on_page.clear();
        }
        self.sign_in
            .follow(action, observation, self.client, self.scope)
            .await;

        let download_coverage = self.download_coverage;
        let mut context = self.context(planned, options, observation);
        match action {
            Action::Download { output, .. } => {
                files::receive_download(&mut context, output.as_deref(), download_coverage).await
            }
            Action::Point(gesture @ (Gesture::Check | Gesture::Uncheck), target) => {
                element::confirm_checkbox(&context, *gesture, target).await
            }
            _ => Ok(()),
        }
    }

    /// Notes the status of any page that an action loaded, and what the page is like afterwards.
    pub async fn observe_resulting_page(
        &self,
        action: &Action,
        observation: &mut StepObservation,
    ) -> Result<(), Fault> {
        let page = self.client.require_page()?;
        page.scan_responses(Exchange::is_write).await;

        observation.status = page
            .document()
            .filter(|document| document.action == self.client.latest_action)
            .and_then(|document| document.status);

        // Entering a value leads nowhere, unless it loaded a page.
        let may_lead_somewhere = action.value().is_none() || observation.status.is_some();
        if may_lead_somewhere && let Ok(mut landmark) = page.landmark().await {
            landmark.url = self.client.relative_url();
            observation.after = Some(landmark);
        }
        Ok(())
    }

    async fn save_debug_screenshot(&mut self, step: &Step) {
        let position = self.log.traced.len();
        let name = format!("frame-{position:03}-{}.png", step.action.verb());
        self.evidence
            .save_debug_screenshot(self.client, self.skill, &name)
            .await;
    }

    pub fn context<'a>(
        &'a mut self,
        planned: &'a PlannedStep,
        options: StepOptions<'a>,
        observation: &'a mut StepObservation,
    ) -> StepContext<'a> {
        StepContext {
            planned,
            options,
            timeout: self.client.timeout_of(&planned.step),
            observation,
            baseline: self.log.baseline.get(self.log.observations.len()),
            snapshots: &mut self.log.snapshots,
            run_context: self.run_context,
            skill: self.skill,
            scope: self.scope,
            client: self.client,
            actions: self.actions,
            evidence: self.evidence.reborrow(),
            test_trial: self.test_trial.as_deref_mut(),
        }
    }
}

/// Returns whether an optional step that ends with this fault is skipped, instead of failing.
fn allows_skipping(fault: &Fault) -> bool {
    !fault.is_internal() && !matches!(fault, Fault::Ambiguous { .. } | Fault::Forbidden(_))
}

/// Returns whether an optional step is a lone, reversible click, which may be taken out of order.
fn may_dismiss_banner(planned: &PlannedStep) -> bool {
    matches!(planned.step.action, Action::Point(Gesture::Click, _))
        && planned.dependent_steps == 0
        && !planned.step.irreversible
}
