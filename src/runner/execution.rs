//! One case of a route, taken step by step in a fresh context.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use url::Url;

use super::http::Http;
use super::query::query;
use super::sign_in::SignIn;
use super::typed_text::TypedText;
use super::writes::{AcceptedWrite, SentAction};
use super::{CaseRecording, Fault, RunContext, Site, StepObservation, totp};
use crate::browser::{Context, Element, Exchange, Gate, Handle, Kind, Options, StorageState};
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::locator::syntax::Target;
use crate::outcome::{TracedStep, random_id};
use crate::secret::{Coverage, Vault};
use crate::skills::{Case, Planned, Skill, Step};
use crate::template::{Expr, Scope};

/// A call may outlast its step by this much before the page counts as hung.
const CALL_GRACE: Duration = Duration::from_secs(3);

/// Sees a step and its element just before the step is taken. It may refuse, or set a gate on the requests that follow.
pub type Supervisor<'a> =
    dyn Fn(&Step, Option<&Element>) -> Result<Option<Gate>, String> + Sync + 'a;

#[derive(Clone, Copy, Default)]
pub struct StepOptions<'a> {
    /// Take irreversible steps, and do not stop before them.
    pub commit: bool,
    /// Give up after this long on a page that has nothing more to load, and not at the step's time-out.
    pub patience: Option<Duration>,
    pub supervisor: Option<&'a Supervisor<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Taken {
    Done,
    Skipped,
    /// It is irreversible and was found ready. The route stops here.
    Previewed,
}

/// Who chooses the steps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Chooser {
    Route,
    /// A supervisor may set gates.
    Trial,
    /// As in a trial. It always has a page, whose JSON replies are kept.
    Model,
    /// At a window of any size.
    Person,
}

pub struct Execution<'a> {
    pub run_context: &'a RunContext,
    pub skill: &'a Skill,
    pub site: Site,
    pub scope: Scope,
    /// A route of requests alone has none.
    pub(super) context: Option<Context>,
    pub(super) http: Http,
    pub(super) session: StorageState,
    pub(super) sign_in: SignIn,
    /// Endpoints that never answer even when all is well.
    pub(super) background: Vec<String>,
    pub(super) sightings: Vec<StepObservation>,
    /// The baseline's. A repair has none here, and looks at everything afresh.
    pub(super) earlier: Vec<StepObservation>,
    pub(super) traced: Vec<TracedStep>,
    /// The reads since the last action. They are taken again while an expectation is awaited.
    pub(super) last_reads: Vec<(usize, Planned)>,
    /// Optional steps that found nothing on this page, in case what they clear comes late.
    pub(super) passed_over: Vec<Planned>,
    pub(super) actions: usize,
    /// The number of the first irreversible action that was sent.
    pub(super) committed: Option<usize>,
    /// It stopped before an irreversible step, and the contract is about what comes after that.
    pub is_unjudged: bool,
    /// Where files go, and what their names start with. A trial keeps none.
    pub keep: Option<(PathBuf, String)>,
    pub files: Vec<String>,
    /// What is hidden in a download that is one of the outputs.
    pub(super) download_coverage: Coverage<'static>,
    pub(super) to_skip: usize,
    pub(super) sent_actions: Vec<SentAction>,
    /// What the site accepted when this route last passed, if that is known.
    pub(super) baseline_writes: Option<Vec<AcceptedWrite>>,
    /// The pages of the last passing run's cleanup showed nothing that it had typed.
    pub(super) baseline_hid_its_record: bool,
    /// The outputs that were read from a record that this run made, such as its id.
    pub(super) created_ids: Vec<String>,
    /// Endpoints that may not be written to again.
    pub(super) spent_endpoints: Vec<String>,
    pub(super) typed_texts: Vec<TypedText>,
    /// A page of the cleanup has shown what this run typed.
    pub(super) has_seen_own_record: bool,
    /// The last step was irreversible, and was found ready but not taken.
    pub(super) is_at_preview: bool,
}

impl Skill {
    /// The values of a case, with a new `run.id`.
    pub fn scope(&self, vault: &Arc<Vault>, case: &Case) -> Result<Scope, Diagnostic> {
        for (files, name) in self.secrets() {
            vault
                .secret(name)
                .map_err(|error| match &files.contract_source {
                    Some(source) => Diagnostic::from(error).at(&source.at(&name.span), ""),
                    None => error.into(),
                })?;
        }
        let zone = self
            .contract()
            .timezone
            .map_or_else(clock::local_zone, |zone| zone.0);
        let mut scope = Scope::new(
            Arc::clone(vault),
            clock::now().with_timezone(&zone).date_naive(),
            random_id(8),
        );
        for (name, value) in &case.inputs {
            let text = scope
                .text(value)
                .map_err(|error| self.in_contract(&value.span, error))?;
            scope.inputs.insert(name.clone(), text);
        }
        Ok(scope)
    }
}

impl<'a> Execution<'a> {
    pub async fn start(
        run_context: &'a RunContext,
        skill: &'a Skill,
        case: &Case,
        baseline: Option<&CaseRecording>,
        chooser: Chooser,
    ) -> Result<Self, Fault> {
        let (contract, scope) = (skill.contract(), skill.scope(&run_context.vault, case)?);
        let site = Site::of(skill, &scope)?;
        let session = match &contract.session {
            Some(name) => run_context.sessions().load(name).await?.unwrap_or_default(),
            None => StorageState::default(),
        };
        let http = Http::new(run_context, skill, &scope, session.cookies.clone())?;
        let mut context = None;
        if skill.needs_browser() || chooser == Chooser::Model {
            let own = site.clone();
            let options = Options {
                viewport: (chooser != Chooser::Person)
                    .then_some((contract.viewport.0, contract.viewport.1)),
                locale: contract.locale.clone(),
                timezone: contract.timezone.map(|zone| zone.0.to_string()),
                proxy: http.proxy.clone(),
                headers: http.headers.clone(),
                is_own: Some(Arc::new(move |url| own.allows(url))),
                gated: matches!(chooser, Chooser::Trial | Chooser::Model),
                attended: chooser == Chooser::Person,
                keeps_replies: chooser == Chooser::Model,
            };
            let opened = Context::open(&run_context.browsers, &run_context.browser, options)
                .await
                .map_err(Fault::Browser)?;
            if contract.session.is_some() {
                opened.restore(&session).await.map_err(Fault::Browser)?;
            }
            context = Some(opened);
        }
        Ok(Self {
            run_context,
            skill,
            site,
            scope,
            context,
            http,
            session,
            sign_in: SignIn::default(),
            background: baseline
                .map(|walk| walk.background.clone())
                .unwrap_or_default(),
            sightings: Vec::new(),
            earlier: baseline
                .filter(|_| chooser == Chooser::Route)
                .map(|walk| walk.steps.clone())
                .unwrap_or_default(),
            traced: Vec::new(),
            last_reads: Vec::new(),
            passed_over: Vec::new(),
            actions: 0,
            committed: None,
            is_unjudged: false,
            keep: None,
            files: Vec::new(),
            download_coverage: Coverage::ALL,
            to_skip: 0,
            sent_actions: Vec::new(),
            baseline_writes: baseline.and_then(|walk| walk.writes_of(skill)),
            baseline_hid_its_record: baseline.is_some_and(|walk| walk.hid_its_record),
            created_ids: Vec::new(),
            spent_endpoints: Vec::new(),
            typed_texts: Vec::new(),
            has_seen_own_record: false,
            is_at_preview: false,
        })
    }

    /// A step that fails leaves no sighting, so another can be taken in its place.
    pub async fn take(
        &mut self,
        planned: &Planned,
        manner: StepOptions<'_>,
    ) -> Result<Taken, Fault> {
        self.scope.bindings.clone_from(&planned.bindings);
        self.allow_calls(self.timeout_of(&planned.step));
        let started = Instant::now();
        let mut sighting = StepObservation {
            step: planned.step.describe(),
            page: self.here(),
            ..StepObservation::default()
        };
        self.traced.push(TracedStep {
            number: planned.number,
            text: planned.step.to_string(),
            duration_ms: 0,
            remark: Some("failed".into()),
        });
        let taken = match self.to_skip {
            0 => self.perform(planned, manner, &mut sighting).await,
            _ => Ok(Taken::Skipped),
        };
        sighting.duration_ms = clock::millis(started.elapsed());
        if let Some(traced) = self.traced.last_mut() {
            traced.duration_ms = sighting.duration_ms;
            traced.remark = match taken {
                Ok(Taken::Done) => None,
                Ok(Taken::Skipped) => Some("skipped".into()),
                Ok(Taken::Previewed) => Some("ready, and not taken".into()),
                Err(_) => traced.remark.take(),
            };
        }
        let taken = taken?;
        self.is_at_preview = taken == Taken::Previewed;
        sighting.skipped = taken == Taken::Skipped;
        self.to_skip = if self.to_skip == 0 && sighting.skipped {
            planned.leads
        } else {
            self.to_skip.saturating_sub(1)
        };
        self.sightings.push(sighting);
        if self.run_context.debug {
            self.keep_frame(planned).await;
        }
        Ok(taken)
    }

    /// Forgets the last step, which only looked at the page.
    pub fn take_back(&mut self) {
        self.sightings.pop();
        self.last_reads.retain(|(at, _)| *at < self.sightings.len());
    }

    /// Draws any one-time code that the step needs. That may mean waiting for the next.
    pub(super) async fn draw_codes(&mut self, step: &Step) -> Result<(), Fault> {
        for template in step.action.templates() {
            for expr in template.values() {
                if let Expr::Totp(name) = expr {
                    let code = totp::fresh_code(
                        &self.run_context.store,
                        name,
                        &self
                            .run_context
                            .vault
                            .secret(name)
                            .map_err(Diagnostic::from)?,
                    )
                    .await?;
                    self.scope.codes.insert(name.clone(), code);
                }
            }
        }
        Ok(())
    }

    pub fn page(&self) -> Option<&Context> {
        self.context.as_ref()
    }

    pub fn need_page(&self) -> Result<&Context, Fault> {
        let error = || {
            Diagnostic::new("a route of requests alone has no page to look at")
                .help("expect its outputs, or add an `open` step")
        };
        self.page().ok_or_else(|| Fault::Config(error()))
    }

    /// What a target matches now.
    pub async fn find(&self, target: &Target) -> Result<Vec<Handle>, Fault> {
        Ok(self.need_page()?.find(&query(target, &self.scope)?).await?)
    }

    /// The current page, as a path if it is on the site.
    pub fn here(&self) -> String {
        self.url()
            .map(|url| self.site.local(&url))
            .unwrap_or_default()
    }

    pub fn url(&self) -> Option<Url> {
        self.page()
            .and_then(Context::url)
            .filter(|url| url.as_str() != "about:blank")
            .or_else(|| Some(self.http.exchanges.last()?.url.clone()))
    }

    /// Whether an irreversible step has been sent.
    pub fn has_committed(&self) -> bool {
        self.committed.is_some()
    }

    /// The reply to the latest `request` step, even one that failed.
    pub fn last_reply(&self) -> Option<&serde_json::Value> {
        self.http.last_reply.as_ref()
    }

    pub(super) fn timeout_of(&self, step: &Step) -> Duration {
        step.timeout
            .unwrap_or(self.skill.contract().step_timeout())
            .0
    }

    pub(super) fn allow_calls(&self, timeout: Duration) {
        self.page()
            .into_iter()
            .for_each(|page| page.set_deadline(timeout + CALL_GRACE));
    }

    /// The browser's requests, then those of `request` steps.
    pub(super) fn exchanges(&self, wanted: impl Fn(&Exchange) -> bool) -> Vec<Exchange> {
        let pick = |all: &[Exchange]| {
            all.iter()
                .filter(|exchange| wanted(exchange))
                .cloned()
                .collect::<Vec<_>>()
        };
        [
            self.page()
                .map(|page| page.traffic(pick))
                .unwrap_or_default(),
            pick(&self.http.exchanges),
        ]
        .concat()
    }

    pub(super) fn endpoint(&self, exchange: &Exchange) -> String {
        self.site.endpoint(&exchange.method, &exchange.url)
    }

    /// All that has been seen so far.
    pub fn walk(&self) -> CaseRecording {
        let all = self.exchanges(|exchange| exchange.kind != Kind::Other);
        let endpoints = |wanted: &dyn Fn(&Exchange) -> bool| {
            let endpoints = all
                .iter()
                .filter(|exchange| wanted(exchange))
                .map(|exchange| self.endpoint(exchange));
            endpoints
                .collect::<indexmap::IndexSet<_>>()
                .into_iter()
                .take(200)
                .collect()
        };
        let is_call = |exchange: &Exchange| {
            matches!(exchange.kind, Kind::Document | Kind::Fetch) && self.site.owns(&exchange.url)
        };
        let completed = |sighting: &StepObservation| StepObservation {
            requests: endpoints(&|exchange| {
                Some(exchange.action) == sighting.action && exchange.caused && is_call(exchange)
            }),
            ..sighting.clone()
        };
        CaseRecording {
            inputs: self.scope.inputs.clone(),
            run_id: self.scope.run_id.clone(),
            outputs: self.scope.outputs.clone(),
            steps: self.sightings.iter().map(completed).collect(),
            background: endpoints(&|exchange| {
                !exchange.is_page && (exchange.went_wrong() || exchange.lingered())
            }),
            writes: endpoints(&|exchange| {
                exchange.is_write() && self.committed.is_none_or(|action| exchange.action < action)
            }),
            accepted_writes: Some(self.accepted_writes()),
            hid_its_record: false,
        }
    }

    /// Saves what this run changed in its session. A site may renew its cookies in a run that fails, too.
    pub async fn save_session(&self) -> Result<(), Fault> {
        let Some(name) = &self.skill.contract().session else {
            return Ok(());
        };
        let current = self.current_session().await?;
        if current == self.session {
            return Ok(());
        }
        self.run_context
            .sessions()
            .save_changes(name, &self.session, &current)
            .await
    }

    /// Saves the session where no run's warnings could tell of a failure.
    pub async fn save_session_or_warn(&self) {
        if let Err(fault) = self.save_session().await {
            tracing::warn!("{}: the session was not saved: {fault}", self.skill.id());
        }
    }

    async fn current_session(&self) -> Result<StorageState, Fault> {
        let Some(page) = self.page() else {
            return Ok(StorageState {
                cookies: self.http.cookies.clone(),
                ..self.session.clone()
            });
        };
        page.set_gate(None);
        match page.storage_state(&self.session).await {
            Ok(state) => Ok(state),
            // A page that hangs keeps its local storage to itself, but the browser still has the cookies.
            Err(_) => Ok(StorageState {
                cookies: page.cookies().await?,
                ..self.session.clone()
            }),
        }
    }
}

#[async_trait::async_trait]
impl crate::locator::generator::Finder for Execution<'_> {
    fn scope(&self) -> &Scope {
        &self.scope
    }

    async fn find(&self, target: &Target) -> Option<Vec<Handle>> {
        Execution::find(self, target).await.ok()
    }
}
