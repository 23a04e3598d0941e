//! The guard that the doer works under. A repair has the baseline's, and everything else has [`super::OpenGuard`].

use crate::browser::{Element, Gate};
use crate::model::ModelError;
use crate::skills::Step;

/// A step that is about to be taken.
pub struct Intent<'a> {
    pub step: &'a Step,
    pub element: Option<&'a Element>,
    /// The button of the form that Enter would send.
    pub button: Option<&'a Element>,
    /// The old step that it is, taken as written.
    pub origin: Option<usize>,
    /// A person wrote it, in the old route or in one that is used.
    pub is_written: bool,
    /// The first old step that has not been taken.
    pub next: usize,
    pub types_secret: bool,
}

pub struct Clearance {
    pub gate: Gate,
    pub irreversible: bool,
    /// The old step that it stands in for.
    pub serves: Option<usize>,
}

#[async_trait::async_trait]
pub trait ActionPolicy: Sync {
    /// A refusal goes to the model.
    fn clear(&self, intent: &Intent) -> Result<Clearance, String>;

    /// If the gate stopped a request of the last step's, what to tell the model. That step does not count.
    async fn stopped(&self, step: &Step) -> Result<Option<String>, ModelError>;

    /// A search has shown a page on this host.
    fn found(&self, _host: &str) {}
}
