//! Takes a route's `cleanup` steps, so that they remove what this run made and nothing else.
//!
//! After a pass, every step is taken. After a failure the run's record may not exist, and a step
//! such as "delete the first row" could then remove someone else's. So the steps are taken in full
//! only once the record is known to be there. Otherwise only the safe steps are: those that name
//! this run's record, and signing out.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::time::Instant;

use super::baseline::{AcceptedWrite, CaseRecording, StepObservation};
use super::evidence::PageFileNames;
use super::exchanges::{describe_exchange, is_call};
use super::fault::Fault;
use super::site_client::SiteClient;
use super::steps::options::{StepOptions, StepOutcome};
use super::steps::runner::StepRunner;
use super::writes::confirmation::ConfirmationTracker;
use super::writes::own_record::OwnRecord;
use super::writes::progress::{self, WriteProgress};
use crate::browser::Gate;
use crate::http::is_write;
use crate::locator::control_words::{SIGN_OUT, dangers_in_url, dangers_of_element};
use crate::skills::{PlannedStep, Skill, Step, dangers_of_action};

/// After a failure the run's record is often not there, so an idle page is not watched for long.
const OWN_RECORD_IDLE_TIMEOUT: Duration = Duration::from_secs(1);

/// Signing out takes the click on the link, and perhaps one more to open the menu that has it.
const MAX_SIGN_OUT_STEPS: usize = 2;

const COULD_TOUCH_ANOTHER_RECORD: &str =
    "it does not name `run.id`, so after a failure it could touch another record";

const SENT_NOTHING: &str =
    "sent nothing, and the page still shows the record; the site may want a confirmation";

const NOT_CONFIRMED: &str = "made the site ask for a confirmation, and no step gave it";

const REMOVAL_POLL_INTERVAL: Duration = Duration::from_millis(100);

/// How the route ended, before its cleanup.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RouteEnding {
    Passed,

    Failed,

    /// It failed after steps that the route does not have, so it may be on another record's page.
    FailedOffRoute,
}

/// What a cleanup does when it reaches an irreversible step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IrreversibleSteps {
    Take,

    /// Stop before the step.
    Skip,
}

/// What a cleanup needs to know about the last passing run.
#[derive(Clone, Default)]
pub struct CleanupBaseline {
    /// The writes that the site accepted when this route last passed, if they are known.
    accepted_writes: Option<Vec<AcceptedWrite>>,

    /// Whether the pages of that run's cleanup showed nothing that it had typed.
    hid_its_record: bool,
}

impl CleanupBaseline {
    pub fn new(recording: &CaseRecording, skill: &Skill) -> Self {
        Self {
            accepted_writes: recording.accepted_writes_for(skill),
            hid_its_record: recording.hid_its_record,
        }
    }
}

/// How a cleanup went.
pub struct CleanupReport {
    pub failure: Option<CleanupFailure>,

    /// Whether the run had written text that no page of the cleanup was seen to show.
    pub hid_its_record: bool,
}

/// A cleanup step that failed, or that was left out.
#[derive(Clone, Debug)]
pub struct CleanupFailure {
    /// The step, in the route's own words.
    pub summary: String,

    /// What went wrong. This may quote the page.
    pub reason: String,

    /// Whether a record of the run's may still be on the site, so that no more should be made.
    pub left_a_record: bool,

    /// Whether the step no longer fits the page. One that the site refused cannot be repaired.
    pub is_drift: bool,
}

impl fmt::Display for CleanupFailure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.summary, self.reason)
    }
}

impl CleanupFailure {
    /// Describes the failure of the first of `steps_left`, in a cleanup that was taken in full.
    pub fn at_first_of(steps_left: &[PlannedStep], reason: String) -> Self {
        Self {
            summary: summary_of(&steps_left[0]),
            reason,
            left_a_record: !only_signs_out(steps_left),
            is_drift: false,
        }
    }
}

fn summary_of(planned: &PlannedStep) -> String {
    format!("cleanup step {} ({})", planned.number, planned.step)
}

/// Takes those of the cleanup's `steps` that are safe after this ending of the route.
pub async fn run(
    runner: StepRunner<'_>,
    steps: &[PlannedStep],
    baseline: CleanupBaseline,
    ending: RouteEnding,
    irreversible: IrreversibleSteps,
) -> CleanupReport {
    let mut cleanup = Cleanup {
        runner,
        baseline,
        options: StepOptions {
            commit: irreversible == IrreversibleSteps::Take,
            ..StepOptions::default()
        },
        has_seen_own_record: false,
        first_step_on_record: None,
        confirmations: ConfirmationTracker::default(),
    };

    let has_written_text = !cleanup.own_record().texts().is_empty();
    let failure = cleanup.take_allowed_steps(steps, ending).await.err();
    CleanupReport {
        failure,
        hid_its_record: has_written_text && !cleanup.has_seen_own_record,
    }
}

/// A cleanup in progress.
struct Cleanup<'a> {
    runner: StepRunner<'a>,

    baseline: CleanupBaseline,

    options: StepOptions<'a>,

    /// Whether a page of the cleanup has shown what this run typed.
    has_seen_own_record: bool,

    /// The first step that has acted on the run's record, and the number of the action before it.
    first_step_on_record: Option<(PlannedStep, usize)>,

    confirmations: ConfirmationTracker,
}

impl Cleanup<'_> {
    /// Takes all steps after a pass or a completed write, and otherwise only the safe ones.
    async fn take_allowed_steps(
        &mut self,
        steps: &[PlannedStep],
        ending: RouteEnding,
    ) -> Result<(), CleanupFailure> {
        if let Some(page) = &self.runner.client.page {
            page.set_gate(None);
        }
        self.runner.log.steps_to_skip = 0;

        let skill = self.runner.skill;
        if ending == RouteEnding::Passed {
            if is_preview_without_writes(&self.runner) {
                return self.take_safe_steps(steps, WriteProgress::NotStarted).await;
            }
            return self.take_all(steps).await;
        }

        let progress = self.write_progress();
        let can_find_its_record = ending == RouteEnding::Failed || skill.cleanup_is_safe_anywhere();
        if progress == WriteProgress::Complete && can_find_its_record {
            self.take_all_once_record_is_seen(steps).await
        } else {
            self.take_safe_steps(steps, progress).await
        }
    }

    fn write_progress(&self) -> WriteProgress {
        let runner = &self.runner;
        let writes = progress::accepted_writes(runner.client, runner.actions, &runner.scope.run_id);

        let has_committed = runner.actions.has_committed();
        let steps_left = runner
            .skill
            .steps
            .iter()
            .map(|planned| &planned.step)
            .take_while(|step| !step.irreversible || has_committed)
            .skip(runner.log.observations.len());

        let baseline_writes = self.baseline.accepted_writes.as_deref();
        progress::write_progress(&writes, baseline_writes, runner.actions, steps_left)
    }

    /// Takes every step, and stops at the first that fails.
    async fn take_all(&mut self, steps: &[PlannedStep]) -> Result<(), CleanupFailure> {
        let texts = self.own_record().texts();
        for (index, planned) in steps.iter().enumerate() {
            if !self.has_seen_own_record {
                self.has_seen_own_record = self.own_record().page_shows_any(&texts).await;
            }

            match self.take_and_check_response(planned, self.options).await {
                Ok(StepOutcome::Done | StepOutcome::Skipped) => {}
                Ok(StepOutcome::Previewed) => return Ok(()),
                Err(fault) => {
                    let mut failure = self.record_failure(planned, &fault).await;
                    failure.left_a_record = !only_signs_out(&steps[index..]);
                    return Err(failure);
                }
            }
        }

        let run_id = &self.runner.scope.run_id;
        let unconfirmed = self
            .confirmations
            .unconfirmed_step(self.runner.client, run_id);
        if let Some(planned) = unconfirmed.await {
            let fault = Fault::Ineffective(NOT_CONFIRMED.into());
            return Err(self.record_failure(&planned, &fault).await);
        }
        if let Some((planned, action_before)) = self.first_step_on_record.take()
            && self.has_had_no_effect_since(action_before).await
        {
            let fault = Fault::Ineffective(SENT_NOTHING.into());
            return Err(self.record_failure(&planned, &fault).await);
        }
        Ok(())
    }

    /// Returns whether the run's record is still shown, and nothing has been sent to remove it.
    ///
    /// That happens when a click only asks for a confirmation.
    async fn has_had_no_effect_since(&self, action: usize) -> bool {
        let runner = &self.runner;
        let has_sent_something = || {
            // Some sites delete with a GET, so any call of the last step counts.
            !runner.client.calls_of_latest_action().is_empty()
                || progress::may_have_written_since(runner.client, runner.actions, action)
        };

        // A record that was never sent to the site is gone with the browser.
        let run_id = std::slice::from_ref(&runner.scope.run_id);
        if has_sent_something() || self.own_record().texts() != run_id {
            return false;
        }

        // A page may hold its request back for a while, to offer an "Undo".
        let started = Instant::now();
        while started.elapsed() < runner.client.step_timeout {
            if has_sent_something() || !self.own_record().page_shows_any(run_id).await {
                return false;
            }
            tokio::time::sleep(REMOVAL_POLL_INTERVAL).await;
        }
        true
    }

    /// Takes steps read-only until a page shows what the run typed, and then takes all the rest.
    ///
    /// A site may refuse a form and answer just as if it had accepted it.
    async fn take_all_once_record_is_seen(
        &mut self,
        steps: &[PlannedStep],
    ) -> Result<(), CleanupFailure> {
        let texts = self.own_record().texts();
        if texts.is_empty() || self.baseline.hid_its_record {
            return self.take_all(steps).await;
        }

        for (index, planned) in steps.iter().enumerate() {
            let rest = &steps[index..];
            if self.own_record().page_shows_any(&texts).await {
                return self.take_all(rest).await;
            }

            let only_leads_to_record = !self.names_own_record(planned) && !signs_out(planned);
            if !only_leads_to_record || self.take_read_only(planned, self.options).await.is_err() {
                return self.take_safe_steps(rest, WriteProgress::Partial).await;
            }
        }
        Ok(())
    }

    /// Takes the steps that name this run's record or sign out.
    ///
    /// The steps on the way to those are taken read-only, and the steps after them are left out.
    async fn take_safe_steps(
        &mut self,
        steps: &[PlannedStep],
        progress: WriteProgress,
    ) -> Result<(), CleanupFailure> {
        let mut is_safe = Vec::new();
        let mut any_step_names_record = false;
        for planned in steps {
            let names_record = self.names_own_record(planned);
            any_step_names_record |= names_record;
            is_safe.push(names_record || signs_out(planned));
        }

        let options = StepOptions {
            idle_timeout: Some(OWN_RECORD_IDLE_TIMEOUT),
            ..self.options
        };
        let has_written = progress != WriteProgress::NotStarted;

        let mut first_failure = None;
        for (index, planned) in steps.iter().enumerate() {
            let leads_to_safe_step = is_safe[index..].contains(&true);
            let outcome = if is_safe[index] {
                self.take_and_check_response(planned, options).await
            } else if leads_to_safe_step {
                self.take_read_only(planned, options).await
            } else {
                Err(Fault::Forbidden(COULD_TOUCH_ANOTHER_RECORD.into()))
            };

            let fault = match outcome {
                // The record is there, so the next steps, such as a confirmation, are about it.
                Ok(StepOutcome::Done) if self.own_record().is_acted_on_by(&planned.step.action) => {
                    return self.take_all(&steps[index + 1..]).await;
                }
                Ok(StepOutcome::Done | StepOutcome::Skipped) => continue,
                Ok(StepOutcome::Previewed) => break,
                Err(Fault::Hung | Fault::Loading | Fault::Browser(_)) => break,
                Err(fault) => fault,
            };
            if first_failure.is_some() || !has_written || signs_out(planned) {
                continue;
            }

            // Without a step that names the record, there is no telling whether it is there.
            let was_left_out =
                matches!(fault, Fault::Forbidden(_)) && planned.step.action.interacts();
            let may_be_left_unseen = was_left_out && !any_step_names_record;
            if may_be_left_unseen || self.is_own_record_left(&fault).await {
                first_failure = Some(self.record_failure(planned, &fault).await);
            }
        }

        match first_failure {
            Some(failure) => Err(failure),
            None => Ok(()),
        }
    }

    /// Returns whether the record is still there, after a step that should remove it has failed.
    async fn is_own_record_left(&self, fault: &Fault) -> bool {
        if matches!(fault, Fault::BadResponse | Fault::Ineffective(_))
            && let Some(write) = progress::refused_write(self.runner.client)
        {
            let is_gone = matches!(write.status, Some(404 | 410));
            return !is_gone;
        }

        let run_id = std::slice::from_ref(&self.runner.scope.run_id);
        self.own_record().page_shows_any(run_id).await
    }

    /// Takes a step, and fails if the site refused its write.
    async fn take_and_check_response(
        &mut self,
        planned: &PlannedStep,
        options: StepOptions<'_>,
    ) -> Result<StepOutcome, Fault> {
        let action_before = self.runner.client.latest_action;
        let outcome = self.runner.take_step(planned, options).await?;
        if outcome == StepOutcome::Done {
            ensure_write_was_accepted(self.runner.client, planned)?;
            let client = &self.runner.client;
            if client.latest_action > action_before && !signs_out(planned) {
                let run_id = &self.runner.scope.run_id;
                self.confirmations.note_step(planned, client, run_id).await;
            }
            if self.own_record().is_acted_on_by(&planned.step.action) {
                self.first_step_on_record
                    .get_or_insert((planned.clone(), action_before));
            }
        }
        Ok(outcome)
    }

    /// Takes a step that opens a page or a menu. The step is refused if it turns out to do more.
    async fn take_read_only(
        &mut self,
        planned: &PlannedStep,
        options: StepOptions<'_>,
    ) -> Result<StepOutcome, Fault> {
        let was_blocked = Arc::new(AtomicBool::new(false));
        let supervisor = |step: &Step, observation: &StepObservation| {
            let element = observation.element.as_ref();
            let is_dangerous =
                element.is_some_and(|element| !dangers_of_element(element).is_empty());
            if step.action.may_write() && is_dangerous {
                return Err(COULD_TOUCH_ANOTHER_RECORD.into());
            }
            Ok(Some(read_only_gate(Arc::clone(&was_blocked))))
        };
        let options = StepOptions {
            supervisor: Some(&supervisor),
            ..options
        };

        let outcome = self.runner.take_step(planned, options).await;
        if was_blocked.load(Ordering::Relaxed) {
            return Err(Fault::Forbidden("it would write to the site".into()));
        }
        outcome
    }

    /// Saves the page as evidence, and describes the step that failed on it.
    async fn record_failure(&mut self, planned: &PlannedStep, fault: &Fault) -> CleanupFailure {
        self.runner
            .save_failed_page(fault, PageFileNames::CLEANUP)
            .await;
        CleanupFailure {
            summary: summary_of(planned),
            reason: fault.to_string(),
            left_a_record: true,
            is_drift: fault.is_transient(),
        }
    }

    /// Returns whether a step names this run's record. The scope is left with the step's bindings.
    fn names_own_record(&mut self, planned: &PlannedStep) -> bool {
        self.runner.scope.bindings.clone_from(&planned.bindings);
        self.own_record().is_named_by(&planned.step.action)
    }

    fn own_record(&self) -> OwnRecord<'_> {
        OwnRecord {
            scope: self.runner.scope,
            client: self.runner.client,
            actions: self.runner.actions,
        }
    }
}

/// Returns whether the route stopped at a preview and sent nothing after signing in.
///
/// Such a run has made no record, whatever its irreversible step would have made.
pub fn is_preview_without_writes(runner: &StepRunner) -> bool {
    if !runner.log.is_at_preview {
        return false;
    }
    let sign_in = runner.actions.sign_in_action(runner.client);
    !progress::may_have_written_since(runner.client, runner.actions, sign_in)
}

/// Fails if the site refused the write of a cleanup step. Such a click has removed nothing.
pub fn ensure_write_was_accepted(client: &SiteClient, planned: &PlannedStep) -> Result<(), Fault> {
    if planned.step.action.may_write()
        && !signs_out(planned)
        && let Some(write) = progress::refused_write(client)
    {
        let reason = format!("the site refused it: {}", describe_exchange(&write));
        return Err(Fault::Ineffective(reason));
    }
    Ok(())
}

/// Returns whether a step says that it signs out, and names no other danger.
fn signs_out(planned: &PlannedStep) -> bool {
    dangers_of_action(&planned.step.action)
        .into_iter()
        .eq([SIGN_OUT])
}

/// Returns whether these steps end by signing out, and none says that it does anything else.
fn only_signs_out(steps: &[PlannedStep]) -> bool {
    let is_harmless = |planned: &PlannedStep| {
        signs_out(planned) || dangers_of_action(&planned.step.action).is_empty()
    };
    steps.len() <= MAX_SIGN_OUT_STEPS
        && steps.last().is_some_and(signs_out)
        && steps.iter().all(is_harmless)
}

/// Returns a gate that refuses writes, and URLs that name an action.
///
/// The gate sets `was_blocked` when it refuses a call that the step itself sent.
fn read_only_gate(was_blocked: Arc<AtomicBool>) -> Gate {
    Arc::new(move |request| {
        let path_and_query = &request.url[url::Position::BeforePath..];
        let names_an_action = is_call(request.kind) && !dangers_in_url(path_and_query).is_empty();
        if !is_write(request.method) && !names_an_action {
            return true;
        }

        if is_call(request.kind) && !request.after_navigation {
            was_blocked.store(true, Ordering::Relaxed);
        }
        false
    })
}
