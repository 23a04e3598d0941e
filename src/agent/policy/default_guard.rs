//! The guard for a job that has no baseline.
//!
//! The doer may send forms. Whatever pays, sends or deletes is treated as irreversible.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;

use super::action_policy::{ActionPolicy, Authorization, Intent};
use super::secret_fields::is_meant_for;
use crate::agent::public_hosts::is_public;
use crate::browser::{Gate, OutgoingRequest, ResourceType};
use crate::http::is_write;
use crate::locator::control_words::{
    Dangers, SIGN_OUT, dangers_in_text, dangers_in_url, dangers_of_element, is_irreversible,
};
use crate::model::ModelError;
use crate::runner::{Execution, Site, StepRefusal};
use crate::skills::{Action, Step};

const DELETE: &str = "delete";

/// The dangers that are allowed only if the owner's own text mentions them, because a page can tell
/// the model to do anything.
const ONLY_IF_OWNER_ASKS: [&str; 2] = [DELETE, SIGN_OUT];

/// Guards the doer by what the skill's owner wrote, and by what controls and URLs say that they do.
///
/// With no site, the doer may only read, and only from hosts that a search has found.
#[derive(Clone)]
pub struct DefaultGuard {
    site: Site,

    /// The goal, `SKILL.md` and the old route.
    owner_text: Arc<str>,

    state: Arc<Mutex<GuardState>>,
}

#[derive(Default)]
struct GuardState {
    /// The hosts that a search has found. With no site, these may be read.
    found_hosts: HashSet<String>,

    /// The endpoints that have been written to.
    written_endpoints: HashSet<String>,

    /// The explanation for the first request of the current step that was blocked.
    blocked_request: Option<String>,
}

/// What the requests of one step may do.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Permission {
    /// A script may not write at all.
    ReadOnly,

    /// A `request` step may write only where a page has written, or where the owner says.
    KnownEndpoints,

    /// An ordinary step may send forms, but nothing irreversible.
    Forms,

    Irreversible,
}

/// Why a step may not be taken. The text is sent to the model.
#[derive(Debug, thiserror::Error)]
enum GuardRefusal {
    #[error("that field is not one for this secret")]
    WrongFieldForSecret,

    #[error("it means \"{0}\", which the goal does not call for")]
    NotAskedFor(&'static str),
}

/// Why a request may not be sent. The model is sent the request's endpoint and then this text.
#[derive(Debug, thiserror::Error)]
enum RequestRefusal {
    #[error("was stopped, as no search has found that site")]
    HostNotFound,

    #[error("was stopped, as it is not on the site")]
    OffSite,

    #[error("was stopped, as this may only read")]
    ReadOnly,

    #[error("was stopped: {0}")]
    Dangerous(#[from] GuardRefusal),

    #[error("was stopped: if the goal calls for it, take the step with `irreversible`")]
    Irreversible,

    #[error("was stopped, as no page has sent it")]
    UnknownEndpoint,
}

impl DefaultGuard {
    pub fn new(execution: &Execution) -> Self {
        Self {
            site: execution.site.clone(),
            owner_text: execution.skill.owner_text().into(),
            state: Arc::default(),
        }
    }

    /// Decides on a step that the model chose.
    fn authorize_model_step(&self, intent: &Intent) -> Result<Authorization, GuardRefusal> {
        let step = intent.step;
        if intent.types_secret
            && let Some(value) = step.action.value()
            && !intent
                .element
                .is_some_and(|field| is_meant_for(field, value))
        {
            return Err(GuardRefusal::WrongFieldForSecret);
        }

        let mut dangers = Dangers::new();
        if step.action.activates_control() {
            for control in [intent.element, intent.submit_button].into_iter().flatten() {
                dangers.extend(dangers_of_element(control));
            }
        }
        self.ensure_owner_asked_for(&dangers)?;

        let irreversible = step.irreversible || is_irreversible(&dangers);
        let permission = match step.action {
            Action::Eval { .. } => Permission::ReadOnly,
            _ if irreversible => Permission::Irreversible,
            Action::Request(_) => Permission::KnownEndpoints,
            _ => Permission::Forms,
        };

        self.state.lock().blocked_request = None;
        Ok(Authorization {
            gate: self.gate(step, permission),
            irreversible,
            stands_in_for: None,
        })
    }

    /// Returns the gate for a step's requests. It remembers the first that it blocks.
    fn gate(&self, step: &Step, permission: Permission) -> Gate {
        let guard = self.clone();
        let step_navigates = matches!(step.action, Action::Open(_) | Action::Go(_));

        Arc::new(move |request: &OutgoingRequest| {
            let Err(refusal) = guard.check_request(request, permission) else {
                return true;
            };

            // What a page sends by itself is blocked too, but is not held against the step.
            let is_caused_by_step =
                request.kind == ResourceType::Fetch && !request.after_navigation && !step_navigates;
            if request.is_page || (is_caused_by_step && guard.site.owns(request.url)) {
                let explanation = format!("{} {refusal}", guard.endpoint_of(request));
                guard
                    .state
                    .lock()
                    .blocked_request
                    .get_or_insert(explanation);
            }
            false
        })
    }

    /// Decides on one request, and remembers its endpoint if it is an allowed write to the site.
    fn check_request(
        &self,
        request: &OutgoingRequest,
        permission: Permission,
    ) -> Result<(), RequestRefusal> {
        let url = request.url;
        let writes = is_write(request.method);
        let has_site = self.site.base().is_some();

        // The doer chooses pages and `request` steps itself. The rest is loaded by a page.
        let is_direct = request.is_page || permission == Permission::KnownEndpoints;

        if !has_site && !self.search_found(request) && (is_direct || !is_public(url)) {
            return Err(RequestRefusal::HostNotFound);
        }
        if request.is_page && !self.site.allows(url) {
            return Err(RequestRefusal::OffSite);
        }
        if writes && (permission == Permission::ReadOnly || !has_site) {
            return Err(RequestRefusal::ReadOnly);
        }

        // The remaining rules protect the site itself from writes and from direct requests.
        if !self.site.owns(url) || !(writes || is_direct) {
            return Ok(());
        }

        let dangers = dangers_of_request(request);
        self.ensure_owner_asked_for(&dangers)?;
        if is_irreversible(&dangers) && permission != Permission::Irreversible {
            return Err(RequestRefusal::Irreversible);
        }

        if writes {
            if permission == Permission::KnownEndpoints && !self.is_known_write(request) {
                return Err(RequestRefusal::UnknownEndpoint);
            }
            let endpoint = self.endpoint_of(request);
            self.state.lock().written_endpoints.insert(endpoint);
        }
        Ok(())
    }

    /// Refuses to delete or to sign out unless the owner's text calls for it.
    fn ensure_owner_asked_for(&self, dangers: &Dangers) -> Result<(), GuardRefusal> {
        let asked_for = dangers_in_text(&self.owner_text);
        for danger in ONLY_IF_OWNER_ASKS {
            if dangers.contains(danger) && !asked_for.contains(danger) {
                return Err(GuardRefusal::NotAskedFor(danger));
            }
        }
        Ok(())
    }

    fn search_found(&self, request: &OutgoingRequest) -> bool {
        let host = request.url.host_str().unwrap_or_default();
        self.state.lock().found_hosts.contains(host)
    }

    /// Returns whether the endpoint has been written to before, or the owner's text names its path.
    fn is_known_write(&self, request: &OutgoingRequest) -> bool {
        let endpoint = self.endpoint_of(request);
        if self.state.lock().written_endpoints.contains(&endpoint) {
            return true;
        }
        let path = request.url.path();
        path != "/" && self.owner_text.contains(path)
    }

    fn endpoint_of(&self, request: &OutgoingRequest) -> String {
        self.site.endpoint(request.method, request.url)
    }
}

#[async_trait::async_trait]
impl ActionPolicy for DefaultGuard {
    fn authorize(&self, intent: &Intent) -> Result<Authorization, StepRefusal> {
        // A step that a person wrote is trusted.
        if intent.is_from_route {
            return Ok(Authorization {
                gate: Arc::new(|_| true),
                irreversible: intent.step.irreversible,
                stands_in_for: intent.origin,
            });
        }
        Ok(self.authorize_model_step(intent)?)
    }

    async fn explain_blocked_request(&self, _step: &Step) -> Result<Option<String>, ModelError> {
        Ok(self.state.lock().blocked_request.take())
    }

    fn note_search_result(&self, host: &str) {
        self.state.lock().found_hosts.insert(host.to_owned());
    }
}

/// Returns the dangers that a request's method and URL suggest.
fn dangers_of_request(request: &OutgoingRequest) -> Dangers {
    let mut dangers = dangers_in_url(&request.url[url::Position::BeforePath..]);

    // Reading `/checkout` buys nothing, but a plain link can delete or sign out.
    if !is_write(request.method) {
        dangers.retain(|danger| ONLY_IF_OWNER_ASKS.contains(danger));
    }
    if request.method == "DELETE" {
        dangers.insert(DELETE);
    }
    dangers
}
