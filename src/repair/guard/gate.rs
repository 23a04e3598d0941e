//! Builds the gate that holds the requests of one step, and remembers what it has refused.

use std::sync::Arc;

use parking_lot::Mutex;

use super::context::{Departure, GuardContext};
use super::defaults::visible_fields;
use super::dialogs::OwnAction;
use super::elements::{Typing, check_element, is_same_control};
use super::refusal::{BlockedRequest, Refusal, RequestRefusal};
use super::writes::{RouteRequests, StepRules, WriteOrigin};
use crate::browser::{Element, Gate, OutgoingRequest, PageSnapshot, ResourceType};
use crate::locator::similarity::is_same_text;
use crate::repair::baseline::BaselineView;
use crate::repair::candidate::old_step;
use crate::repair::requests::{Comparer, Comparison, is_heartbeat, is_telemetry};
use crate::repair::words::{changed_meaning, shares_content_word};
use crate::runner::{Signature, SignatureBuilder, Site, ValueKind};
use crate::skills::{Action, Skill, Step};

/// The guard of one trial, or of one attempt by the doer.
pub struct Guard {
    site: Site,
    route: Arc<RouteRequests>,
    log: Arc<Mutex<GuardLog>>,
}

#[derive(Default)]
struct GuardLog {
    approved: Vec<Signature>,

    /// The writes that pages have sent by themselves in this trial, and that were released.
    released_background: Vec<Signature>,

    /// The requests that a step caused, and that were blocked.
    blocked: Vec<BlockedRequest>,
}

/// A step that is about to be taken.
pub struct Intent<'a> {
    pub step: &'a Step,
    pub element: Option<&'a Element>,

    /// The page that the element is on, if a snapshot of it was taken.
    pub page: Option<&'a PageSnapshot>,

    pub typing: Typing,
    pub signatures: &'a SignatureBuilder,
}

impl Guard {
    /// Creates a guard. `approved` are the new writes that a reviewer has allowed.
    pub fn new(
        site: Site,
        skill: &Skill,
        baseline: &BaselineView,
        approved: Vec<Signature>,
    ) -> Self {
        let log = GuardLog {
            approved,
            ..GuardLog::default()
        };
        Self {
            site,
            route: Arc::new(route_requests(skill, baseline)),
            log: Arc::new(Mutex::new(log)),
        }
    }

    /// Refuses a step, or returns the gate for the requests that follow it.
    pub fn permit(&self, intent: &Intent, context: &GuardContext) -> Result<Gate, Refusal> {
        if let Some(element) = intent.element {
            check_element(intent.step, (element, intent.page), context, intent.typing)?;
        }

        let accepted_before = context.old_step().is_some_and(|old| old.accept_dialog);
        let gate = StepGate {
            site: self.site.clone(),
            log: Arc::clone(&self.log),
            rules: self.rules(intent, context),
            signatures: intent.signatures.with_choices_of(intent.element),
            step_navigates: matches!(intent.step.action, Action::Open(_) | Action::Go(_)),
            own_action: (context.is_added || !accepted_before).then(|| OwnAction::of(context)),
        };
        Ok(Arc::new(move |request| gate.lets_through(request)))
    }

    /// Returns the first blocked request that counts against its step, and forgets all of them.
    pub fn take_blocked(&self) -> Option<BlockedRequest> {
        self.log.lock().blocked.drain(..).next()
    }

    pub fn has_blocked(&self) -> bool {
        !self.log.lock().blocked.is_empty()
    }

    /// Lets a write through from here on.
    pub fn approve(&self, write: Signature) {
        self.log.lock().approved.push(write);
    }

    fn rules(&self, intent: &Intent, context: &GuardContext) -> StepRules {
        let found = intent.element.map(|element| (element, intent.page));
        let mut irreversible_requests = Vec::new();
        for step in context.irreversible_steps() {
            let sent = step.observation.signatures.iter();
            irreversible_requests.extend(sent.filter(|sent| sent.is_action_write()).cloned());
            let button = step.element();
            irreversible_requests
                .extend(button.and_then(|button| intent.signatures.of_submit_button(button)));
        }

        StepRules {
            route: Arc::clone(&self.route),
            old_requests: context.old_requests(),
            irreversible_requests,
            approved: self.log.lock().approved.clone(),
            awaited_parameters: context.awaited_parameters.clone(),
            old_name: context.old_name(),
            allowed_dangers: context.allowed_dangers(),
            tolerance: context.tolerance(intent.element, intent.page),
            departure: context.departure_with_step(),
            visible_fields: visible_fields(intent.element),
            is_as_written: !context.changed && context.recorded().is_none(),
            is_same_control: is_same_control(intent.step, found, context)
                && is_in_same_section(intent, context)
                && !context.follows_unwitnessed_choice,
            awaits_witness: context.has_unwitnessed_field(),
            reshapes_form: context.reshapes_form && !context.only_looks,
            trusts_endpoint: context.baseline.is_legacy || submits_same_form(intent, context),
        }
    }
}

fn route_requests(skill: &Skill, baseline: &BaselineView) -> RouteRequests {
    let mut route = RouteRequests::default();
    for (origin, step) in baseline.steps() {
        let is_reversible =
            !old_step(skill, origin).step.irreversible && origin < skill.steps.len();
        for request in &step.observation.signatures {
            if !request.may_write {
                route.reads.push(request.clone());
            } else if request.is_background {
                route.background_writes.push(request.clone());
            } else if is_reversible {
                route.reversible_writes.push(request.clone());
                route.values.extend(request.parameters.iter().cloned());
            }
        }
    }
    route
}

/// Returns whether a control is under its old heading. After an edit, the same name under another
/// heading may belong to another form.
fn is_in_same_section(intent: &Intent, context: &GuardContext) -> bool {
    let (Some(old), Some(new)) = (context.old_element(), intent.element) else {
        return true;
    };
    let old = &old.section;
    let new = &new.section;
    if old.is_empty() || new.is_empty() || is_same_text(old, new) {
        return true;
    }

    match context.departure {
        Departure::None => true,
        Departure::Edited => shares_content_word(old, new) && changed_meaning(old, new).is_none(),
        Departure::PressedRenamedControl => false,
    }
}

fn submits_same_form(intent: &Intent, context: &GuardContext) -> bool {
    let submission = |button: Option<&Element>| intent.signatures.of_submit_button(button?);
    match (
        submission(context.old_element()),
        submission(intent.element),
    ) {
        (Some(old), Some(new)) => Comparer::default().compare(&old, &new) == Comparison::Same,
        _ => false,
    }
}

/// Decides on the requests that follow one step.
struct StepGate {
    site: Site,
    log: Arc<Mutex<GuardLog>>,
    rules: StepRules,
    signatures: SignatureBuilder,
    step_navigates: bool,

    /// What a new question must be about. A step that always accepted its dialog has none.
    own_action: Option<OwnAction>,
}

impl StepGate {
    fn lets_through(&self, request: &OutgoingRequest) -> bool {
        let is_call = matches!(request.kind, ResourceType::Document | ResourceType::Fetch);
        if !is_call && request.method == "GET" {
            return true;
        }

        let signature = Signature {
            is_page: request.is_page,
            ..self.signatures.of_request(
                request.method,
                request.url,
                &request.payload,
                &request.action_headers,
            )
        };
        // What a page sends as it loads is its own doing, and not the step's.
        let is_by_page = request.kind != ResourceType::Document
            && (request.after_navigation || self.step_navigates);

        let Err(reason) = self.check(request, &signature, is_by_page) else {
            if is_by_page && signature.may_write {
                self.log.lock().released_background.push(signature);
            }
            return true;
        };

        // Telemetry is dropped, and says nothing about what a step does.
        let is_own_call = is_call && (request.is_page || self.is_to_site(request));
        if is_own_call && !is_by_page && !is_telemetry(&signature) {
            let request = Box::new(signature);
            self.log
                .lock()
                .blocked
                .push(BlockedRequest { request, reason });
        }
        false
    }

    fn check(
        &self,
        request: &OutgoingRequest,
        signature: &Signature,
        is_by_page: bool,
    ) -> Result<(), RequestRefusal> {
        if let Some(question) = request.accepted_question
            && let Some(own_action) = &self.own_action
            && !self.rules.is_as_written
        {
            own_action
                .check(question)
                .map_err(RequestRefusal::AfterQuestion)?;
        }
        if request.is_page && !self.site.allows(request.url) && !self.rules.is_same_control {
            return Err(RequestRefusal::OffSite);
        }

        if !signature.may_write {
            let is_graphql_query = request.method != "GET";
            if is_graphql_query || is_by_page || !self.is_to_site(request) {
                return Ok(());
            }
            return self.rules.check_read(signature);
        }
        if is_heartbeat(signature) || self.was_released_in_background(signature) {
            return Ok(());
        }
        if self.is_new_telemetry(request, signature) {
            return Err(RequestRefusal::UnknownWrite);
        }

        let has_new_id = signature
            .path
            .iter()
            .any(|segment| segment.kind == ValueKind::Variable);
        let origin = WriteOrigin {
            is_by_page,
            is_to_own_record: request.is_to_new_record || has_new_id,
        };
        self.rules.check_write(signature, origin)
    }

    /// A WebSocket is taken to be the site's, wherever it leads.
    fn is_to_site(&self, request: &OutgoingRequest) -> bool {
        request.url.scheme().starts_with("ws") || self.site.owns(request.url)
    }

    /// Returns whether a page goes on polling as it has begun to in this trial.
    fn was_released_in_background(&self, write: &Signature) -> bool {
        let log = self.log.lock();
        Comparer::default().best(&log.released_background, write) == Comparison::Same
    }

    /// Returns whether a write is a beacon or goes to a third party, and the old step sent nothing
    /// to that endpoint.
    fn is_new_telemetry(&self, request: &OutgoingRequest, write: &Signature) -> bool {
        let is_elsewhere = request.kind == ResourceType::Beacon || !self.is_to_site(request);
        let old_writes = self
            .rules
            .old_requests
            .iter()
            .chain(&self.rules.route.background_writes);
        let is_new = Comparer::default().best(old_writes, write) == Comparison::OtherEndpoint;
        is_elsewhere && is_new && !request.is_page && !self.rules.is_as_written
    }
}
