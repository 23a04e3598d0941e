//! Takes one step: retries it until it can be taken, and then waits for what it set off.

use std::time::Duration;

use tokio::time::Instant;

use super::context::StepContext;
use super::dispatch::try_step;
use super::lists::virtual_rows;
use super::log::StepLog;
use super::options::{StepOptions, StepOutcome};
use super::typed_fields::TypedFields;
use super::{element, files};
use crate::browser::{DialogAnswer, Exchange, NotReady};
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::outcome::evidence_files;
use crate::runner::auth::sign_in::SignIn;
use crate::runner::auth::totp;
use crate::runner::baseline::StepObservation;
use crate::runner::evidence::{EvidenceWriter, PageFileNames};
use crate::runner::fault::Fault;
use crate::runner::run_context::RunContext;
use crate::runner::site_client::SiteClient;
use crate::runner::test_trial::TestTrial;
use crate::runner::waiting::{SETTLE_TIMEOUT, StepWait, finish_action, settle, wait_for_scripts};
use crate::runner::writes::action_log::ActionLog;
use crate::secret::Coverage;
use crate::skills::{Action, Gesture, PlannedStep, Skill, Step};
use crate::template::{Expr, Scope};

/// An optional step gives its element this long to appear on a page that is still changing.
const OPTIONAL_ELEMENT_TIMEOUT: Duration = Duration::from_millis(600);

/// A page that has not changed for this long is not about to show an optional step's element.
const MIN_QUIET_TIME: Duration = Duration::from_millis(100);

/// While a step's element is missing, what else could bring it is tried after this long, and so on.
const SEARCH_INTERVAL: Duration = Duration::from_millis(500);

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

        let is_left_out = self.log.is_left_out(planned);
        if planned.step.action.interacts()
            && !is_left_out
            && let Some(pictures) = &mut self.log.pictures
        {
            pictures
                .take(self.client, self.skill, self.log.traced.len())
                .await;
        }

        let started = self.site_time();
        let mut observation = StepObservation {
            step: planned.step.describe(),
            page: self.client.relative_url(),
            ..StepObservation::default()
        };
        self.log.begin_step(planned);
        self.log.actions_before.push(self.client.latest_action);

        let result = if is_left_out {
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
        if self.run_context.saves_element_pictures
            && let Some(picture) = self.log.element_picture.take()
        {
            let name = evidence_files::element_picture(self.log.traced.len() - 1);
            let _ = self.evidence.save_file(&name, &picture);
        }
        Ok(outcome)
    }

    /// Takes the latest `read` and `compute` steps again. One that fails keeps its old value.
    pub async fn repeat_latest_reads(&mut self) {
        for (index, planned) in self.log.latest_reads.clone() {
            self.scope.bindings.clone_from(&planned.bindings);

            let mut observation = self.log.observations[index].clone();
            let mut context = self.context(&planned, StepOptions::default(), &mut observation);
            if Box::pin(try_step(&mut context)).await.is_ok() {
                self.log.observations[index] = observation;
            }
        }
    }

    /// Tells the page that the field which was just filled has changed, as leaving it would.
    pub async fn announce_change(&mut self) -> Result<(), Fault> {
        // Where Enter commits, the page may also take a change as the order to do so.
        let commits_by_key = |planned: &PlannedStep| {
            planned.step.irreversible && matches!(planned.step.action, Action::Press(_))
        };
        let Some(field) = self.log.typed_fields.take_unannounced() else {
            return Ok(());
        };
        if self.log.is_at_preview || self.skill.steps.iter().any(commits_by_key) {
            return Ok(());
        }

        let page = self.client.require_page()?;
        page.start_action(self.client.latest_action, DialogAnswer::Dismiss);
        if field.announce_change().await.unwrap_or(false) {
            return finish_action(self.client, self.client.step_timeout).await;
        }
        page.end_action();
        Ok(())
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
        if matches!(planned.step.action, Action::Read(_) | Action::If(_)) {
            self.announce_change().await?;
        }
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

    /// Lets the page finish loading before a step that would accept an unfinished one.
    async fn settle_before(&self, step: &Step) {
        let half_timeout = self.client.timeout_of(step) / 2;
        if uses_page_controls(&step.action) && self.test_trial.is_none() {
            wait_for_scripts(self.client, self.client.timeout_of(step)).await;
        }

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
        let may_search = !step.optional && self.test_trial.is_none();
        let mut next_search = may_search.then_some(SEARCH_INTERVAL);
        let fault = loop {
            if uses_page_controls(&step.action) && observation.action.is_none() {
                self.restore_lost_input(options).await?;
            }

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

            if matches!(fault, Fault::Uncomputable(_)) {
                self.repeat_latest_reads().await;
                self.scope.bindings.clone_from(&planned.bindings);
            }
            if matches!(fault, Fault::Missing)
                && next_search.is_some_and(|due| wait.elapsed() > due)
            {
                let search_started = Instant::now();
                let has_searched = self.search_further(planned, options).await?;
                next_search = (!has_searched).then(|| 2 * wait.elapsed());
                if has_searched {
                    wait.extend(search_started.elapsed());
                }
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

    /// Does what a person would whose element does not show. Returns whether that is exhausted.
    async fn search_further(
        &mut self,
        planned: &PlannedStep,
        options: StepOptions<'_>,
    ) -> Result<bool, Fault> {
        self.announce_change().await?;
        let Some(target) = planned.step.action.target() else {
            return Ok(true);
        };

        let mut observation = StepObservation::default();
        let context = self.context(planned, options, &mut observation);
        Ok(virtual_rows::scroll_to_target(&context, target)
            .await
            .unwrap_or(false))
    }

    /// Fills the latest fields again if the page has emptied them all, as one does that starts late.
    async fn restore_lost_input(&mut self, options: StepOptions<'_>) -> Result<(), Fault> {
        let steps = self.log.typed_fields.take_steps_if_reset().await;
        let bindings = self.scope.bindings.clone();

        if self.are_all_emptied(&steps).await {
            for planned in &steps {
                self.scope.bindings.clone_from(&planned.bindings);
                if self.try_unobserved(planned, options).await {
                    finish_action(self.client, self.client.timeout_of(&planned.step)).await?;
                }
            }
        }
        self.scope.bindings = bindings;
        Ok(())
    }

    async fn are_all_emptied(&mut self, fill_steps: &[PlannedStep]) -> bool {
        // A page that has sent the text empties its field for the next one.
        if fill_steps.is_empty()
            || self.actions.typed_texts.unsent(self.client).len() < fill_steps.len()
        {
            return false;
        }

        for planned in fill_steps {
            self.scope.bindings.clone_from(&planned.bindings);
            let Some(target) = planned.step.action.target() else {
                return false;
            };
            let fields = self
                .client
                .find(target, self.scope)
                .await
                .unwrap_or_default();
            let [field] = fields.as_slice() else {
                return false;
            };
            if !field.is_empty_field().await.unwrap_or(false) {
                return false;
            }
        }
        true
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
            if matches!(action, Action::Read(_) | Action::Compute { .. }) {
                let index = self.log.observations.len();
                self.log.latest_reads.push((index, planned.clone()));
            }
            return Ok(());
        }

        self.log.latest_reads.clear();
        if !matches!(action, Action::Fill(..)) {
            self.log.typed_fields = TypedFields::default();
        }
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
            typed_fields: &mut self.log.typed_fields,
            element_picture: &mut self.log.element_picture,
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

fn uses_page_controls(action: &Action) -> bool {
    action.interacts()
        && (action.target().is_some() || matches!(action, Action::Type(_) | Action::Press(_)))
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
