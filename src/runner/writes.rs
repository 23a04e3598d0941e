//! What a run has written to its site, which decides whether it may be cleaned up after or repeated.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::typed_text::carries;
use super::{CaseRecording, Execution};
use crate::browser::{Element, Exchange, Gate, Kind};
use crate::locator::meaning::{dangers_at, is_irreversible, names_a_password, says};
use crate::secret::{is_credential_name, scrub};
use crate::skills::{Action, Skill, Step};
use crate::template::{Expr, Template};

/// A write that the site accepted, after any sign-in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AcceptedWrite {
    /// The number of the action that sent it.
    action: usize,
    /// Its method and path, with `*` in place of each id.
    endpoint: String,
    /// A form that is accepted is often redirected, while one with a mistake is shown again with a 200.
    was_redirected: bool,
}

/// How far a run that failed got with making its record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum WriteProgress {
    NotStarted,
    /// The site accepted a write, but that may have been a search or the first page of a longer form.
    Partial,
    Complete,
}

/// An action that was sent to the page or the site.
pub(super) struct SentAction {
    number: usize,
    may_write: bool,
    credential: Option<Credential>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Credential {
    Password,
    OneTimeCode,
}

impl AcceptedWrite {
    fn is_like(&self, other: &Self) -> bool {
        self.endpoint == other.endpoint && self.was_redirected == other.was_redirected
    }
}

impl Step {
    /// Whether it types or sends a secret that is called a password, by its own name or by its field's.
    pub(super) fn sends_a_password(&self) -> bool {
        let templates = templates_outside_headers(&self.action);
        templates
            .iter()
            .any(|template| template.secrets().next().is_some())
            && names_a_password(&self.describe())
    }
}

impl CaseRecording {
    /// The writes of this passing run, if it took the steps that the skill has now.
    pub(super) fn writes_of(&self, skill: &Skill) -> Option<Vec<AcceptedWrite>> {
        let steps_before_preview = skill
            .steps
            .iter()
            .take_while(|planned| !planned.step.irreversible)
            .count();
        let mut pairs = self.steps.iter().zip(&skill.steps);
        let is_same_route = self.steps.len() >= steps_before_preview
            && pairs.all(|(sighting, planned)| sighting.step == *scrub(planned.step.describe()));
        if is_same_route {
            self.accepted_writes.clone()
        } else {
            None
        }
    }
}

impl Execution<'_> {
    /// Notes the action that is about to be sent.
    pub(super) fn note_action(&mut self, step: &Step, element: Option<&Element>) {
        let credential = self.credential_in(step, element);
        self.sent_actions.push(SentAction {
            number: self.actions,
            may_write: step.action.may_write(),
            credential,
        });
    }

    fn credential_in(&self, step: &Step, element: Option<&Element>) -> Option<Credential> {
        let action = &step.action;
        let templates = templates_outside_headers(action);
        if templates
            .iter()
            .flat_map(|template| template.values())
            .any(|expr| matches!(expr, Expr::Totp(_)))
        {
            return Some(Credential::OneTimeCode);
        }
        let is_password_field = element.is_some_and(|field| {
            field.attribute("type") == "password"
                && field.attribute("autocomplete") != "new-password"
        });
        let signs_in = match action {
            // Any other secret in a request is a key that goes with each of them.
            Action::Request(request) => {
                step.sends_a_password() || request.read.keys().any(|name| is_credential_name(name))
            }
            _ => templates
                .iter()
                .any(|template| self.scope.holds_secret(template)),
        };
        (is_password_field || signs_in).then_some(Credential::Password)
    }

    /// The number of the action that completed the sign-in, or 0 if there was none.
    ///
    /// Only the first password counts, because a later one may belong to an account that the route creates.
    pub(super) fn sign_in_action(&self) -> usize {
        let entered = |kind| {
            self.sent_actions
                .iter()
                .filter(move |action| action.credential == Some(kind))
        };
        let last_entry = entered(Credential::OneTimeCode)
            .next_back()
            .or(entered(Credential::Password).next());
        let Some(entry) = last_entry else {
            return 0;
        };

        let calls = self.exchanges(is_call);
        let submission = self.sent_actions.iter().find(|action| {
            action.number >= entry.number
                && action.may_write
                && calls.iter().any(|call| call.action == action.number)
        });
        submission.map_or(entry.number, |action| action.number)
    }

    pub(super) fn accepted_writes(&self) -> Vec<AcceptedWrite> {
        let sign_in = self.sign_in_action();
        let mut exchanges = self.exchanges(|exchange| {
            is_call(exchange)
                && exchange.is_write()
                && exchange.was_accepted()
                && exchange.caused
                && exchange.action > sign_in
                && (self.site.owns(&exchange.url) || carries(&exchange.payload, &self.scope.run_id))
        });
        exchanges.sort_by_key(|exchange| exchange.action);

        let mut writes = Vec::new();
        for exchange in exchanges {
            let write = AcceptedWrite {
                action: exchange.action,
                endpoint: self.endpoint_without_ids(&exchange),
                was_redirected: exchange.status.is_some_and(|status| status >= 300),
            };
            if !writes.contains(&write) {
                writes.push(write);
            }
        }
        writes
    }

    pub(super) fn write_progress(&self) -> WriteProgress {
        let writes = self.accepted_writes();
        if writes.is_empty() {
            return WriteProgress::NotStarted;
        }
        let is_complete = match &self.baseline_writes {
            Some(expected) if !expected.is_empty() => includes_last_write_of(expected, &writes),
            _ => self.last_press_wrote(&writes),
        };
        if is_complete {
            WriteProgress::Complete
        } else {
            WriteProgress::Partial
        }
    }

    /// With no passing run to compare with, only the route's last press is known not to lead up to a later write.
    fn last_press_wrote(&self, writes: &[AcceptedWrite]) -> bool {
        let last_press = self.sent_actions.iter().rfind(|action| action.may_write);
        let steps = self.skill.steps.iter().map(|planned| &planned.step);
        let reachable = steps.take_while(|step| !step.irreversible || self.has_committed());
        let has_presses_left = reachable
            .skip(self.sightings.len())
            .any(|step| step.action.may_write());
        !has_presses_left
            && last_press.is_some_and(|last| writes.iter().any(|write| write.action == last.number))
    }

    /// Whether anything went out that may have changed something, whatever the answer was.
    pub(super) fn has_sent_a_write(&self) -> bool {
        self.http.has_begun_a_write || self.may_have_written_since(0)
    }

    /// Whether anything that may have changed something went out after the action with this number.
    pub(super) fn may_have_written_since(&self, action: usize) -> bool {
        let presses: Vec<usize> = self
            .sent_actions
            .iter()
            .filter(|sent| sent.may_write && sent.number > action)
            .map(|sent| sent.number)
            .collect();
        // What goes over a socket cannot be told from a query, and what a worker sends is not seen at all.
        let is_out_of_sight = self.page().is_some_and(|page| {
            page.socket_messages()
                .iter()
                .any(|message| message.action > action)
                || (page.has_workers() && !presses.is_empty())
        });
        let may_change = |exchange: &Exchange| {
            let follows_a_press = exchange.caused && presses.contains(&exchange.action);
            match exchange.kind {
                Kind::Document | Kind::Fetch if exchange.is_write() => true,
                Kind::Document | Kind::Fetch => {
                    follows_a_press && names_a_change(exchange.url.path())
                }
                Kind::Beacon => follows_a_press && self.site.owns(&exchange.url),
                Kind::Script | Kind::Other => false,
            }
        };
        is_out_of_sight
            || !self
                .exchanges(|exchange| exchange.action > action && may_change(exchange))
                .is_empty()
    }

    /// The write of the latest action that the site refused, if it accepted none.
    pub(super) fn refused_write(&self) -> Option<Exchange> {
        let writes = self.exchanges(|exchange| {
            exchange.action == self.actions
                && exchange.caused
                && is_call(exchange)
                && exchange.is_write()
                && self.site.owns(&exchange.url)
                && !self.background.contains(&self.endpoint(exchange))
        });
        if writes.iter().any(Exchange::was_accepted) {
            return None;
        }
        writes
            .into_iter()
            .find(|write| write.went_wrong() || write.reports_failure)
    }

    /// Keeps whoever takes over from here from sending any write again that the site did not refuse.
    pub(super) fn forbid_repeated_writes(&mut self) {
        let sign_in = self.sign_in_action();
        let sent = self.exchanges(|exchange| {
            let was_refused = exchange
                .status
                .is_some_and(|status| (400..500).contains(&status));
            is_call(exchange) && exchange.is_write() && exchange.action > sign_in && !was_refused
        });
        self.spent_endpoints = sent
            .iter()
            .map(|exchange| self.endpoint(exchange))
            .collect();
    }

    /// Narrows a gate, so that it also refuses the writes that may not be repeated.
    pub(super) fn without_repeated_writes(&self, gate: Option<Gate>) -> Option<Gate> {
        if self.spent_endpoints.is_empty() {
            return gate;
        }
        let site = self.site.clone();
        let spent = self.spent_endpoints.clone();
        Some(Arc::new(move |request| {
            !spent.contains(&site.endpoint(request.method, request.url))
                && gate.as_ref().is_none_or(|gate| gate(request))
        }))
    }

    fn endpoint_without_ids(&self, exchange: &Exchange) -> String {
        let endpoint = self.endpoint(exchange);
        let is_id = |segment: &str| {
            segment.contains(&self.scope.run_id) || segment.contains(|c: char| c.is_ascii_digit())
        };
        let segments: Vec<&str> = endpoint
            .split('/')
            .map(|segment| if is_id(segment) { "*" } else { segment })
            .collect();
        segments.join("/")
    }
}

/// The templates of an action that say what it is about. A request's headers say only who sends it.
pub(super) fn templates_outside_headers(action: &Action) -> Vec<Template> {
    let mut templates = action.templates();
    if let Action::Request(request) = action {
        templates.retain(|template| !request.headers.values().any(|header| header == template));
    }
    templates
}

/// Some sites save with a GET, as in `/cart/add?id=7`.
fn names_a_change(path: &str) -> bool {
    says(path, "change") || is_irreversible(&dangers_at(path))
}

/// A page or a fetch, and not a beacon, a script or a picture.
fn is_call(exchange: &Exchange) -> bool {
    matches!(exchange.kind, Kind::Document | Kind::Fetch)
}

/// Whether `writes` got as far as the last action that wrote in a passing run.
///
/// Writes are counted, because some sites send every form and query to one endpoint.
fn includes_last_write_of(expected: &[AcceptedWrite], writes: &[AcceptedWrite]) -> bool {
    let last_action = expected.last().map(|write| write.action);
    let count = |all: &[AcceptedWrite], wanted: &AcceptedWrite| {
        all.iter().filter(|write| write.is_like(wanted)).count()
    };
    expected
        .iter()
        .filter(|write| Some(write.action) == last_action)
        .all(|write| count(writes, write) >= count(expected, write))
}
