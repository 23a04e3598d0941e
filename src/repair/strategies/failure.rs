//! What a trial had before it when it got stuck, as plain data.

use std::collections::HashMap;

use serde_json::Value;

use crate::browser::PageSnapshot;
use crate::runner::{Fault, StepObservation};
use crate::skills::Step;

/// The state of a trial that got stuck. Elements are named by their indices in `page`.
#[derive(Default)]
pub struct FailureSnapshot {
    /// The position of the step that was to be taken next.
    pub position: usize,

    pub symptom: Symptom,

    /// Whether an earlier step has used another element than it did in the baseline.
    pub has_diverged: bool,

    /// What each step before `position` did in this trial.
    pub observed: Vec<StepObservation>,

    pub page: PageSnapshot,

    /// The page's address, as a path if it is on the site.
    pub url: String,

    /// The elements that the targets of the steps from `position` on find, by those positions.
    pub found: HashMap<usize, Vec<usize>>,

    /// What the failed step would read from each element, if it is a read.
    pub texts: HashMap<usize, String>,

    /// What the field of a reply that the failed read came from holds now.
    pub reply_value: Option<Value>,

    /// The response to the latest `request` step, even if that step failed.
    pub last_response: Option<Value>,

    /// The questions that were answered with no, each with its action number.
    pub dismissed_dialogs: Vec<(usize, String)>,

    /// The exceptions of the page's scripts, each with its action number.
    pub exceptions: Vec<(usize, String)>,

    pub explored: Vec<ExploredPage>,
}

/// What is wrong where a trial has stopped.
#[derive(Clone, Default)]
pub enum Symptom {
    /// The next step cannot be taken.
    Fault(Fault),

    /// The next step's target does not find the element that it found in the baseline.
    OtherElement,

    /// The last action has not done what it did in the baseline.
    NoEffect,

    /// The route has ended, and the contract does not hold.
    #[default]
    Contract,
}

/// What the explorer saw after some steps of its own.
#[derive(Clone)]
pub struct ExploredPage {
    /// The steps that lead there from the page of the failure.
    pub path: Vec<Step>,

    pub url: String,
    pub page: PageSnapshot,
}
