//! One case of a skill, taken step by step in a fresh browser context.
//!
//! [`Execution`] owns the state, and hands each part of the runner the pieces that it works on.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use url::Url;

use super::assertions::contract::{self, ContractTally};
use super::assertions::outputs;
use super::auth::interrupted::SessionGuard;
use super::auth::sign_in::SignIn;
use super::baseline::reply_field::{self, ReplyField};
use super::baseline::snapshots::SnapshotPolicy;
use super::baseline::{CaseRecording, StepObservation};
use super::cleanup::{self, CleanupBaseline, CleanupReport, IrreversibleSteps, RouteEnding};
use super::decay::GuideUse;
use super::effects;
use super::evidence::{self, EvidenceWriter};
use super::execution_mode::ExecutionMode;
use super::fault::Fault;
use super::http::state::HttpState;
use super::mailbox::Inbox;
use super::programs::printed::outputs_in;
use super::run_context::RunContext;
use super::signature::SignatureBuilder;
use super::site::Site;
use super::site_client::SiteClient;
use super::step_pictures::StepPictures;
use super::steps::lists::members;
use super::steps::log::StepLog;
use super::steps::options::{StepOptions, StepOutcome};
use super::steps::page;
use super::steps::runner::StepRunner;
use super::test_trial::{StepPlace, TestTrial, TrialParts};
use super::trace;
use super::triage::diagnosis;
use super::triage::failure::Failure;
use super::triage::gather::FailureContext;
use super::waiting;
use super::writes::action_log::ActionLog;
use crate::browser::{BrowserContext, ElementHandle, Gate, StorageState};
use crate::locator::generator::Finder;
use crate::locator::syntax::Target;
use crate::outcome::Trace;
use crate::secret::Coverage;
use crate::skills::{Case, PlannedStep, ReadAction, Skill, Step, Visit};
use crate::template::Scope;

/// One case of a skill in progress.
pub struct Execution<'a> {
    pub run_context: &'a RunContext,

    pub skill: &'a Skill,

    pub site: Site,

    /// The values of templates, and the outputs so far.
    pub scope: Scope,

    /// Whether it stopped before an irreversible step, with a contract about what comes after that.
    pub is_unjudged: bool,

    /// How the guide has served, if the doer has followed it.
    pub guide_use: Option<GuideUse>,

    /// The folder for its files, and the prefix of their names. A trial saves no files.
    pub evidence_destination: Option<(PathBuf, String)>,

    /// The names of the files that it has saved.
    pub evidence_files: Vec<String>,

    /// What is hidden in a download. With `Declared`, a caller gets a copy beside the evidence.
    pub download_coverage: Coverage<'static>,

    pub(super) client: SiteClient,

    pub(super) actions: ActionLog,

    steps: StepLog,

    sign_in: SignIn,

    /// The saved session as it was loaded, to tell what this execution has changed in it.
    initial_session: StorageState,

    session_guard: Option<SessionGuard>,

    cleanup_baseline: CleanupBaseline,

    /// The test whose calls are the steps, if the skill's steps are calls.
    test_trial: Option<TestTrial>,
}

impl<'a> Execution<'a> {
    /// Loads the skill's session and, if the skill needs one, opens a fresh browser context.
    pub async fn start(
        run_context: &'a RunContext,
        skill: &'a Skill,
        case: &Case,
        baseline: Option<&CaseRecording>,
        mode: ExecutionMode,
    ) -> Result<Self, Fault> {
        let contract = skill.contract();
        let mut scope = skill.scope(&run_context.vault, case)?;
        let site = Site::for_skill(skill, &scope)?;
        let session = match &contract.session {
            Some(name) => run_context.sessions().load(name).await?.unwrap_or_default(),
            None => StorageState::default(),
        };

        let mut client = SiteClient {
            site: site.clone(),
            page: None,
            test: None,
            http: HttpState::new(run_context, skill, &scope, session.cookies.clone())?,
            inbox: open_inbox(run_context, skill, mode).await?,
            latest_action: 0,
            background_endpoints: Vec::new(),
            step_timeout: contract.step_timeout().0,
        };
        let is_driven_by_test = skill.steps_are_calls || mode == ExecutionMode::Test;
        if !is_driven_by_test && (skill.needs_browser() || mode.is_open_ended()) {
            let options = mode.browser_options(skill, &client);
            let page = BrowserContext::open(&run_context.browsers, &run_context.browser, options)
                .await
                .map_err(Fault::Browser)?;
            if contract.session.is_some() {
                page.restore_storage_state(&session)
                    .await
                    .map_err(Fault::Browser)?;
            }
            client.page = Some(Arc::new(page));
        }

        let mut session_guard = None;
        if let Some(name) = &contract.session {
            session_guard = Some(SessionGuard::start(run_context, name, &session, &client));
        }

        let mut steps = StepLog::default();
        if mode == ExecutionMode::TracedRoute {
            steps.pictures = Some(StepPictures::default());
        }
        let mut cleanup_baseline = CleanupBaseline::default();
        if let Some(baseline) = baseline {
            client.background_endpoints = baseline.background.clone();
            cleanup_baseline = CleanupBaseline::new(baseline, skill);

            // A repair describes every element afresh.
            if matches!(
                mode,
                ExecutionMode::Route | ExecutionMode::TracedRoute | ExecutionMode::Test
            ) {
                steps.baseline = [&baseline.steps[..], &baseline.cleanup].concat();
                steps.final_page = baseline.final_page.clone();
            }
        }

        let mut test_trial = None;
        if skill.steps_are_calls {
            let calls = baseline.map_or(&[][..], |baseline| &baseline.calls);
            test_trial = Some(TestTrial::new(
                calls,
                &mut scope,
                mode == ExecutionMode::Model,
            ));
        }

        Ok(Self {
            run_context,
            skill,
            site,
            scope,
            is_unjudged: false,
            guide_use: None,
            evidence_destination: None,
            evidence_files: Vec::new(),
            download_coverage: Coverage::ALL,
            client,
            actions: ActionLog::default(),
            steps,
            sign_in: SignIn::default(),
            initial_session: session,
            session_guard,
            cleanup_baseline,
            test_trial,
        })
    }

    /// Takes one step. A step that fails leaves no observation, so another can take its place.
    pub async fn take_step(
        &mut self,
        planned: &PlannedStep,
        options: StepOptions<'_>,
    ) -> Result<StepOutcome, Fault> {
        self.step_runner().take_step(planned, options).await
    }

    /// Forgets the last step. Whatever it has done to the page or the site stays done.
    pub fn forget_last_step(&mut self) {
        self.steps.forget_last_step();
    }

    /// Returns what the last step has found, without what has followed from it.
    pub fn last_observation(&self) -> Option<&StepObservation> {
        self.steps.observations.last()
    }

    /// Returns the picture of the last step's element, if its options asked for one.
    pub fn take_element_picture(&mut self) -> Option<Vec<u8>> {
        self.steps.element_picture.take()
    }

    pub fn set_snapshot_policy(&mut self, policy: SnapshotPolicy) {
        self.steps.snapshots.policy = policy;
    }

    /// Returns the time that snapshots have taken, which says nothing about the site.
    pub(super) fn snapshot_time(&self) -> Duration {
        self.steps.snapshots.time_spent
    }

    /// Records the page on which the route has ended, unless no page of the route has changed.
    pub(super) async fn record_final_page(&mut self) {
        let log = &mut self.steps;
        let last_step_acts = log
            .observations
            .last()
            .is_some_and(|last| last.action.is_some());
        let is_known = log.snapshots.may_reuse(&log.final_page) && !log.snapshots.has_taken_any();

        if last_step_acts
            && !is_known
            && let Some(page) = &self.client.page
            && let Ok(version) = page.version().await
        {
            log.final_page = log.snapshots.record(page, version, None, None).await;
        }
    }

    /// Returns the builder for the signatures of what a step is about to send.
    pub fn signature_builder(&self, step: &Step) -> SignatureBuilder {
        let mut values = effects::run_values(&self.client, &self.actions);
        values.note_step(step, None, &self.scope);
        SignatureBuilder::new(self.site.clone(), values, &self.relative_url())
    }

    /// Returns what a field holds in the page's latest reply from its address.
    pub async fn reply_value(&self, field: &ReplyField) -> Option<Value> {
        reply_field::current_value(&self.client, field).await
    }

    /// Calls one of the page's WebMCP tools, as an action whose requests must pass `gate`.
    pub async fn call_page_tool(
        &mut self,
        name: &str,
        arguments: &Value,
        gate: Gate,
        is_irreversible: bool,
    ) -> Result<String, Fault> {
        self.client.latest_action += 1;
        if is_irreversible {
            self.actions.note_commit(self.client.latest_action);
        }
        page::call_tool(&self.client, name, arguments, gate).await
    }

    /// Waits for the contract to hold. See [`StepOptions`] for the idle timeout.
    pub async fn judge(
        &mut self,
        case: &Case,
        idle_timeout: Option<Duration>,
    ) -> Result<(), Fault> {
        let Some((trial, mut parts)) = self.trial_parts() else {
            return contract::judge(&mut self.step_runner(), case, idle_timeout).await;
        };

        // A test's own assertions are its contract, with any expectations of what it prints.
        let printed = trial.finish(&mut parts).await?;
        self.scope.bindings = None;
        self.scope.outputs = outputs_in(&printed);
        outputs::judge(self.skill.contract(), case, &self.scope)
    }

    /// If the steps are a test's calls, lets the test run until `planned` is due.
    pub async fn reach(&mut self, planned: &PlannedStep, place: StepPlace) -> Result<(), Fault> {
        match self.trial_parts() {
            Some((trial, mut parts)) => Box::pin(trial.reach(&mut parts, planned, place)).await,
            None => Ok(()),
        }
    }

    /// Returns false if the steps are a test's calls, and that test has failed or hangs.
    pub fn can_go_on(&self) -> bool {
        self.test_trial.as_ref().is_none_or(TestTrial::can_go_on)
    }

    /// Sets the gate for what a test does besides the steps that it is asked to take.
    pub fn guard_unknown_calls(&mut self, gate: Gate) {
        if let Some(trial) = &mut self.test_trial {
            trial.gate_for_unknown_calls = Some(gate);
        }
    }

    /// Stops a test that has not ended. Its teardown may send what `gate` lets through, or with no
    /// gate what the last step might.
    pub async fn stop_test(&mut self, gate: Option<Gate>) {
        if let Some(trial) = &mut self.test_trial {
            trial.stop(&mut self.client, gate).await;
        }
    }

    fn trial_parts(&mut self) -> Option<(&mut TestTrial, TrialParts<'_>)> {
        let parts = TrialParts {
            run_context: self.run_context,
            skill: self.skill,
            client: &mut self.client,
            scope: &mut self.scope,
        };
        Some((self.test_trial.as_mut()?, parts))
    }

    /// Judges each expectation by itself, with no waiting.
    pub async fn tally(&mut self, case: &Case) -> ContractTally {
        contract::tally(&mut self.step_runner(), case).await
    }

    /// Finds the cause of a fault. `failed_step` is `None` if it was the contract that failed.
    pub async fn diagnose(&self, fault: &Fault, failed_step: Option<&PlannedStep>) -> Failure {
        diagnosis::diagnose(&self.failure_context(), fault, failed_step).await
    }

    /// Takes those of the cleanup's `steps` that are safe after this ending of the route.
    pub async fn run_cleanup(
        &mut self,
        steps: &[PlannedStep],
        ending: RouteEnding,
        irreversible: IrreversibleSteps,
    ) -> CleanupReport {
        let baseline = self.cleanup_baseline.clone();
        cleanup::run(self.step_runner(), steps, baseline, ending, irreversible).await
    }

    /// Returns whether the route stopped at a preview, and has made no record to clean up.
    pub fn is_preview_without_writes(&mut self) -> bool {
        cleanup::is_preview_without_writes(&self.step_runner())
    }

    /// Fails if the site refused the write of the cleanup step that was just taken.
    pub fn ensure_write_was_accepted(&self, planned: &PlannedStep) -> Result<(), Fault> {
        cleanup::ensure_write_was_accepted(&self.client, planned)
    }

    /// Saves what changed in the session. A site may renew its cookies in a failed run too.
    pub async fn save_session(&self) -> Result<(), Fault> {
        let Some(name) = &self.skill.contract().session else {
            return Ok(());
        };

        let initial = &self.initial_session;
        let current = self.client.storage_state(initial).await?;
        if current != *initial {
            let sessions = self.run_context.sessions();
            if !self.run_context.is_preview_deployment {
                sessions.save_changes(name, initial, &current).await?;
            }
        }

        if let Some(guard) = &self.session_guard {
            guard.disarm();
        }
        Ok(())
    }

    /// Leaves the saved session as it is, whatever this execution has changed in its own.
    pub fn discard_session(&self) {
        if let Some(guard) = &self.session_guard {
            guard.disarm();
        }
    }

    /// Saves the session, and logs any failure. This is for callers that have no run to warn in.
    pub async fn save_session_or_warn(&self) {
        if let Err(fault) = self.save_session().await {
            tracing::warn!("{}: the session was not saved: {fault}", self.skill.id());
        }
    }

    /// Saves content that the caller has already scrubbed or masked, and returns the file's path.
    pub fn save_evidence(&mut self, name: &str, content: &[u8]) -> Result<String, Fault> {
        self.step_runner().evidence.save_file(name, content)
    }

    /// Returns the browser page. A route that has only `request` steps has none.
    pub fn page(&self) -> Option<&BrowserContext> {
        self.client.page.as_deref()
    }

    /// Returns the browser page, or a configuration error if there is none.
    pub fn require_page(&self) -> Result<&BrowserContext, Fault> {
        self.client.require_page()
    }

    /// Returns the elements that a target matches now.
    pub async fn find(&self, target: &Target) -> Result<Vec<ElementHandle>, Fault> {
        self.client.find(target, &self.scope).await
    }

    /// Returns what a read gives for each match that is drawn now, without turning any page.
    pub async fn read_matches(&self, read: &ReadAction) -> Result<Vec<Option<Value>>, Fault> {
        members::read_each(&self.scope, read, &self.find(&read.target).await?).await
    }

    /// Returns the URL of the page. Until a page is open, it returns that of the latest request.
    pub fn url(&self) -> Option<Url> {
        self.client.url()
    }

    /// Returns the current URL, as a path if it is on the site.
    pub fn relative_url(&self) -> String {
        self.client.relative_url()
    }

    /// Returns the response to the latest `request` step, even if that step failed.
    pub fn last_response(&self) -> Option<&Value> {
        self.client.last_response()
    }

    /// Returns whether an irreversible step has been sent.
    pub fn has_committed(&self) -> bool {
        self.actions.has_committed()
    }

    /// Returns whether the page is a CAPTCHA or a bot wall, even if no step has failed on it.
    pub async fn shows_challenge(&self) -> bool {
        diagnosis::shows_challenge(&self.client).await
    }

    /// Returns a screenshot of the page with its secrets masked, if the page answers.
    pub async fn screenshot(&self) -> Option<Vec<u8>> {
        evidence::masked_screenshot(&self.client, self.skill).await
    }

    /// Returns such a screenshot with one element marked in it. The page is scrolled to that element.
    pub async fn picture_of(&self, element: &ElementHandle) -> Option<Vec<u8>> {
        evidence::remember_tokens(&self.client, self.skill).await;
        let hidden = evidence::hidden_pictures(self.skill);
        self.page()?.marked_screenshot(element, hidden).await.ok()
    }

    /// Waits for the requests of the latest action, and gives up quietly at the timeout.
    pub async fn wait_for_requests(&self, timeout: Duration) {
        waiting::settle(&self.client, self.client.latest_action, timeout).await;
    }

    /// Waits for the page to stop changing, and has the scrubber remember the tokens that it was sent.
    pub async fn wait_until_quiet(&self) {
        waiting::wait_until_quiet(
            &self.client,
            waiting::QUIET_TIME,
            self.client.step_timeout / 2,
        )
        .await;
        evidence::remember_tokens(&self.client, self.skill).await;
    }

    /// Returns the values of the cookies that are long enough to be credentials.
    pub async fn credentials_in_cookies(&self) -> Vec<String> {
        self.client.credentials_in_cookies().await
    }

    /// Returns the failed requests and console errors so far, each with its action number.
    pub fn page_errors(&self) -> Vec<(usize, String)> {
        trace::page_errors(&self.client)
    }

    /// Returns each request to the site that was answered.
    pub fn visits(&self) -> Vec<Visit> {
        let answered = self
            .client
            .exchanges(|exchange| exchange.status.is_some() && self.site.allows(&exchange.url));
        let mut visits = Vec::new();
        for exchange in answered {
            visits.push(Visit {
                path: exchange.url.path().to_owned(),
                is_gone: matches!(exchange.status, Some(404 | 410)),
            });
        }
        visits
    }

    /// Returns all that has been seen so far.
    pub fn recording(&self) -> CaseRecording {
        trace::recording(&self.client, &self.scope, &self.steps, &self.actions)
    }

    pub(super) fn trace(&self) -> Trace {
        trace::trace(&self.client, &self.steps)
    }

    pub(super) fn step_runner(&mut self) -> StepRunner<'_> {
        StepRunner {
            run_context: self.run_context,
            skill: self.skill,
            scope: &mut self.scope,
            client: &mut self.client,
            actions: &mut self.actions,
            log: &mut self.steps,
            sign_in: &mut self.sign_in,
            evidence: EvidenceWriter {
                state: &self.run_context.state,
                destination: self.evidence_destination.as_ref(),
                saved: &mut self.evidence_files,
            },
            download_coverage: self.download_coverage,
            test_trial: self.test_trial.as_mut(),
        }
    }

    pub(super) fn failure_context(&self) -> FailureContext<'_> {
        FailureContext {
            run_context: self.run_context,
            skill: self.skill,
            scope: &self.scope,
            client: &self.client,
            sign_in: &self.sign_in,
        }
    }
}

#[async_trait::async_trait]
impl Finder for Execution<'_> {
    fn scope(&self) -> &Scope {
        &self.scope
    }

    async fn find(&self, target: &Target) -> Option<Vec<ElementHandle>> {
        self.client.find(target, &self.scope).await.ok()
    }
}

async fn open_inbox(
    run_context: &RunContext,
    skill: &Skill,
    mode: ExecutionMode,
) -> Result<Option<Inbox>, Fault> {
    if skill.reads_mail() {
        return Ok(Some(Inbox::open(run_context).await?));
    }

    // A later step may need it, but most jobs can be done without.
    if mode.is_open_ended() && run_context.mailbox.is_some() {
        return Ok(Inbox::open(run_context).await.ok());
    }
    Ok(None)
}
