//! The interface of the guard that the doer works under.
//!
//! A repair is guarded by its skill's baseline. Every other job has the default guard.

use crate::browser::{Element, Gate};
use crate::model::ModelError;
use crate::runner::{SignatureBuilder, StepRefusal};
use crate::skills::Step;

/// A step that is about to be taken.
pub struct Intent<'a> {
    pub step: &'a Step,

    /// The element that the step acts on.
    pub element: Option<&'a Element>,

    /// The button of the form that the step would send, as Enter in a field does.
    pub submit_button: Option<&'a Element>,

    /// The step's index in the old route, if it is an old step that is taken as written.
    pub origin: Option<usize>,

    /// Whether a person wrote the step, in the old route or in a route that is used.
    pub is_from_route: bool,

    /// The index of the first old step that has not been taken.
    pub next_old_step: usize,

    pub types_secret: bool,

    /// Builds the signatures of the requests that the step will send.
    pub signatures: &'a SignatureBuilder,
}

impl<'a> Intent<'a> {
    /// Returns the intent of a model's step that has no element and types no secret.
    pub(in crate::agent) fn of_model(
        step: &'a Step,
        signatures: &'a SignatureBuilder,
        next_old_step: usize,
    ) -> Self {
        Self {
            step,
            element: None,
            submit_button: None,
            origin: None,
            is_from_route: false,
            next_old_step,
            types_secret: false,
            signatures,
        }
    }
}

/// The terms on which a step may be taken.
pub struct Authorization {
    /// Decides which of the step's requests may be sent.
    pub gate: Gate,

    /// Whether the step must be treated as irreversible.
    pub irreversible: bool,

    /// The index of the old step that this step stands in for.
    pub stands_in_for: Option<usize>,
}

/// Decides what the doer may do.
#[async_trait::async_trait]
pub trait ActionPolicy: Sync {
    /// Allows a step, or refuses it with the text to send to the model.
    fn authorize(&self, intent: &Intent) -> Result<Authorization, StepRefusal>;

    /// Returns what to tell the model if the gate blocked a request of the last step. Such a step
    /// counts as failed.
    async fn explain_blocked_request(&self, step: &Step) -> Result<Option<String>, ModelError>;

    /// Notes that a web search has shown the model a page on this host.
    fn note_search_result(&self, _host: &str) {}
}
