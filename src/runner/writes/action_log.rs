//! The actions that an execution has sent, and the writes that it may not send again.

use std::sync::Arc;

use super::typed_text::TypedTexts;
use crate::browser::{Element, Gate};
use crate::runner::auth::credentials::{Credential, credential_in};
use crate::runner::exchanges::is_call;
use crate::runner::signature::RunValues;
use crate::runner::site::Site;
use crate::runner::site_client::SiteClient;
use crate::skills::Step;
use crate::template::Scope;

/// What is known about the actions of one execution.
#[derive(Default)]
pub struct ActionLog {
    pub typed_texts: TypedTexts,

    /// The values that the actions have used, by which signatures tell them from constants.
    pub values: RunValues,

    /// The names of the outputs that were read from a record that this run made, such as its id.
    pub new_record_outputs: Vec<String>,

    sent: Vec<SentAction>,

    /// The number of the first irreversible action that was sent.
    first_commit: Option<usize>,

    /// Endpoints that may not be written to again.
    forbidden_endpoints: Vec<String>,
}

/// An action that was sent to the page or the site.
struct SentAction {
    number: usize,

    /// Whether the action is of a kind that sends a form or makes a change.
    may_write: bool,

    credential: Option<Credential>,
}

impl ActionLog {
    /// Notes the action that is about to be sent.
    pub fn note_action(
        &mut self,
        number: usize,
        step: &Step,
        element: Option<&Element>,
        scope: &Scope,
    ) {
        self.sent.push(SentAction {
            number,
            may_write: step.action.may_write(),
            credential: credential_in(step, element, scope),
        });
        self.typed_texts.note(number, &step.action, scope);
        self.values.note_step(step, element, scope);
    }

    /// Notes that the action with this number is irreversible.
    pub fn note_commit(&mut self, number: usize) {
        self.first_commit.get_or_insert(number);
    }

    /// Returns whether an irreversible action has been sent.
    pub fn has_committed(&self) -> bool {
        self.first_commit.is_some()
    }

    /// Returns whether the action with this number came before any irreversible one.
    pub fn is_before_commit(&self, number: usize) -> bool {
        self.first_commit.is_none_or(|commit| number < commit)
    }

    /// Returns the numbers of the actions of a kind that may write, such as clicks, in order.
    pub fn possible_writers(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.sent
            .iter()
            .filter(|action| action.may_write)
            .map(|action| action.number)
    }

    /// Returns the number of the action that completed the sign-in, or 0 if there was none.
    pub fn sign_in_action(&self, client: &SiteClient) -> usize {
        let Some(entry) = self.last_sign_in_entry() else {
            return 0;
        };

        // The credentials are submitted by the first action from there on that could and did call.
        let calls = client.exchanges(|exchange| is_call(exchange.kind));
        let submission = self
            .possible_writers()
            .find(|&number| number >= entry && calls.iter().any(|call| call.action == number));
        submission.unwrap_or(entry)
    }

    /// Returns the number of the action that entered the last one-time code, or else the password.
    ///
    /// Only the first password counts, because a later one may belong to an account that the route
    /// creates.
    fn last_sign_in_entry(&self) -> Option<usize> {
        let last_code = self
            .sent
            .iter()
            .rfind(|action| action.credential == Some(Credential::OneTimeCode));
        let first_password = self
            .sent
            .iter()
            .find(|action| action.credential == Some(Credential::Password));
        last_code.or(first_password).map(|action| action.number)
    }

    /// Keeps whoever takes over from here from repeating any write that the site did not refuse.
    pub fn forbid_repeated_writes(&mut self, client: &SiteClient) {
        let sign_in = self.sign_in_action(client);
        let writes = client.exchanges(|exchange| {
            let was_refused = matches!(exchange.status, Some(400..500));
            is_call(exchange.kind)
                && exchange.is_write()
                && exchange.action > sign_in
                && !was_refused
        });
        self.forbidden_endpoints = writes.iter().map(|write| client.endpoint(write)).collect();
    }

    /// Narrows a gate, so that it also refuses the writes that may not be repeated.
    pub fn narrow_gate(&self, gate: Option<Gate>, site: &Site) -> Option<Gate> {
        if self.forbidden_endpoints.is_empty() {
            return gate;
        }

        let site = site.clone();
        let forbidden = self.forbidden_endpoints.clone();
        Some(Arc::new(move |request| {
            if forbidden.contains(&site.endpoint(request.method, request.url)) {
                return false;
            }
            gate.as_ref().is_none_or(|gate| gate(request))
        }))
    }
}
