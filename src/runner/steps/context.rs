//! What every kind of step works with: finding its element, beginning its action, and its outputs.

use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;

use super::options::{StepOptions, StepOutcome};
use super::typed_fields::TypedFields;
use crate::browser::{BrowserContext, DialogAnswer, ElementHandle};
use crate::diagnostic::Diagnostic;
use crate::locator::syntax::Target;
use crate::runner::assertions::outputs::MAX_OUTPUT_BYTES;
use crate::runner::baseline::StepObservation;
use crate::runner::baseline::snapshots::SnapshotRecorder;
use crate::runner::evidence::{EvidenceWriter, masked_element_screenshot};
use crate::runner::fault::Fault;
use crate::runner::query::to_query;
use crate::runner::run_context::RunContext;
use crate::runner::site_client::SiteClient;
use crate::runner::test_trial::TestTrial;
use crate::runner::waiting::{StepWait, usable_page};
use crate::runner::writes::action_log::ActionLog;
use crate::secret::remember_tokens_in_json;
use crate::skills::{PlannedStep, Skill};
use crate::template::Scope;

/// The fault for an ambiguous target describes this many of its matches.
const MAX_LISTED_MATCHES: usize = 8;

/// Whether a step that is ready may go on to send its action.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clearance {
    Send,

    /// The step is irreversible, and this is a preview.
    Stop,
}

/// One try of a step, with the parts of the execution that it may use.
pub struct StepContext<'a> {
    pub planned: &'a PlannedStep,

    pub options: StepOptions<'a>,

    pub timeout: Duration,

    /// What the step has found. It is kept from one try to the next.
    pub observation: &'a mut StepObservation,

    /// What the last passing run observed at this position of the route.
    pub baseline: Option<&'a StepObservation>,

    pub snapshots: &'a mut SnapshotRecorder,

    pub typed_fields: &'a mut TypedFields,

    pub element_picture: &'a mut Option<Vec<u8>>,

    pub run_context: &'a RunContext,

    pub skill: &'a Skill,

    pub scope: &'a mut Scope,

    pub client: &'a mut SiteClient,

    pub actions: &'a mut ActionLog,

    pub evidence: EvidenceWriter<'a>,

    /// The test that takes the step, if the skill's steps are its calls.
    pub test_trial: Option<&'a mut TestTrial>,
}

impl StepContext<'_> {
    /// Returns whether the step is irreversible and so must be found ready, but not taken.
    pub fn is_preview(&self) -> bool {
        self.planned.step.irreversible && !self.options.commit
    }

    /// Returns the outcome of a step that acts, once it has been found ready.
    pub fn outcome(&self) -> StepOutcome {
        if self.is_preview() {
            StepOutcome::Previewed
        } else {
            StepOutcome::Done
        }
    }

    pub fn page(&self) -> Result<&BrowserContext, Fault> {
        self.client.require_page()
    }

    /// Starts a wait with the step's timeouts.
    pub fn start_wait(&self) -> StepWait {
        StepWait::new(self.timeout, self.options.idle_timeout)
    }

    /// Returns the elements that a target matches, provided that the page is usable.
    pub async fn find(&self, target: &Target) -> Result<Vec<ElementHandle>, Fault> {
        usable_page(self.client)?;
        self.client.find(target, self.scope).await
    }

    /// Returns those matches of a target that a person can see. A transparent message is not one.
    pub async fn find_seen(&self, target: &Target) -> Result<Vec<ElementHandle>, Fault> {
        let matches = self.find(target).await?;
        Ok(ElementHandle::keep_seen(&matches, &to_query(target, self.scope)?).await?)
    }

    /// Returns the one element that a target matches, provided that the page is usable.
    pub async fn find_one(&self, target: &Target) -> Result<ElementHandle, Fault> {
        only_match(self.find(target).await?).await
    }

    /// Describes an element and its page in the step's observation.
    pub async fn observe(&mut self, handle: &ElementHandle) -> Result<(), Fault> {
        if self.options.takes_picture && self.element_picture.is_none() {
            let started = Instant::now();
            *self.element_picture =
                masked_element_screenshot(self.client, self.skill, handle).await;
            self.snapshots.time_spent += started.elapsed();
        }

        let baseline = self.baseline.filter(|baseline| {
            baseline.step == self.observation.step
                && self.snapshots.may_reuse(&baseline.surroundings)
        });
        let known_stamp = baseline.and_then(|baseline| baseline.stamp.as_deref());
        self.observation.page = self.client.relative_url();
        self.observation.reply_field = baseline.and_then(|baseline| baseline.reply_field.clone());

        let Some(description) = handle.observe(known_stamp).await? else {
            // The stamp is unchanged, so the baseline's description still holds.
            if let Some(baseline) = baseline {
                self.observation.element.clone_from(&baseline.element);
                self.observation.surroundings = baseline.surroundings.clone();
                self.observation.stamp.clone_from(&baseline.stamp);
            }
            return Ok(());
        };
        self.observation.element = Some(description.element);
        self.observation.stamp = description.stamp;

        // A step that is tried again keeps its snapshot, or a page with a clock would never be done.
        let recorded = &self.observation.surroundings;
        if recorded.snapshot.is_none() || recorded.structure != description.version.structure {
            let page = self.client.require_page()?;
            let earlier = baseline.map(|baseline| &baseline.surroundings);
            let recording = self
                .snapshots
                .record(page, description.version, Some(handle), earlier);
            self.observation.surroundings = recording.await;
        }
        Ok(())
    }

    /// Makes the last checks before the step sends something, and then begins its action.
    ///
    /// `handle` is the step's element, unless it has none or has observed it already.
    pub async fn begin_action(
        &mut self,
        handle: Option<&ElementHandle>,
    ) -> Result<Clearance, Fault> {
        let step = &self.planned.step;
        if let Some(handle) = handle {
            self.observe(handle).await?;
            self.protect_secret(handle).await?;
        }

        let element = self.observation.element.as_ref();
        let gate = match self.options.supervisor {
            Some(supervisor) => supervisor(step, self.observation)
                .map_err(|refusal| Fault::Forbidden(refusal.to_string()))?,
            None => None,
        };
        if self.is_preview() {
            return Ok(Clearance::Stop);
        }

        // A step that is tried again keeps its action number.
        if self.observation.action.is_none() {
            self.client.latest_action += 1;
            let number = self.client.latest_action;
            self.observation.action = Some(number);
            self.actions.note_action(number, step, element, self.scope);
        }
        if step.irreversible {
            self.actions.note_commit(self.client.latest_action);
        }

        let gate = self.actions.narrow_gate(gate, &self.client.site);
        self.client.http.gate.clone_from(&gate);
        if let Some(page) = &self.client.page {
            page.set_gate(gate);
            let dialog_answer = DialogAnswer::accept_if(step.accept_dialog);
            page.start_action(self.client.latest_action, dialog_answer);
        }
        Ok(Clearance::Send)
    }

    /// If the step enters a secret, checks the host of its field and marks the field for masking.
    pub async fn protect_secret(&self, field: &ElementHandle) -> Result<(), Fault> {
        let value = self.planned.step.action.value();
        if !value.is_some_and(|value| self.scope.holds_secret(value)) {
            return Ok(());
        }

        let host = field.host().await?;
        let is_tests_own_choice = self.client.test.is_some() && self.options.supervisor.is_none();
        if !is_tests_own_choice && !self.client.site.allows_host(&host) {
            return Err(Fault::HostNotAllowed(host));
        }
        field.mark_secret().await?;
        Ok(())
    }

    /// Sets one of the run's outputs, and has the scrubber remember any token in it.
    pub fn set_output(&mut self, name: &str, value: Value) -> Result<(), Fault> {
        if value.to_string().len() > MAX_OUTPUT_BYTES {
            let error = Diagnostic::new(format!("the output `{name}` is past the limit of 1 MiB"));
            return Err(error.help("read less, or use `download`").into());
        }

        remember_tokens_in_json(name, &value);
        self.scope.page_marks.remove(name);
        self.scope.outputs.insert(name.to_owned(), value);
        Ok(())
    }
}

/// Returns the only one of a target's matches, and fails if there are none or several.
pub async fn only_match(mut matches: Vec<ElementHandle>) -> Result<ElementHandle, Fault> {
    if matches.len() > 1 {
        let descriptions = matches
            .iter()
            .take(MAX_LISTED_MATCHES)
            .map(ElementHandle::brief);
        return Err(Fault::Ambiguous {
            count: matches.len(),
            first: futures::future::try_join_all(descriptions).await?,
        });
    }
    matches.pop().ok_or(Fault::Missing)
}
